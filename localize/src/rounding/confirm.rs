//! Tests a suspicion by rounding at random: first only the suspects, then all but the suspects.
//!
//! If the rounding of some operations causes the failure, then rounding just those up or down at random
//! moves the asserted value about as far as its bound. The digits that the samples share are estimated
//! as in CESTAC (Vignes, "A Stochastic Arithmetic for Reliable Scientific Computation", 1993).

use crate::case::Case;
use crate::runs::{Comparison, Watched, finish, number, passes};
use crate::trace::StepId;
use crate::tuning::{CONFIRMING_INSTRUCTIONS, MAX_CONFIRMING_INPUTS, MAX_SAMPLES, MIN_SAMPLES};
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Op, Span};
use fpverify_interpreter::stochastic::{Rounding, Stochastic};
use fpverify_interpreter::{Context, Ending, Machine, Script, Setup, user_span};
use fpverify_report::{Perturbations, Spread};
use std::cell::RefCell;

pub(crate) struct Confirmer<'a> {
    case: &'a Case<'a>,
    failing: &'a [Script],
    /// The asserted comparison of integers, or the statement with the last one of floats.
    comparing: Span,
    compares_floats: bool,
    samples: usize,
}

impl<'a> Confirmer<'a> {
    pub fn new(case: &'a Case<'a>, failing: &'a [Script]) -> Self {
        let is_asserted = |&id: &StepId| {
            let (step, operands) = (&case.trace.steps[id], case.trace.operands(id));
            let Some(op) = step.op() else {
                return false;
            };
            // An equality with a constant zero only tests a truth value.
            let is_test =
                op == Op::Eq && operands[1].from.is_none() && !operands[1].value.is_true();
            matches!(op, Op::FEq | Op::FLt | Op::FLe)
                || matches!(op, Op::Eq | Op::SLt | Op::ULt)
                    && !is_test
                    && step.statement == case.deciding()
        };
        let last = case.slice.ids().rev().find(is_asserted);
        let compares_floats =
            last.is_some_and(|id| case.trace.operands(id)[0].value.sort().format().is_some());
        let comparing = last
            .map(|id| &case.trace.steps[id])
            .map(|step| match step.statement {
                Some(statement) if compares_floats => case.source.statements[statement].span,
                _ => step.span,
            });
        let output = fpverify_frontend::Test::comparison(case.subject.task.program);
        let inputs = case.runs_in(
            CONFIRMING_INSTRUCTIONS / MAX_SAMPLES as u64,
            MAX_CONFIRMING_INPUTS,
        );
        Self {
            case,
            failing: &failing[..inputs.min(failing.len())],
            comparing: output.or(comparing).unwrap_or_default(),
            compares_floats: compares_floats || output.is_some(),
            samples: case
                .runs_in(CONFIRMING_INSTRUCTIONS, MAX_SAMPLES)
                .max(MIN_SAMPLES),
        }
    }

    /// None if the suspects do nothing that rounds, or if the budget ends.
    pub fn test(&self, suspects: &[StatementId], budget: &Budget) -> Option<Perturbations> {
        let is_suspect = |span| {
            self.case
                .source
                .at(span)
                .is_some_and(|it| suspects.contains(&it))
        };
        let rounds = |step: &crate::trace::RecordedStep| {
            step.op().is_some_and(Op::rounds)
                && step.statement.is_some_and(|it| suspects.contains(&it))
        };
        self.case.trace.steps.iter().find(|step| rounds(step))?;
        let mut measured = Vec::new();
        for script in self.failing {
            measured.push(self.measure(script, is_suspect, budget)?);
        }
        let moves = |(distance, moved): &&(f64, Spread)| {
            let spread = moved.spread.unwrap_or(f64::INFINITY);
            moved.outcomes_changed > 0.0 || spread > 0.0 && spread >= distance / 2.0
        };
        let is_sensitive = 2 * measured.iter().filter(moves).count() > measured.len();
        let (distance, suspects) = measured.swap_remove(0);
        let (_, others) = self.measure(&self.failing[0], |span| !is_suspect(span), budget)?;
        Some(Perturbations {
            distance: distance.is_finite().then_some(distance),
            suspects,
            others,
            is_sensitive,
        })
    }

    /// The distance from the bound, and the spread.
    fn measure(
        &self,
        script: &Script,
        is_chosen: impl Fn(Span) -> bool,
        budget: &Budget,
    ) -> Option<(f64, Spread)> {
        let (_, usual) = self.run(script, 0, |_| false, budget);
        let (mut spread, mut changed) = (0f64, 0);
        for sample in 0..self.samples as u64 {
            let (ending, seen) = self.run(script, sample, &is_chosen, budget);
            changed += usize::from(passes(ending.as_ref()));
            // The last comparison that both runs make is the nearest to the failure.
            let pairs = usual
                .iter()
                .zip(&seen)
                .take_while(|(a, b)| a.span == b.span);
            spread = spread.max(
                pairs
                    .last()
                    .map_or(0.0, |(a, b)| movement(a.gap(), b.gap())),
            );
        }
        let operands = usual.last().map(|it| it.operands);
        let size = operands.map_or(0.0, |[a, b]| number(a).abs().max(number(b).abs()));
        let format = operands.and_then(|[a, _]| a.sort().format());
        let digits = format.map_or(0.0, |it| {
            f64::from(it.precision()) * std::f64::consts::LOG10_2
        });
        let digits = match spread {
            0.0 => digits,
            _ => (size / spread).log10().max(0.0).min(digits),
        };
        let effect = Spread {
            spread: spread.is_finite().then_some(spread),
            significant_digits: (digits * 10.0).round() / 10.0,
            outcomes_changed: changed as f64 / self.samples as f64,
            runs: self.samples,
        };
        let distance = usual.last().map_or(f64::NAN, |it| it.gap().abs());
        (!budget.is_spent()).then_some((distance, effect))
    }

    fn run(
        &self,
        script: &Script,
        sample: u64,
        is_chosen: impl Fn(Span) -> bool,
        budget: &Budget,
    ) -> (Option<Ending>, Vec<Comparison>) {
        let (task, seen) = (self.case.subject.task, RefCell::default());
        let chosen = |_, at: Context| is_chosen(user_span(task.program, at.stack, at.span));
        let seed = self.case.subject.seed.wrapping_add(sample);
        let watched = Watched {
            arithmetic: Stochastic::new(Rounding::RANDOM, seed, chosen),
            statement: self.comparing,
            seen: &seen,
        };
        let mut machine = Machine::with_arithmetic(
            task,
            Setup::default(),
            script.clone().into_oracle(),
            watched,
        );
        let ending = finish(|n| machine.run(n), self.case.step_limit(), budget);
        let mut seen: Vec<Comparison> = seen.take();
        seen.retain(|it| match self.compares_floats {
            true => it.operands[0].sort().format().is_some(),
            false => it.span == self.comparing,
        });
        (ending, seen)
    }
}

/// How far a number has moved. To or from a NaN is infinitely far.
fn movement(from: f64, to: f64) -> f64 {
    match (to - from).abs() {
        _ if from == to || from.is_nan() && to.is_nan() => 0.0,
        moved if moved.is_nan() => f64::INFINITY,
        moved => moved,
    }
}
