//! Transcendental functions of balls, by the C library in a wider format than the program's.

use super::{Ball, SLACK, TINY, wide};
use fpverify_cfa::libm::{call, derivative, error_of_reduction, native_f64, tolerance};
use fpverify_cfa::{Format, LibmFunction, RoundingMode};

/// The largest relative change for which a slope at the centre will do.
const NARROW: f64 = 1e-4;

impl Ball {
    /// The function's true value, as the library bounds it in binary64 or a wider `format`. A
    /// function of one argument ignores the second.
    pub fn libm(function: LibmFunction, arguments: [Self; 2], format: Format) -> Self {
        let (mode, [x, y]) = (RoundingMode::NearestEven, arguments);
        let is_unary = function.arity() == 1;
        if is_unary && x.is_special() && x.high.is_nan() {
            return x;
        } else if !x.is_finite() || !y.is_finite() || !function.has_tolerance() {
            return Self::UNKNOWN;
        }
        let (first, dx) = wide::join(x, format);
        let (second, dy) = match is_unary {
            true => (first, 0.0),
            false => wide::join(y, format),
        };
        let value = Self::of(call(function, mode, &[first, second]));
        let is_sharp = dx == 0.0 && dy == 0.0;
        if value.is_special() && value.high.is_nan() {
            let is_nan_at = |x| native_f64(function).call(x, y.high).is_nan();
            let is_outside =
                is_sharp || y.is_double() | is_unary && x.stepped(is_nan_at) == Some(true);
            return if is_outside { value } else { Self::UNKNOWN };
        }
        let size = value.high.abs() + TINY;
        let unit = 2.0 / (1u128 << format.precision()) as f64;
        let own = f64::from(tolerance(function, format, mode)) * unit * size
            + error_of_reduction(function, format, size);
        let inherited = match is_sharp {
            true => 0.0,
            false => SLACK * change(function, [x, y], [dx, dy], size),
        };
        let radius = value.radius + own + inherited + TINY;
        let result = Self { radius, ..value };
        if result.is_finite() {
            result
        } else {
            Self::UNKNOWN
        }
    }
}

/// A bound on how far a function whose value has this size moves when its arguments do.
fn change(function: LibmFunction, [x, y]: [Ball; 2], [dx, dy]: [f64; 2], size: f64) -> f64 {
    use LibmFunction::*;
    let (a, b) = (x.high.abs(), y.high.abs());
    let if_narrow = |relative: f64, bound: f64| match relative < NARROW {
        true => bound,
        false => f64::INFINITY,
    };
    match function {
        Sin | Tanh | Asinh | Hypot => dx + dy,
        Cos => dx * (a + dx).min(1.0),
        Atan => if_narrow(dx / a.max(1.0), dx / (1.0 + a * a)),
        Tan => if_narrow(dx * (1.0 + size), dx * (1.0 + size * size)),
        Exp => if_narrow(dx, dx * size),
        Log => if_narrow(dx / a, dx / a),
        Pow if x.high <= 0.0 && dy > 0.0 => f64::INFINITY,
        Pow => {
            let relative = b * dx / a + (a.ln().abs() + NARROW) * dy;
            if_narrow(relative + dx / a, relative * size)
        }
        Atan2 if y.high <= dy && a <= 2.0 * dx => f64::INFINITY,
        Atan2 => {
            let most = a.max(b);
            if_narrow(
                (dx + dy) / most,
                ((b + dy) / most * dx + (a + dx) / most * dy) / most,
            )
        }
        Lgamma | Tgamma if x.high <= 0.0 => f64::INFINITY,
        Lgamma | Tgamma => {
            let logarithmic = dx * (1.0 / a + a.ln_1p() + 1.0);
            if_narrow(
                logarithmic,
                logarithmic * if function == Tgamma { size } else { 1.0 },
            )
        }
        _ => {
            let [low, high] = Ball { radius: dx, ..x }.ends();
            let slopes = derivative(function, low, high);
            slopes.map_or(f64::INFINITY, |(least, most)| dx * most.max(-least))
        }
    }
}
