//! The error at a point, at a precision that rises until it is stable.

mod explain;
mod measurement;
mod run;

pub use explain::{Cancellation, Explanation, Share, explain};

pub use measurement::Measurement;

use crate::metric::format_of;
use crate::subject::Side;
use crate::{Errors, Metric, Skip, Subject};
use fpverify_cfa::RoundingMode;
use fpverify_cfa::axis::Key;
use fpverify_cfa::work::{Budget, Work};
use fpverify_interpreter::exact::{Calculator, Real, stabilize};
use run::{Run, run};

/// The precision at which a point that fails is first tried with exact operations.
const EXACT_BITS: u64 = 192;
/// The most work on that.
const FAILURE_WORK: Work = Work::millis(20);

impl Run {
    fn output(&self, position: usize) -> Real {
        let found = self
            .outputs
            .binary_search_by_key(&position, |output| output.0);
        found.map_or(Real::NAN, |at| self.outputs[at].2.clone())
    }
}

/// The error at a point.
pub(crate) fn measure(
    subject: &Subject,
    point: &[Key],
    metric: Metric,
    budget: &Budget,
) -> Result<Measurement, Skip> {
    measure_against(subject, subject, point, metric, budget)
}

/// The ULPs by which the exact result of a measurement moves on going to another point.
pub(crate) fn movement(
    subject: &Subject,
    from: &Measurement,
    to: &[Key],
    budget: &Budget,
) -> Option<f64> {
    let calculator = &mut Calculator::new(from.precision);
    let moved =
        run(subject, Side::Reference, to, calculator, |_| true, budget)?.output(from.output);
    let error = Real::of(from.computed).minus(&from.exact, 64);
    let ratio = moved.minus(&from.exact, 64).over(&error, 64).to_f64().abs();
    // At the edge of the function's domain there is nothing to compare with.
    Some(if ratio.is_nan() {
        0.0
    } else {
        ratio * from.errors.ulps
    })
}

/// The error at a point, if the right results are those of another version of the function.
pub(crate) fn measure_against(
    subject: &Subject,
    truth: &Subject,
    point: &[Key],
    metric: Metric,
    budget: &Budget,
) -> Result<Measurement, Skip> {
    let mut failure = subject.rehearse(Side::Own, point).1;
    let mut rounded = Run::default();
    if failure.is_none() {
        let own = run(
            subject,
            Side::Own,
            point,
            &mut Calculator::new(0),
            |_| false,
            budget,
        );
        rounded = own.ok_or(Skip::Unsettled)?;
        failure = rounded.outputs.is_empty().then_some(Skip::Exit);
    }
    if failure.as_ref().is_some_and(Skip::is_failure) {
        // Whatever the exact run gives is missing from the computed one. It may be endless too.
        let (calculator, budget) = (&mut Calculator::new(EXACT_BITS), budget.slice(FAILURE_WORK));
        rounded =
            run(truth, Side::Reference, point, calculator, |_| true, &budget).unwrap_or_default();
        for (_, value, _) in &mut rounded.outputs {
            *value = Real::NAN.round(format_of(*value), RoundingMode::NearestEven);
        }
    }
    // All outputs share the run at each precision.
    let mut runs: Vec<(Calculator, Run)> = Vec::new();
    let (mut worst, mut skip) = (None::<Measurement>, None);
    for &(output, computed, _) in &rounded.outputs {
        let mut used = 0;
        let exact = stabilize(format_of(computed), |calculator| {
            if used == runs.len() {
                let result = run(truth, Side::Reference, point, calculator, |_| true, budget)?;
                runs.push((*calculator, result));
            }
            let (after, result) = &runs[used];
            (*calculator, used) = (*after, used + 1);
            Some(result.output(output))
        });
        let exact = exact.ok_or(Skip::Unsettled)?;
        let (calculator, last) = &runs[used - 1];
        let is_apart = subject.has_reference() || last.divergence.is_some();
        let scored = |errors| Ok((metric.score(&errors)?, errors));
        let filler = subject.outputs[output].filler;
        let filler = filler.map(|input| subject.inputs[input].axis.value(point[input]));
        let errors = match filler {
            Some(filler) if (computed == filler) != (exact == Real::of(filler)) && is_apart => {
                Err(Skip::Unwritten)
            }
            _ => Errors::new(computed, &exact),
        };
        match errors.and_then(scored) {
            Ok((score, errors)) if worst.as_ref().is_none_or(|worst| score > worst.score) => {
                worst = Some(Measurement {
                    point: point.into(),
                    inputs: rounded.inputs.clone(),
                    output,
                    computed,
                    exact,
                    errors,
                    score,
                    precision: calculator.precision(),
                    divergence: last.divergence.filter(|_| !subject.has_reference()),
                    dissection: last.dissection,
                    failure: failure.clone(),
                });
            }
            Ok(_) => {}
            Err(reason) => skip = Some(reason),
        }
    }
    worst.ok_or(failure.or(skip).unwrap_or(Skip::Undefined))
}
