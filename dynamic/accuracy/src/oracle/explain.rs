//! Where an error comes from.
//!
//! Starting from the exact run, the operations are made to round one by one, in the order in which
//! they first run. What each changes in the result is its share. The changes add up to the whole
//! error, even where it is far from linear in the roundings. Against a reference, what the exact
//! run is off by is the share of the method.

use super::measurement::Measurement;
use super::run::run;
use crate::Subject;
use crate::subject::Side;
use crate::tuning::Work;
use crate::tuning::{budget, counted};
use fpverify_cfa::{FloatOp, RoundingMode, Span};
use fpverify_interpreter::exact::{Calculator, Real};
use rustc_hash::FxHashSet;
use std::time::Instant;

const MOST_WORK: Work = 3_000_000_000;
/// What a run with some roundings may take beyond twice the exact run.
const SPARE_WORK: Work = 20_000_000;

/// What the roundings at one place add to an error.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// The place.
    pub span: Span,
    /// The operation there, or none for the function's method.
    pub op: Option<FloatOp>,
    /// Its part of the error, of which the whole is one. It is negative if it offsets the others.
    pub fraction: f64,
}

/// A sum that magnifies the errors of its terms.
#[derive(Clone, Copy, Debug)]
pub struct Cancellation {
    /// The place.
    pub span: Span,
    /// The operation there.
    pub op: FloatOp,
    /// The leading bits that it loses.
    pub bits: i64,
}

/// The causes of an error.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The largest first.
    pub shares: Vec<Share>,
    /// Whether each operation was examined alone, which a long run does not allow.
    pub is_complete: bool,
    /// The largest first.
    pub cancellations: Vec<Cancellation>,
    /// All the places that can round, the last to start first.
    pub operations: Vec<Span>,
}

/// The causes of a measured error, as far as they are found by the deadline.
pub fn explain(subject: &Subject, measured: &Measurement, deadline: Instant) -> Explanation {
    let mut explanation = Explanation::default();
    explanation.is_complete =
        measured.errors.ulps == 0.0 || explanation.fill(subject, measured, deadline).is_some();
    let size = |share: &Share| share.fraction.abs();
    explanation
        .shares
        .sort_by(|a, b| size(b).total_cmp(&size(a)));
    explanation.cancellations.sort_by_key(|sum| -sum.bits);
    explanation
}

impl Explanation {
    fn fill(&mut self, subject: &Subject, measured: &Measurement, deadline: Instant) -> Option<()> {
        let run_with = |is_exact: &dyn Fn(Span) -> bool, most| {
            let budget = budget(most, deadline);
            let (point, calculator) = (&measured.point, &mut Calculator::new(measured.precision));
            counted(|| run(subject, Side::Own, point, calculator, is_exact, &budget))
        };
        let operations = run_with(&|_| false, MOST_WORK).0?.operations;
        self.operations = operations.iter().rev().map(|it| it.span).collect();
        let (exact, exact_work) = run_with(&|_| true, MOST_WORK);
        let (exact, mut spent) = (exact?, 0);
        let mut before = match subject.has_reference() {
            true => exact.output(measured.output),
            false => measured.exact.clone(),
        };
        let upstream = exact.upstream.get(&measured.output).copied().unwrap_or(0);
        let notable = exact
            .operations
            .into_iter()
            .filter(|sum| sum.mark & upstream != 0);
        self.cancellations.extend(notable.map(|sum| Cancellation {
            span: sum.span,
            op: sum.op,
            bits: sum.cancelled,
        }));

        let (computed, format) = (
            Real::of(measured.computed),
            measured.computed.sort().format()?,
        );
        let error = computed.minus(&measured.exact, 64);
        let overflows =
            |real: &Real| !Real::of(real.round(format, RoundingMode::NearestEven)).is_finite();
        let is_lost = subject.has_reference() && overflows(&before);
        let of_method = match is_lost {
            true => 1.0,
            false => before.minus(&measured.exact, 64).over(&error, 64).to_f64(),
        };
        if of_method.abs() > 0.0 {
            self.shares.push(Share {
                span: subject.span,
                op: None,
                fraction: of_method,
            });
        }
        let last = operations
            .iter()
            .rposition(|operation| operation.is_inexact);
        let Some(last) = last.filter(|_| !is_lost) else {
            return subject.has_reference().then_some(());
        };
        let mut rounded = FxHashSet::default();
        let mut is_separate = true;
        for (position, operation) in operations.iter().enumerate() {
            let (span, op) = (operation.span, Some(operation.op));
            rounded.insert(span);
            let after = match operation.is_inexact {
                true if position == last => computed.clone(),
                true if spent > MOST_WORK || Instant::now() > deadline => return None,
                // A loop that ends in both runs may not end in a mixture of them. Then the next
                // operation takes this one's share too.
                true => {
                    let (mixed, work) = run_with(
                        &|span| !rounded.contains(&span),
                        2 * exact_work + SPARE_WORK,
                    );
                    spent += work;
                    is_separate &= mixed.is_some();
                    let Some(mixed) = mixed else { continue };
                    mixed.output(measured.output)
                }
                false => continue,
            };
            if !computed.is_finite() {
                // The whole of an infinite error goes to the rounding that makes it inevitable.
                if overflows(&after) {
                    self.shares.push(Share {
                        span,
                        op,
                        fraction: 1.0,
                    });
                    break;
                }
            } else if after.is_finite() {
                let fraction = after.minus(&before, 64).over(&error, 64).to_f64();
                if fraction != 0.0 {
                    self.shares.push(Share { span, op, fraction });
                }
                before = after;
            }
        }
        is_separate.then_some(())
    }
}
