//! The meaning of the operations on integers that take more than a line.

use crate::{Op, Value};

/// Quotients and remainders. A zero divisor gives all ones and the dividend, in magnitude.
pub(super) fn divide(op: Op, dividend: Value, divisor: Value) -> u128 {
    let signed = matches!(op, Op::SDiv | Op::SRem);
    let split = |value: Value| match signed {
        true => (value.signed() < 0, value.signed().unsigned_abs()),
        false => (false, value.bits()),
    };
    let ((a_negative, a), (b_negative, b)) = (split(dividend), split(divisor));
    let (negative, magnitude) = match op {
        Op::UDiv | Op::SDiv => (
            a_negative != b_negative,
            a.checked_div(b).unwrap_or(u128::MAX),
        ),
        _ => (a_negative, a.checked_rem(b).unwrap_or(a)),
    };
    if negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    }
}

/// Whether an exact result, or `None` beyond 128 bits, is outside the signed range of `like`.
#[inline]
pub(super) fn wraps(like: Value, exact: Option<i128>) -> bool {
    exact.is_none_or(|exact| Value::new(like.sort(), exact as u128).signed() != exact)
}

/// A shift amount, with all that shift out every bit alike.
#[inline]
pub(super) fn amount(value: Value) -> u32 {
    value.bits().min(128) as u32
}
