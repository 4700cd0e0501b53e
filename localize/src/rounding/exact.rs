//! The failing run with exact operations.

use crate::trace::{Operand, StepId, StepKind, Trace};
use crate::tuning::EXACT_PRECISION;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Id, IdVec, Value};
use fpverify_interpreter::exact::{Answer, Calculator, Real};

/// What each float of a trace would be, had every operation on the same path been exact.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExactValues(IdVec<StepId, Option<Box<Real>>>);

impl ExactValues {
    /// Works them out for as long as the budget lasts.
    pub fn new(trace: &Trace, budget: &Budget) -> Self {
        let mut all = Self::default();
        for exact in trace.history.iter().flat_map(|history| &history.exact) {
            all.0.push(Some(Box::new(exact.clone())));
        }
        for (id, step) in trace.steps.entries().skip(all.0.len()) {
            let exact = match step.kind {
                _ if step.value.sort().format().is_none() => None,
                _ if budget.is_spent() => break,
                StepKind::Copy => all.of(trace, &trace.operands(id)[0]).cloned(),
                _ => match all.answer(trace, id) {
                    Some(Answer::Real(real)) => Some(real),
                    _ => None,
                },
            };
            let differs = |exact: &Real| exact.shared_bits(&Real::of(step.value)) < i64::MAX;
            all.0.push(exact.filter(differs).map(Box::new));
        }
        all
    }

    fn of(&self, trace: &Trace, operand: &Operand) -> Option<&Real> {
        self.get(
            operand
                .from
                .filter(|&from| trace.steps[from].value == operand.value)?,
        )
    }

    pub fn of_operand(&self, trace: &Trace, operand: &Operand) -> Real {
        let known = self.of(trace, operand).cloned();
        known.unwrap_or_else(|| Real::of(operand.value))
    }

    /// What an operation gives on its exact operands.
    fn answer(&self, trace: &Trace, id: StepId) -> Option<Answer> {
        let StepKind::Compute { op, mode, .. } = trace.steps[id].kind else {
            return None;
        };
        let (values, reals): (Vec<_>, Vec<_>) = trace
            .operands(id)
            .iter()
            .map(|it| (it.value, self.of_operand(trace, it)))
            .unzip();
        Calculator::new(EXACT_PRECISION).apply(op, mode, &values, &reals)
    }

    /// Whether an operation that does not round gives something else on its exact operands.
    pub fn turns(&self, trace: &Trace, id: StepId) -> bool {
        let is_inexact = trace.sources(id).any(|it| self.get(it).is_some());
        is_inexact
            && match self.answer(trace, id) {
                Some(Answer::Value(value)) => value != trace.steps[id].value,
                _ => self.get(id).is_some(),
            }
    }

    /// The exact value of a step, if it is known and not the step's own.
    pub fn get(&self, step: StepId) -> Option<&Real> {
        self.0.get(step.index())?.as_deref()
    }

    /// `log2(1 + error in ULPs)` of a step that has this value, at most the format's precision.
    pub fn bits_lost(&self, step: StepId, value: Value) -> f64 {
        (self.get(step)).map_or(0.0, |exact| crate::drift::bits_lost(value, exact))
    }
}
