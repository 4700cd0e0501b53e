//! What rounding and range have to do with a failure.

mod blame;
mod confirm;
mod events;

pub(crate) use blame::exact_sets;
pub(crate) use confirm::Confirmer;
pub use confirm::{Perturbations, Spread};
pub(crate) use events::{Event, Mishap, events};

use crate::trace::{StepId, StepKind, Trace};
use fpverify_cfa::{Id, IdVec, Value};
use fpverify_dynamic::exact::{Answer, Calculator, Real};
use fpverify_solver::Budget;

/// The bits of an "exact" number: enough to keep what binary64 loses to cancellation.
const PRECISION: u64 = 256;

/// What each float of a trace would be, had every operation on the same path been exact.
#[derive(Clone, Debug, Default)]
pub struct ExactValues(IdVec<StepId, Option<Box<Real>>>);

impl ExactValues {
    /// Works them out for as long as the budget lasts.
    pub(crate) fn new(trace: &Trace, budget: &Budget) -> Self {
        let (mut all, mut calculator) = (Self::default(), Calculator::new(PRECISION));
        for (id, step) in trace.steps.entries() {
            let operands = trace.operands(id);
            let inherited = |at: usize| {
                let from = operands[at].from?;
                all.get(from)
                    .filter(|_| trace.steps[from].value == operands[at].value)
                    .cloned()
            };
            let exact = match step.kind {
                _ if step.value.sort().format().is_none() => None,
                _ if budget.is_spent() => break,
                StepKind::Copy => inherited(0),
                StepKind::Compute { op, mode, .. } => {
                    let values: Vec<_> = operands.iter().map(|it| it.value).collect();
                    let real = |at: usize| inherited(at).unwrap_or_else(|| Real::of(values[at]));
                    let reals: Vec<_> = (0..values.len()).map(real).collect();
                    match calculator.apply(op, mode, &values, &reals) {
                        Some(Answer::Real(real)) => Some(real),
                        _ => None,
                    }
                }
                _ => None,
            };
            let differs = |exact: &Real| exact.shared_bits(&Real::of(step.value)) < i64::MAX;
            all.0.push(exact.filter(differs).map(Box::new));
        }
        all
    }

    /// The exact value of a step, if it is known and not the step's own.
    pub fn get(&self, step: StepId) -> Option<&Real> {
        self.0.get(step.index())?.as_deref()
    }

    /// `log2(1 + error in ULPs)` of a step that has this value, at most the format's precision.
    pub fn bits_lost(&self, step: StepId, value: Value) -> f64 {
        let error = self
            .get(step)
            .map_or(0.0, |exact| exact.error_in_ulps(value));
        let precision = value.sort().format().map_or(0, |format| format.precision());
        (1.0 + error).log2().min(precision.into())
    }
}
