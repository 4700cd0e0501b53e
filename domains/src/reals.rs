//! What the engines that reason in `f64` share: floats and integers seen as real numbers.

use fpverify_cfa::range::Range;
use fpverify_cfa::{Sort, Value};
use std::ops::{Mul, Neg};

/// Two to a power, or to the nearest one that gives a normal number.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}

/// The exponent of a number: -1023 for all below the normal ones, and 1024 for an infinity.
#[inline]
pub fn exponent(number: f64) -> i32 {
    (number.abs().to_bits() >> 52) as i32 - 1023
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

/// A side of zero. Zero itself is on both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// At least zero.
    Plus,
    /// At most zero.
    Minus,
}

impl Neg for Sign {
    type Output = Self;

    fn neg(self) -> Self {
        self * Self::Minus
    }
}

impl Mul for Sign {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self == other {
            Self::Plus
        } else {
            Self::Minus
        }
    }
}

impl From<Sign> for f64 {
    fn from(sign: Sign) -> Self {
        if sign == Sign::Plus { 1.0 } else { -1.0 }
    }
}
