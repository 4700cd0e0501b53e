//! Bounds on the true functions and on their derivatives, for linear forms.

use super::accuracy::error_of_reduction;
use super::enclosure::enclosure;
use super::native::native_f64;
use crate::{Format, LibmFunction, RoundingMode};
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

/// Bounds on a true function of one argument over `low..=high`, if it is finite there.
pub fn true_value(function: LibmFunction, low: f64, high: f64) -> Option<(f64, f64)> {
    if function.arity() != 1
        || !function.has_tolerance()
        || !low.is_finite()
        || !high.is_finite()
        || low > high
    {
        return None;
    }
    // Equal ends may be zeros in the wrong order.
    let ends = (low.into(), if low == high { low } else { high }.into());
    let results = enclosure(
        function,
        Format::BINARY64,
        RoundingMode::NearestEven,
        &[ends],
    );
    let (least, greatest) = results.interval.filter(|_| !results.nan)?;
    let error = |end: f64| error_of_reduction(function, Format::BINARY64, end.abs());
    let (least, greatest) = (least.to_f64(), greatest.to_f64());
    outward(least - error(least), greatest + error(greatest))
}

/// Bounds on the derivative of a true function of one argument over `low..=high`, if it is finite
/// there. The gamma functions have none.
pub fn derivative(function: LibmFunction, low: f64, high: f64) -> Option<(f64, f64)> {
    use LibmFunction::*;
    let (least, greatest) = true_value(function, low, high)?;
    let of = |function, x: f64| native_f64(function).call(x, x);
    // Each of these is monotone on either side of zero.
    let slope = |x: f64| match function {
        Asin => 1.0 / ((1.0 - x) * (1.0 + x)).sqrt(),
        Acos => -1.0 / ((1.0 - x) * (1.0 + x)).sqrt(),
        Atan => 1.0 / (1.0 + x * x),
        Sinh => of(Cosh, x),
        Cosh => of(Sinh, x),
        Tanh => of(Cosh, x).powi(-2),
        Asinh => 1.0 / x.hypot(1.0),
        Acosh => 1.0 / ((x - 1.0).sqrt() * (x + 1.0).sqrt()),
        Atanh => 1.0 / ((1.0 - x) * (1.0 + x)),
        Exp | Expm1 => of(Exp, x),
        Exp2 => LN_2 * of(Exp2, x),
        Exp10 => LN_10 * of(Exp10, x),
        Log => 1.0 / x,
        Log2 => 1.0 / x / LN_2,
        Log10 => 1.0 / x / LN_10,
        Log1p => 1.0 / (1.0 + x),
        Cbrt => of(Cbrt, x).powi(-2) / 3.0,
        Erf => FRAC_2_SQRT_PI * of(Exp, -x * x),
        _ => -FRAC_2_SQRT_PI * of(Exp, -x * x),
    };
    match function {
        Sin => true_value(Cos, low, high),
        Cos => true_value(Sin, low, high).map(|(least, greatest)| (-greatest, -least)),
        Tan => {
            let (near, far) = (0f64.clamp(least, greatest), least.abs().max(greatest.abs()));
            outward(1.0 + near * near, 1.0 + far * far)
        }
        Lgamma | Tgamma => None,
        _ => {
            let [a, b, c] = [low, high, 0f64.clamp(low, high)].map(slope);
            outward(a.min(b).min(c), a.max(b).max(c))
        }
    }
}

/// Allows for the errors of a short formula in binary64: relative ones, and underflow.
fn outward(low: f64, high: f64) -> Option<(f64, f64)> {
    let margin = |x: f64| x.abs() * 1e-12 + 1e-300;
    let (low, high) = (low - margin(low), high + margin(high));
    (low.is_finite() && high.is_finite()).then_some((low, high))
}
