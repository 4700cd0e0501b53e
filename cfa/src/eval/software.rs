//! Floating-point operations in any format and mode, by the software float.

use crate::{Exception, FloatOp, RoundingMode, Sort, Value, libm};
use fp2bv::Flags;
use fp2bv::soft::Float;
use std::num::FpCategory;

pub(super) fn float(value: Value) -> Float {
    Float::from_bits(
        value.sort().format().expect("the operand is a float"),
        value.bits(),
    )
}

/// The result of an operation, and the exceptions that it raises. Libm's are not known.
pub(super) fn compute(op: FloatOp, mode: RoundingMode, operands: &[Value]) -> (Value, Flags) {
    let at = |position: usize| float(operands[position]);
    let (result, flags) = match op {
        FloatOp::Add => at(0).add(at(1), mode),
        FloatOp::Sub => at(0).sub(at(1), mode),
        FloatOp::Mul => at(0).mul(at(1), mode),
        FloatOp::Div => at(0).div(at(1), mode),
        FloatOp::Fma => at(0).fma(at(1), at(2), mode),
        FloatOp::Sqrt => at(0).sqrt(mode),
        FloatOp::Fmod => at(0).fmod(at(1)),
        FloatOp::Remainder => at(0).remainder(at(1)),
        FloatOp::RoundToIntegral(None) => at(0).round_to_integral(mode),
        FloatOp::RoundToIntegral(Some(fixed)) => {
            let (result, flags) = at(0).round_to_integral(fixed);
            (
                result,
                flags
                    .iter()
                    .filter(|&raised| raised != Exception::Inexact)
                    .collect(),
            )
        }
        FloatOp::Min => at(0).min(at(1)),
        FloatOp::Max => at(0).max(at(1)),
        FloatOp::NextAfter => at(0).next_after(at(1)),
        FloatOp::Scalb => at(0).scalb(
            operands[1].signed().clamp(i64::MIN.into(), i64::MAX.into()) as i64,
            mode,
        ),
        FloatOp::Convert(format) => at(0).convert(format, mode),
        FloatOp::FromInt { signed, format } => Float::from_int(
            format,
            mode,
            operands[0].bits(),
            operands[0].sort().width(),
            signed,
        ),
        FloatOp::ToInt { signed, width } => {
            let (bits, flags) = at(0).to_int(RoundingMode::TowardZero, width.into(), signed);
            return (Value::new(Sort::Int(width), bits), flags);
        }
        FloatOp::FlushedLibm(function) => {
            return (libm::call_flushing(function, mode, operands), Flags::NONE);
        }
        FloatOp::Libm(function) => return (libm::call(function, mode, operands), Flags::NONE),
    };
    (
        Value::new(Sort::Float(result.format()), result.bits()),
        flags,
    )
}

pub(super) fn classify(value: Value) -> FpCategory {
    match float(value) {
        x if x.is_normal() => FpCategory::Normal,
        x if x.is_zero() => FpCategory::Zero,
        x if x.is_subnormal() => FpCategory::Subnormal,
        x if x.is_infinite() => FpCategory::Infinite,
        _ => FpCategory::Nan,
    }
}
