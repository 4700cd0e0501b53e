//! How far the library may be from the true functions.

use super::native::{FORMATS, computing_rank, runs_at_nearest};
use crate::{Format, LibmFunction, RoundingMode};

/// The library's result is less than this many floats away from the true result.
///
/// So any library within `n` ULPs of the true result is within `n + tolerance` of this one.
pub fn tolerance(function: LibmFunction, format: Format, mode: RoundingMode) -> u32 {
    use LibmFunction::*;
    let wide = FORMATS[computing_rank(format)];
    let at_nearest = match (function, wide.precision() > 53) {
        (Sin | Cos | Asin | Acos | Atan | Exp | Exp2 | Log | Log2 | Pow, false) => 1,
        (Tan | Atan2 | Expm1 | Log1p | Erf | Hypot, false) => 3,
        (Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp10 | Log10, false) => 4,
        (Cbrt | Erfc, false) => 10,
        (Lgamma | Tgamma, _) => 32,
        (Pow, true) => 64,
        (_, true) => 12,
    };
    let library = if runs_at_nearest(mode) {
        at_nearest
    } else {
        2 * at_nearest + 2
    };
    library + u32::from(wide != format)
}

/// A bound on the distance between the library's result and the true one, where either is at most
/// `magnitude` in size. It is infinite if the result can overflow.
pub fn absolute_error(
    function: LibmFunction,
    format: Format,
    mode: RoundingMode,
    magnitude: f64,
) -> f64 {
    let steps = f64::from(tolerance(function, format, mode));
    let power = |exponent: i32| match exponent.clamp(-1022, 1024) {
        1024 => f64::INFINITY,
        exponent => f64::from_bits(((exponent + 1023) as u64) << 52),
    };
    let relative = steps * power(1 - format.precision() as i32);
    // The other result may lie in the next binade, where floats are twice as far apart.
    let largest = (magnitude * (1.0 + 2.0 * relative).next_up()).next_up();
    let exponent = (largest.to_bits() >> 52) as i32 - 1023;
    let finite_limit = power(format.max_exponent()) * (2.0 - 2.0 * relative);
    if relative > 0.25 || largest.is_nan() || largest >= finite_limit {
        return f64::INFINITY;
    }
    steps * power(exponent.max(format.min_exponent()) + 1 - format.precision() as i32)
}
