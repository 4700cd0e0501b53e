//! What can go wrong with one operation.

use super::exact::ExactValues;
use crate::case::Case;
use crate::runs::number;
use crate::trace::{StepId, StepKind};
use crate::tuning::HARMFUL_BITS;
use fpverify_cfa::{BuildChoice, Exception, FloatOp, Indeterminate, Op, Value, eval};
use fpverify_interpreter::exact::Real;

/// A way in which an operation departs from what was probably meant, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mishap {
    Overflow,
    IntegerOverflow,
    BadCast,
    Underflow,
    /// The compiler fuses a product into a sum.
    Fusion,
    /// An elimination divides by a small pivot.
    SmallPivot,
    Cancellation,
    /// Rounding to a whole number gives another one than it would in exact arithmetic.
    Jump,
    /// A comparison comes out the other way.
    Flip,
    Nan,
    Pole,
    NanCompared,
    Absorption,
    /// An integer division drops a fraction, and its result becomes a float.
    Truncation,
    Rounding,
}

/// The gravest mishap of a step.
pub(super) fn mishap(case: &Case, exact: &ExactValues, id: StepId) -> Option<Mishap> {
    let (step, operands) = (&case.trace.steps[id], case.trace.operands(id));
    let (op, mode, signed) = match step.kind {
        StepKind::Compute { op, mode, signed } => (op, mode, signed),
        StepKind::Choice(Indeterminate::BadCast) => return Some(Mishap::BadCast),
        StepKind::Choice(Indeterminate::Build(BuildChoice::Fusion)) => {
            return step.value.is_true().then_some(Mishap::Fusion);
        }
        _ => return None,
    };
    let values: Vec<_> = operands.iter().map(|it| it.value).collect();
    let holds = |op| eval(op, mode, &values).is_true();
    let is_nan = |value: &Value| value.sort().format().is_some() && value.is_nan();
    let wraps = |op| (signed && holds(op)).then_some(Mishap::IntegerOverflow);
    let whole = matches!(
        op,
        Op::Float(FloatOp::ToInt { .. } | FloatOp::RoundToIntegral(_))
    );
    if (whole || matches!(op, Op::FEq | Op::FLt | Op::FLe))
        && !values.iter().any(is_nan)
        && exact.turns(&case.trace, id)
    {
        return Some(if whole { Mishap::Jump } else { Mishap::Flip });
    }
    let op = match op {
        Op::Add => return wraps(Op::AddOverflows),
        Op::Sub => return wraps(Op::SubOverflows),
        Op::Mul => return wraps(Op::MulOverflows),
        Op::SDiv => return holds(Op::SRem).then_some(Mishap::Truncation),
        Op::UDiv => return holds(Op::URem).then_some(Mishap::Truncation),
        Op::FEq | Op::FLt | Op::FLe => {
            return values.iter().any(is_nan).then_some(Mishap::NanCompared);
        }
        Op::Float(op) if step.value.sort().format().is_some() => op,
        _ => return None,
    };
    let (result, format) = (Real::of(step.value), step.value.sort().format()?);
    let is_tiny = result.exponent() < Some(format.min_exponent().into());
    let has_overflowed = || {
        exact.get(id).is_some_and(Real::is_finite)
            && !values.iter().any(|it| Real::of(*it).is_zero())
    };
    let is_sum = matches!(op, FloatOp::Add | FloatOp::Sub);
    let inherited =
        |it: &crate::trace::Operand| it.from.map_or(0.0, |from| exact.bits_lost(from, it.value));
    let added_bits =
        exact.bits_lost(id, step.value) - operands.iter().map(inherited).fold(0.0, f64::max);
    let is_inexact = matches!(op, FloatOp::Libm(_)) && exact.get(id).is_some()
        || !matches!(op, FloatOp::Libm(_)) && holds(Op::Raises(op, Exception::Inexact));
    Some(match () {
        () if result.is_nan() => return (!values.iter().any(is_nan)).then_some(Mishap::Nan),
        () if values.iter().any(|it| !Real::of(*it).is_finite()) => return None,
        () if !result.is_finite() && has_overflowed() => Mishap::Overflow,
        () if !result.is_finite() => Mishap::Pole,
        () if super::pivot::is_small_pivot(case, id) => Mishap::SmallPivot,
        () if is_sum && added_bits >= HARMFUL_BITS => Mishap::Cancellation,
        () if !is_inexact => return None,
        () if is_tiny => Mishap::Underflow,
        () if is_sum
            && values
                .iter()
                .any(|it| number(*it).abs() == number(step.value).abs()) =>
        {
            Mishap::Absorption
        }
        () => Mishap::Rounding,
    })
}
