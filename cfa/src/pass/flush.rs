//! Processors that take subnormal operands and results for zero: x86's FTZ and DAZ, and Arm's FZ.

use super::emit::{Emitter, constant, truth};
use crate::{BuildChoice, FloatClass, FloatOp, Op, Operand, Target, convert};

/// Who does an operation, and so what becomes of subnormal numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flushing {
    /// It only moves bits, or the library is modelled by itself.
    Never,
    /// An instruction.
    Always,
    /// An instruction in one build, and in another a library function that reads the bits.
    Maybe,
}

impl Flushing {
    pub fn of(op: Op) -> Self {
        use FloatOp::{Fmod, Libm, Max, Min, NextAfter, Remainder, RoundToIntegral, Scalb};
        match op {
            Op::Float(NextAfter | Libm(_)) => Self::Never,
            Op::Float(RoundToIntegral(_) | Min | Max | Fmod | Remainder | Scalb) => Self::Maybe,
            Op::FEq | Op::FLt | Op::FLe | Op::Float(_) => Self::Always,
            _ => Self::Never,
        }
    }

    /// A zero of the value's sign if it is subnormal or `is_tiny`, else the value; and which it was.
    pub fn apply(
        self,
        out: &mut Emitter,
        target: Target,
        value: Operand,
        is_tiny: Operand,
    ) -> (Operand, Operand) {
        let sort = out.sort(value);
        if self == Self::Never
            || !sort
                .format()
                .is_some_and(|own| target.hardware.contains(own))
        {
            return (value, truth(false));
        }
        let is_subnormal = out.is(FloatClass::Subnormal, value);
        let mut flushed = out.or(is_subnormal, is_tiny);
        if self == Self::Maybe {
            let is_kept = out.decide(flushed, BuildChoice::Unflushed);
            flushed = out.and_not(flushed, is_kept);
        }
        let zero = out.compute(Op::CopySign, &[constant(sort, 0), value]);
        (out.select(flushed, zero, value), flushed)
    }
}

/// Makes the result of a library function arbitrary where the library scales a tiny operand by a
/// multiplication, and so goes on with the bits of a zero.
pub(super) fn spoil(
    out: &mut Emitter,
    target: Target,
    op: FloatOp,
    operands: &[Operand],
    result: Operand,
) -> Operand {
    let Some(format) = out
        .sort(result)
        .format()
        .filter(|&own| target.hardware.contains(own))
    else {
        return result;
    };
    let is_subnormal = |out: &mut Emitter, operand| out.is(FloatClass::Subnormal, operand);
    let is_spoilt = match op {
        FloatOp::Libm(function) if crate::libm::scales_subnormals(function) => {
            out.any(operands, is_subnormal)
        }
        FloatOp::Scalb => {
            let grows = out.compute(Op::SLt, &[constant(out.sort(operands[1]), 0), operands[1]]);
            let is_subnormal = is_subnormal(out, operands[0]);
            out.and(grows, is_subnormal)
        }
        FloatOp::Fmod | FloatOp::Remainder => {
            let least = 2f64.powi(format.min_exponent() + format.precision() as i32);
            let least = Operand::Constant(convert(least.into(), format, Default::default()));
            let size = out.compute(Op::FAbs, &[operands[1]]);
            let (is_small, is_zero) = (
                out.compute(Op::FLt, &[size, least]),
                out.is(FloatClass::Zero, size),
            );
            out.and_not(is_small, is_zero)
        }
        _ => return result,
    };
    out.unbounded(is_spoilt, result)
}
