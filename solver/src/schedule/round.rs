//! The questions about one unwinding: can a run fail within the bounds, and can one go beyond them?

use super::Shared;
use crate::rota::Account;
use crate::{
    Answer, Budget, Cost, Engine, EngineKind, Model, Outcome, Portfolio, Query, Stage, Unknown,
    Verdict,
};
use fpverify_cfa::{FloatOp, Id, IdVec, Op, Span, Value};
use fpverify_encoder::{Encoding, Failure, FailureKind, Node, Term, VariableId};
use fpverify_interpreter::{Ending, Machine, Obstacle, Script, Setup};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::Duration;

/// How many counterexamples of one unwinding may fail to replay before the rest are left alone.
const MAX_SETBACKS: usize = 8;

pub(super) struct Round {
    encoding: Encoding,
    pub(super) failing: Question,
    pub(super) overrunning: Question,
    /// The loops that some run is known to take beyond their bounds.
    pub(super) overrun: Vec<Span>,
    /// The places of failures that did not replay as violations.
    setbacks: Vec<Span>,
}

pub(super) enum Question {
    Open(Box<Inquiry>),
    /// This engine has shown that no run does it.
    Refuted(EngineKind),
    /// It is not refuted, and no longer asked.
    Dropped(Option<String>),
}

pub(super) struct Inquiry {
    portfolio: Portfolio,
    /// The encoding's variable for each of the query's.
    origins: IdVec<VariableId, VariableId>,
    account: Account,
}

fn is_unwound(failure: &Failure) -> bool {
    failure.kind == FailureKind::Unwound
}

/// The question whether one of some failures can happen, on only the terms that it needs.
pub(super) fn query(
    encoding: &mut Encoding,
    selected: impl Fn(&Failure) -> bool,
) -> (Query, IdVec<VariableId, VariableId>) {
    let goal = encoding.goal(selected);
    let (terms, goals, origins) = encoding.terms.slice(&[goal]);
    (
        Query {
            terms,
            goal: goals[0],
        },
        origins,
    )
}

impl Question {
    fn ask(encoding: &mut Encoding, shared: &Shared, selected: impl Fn(&Failure) -> bool) -> Self {
        let (query, origins) = query(encoding, selected);
        if query.terms.is_zero(query.goal) {
            // The encoder's own constants and ranges have settled it.
            let folded = if encoding.terms.variables().is_empty() {
                EngineKind::Execute
            } else {
                EngineKind::Prune
            };
            return Self::Refuted(shared.options.engine.unwrap_or(folded));
        }
        let portfolio = Portfolio::new(query, shared.options);
        Self::Open(Box::new(Inquiry {
            portfolio,
            origins,
            account: Account::default(),
        }))
    }

    /// The time that it has had, while it is open.
    pub(super) fn spent(&self) -> Option<Duration> {
        match self {
            Self::Open(inquiry) => Some(inquiry.account.spent),
            _ => None,
        }
    }

    /// Gives it a turn. A model closes it, and comes with the engine that found it.
    fn work(
        &mut self,
        shared: &Shared,
        budget: &Budget,
    ) -> Option<(FxHashMap<VariableId, Value>, EngineKind)> {
        let Self::Open(inquiry) = self else {
            return None;
        };
        let Inquiry {
            portfolio,
            origins,
            account,
        } = &mut **inquiry;
        let answer = account.run(1.0, budget, |slice| portfolio.run(slice));
        for (engine, time) in portfolio.take_times() {
            shared.progress.charge(Stage::Engine(engine), time);
        }
        let (engine, coverage) = (portfolio.last_engine(), portfolio.coverage());
        shared
            .progress
            .update(|snapshot| (snapshot.engine, snapshot.coverage) = (Some(engine), coverage));
        let in_encoding = |model: Model| origins.iter().copied().zip(model).collect();
        let (closed, model) = match answer {
            Answer::Paused => return None,
            Answer::Satisfiable(model) => (Self::Dropped(None), Some((in_encoding(model), engine))),
            Answer::Unsatisfiable => (Self::Refuted(engine), None),
            Answer::GaveUp(why) => (Self::Dropped(Some(why)), None),
        };
        *self = closed;
        model
    }
}

impl Round {
    pub(super) fn new(mut encoding: Encoding, shared: &Shared) -> Self {
        let overrunning = Question::ask(&mut encoding, shared, is_unwound);
        let mut round = Self {
            encoding,
            failing: Question::Dropped(None),
            overrunning,
            overrun: Vec::new(),
            setbacks: Vec::new(),
        };
        round.ask_for_failures(shared);
        round
    }

