//! The questions about one unwinding: can a run fail within the bounds, and can one go beyond them?

use super::blackboard::Blackboard;
use crate::engine::{Answer, Query};
use crate::executor::Question;
use crate::open_checks;
use crate::options::EngineKind;
use crate::outcome::{Outcome, Unknown, Verdict};
use crate::progress::{Cost, Stage};
use crate::tuning::unwinding::MAX_SETBACKS;
use fpverify_cfa::work::Work;
use fpverify_cfa::{FloatOp, Id, IdVec, Op, Span, Value};
use fpverify_encoder::{Encoding, Failure, FailureKind, Node, Term, VariableId};
use fpverify_interpreter::{Ending, Machine, Obstacle, Script, Setup};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

/// One encoding of the program with fixed loop bounds. The task is safe if both of its questions
/// are refuted.
pub(super) struct Round {
    encoding: Encoding,
    /// Can a run fail within the bounds?
    pub(super) failing: Status,
    /// Can a run go beyond the bound of a loop? This is the unwinding assertion.
    pub(super) overrunning: Status,
    /// The loops that some run is known to take beyond their bounds.
    pub(super) overrun: Vec<Span>,
    /// The places of failures that an engine found, but that the interpreter did not replay as
    /// violations. They are left out of the next question, so that another failure can be found.
    setbacks: Vec<Span>,
    /// The work on the questions that are closed.
    spent: Work,
}

/// Where one of the questions stands.
pub(super) enum Status {
    /// With the encoding's variable for each of the query's.
    Open(Rc<Question>, IdVec<VariableId, VariableId>),
    /// This engine has shown that no run does it.
    Refuted(EngineKind),
    /// It is not refuted, and no longer asked. If the engines gave up, this has their reason.
    Dropped(Option<String>),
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
    Query::slice(&encoding.terms, goal)
}

impl Status {
    fn ask(
        encoding: &mut Encoding,
        board: &Blackboard,
        selected: impl Fn(&Failure) -> bool,
    ) -> Self {
        let (query, origins) = query(encoding, selected);
        if query.terms.is_zero(query.goal) {
            // The encoder's own constants and ranges have settled it.
            let folded = if encoding.terms.variables().is_empty() {
                EngineKind::Execute
            } else {
                EngineKind::Prune
            };
            return Self::Refuted(board.options.engine.unwrap_or(folded));
        }
        Self::Open(board.executor.ask(query), origins)
    }

    /// The question, until its answer is taken.
    pub(super) fn open(&self) -> Option<&Question> {
        match self {
            Self::Open(question, _) => Some(question),
            _ => None,
        }
    }

    /// Closes the question if it is answered. Gives the run that was found, and who found it.
    fn take_answer(
        &mut self,
        spent: &mut Work,
    ) -> Option<(FxHashMap<VariableId, Value>, EngineKind)> {
        let Self::Open(question, origins) = self else {
            return None;
        };
        let (answer, engine) = question.answer()?.clone();
        *spent += question.spent();
        let (closed, model) = match answer {
            Answer::Satisfiable(model) => {
                let model = origins.iter().copied().zip(model).collect();
                (Self::Dropped(None), Some((model, engine)))
            }
            Answer::Unsatisfiable => (Self::Refuted(engine), None),
            Answer::GaveUp(why) => (Self::Dropped(Some(why)), None),
            Answer::Paused => unreachable!("a pause is no answer"),
        };
        *self = closed;
        model
    }
}

impl Round {
    pub(super) fn new(encoding: Encoding, board: &Blackboard) -> Self {
        let mut round = Self {
            encoding,
            failing: Status::Dropped(None),
            overrunning: Status::Dropped(None),
            overrun: Vec::new(),
            setbacks: Vec::new(),
            spent: Work::ZERO,
        };
        round.ask_for_failures(board);
        round.overrunning = Status::ask(&mut round.encoding, board, is_unwound);
        round
    }

    /// Once a proof is ruled out, only violations matter.
    fn ask_for_failures(&mut self, board: &Blackboard) {
        self.failing = Status::ask(&mut self.encoding, board, |failure| match failure.kind {
            FailureKind::Unwound => false,
            FailureKind::Violation(_) => !self.setbacks.contains(&failure.span),
            _ => board.doubt.get().is_none(),
        });
    }

    fn questions(&self) -> impl Iterator<Item = &Question> {
        [&self.failing, &self.overrunning]
            .into_iter()
            .filter_map(Status::open)
    }

    /// The work of the engines on this round.
    pub(super) fn spent(&self) -> Work {
        self.spent + self.questions().map(Question::spent).sum()
    }

    /// Whether [`Self::take_answers`] has one to take.
    pub(super) fn has_answer(&self) -> bool {
        !self.questions().all(Question::is_open)
    }

    /// The loops that the encoder stopped unwinding at their bounds.
    pub(super) fn cut_loops(&self) -> BTreeSet<Span> {
        let cuts = self.encoding.failures.iter().filter(|it| is_unwound(it));
        cuts.map(|cut| cut.span).collect()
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

    /// Acts on what the engines have found. A violation counts once the interpreter has run it.
    pub(super) fn take_answers(&mut self, board: &Blackboard) -> Option<Outcome> {
        if let Some((model, _)) = self.overrunning.take_answer(&mut self.spent) {
            let values = self.encoding.evaluate(&model);
            self.overrun = self
                .happening(&values)
                .filter(|failure| is_unwound(failure))
                .map(|cut| cut.span)
                .collect();
        }
        let (model, engine) = self.failing.take_answer(&mut self.spent)?;
        let values = self.encoding.evaluate(&model);
        let readings = self.encoding.readings(&values);
        let script = Script {
            inputs: readings.inputs,
            choices: readings.choices,
        };
        let mut machine = Machine::new(board.task, Setup::default(), script.into_oracle());
        // No run that was encoded is longer than the encoding took, give or take block copies.
        let longest = self.encoding.steps.saturating_mul(16).max(1 << 24);
        let ending = board.progress.timed(Stage::Replay, || machine.run(longest));
        let failure = self
            .happening(&values)
            .find(|failure| !is_unwound(failure) && !self.setbacks.contains(&failure.span));
        let place = failure.map_or(Span::default(), |failure| failure.span);
        let doubt = match (ending, failure.map(|failure| &failure.kind)) {
            (Some(Ending::Violation(violation)), _) => {
                return Some(Outcome::new(Verdict::Unsafe(Box::new(violation)), engine));
            }
            (Some(Ending::Stuck(stuck)), _) => Unknown::stuck(board.task.program, stuck),
            (_, Some(FailureKind::Unsupported(construct))) => {
                Unknown::Obstacle(Obstacle::Unsupported(construct.as_str().into()), place)
            }
            _ => Unknown::NotReplayed(place),
        };
        if board.doubt.get().is_some()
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
        board.doubt.get_or_init(|| doubt);
        if self.setbacks.len() < MAX_SETBACKS {
            self.ask_for_failures(board);
        }
        None
    }

    fn happening(&self, values: &IdVec<Term, Value>) -> impl Iterator<Item = &Failure> {
        self.encoding
            .failures
            .iter()
            .filter(|failure| values[failure.condition].is_true())
    }

    /// Tells which checks the encoder has not ruled out. Every run must be within the bounds.
    pub(super) fn report_open_checks(&self, board: &Blackboard) {
        let Encoding {
            terms, failures, ..
        } = &self.encoding;
        let failures: Vec<_> = failures
            .iter()
            .filter(|it| !is_unwound(it))
            .map(Into::into)
            .collect();
        open_checks::note(board.progress, terms, terms.truth(true), &failures);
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
