//! What the engines that reason in `f64` share: floats and integers seen as real numbers.

use fpverify_cfa::range::Range;
use fpverify_cfa::{Format, RoundingMode, Sort, Value};

/// Two to a power, or to the nearest one that gives a normal number.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}

/// A number near the middle of two, and a bound on its distance from them.
#[inline]
pub fn middle_and_radius((low, high): (f64, f64)) -> (f64, f64) {
    let middle = 0.5 * low + 0.5 * high;
    if low == high {
        (low, 0.0)
    } else {
        (middle, (high - middle).max(middle - low).next_up())
    }
}

/// The members of a sort from `low` to `high`, integers being signed. Neither may be a NaN.
pub fn between(sort: Sort, low: f64, high: f64) -> Range {
    if let Some(format) = sort.format() {
        return Range::reals(format, low, high);
    }
    let greatest = (sort.mask() >> 1) as i128;
    let (low, high) = (
        (low.ceil() as i128).max(-greatest - 1),
        (high.floor() as i128).min(greatest),
    );
    if low > high {
        return Range::empty(sort);
    }
    Range::between(
        Value::new(sort, low as u128),
        Value::new(sort, high as u128),
    )
}

/// Whether a mode rounds to the nearest number, whatever it does with ties.
pub fn is_nearest(mode: RoundingMode) -> bool {
    matches!(mode, RoundingMode::NearestEven | RoundingMode::NearestAway)
}

/// How far rounding can move a real of at most this size, unless it can overflow.
pub fn rounding_error(format: Format, mode: RoundingMode, size: f64) -> Option<f64> {
    let exponent = (size.to_bits() >> 52) as i32 - 1023;
    let spacing = exponent.max(format.min_exponent()) + 1 - format.precision() as i32;
    (exponent < format.max_exponent().min(1023))
        .then(|| power_of_two(spacing - i32::from(is_nearest(mode))))
}

/// Bounds on what rounding to a whole number adds to a real.
pub fn move_to_whole(
    mode: RoundingMode,
    can_be_negative: bool,
    can_be_positive: bool,
) -> (f64, f64) {
    match mode {
        RoundingMode::NearestEven | RoundingMode::NearestAway => (-0.5, 0.5),
        RoundingMode::Upward => (0.0, 1.0),
        RoundingMode::Downward => (-1.0, 0.0),
        RoundingMode::TowardZero => (-f64::from(can_be_positive), f64::from(can_be_negative)),
    }
}
