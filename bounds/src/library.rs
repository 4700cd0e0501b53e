//! The true functions of `math.h` on intervals, and their derivatives.

use crate::interval::Interval;
use fpverify_cfa::{Format, LibmFunction, RoundingMode, libm};

/// The values of a function. The second argument counts only if it has two.
pub(crate) fn values(function: LibmFunction, [x, y]: [Interval; 2]) -> Interval {
    let (format, mode) = (Format::BINARY64, RoundingMode::NearestEven);
    let arguments = &[x, y][..function.arity()];
    // The angle jumps across the negative axis, where the sign of a zero decides.
    let jumps = function == LibmFunction::Atan2 && x.contains(0.0) && y.low <= 0.0;
    if jumps || !arguments.iter().all(|it| it.is_finite()) {
        return Interval::UNKNOWN;
    }
    let ends = [x, y].map(|it| ((it.low + 0.0).into(), (it.high + 0.0).into()));
    let results = libm::enclosure(function, format, mode, &ends[..arguments.len()]);
    let Some((low, high)) = results
        .interval
        .filter(|_| !results.nan && function.has_tolerance())
    else {
        return Interval::UNKNOWN;
    };
    let (low, high) = (low.to_f64(), high.to_f64());
    let near = |end: f64| {
        Interval::point(end)
            + Interval::within(libm::absolute_error(function, format, mode, end.abs()))
    };
    // The library's result has the right sign, even when it underflows.
    let sign = Interval::of_sign(low.is_sign_positive(), high.is_sign_negative());
    limited(function, near(low).hull(near(high)), sign)
}

/// The finite values of a function, less those that it never has, and those outside of `sign`.
pub(crate) fn limited(function: LibmFunction, values: Interval, sign: Interval) -> Interval {
    use LibmFunction::{Cos, Erf, Sin, Tanh};
    let limits = match function {
        _ if !values.is_finite() => return values,
        Sin | Cos | Tanh | Erf => Interval::within(1.0),
        _ => Interval::UNKNOWN,
    };
    let within = values.meet(limits).and_then(|it| it.meet(sign));
    within.unwrap_or(values)
}

/// The derivative by the argument at `position`, where the function's values are finite.
pub(crate) fn slope(function: LibmFunction, [x, y]: [Interval; 2], position: usize) -> Interval {
    use LibmFunction::{Atan2, Hypot, Log, Pow};
    match (function, position) {
        (Pow, 0) => y * values(Pow, [x, y - Interval::ONE]),
        (Pow, _) => values(Pow, [x, y]) * values(Log, [x; 2]),
        (Atan2, _) if x.contains(0.0) && y.low <= 0.0 => Interval::UNKNOWN,
        (Atan2, _) => [y, -x][position] / (x.square() + y.square()),
        (Hypot, _) => {
            let cosine = [x, y][position] / values(Hypot, [x, y]);
            cosine.meet(Interval::within(1.0)).unwrap_or(cosine)
        }
        _ => libm::derivative(function, x.low, x.high).map_or(Interval::UNKNOWN, Interval::from),
    }
}