    /// Once a proof is ruled out, only violations matter.
    fn ask_for_failures(&mut self, shared: &Shared) {
        self.failing = Question::ask(&mut self.encoding, shared, |failure| match failure.kind {
            FailureKind::Unwound => false,
            FailureKind::Violation(_) => !self.setbacks.contains(&failure.span),
            _ => shared.doubt.is_none(),
        });
    }

    /// The loops that have been cut.
    pub(super) fn cut_loops(&self) -> FxHashSet<Span> {
        self.encoding
            .failures
            .iter()
            .filter(|failure| is_unwound(failure))
            .map(|cut| cut.span)
            .collect()
    }

    pub(super) fn reaches_checks(&self) -> bool {
        !self.encoding.failures.iter().all(is_unwound)
    }

    pub(super) fn has_varying_loop(&self) -> bool {
        self.encoding.has_varying_loop
    }

    pub(super) fn size(&self) -> usize {
        self.encoding.terms.ids().len()
    }

    pub(super) fn work_on_overrunning(&mut self, shared: &Shared, budget: &Budget) {
        if let Some((model, _)) = self.overrunning.work(shared, budget) {
            let values = self.encoding.evaluate(&model);
            self.overrun = self
                .happening(&values)
                .filter(|failure| is_unwound(failure))
                .map(|cut| cut.span)
                .collect();
        }
    }

    /// Gives the search for a failure a turn. A violation counts once the interpreter has run it.
    pub(super) fn work_on_failing(
        &mut self,
        shared: &mut Shared,
        budget: &Budget,
    ) -> Option<Outcome> {
        let (model, engine) = self.failing.work(shared, budget)?;
        let values = self.encoding.evaluate(&model);
        let readings = self.encoding.readings(&values);
        let script = Script {
            inputs: readings.inputs,
            choices: readings.choices,
        };
        let mut machine = Machine::new(shared.task, Setup::default(), script.into_oracle());
        // No run that was encoded is longer than the encoding took, give or take block copies.
        let longest = self.encoding.steps.saturating_mul(16).max(1 << 24);
        let ending = shared
            .progress
            .timed(Stage::Replay, || machine.run(longest));
        let failure = self
            .happening(&values)
            .find(|failure| !is_unwound(failure) && !self.setbacks.contains(&failure.span));
        let place = failure.map_or(Span::default(), |failure| failure.span);
        let doubt = match (ending, failure.map(|failure| &failure.kind)) {
            (Some(Ending::Violation(violation)), _) => {
                return Some(Outcome {
                    verdict: Verdict::Unsafe(Box::new(violation)),
                    engine,
                });
            }
            (Some(Ending::Stuck(stuck)), _) => Unknown::stuck(shared.task.program, stuck),
            (_, Some(FailureKind::Unsupported(construct))) => {
                Unknown::Obstacle(Obstacle::Unsupported(construct.as_str().into()), place)
            }
            _ => Unknown::NotReplayed(place),
        };
        if shared.doubt.is_some()
            || matches!(
                failure,
                Some(Failure {
                    kind: FailureKind::Violation(_),
                    ..
                })
            )
        {
            self.setbacks.push(place);
        }
        shared.doubt.get_or_insert(doubt);
        if self.setbacks.len() < MAX_SETBACKS {
            self.ask_for_failures(shared);
        }
        None
    }

    fn happening(&self, values: &IdVec<Term, Value>) -> impl Iterator<Item = &Failure> {
        self.encoding
            .failures
            .iter()
            .filter(|failure| values[failure.condition].is_true())
    }

    /// The operation in the source whose terms weigh most on the failures, by size of circuit.
    pub(super) fn costliest_operation(&self) -> Option<Cost> {
        let Encoding {
            terms,
            failures,
            origins,
            ..
        } = &self.encoding;
        let conditions: Vec<_> = failures.iter().map(|failure| failure.condition).collect();
        let mut weights = FxHashMap::<Span, u64>::default();
        for term in terms.cone(&conditions) {
            if let (Node::Apply { op, operands, .. }, Some(&origin)) =
                (terms.node(term), origins.get(term.index()))
            {
                let width = u64::from(terms.sort(operands[0]).width());
                *weights.entry(origin).or_default() += match op {
                    Op::Float(FloatOp::Libm(_) | FloatOp::Fmod | FloatOp::Remainder) => {
                        16 * width * width
                    }
                    Op::Float(FloatOp::Mul | FloatOp::Div | FloatOp::Fma | FloatOp::Sqrt)
                    | Op::Mul
                    | Op::UDiv
                    | Op::SDiv
                    | Op::URem
                    | Op::SRem => width * width,
                    Op::Float(_) => 8 * width,
                    _ => width,
                };
            }
        }
        weights
            .into_iter()
            .max_by_key(|&(span, weight)| (weight, span))
            .map(|(span, _)| Cost::Operation(span))
    }
}
