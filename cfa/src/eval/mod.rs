//! The concrete meaning of every operation.

mod hardware;
mod integer;
mod order;
mod software;
#[cfg(test)]
mod tests;

use crate::{FloatClass, FloatOp, Format, Op, RoundingMode, Sort, Value};
use std::cmp::Ordering;

/// The result of an operation on operands of the right number and sorts.
///
/// NaN results have the bits that x86-64 gives them, on every machine.
///
/// ```
/// use fpverify_cfa::{FloatOp, Op, RoundingMode, Value, eval};
/// let third = |mode| eval(Op::Float(FloatOp::Div), mode, &[1f32.into(), 3f32.into()]).to_f32();
/// assert_eq!(third(RoundingMode::Downward).next_up(), third(RoundingMode::Upward));
/// ```
#[inline]
pub fn eval(op: Op, mode: RoundingMode, operands: &[Value]) -> Value {
    let a = operands[0];
    let b = || operands[1];
    let like_a = |bits| Value::new(a.sort(), bits);
    let int = |width, bits| Value::new(Sort::Int(width), bits);
    let sign = || 1u128 << (a.sort().width() - 1);
    match op {
        Op::Add => like_a(a.bits().wrapping_add(b().bits())),
        Op::Sub => like_a(a.bits().wrapping_sub(b().bits())),
        Op::Mul => like_a(a.bits().wrapping_mul(b().bits())),
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => like_a(integer::divide(op, a, b())),
        Op::And => like_a(a.bits() & b().bits()),
        Op::Or => like_a(a.bits() | b().bits()),
        Op::Xor => like_a(a.bits() ^ b().bits()),
        Op::Not => like_a(!a.bits()),
        Op::Shl => like_a(a.bits().unbounded_shl(integer::amount(b()))),
        Op::LShr => like_a(a.bits().unbounded_shr(integer::amount(b()))),
        Op::AShr => like_a(a.signed().unbounded_shr(integer::amount(b())) as u128),
        Op::Eq => (a.bits() == b().bits()).into(),
        Op::ULt => (a.bits() < b().bits()).into(),
        Op::SLt => (a.signed() < b().signed()).into(),
        Op::AddOverflows => integer::wraps(a, a.signed().checked_add(b().signed())).into(),
        Op::SubOverflows => integer::wraps(a, a.signed().checked_sub(b().signed())).into(),
        Op::MulOverflows => integer::wraps(a, a.signed().checked_mul(b().signed())).into(),
        Op::ZeroExtend(width) => int(width, a.bits()),
        Op::SignExtend(width) => int(width, a.signed() as u128),
        Op::Extract { low, width } => int(width, a.bits() >> low),
        Op::Concat => {
            let below = b().sort().width();
            int(
                (a.sort().width() + below) as u8,
                a.bits() << below | b().bits(),
            )
        }
        Op::Select => operands[if a.is_true() { 1 } else { 2 }],
        Op::Float(op) => hardware::compute(op, mode, operands)
            .unwrap_or_else(|| software::compute(op, mode, operands).0),
        Op::Raises(op, exception) => (!hardware::rules_out(op, exception, mode, operands)
            && software::compute(op, mode, operands).1.contains(exception))
        .into(),
        Op::FNeg => like_a(a.bits() ^ sign()),
        Op::FAbs => like_a(a.bits() & !sign()),
        Op::CopySign => like_a(a.bits() & !sign() | b().bits() & sign()),
        Op::FEq => compare(a, b()).is_some_and(Ordering::is_eq).into(),
        Op::FLt => compare(a, b()).is_some_and(Ordering::is_lt).into(),
        Op::FLe => compare(a, b()).is_some_and(Ordering::is_le).into(),
        Op::Is(class) => is(class, a).into(),
        Op::ToBits => int(a.sort().width() as u8, a.bits()),
        Op::FromBits(format) => Value::new(Sort::Float(format), a.bits()),
    }
}

/// A float rounded to another format.
#[inline]
pub fn convert(value: Value, format: Format, mode: RoundingMode) -> Value {
    eval(Op::Float(FloatOp::Convert(format)), mode, &[value])
}

#[inline]
fn compare(a: Value, b: Value) -> Option<Ordering> {
    match a.sort() {
        Sort::F32 => a.to_f32().partial_cmp(&b.to_f32()),
        Sort::F64 => a.to_f64().partial_cmp(&b.to_f64()),
        _ => software::float(a).compare(software::float(b)),
    }
}

#[inline]
fn is(class: FloatClass, value: Value) -> bool {
    use std::num::FpCategory;
    let category = match class {
        FloatClass::Nan => FpCategory::Nan,
        FloatClass::Infinite => FpCategory::Infinite,
        FloatClass::Zero => FpCategory::Zero,
        FloatClass::Subnormal => FpCategory::Subnormal,
        FloatClass::Normal => FpCategory::Normal,
        FloatClass::SignBit => return value.signed() < 0,
    };
    category
        == match value.sort() {
            Sort::F32 => value.to_f32().classify(),
            Sort::F64 => value.to_f64().classify(),
            _ => software::classify(value),
        }
}
