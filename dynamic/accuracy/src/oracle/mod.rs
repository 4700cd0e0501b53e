//! The error at a point, at a precision that rises until it is stable.

mod explain;
mod run;

pub use explain::{Cancellation, Explanation, Share, explain};
pub(crate) use run::Allowance;

use crate::metric::format_of;
use crate::subject::Side;
use crate::{Errors, Metric, Skip, Subject};
use fpverify_cfa::axis::Key;
use fpverify_cfa::{Span, Value};
use fpverify_interpreter::exact::{Calculator, Real, stabilize};
use run::{Run, run};

/// A confirmed error.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// Where.
    pub point: Vec<Key>,
    /// The positions of the inputs that the function is given there.
    pub inputs: Vec<usize>,
    /// The position of the worst output.
    pub output: usize,
    /// Its value as the program computes it.
    pub computed: Value,
    /// Its value with exact operations.
    pub exact: Real,
    /// The distance between the two.
    pub errors: Errors,
    /// That distance as the metric [scores](Metric::score) it.
    pub score: f64,
    /// The bits at which the exact value was stable.
    pub precision: u64,
    /// The first comparison or conversion to an integer that the exact run decides otherwise.
    pub divergence: Option<Span>,
    /// The first place where the exact run reads a float's bits, and so loses what they lack.
    pub dissection: Option<Span>,
}

impl Run {
    fn output(&self, position: usize) -> Real {
        let found = self
            .outputs
            .binary_search_by_key(&position, |output| output.0);
        found.map_or(Real::NAN, |at| self.outputs[at].2.clone())
    }
}

/// The error at a point where the compiled function returns.
pub(crate) fn measure(
    subject: &Subject,
    point: &[Key],
    metric: Metric,
    allowance: &mut Allowance,
) -> Result<Measurement, Skip> {
    let rounded = run(
        subject,
        Side::Own,
        point,
        &mut Calculator::new(0),
        |_| false,
        allowance,
    );
    let rounded = rounded.ok_or(Skip::Unsettled)?;
    // All outputs share the run at each precision.
    let mut runs: Vec<(Calculator, Run)> = Vec::new();
    let (mut worst, mut skip) = (None::<Measurement>, None);
    for &(output, computed, _) in &rounded.outputs {
        let mut used = 0;
        let exact = stabilize(format_of(computed), |calculator| {
            if used == runs.len() {
                let result = run(
                    subject,
                    Side::Reference,
                    point,
                    calculator,
                    |_| true,
                    allowance,
                )?;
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
                });
            }
            Ok(_) => {}
            Err(reason) => skip = Some(reason),
        }
    }
    worst.ok_or(skip.unwrap_or(Skip::Undefined))
}
