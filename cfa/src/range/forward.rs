//! The results that an operation can give.

use super::float::{FloatRange, first_equal, last_equal};
use super::int::IntRange;
use super::order::Keyed;
use super::{Operands, Range, float_forward, int_forward, raises};
use crate::work::{Work, charge};
use crate::{FloatClass, FloatOp, Op, RoundingMode, eval};
use std::borrow::Borrow;

#[inline]
pub(super) fn padded<R: Borrow<Range>>(operands: &[R]) -> Operands<'_> {
    std::array::from_fn(|at| operands[at.min(operands.len() - 1)].borrow())
}

/// A range with every result of `op` on members of `operands`. Constants give a constant.
#[inline]
pub fn forward<R: Borrow<Range>>(op: Op, mode: RoundingMode, operands: &[R]) -> Range {
    charge(Work::nanos(50));
    let operands = padded(operands);
    if let (Op::Float(op), [Range::Float(a), Range::Float(b), _]) = (op, operands)
        && let Some(result) = float_forward::finite_arithmetic(op, mode, a, b)
    {
        return Range::Float(result);
    }
    any_operation(op, mode, operands)
}

fn any_operation(op: Op, mode: RoundingMode, operands: Operands) -> Range {
    let [a, b, c] = operands;
    let sort = || op.result_sort(|position| operands[position].sort());
    if op == Op::Select {
        return match (a.can_be(true), a.can_be(false)) {
            (true, true) => b.join(c),
            (true, false) => *b,
            (false, true) => *c,
            (false, false) => Range::empty(sort()),
        };
    }
    if operands.iter().any(|operand| operand.is_empty()) {
        return Range::empty(sort());
    }
    if operands.iter().any(|operand| operand.is_irregular()) {
        return Range::full(sort());
    }
    if let Some(a) = a.as_constant()
        && let Some(b) = b.as_constant()
        && let Some(c) = c.as_constant()
    {
        return Range::constant(eval(op, mode, &[a, b, c][..op.arity()]));
    }
    charge(Work::nanos(match op {
        Op::Float(FloatOp::Libm(_)) => 1500,
        Op::Float(_) | Op::Raises(..) => 300,
        _ => 70,
    }));
    match op {
        Op::Float(op) => float_forward::operation(op, mode, operands),
        Op::Raises(op, exception) => raises::forward(op, exception, mode, operands),
        Op::FNeg => Range::Float(a.float().negated()),
        Op::FAbs => Range::Float(a.float().absolute()),
        Op::CopySign => Range::Float(float_forward::copy_sign(a.float(), b.float())),
        Op::FEq | Op::FLt | Op::FLe => compare(op, a.float(), b.float()),
        Op::Is(class) => {
            let has = |belongs| !a.float().of_class(class, belongs).is_empty();
            Range::truths(has(false), has(true))
        }
        Op::ToBits => Range::Int(a.float().to_bits()),
        Op::FromBits(format) => Range::Float(FloatRange::from_bits(format, a.int())),
        _ => Range::Int(int_forward::operation(op, a.int(), b.int())),
    }
}

/// [`forward`] for an operation of two operands that are the very same value, as in `x * x`.
pub fn forward_repeated(op: Op, mode: RoundingMode, operand: &Range) -> Range {
    let general = forward(op, mode, &[operand, operand]);
    if operand.is_empty() || operand.is_irregular() {
        return general;
    }
    let special = match op {
        Op::Sub | Op::Xor => Range::Int(IntRange::constant(operand.int().width, 0)),
        Op::And | Op::Or => *operand,
        Op::Eq => Range::truth(true),
        Op::ULt | Op::SLt | Op::SubOverflows | Op::FLt => Range::truth(false),
        Op::Mul => {
            let square = |half| {
                let half = operand.int().within(half);
                int_forward::operation(op, &half, &half)
            };
            let squares = operand.int().pieces().map(square);
            squares
                .reduce(|all, one| all.join(&one))
                .map_or(general, Range::Int)
        }
        Op::FEq | Op::FLe => forward(
            Op::Not,
            mode,
            &[forward(Op::Is(FloatClass::Nan), mode, &[operand])],
        ),
        Op::Float(op @ (FloatOp::Sub | FloatOp::Mul | FloatOp::Div)) => {
            let operation = Keyed {
                op,
                mode,
                format: operand.float().format,
            };
            Range::Float(float_forward::on_diagonal(operation, operand.float()))
        }
        _ => return general,
    };
    general.meet(&special)
}

fn compare(op: Op, a: &FloatRange, b: &FloatRange) -> Range {
    let (x, y) = (a.numbers, b.numbers);
    if x.is_empty() || y.is_empty() {
        return Range::truth(false);
    }
    let less = last_equal(x.low) < first_equal(y.high);
    let greater = first_equal(x.high) > last_equal(y.low);
    let equal =
        first_equal(x.low) <= last_equal(y.high) && last_equal(x.high) >= first_equal(y.low);
    let unordered = a.may_be_nan() || b.may_be_nan();
    match op {
        Op::FEq => Range::truths(unordered || less || greater, equal),
        Op::FLt => Range::truths(unordered || equal || greater, less),
        _ => Range::truths(unordered || greater, less || equal),
    }
}
