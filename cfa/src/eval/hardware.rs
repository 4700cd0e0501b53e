//! The fast path: binary32 and binary64 on the processor, rounding to nearest.
//!
//! It declines whatever gives NaN, since the compiler is free to change which NaN that is.

use crate::{Exception, FloatOp, Format, RoundingMode, Sort, Value};

macro_rules! arithmetic {
    ($name:ident, $read:ident) => {
        #[inline]
        fn $name(op: FloatOp, operands: &[Value]) -> Option<Value> {
            let (a, b) = (operands[0].$read(), || operands[1].$read());
            let result = match op {
                FloatOp::Add => a + b(),
                FloatOp::Sub => a - b(),
                FloatOp::Mul => a * b(),
                FloatOp::Div => a / b(),
                FloatOp::Fma => a.mul_add(b(), operands[2].$read()),
                FloatOp::Sqrt => a.sqrt(),
                FloatOp::Fmod => a % b(),
                FloatOp::RoundToIntegral(mode) => match mode.unwrap_or_default() {
                    RoundingMode::NearestEven => a.round_ties_even(),
                    RoundingMode::NearestAway => a.round(),
                    RoundingMode::Upward => a.ceil(),
                    RoundingMode::Downward => a.floor(),
                    RoundingMode::TowardZero => a.trunc(),
                },
                FloatOp::Min | FloatOp::Max if a < b() || b() < a => {
                    if (a < b()) == (op == FloatOp::Min) {
                        a
                    } else {
                        b()
                    }
                }
                FloatOp::NextAfter if a < b() => a.next_up(),
                FloatOp::NextAfter if b() < a => a.next_down(),
                FloatOp::Convert(format) if !a.is_nan() => return rounded(a.into(), format),
                FloatOp::ToInt { signed, width } => return truncated(a.into(), signed, width),
                _ => return None,
            };
            (!result.is_nan()).then(|| result.into())
        }
    };
}

arithmetic!(binary32, to_f32);
arithmetic!(binary64, to_f64);

/// The result, if the processor can give it.
#[inline]
pub(super) fn compute(op: FloatOp, mode: RoundingMode, operands: &[Value]) -> Option<Value> {
    if mode != RoundingMode::NearestEven {
        return None;
    }
    let a = operands[0];
    match (a.sort(), op) {
        (Sort::F32, _) => binary32(op, operands),
        (Sort::F64, _) => binary64(op, operands),
        (Sort::Int(..=64), FloatOp::FromInt { signed, format }) => match (signed, format) {
            (true, Format::BINARY32) => Some((a.signed() as i64 as f32).into()),
            (true, Format::BINARY64) => Some((a.signed() as i64 as f64).into()),
            (false, Format::BINARY32) => Some((a.bits() as u64 as f32).into()),
            (false, Format::BINARY64) => Some((a.bits() as u64 as f64).into()),
            _ => None,
        },
        _ => None,
    }
}

/// Whether the result alone shows that an exception is not raised.
#[inline]
pub(super) fn rules_out(
    op: FloatOp,
    exception: Exception,
    mode: RoundingMode,
    operands: &[Value],
) -> bool {
    let (size, smallest_normal) = match compute(op, mode, operands) {
        _ if exception == Exception::Inexact => return false,
        None => return false,
        Some(result) => match result.sort() {
            Sort::F32 => (
                f64::from(result.to_f32().abs()),
                f64::from(f32::MIN_POSITIVE),
            ),
            Sort::F64 => (result.to_f64().abs(), f64::MIN_POSITIVE),
            _ => return true,
        },
    };
    match exception {
        Exception::Invalid => true,
        Exception::Underflow => size > smallest_normal,
        _ => size.is_finite(),
    }
}

#[inline]
fn rounded(number: f64, format: Format) -> Option<Value> {
    match format {
        Format::BINARY32 => Some((number as f32).into()),
        Format::BINARY64 => Some(number.into()),
        _ => None,
    }
}

/// Only numbers that are plainly in range.
#[inline]
fn truncated(number: f64, signed: bool, width: u8) -> Option<Value> {
    let limit = (1u64 << (width - u8::from(signed)).min(63)) as f64;
    let least = if signed { -limit } else { -1.0 };
    (least < number && number < limit).then(|| Value::int(width, (number as i64).into()))
}
