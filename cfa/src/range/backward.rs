//! The operands from which an operation can give a wanted result.

use super::Operands;
use super::float::FloatRange;
use super::float_forward::copy_sign;
use super::forward::{forward, forward_repeated, padded};
use super::int::IntRange;
use super::int_forward::{add, not, operation, subtract, xor};
use super::interval::Interval;
use super::order::Keyed;
use super::{Range, float_backward};
use crate::work::{Work, charge};
use crate::{FloatOp, Op, RoundingMode};

/// Narrows `operands`, keeping every choice of members on which `op` gives a member of `result`.
/// If one of them comes out empty, there is no such choice.
pub fn backward(op: Op, mode: RoundingMode, result: &Range, operands: &mut [Range]) {
    charge(Work::nanos(150));
    if op == Op::Select {
        return select(result, operands);
    }
    if result.is_empty() || operands.iter().any(Range::is_empty) {
        return operands
            .iter_mut()
            .for_each(|operand| *operand = Range::empty(operand.sort()));
    }
    if result.is_irregular() || operands.iter().any(Range::is_irregular) {
        return;
    }
    if let Op::FEq | Op::FLt | Op::FLe = op {
        if let Some(outcome) = result.as_truth() {
            let [a, b] =
                float_backward::comparison(op, outcome, operands[0].float(), operands[1].float());
            operands.copy_from_slice(&[Range::Float(a), Range::Float(b)]);
        }
        return;
    }
    for position in 0..operands.len() {
        let narrowed = match &operands[position] {
            Range::Int(_) => Range::Int(int_operand(op, mode, result, padded(operands), position)),
            Range::Float(_) => {
                Range::Float(float_operand(op, mode, result, padded(operands), position))
            }
        };
        operands[position] = operands[position].meet(&narrowed);
        if operands[position].is_empty() {
            return;
        }
    }
}

/// [`backward`] for an operation of two operands that are the very same value, as in `x * x`.
pub fn backward_repeated(op: Op, mode: RoundingMode, result: &Range, operand: &Range) -> Range {
    let possible = |part: Range| !forward_repeated(op, mode, &part).meet(result).is_empty();
    match operand {
        _ if operand.is_irregular() => *operand,
        Range::Int(range) => Range::Int(shave_int(range, possible)),
        Range::Float(range) => Range::Float(shave_float(range, possible)),
    }
}

fn select(result: &Range, operands: &mut [Range]) {
    let arms = [operands[2].meet(result), operands[1].meet(result)];
    let possible = Range::truths(!arms[0].is_empty(), !arms[1].is_empty());
    operands[0] = operands[0].meet(&possible);
    if let Some(truth) = operands[0].as_truth() {
        operands[2 - usize::from(truth)] = arms[usize::from(truth)];
    }
}

/// Whether the result is possible with `part` in place of one operand.
fn possible_with<'a>(
    op: Op,
    mode: RoundingMode,
    result: &'a Range,
    operands: Operands<'a>,
    position: usize,
) -> impl Fn(Range) -> bool + 'a {
    move |part| {
        let mut operands = operands;
        operands[position] = &part;
        !forward(op, mode, &operands[..op.arity()])
            .meet(result)
            .is_empty()
    }
}

fn shave_int(range: &IntRange, possible: impl Fn(Range) -> bool) -> IntRange {
    let halves = range
        .halves
        .map(|half| half.shave(|part| possible(Range::Int(range.within(part)))));
    IntRange { halves, ..*range }.reduced()
}

fn shave_float(range: &FloatRange, possible: impl Fn(Range) -> bool) -> FloatRange {
    let of = |part| FloatRange::of(range.format, part);
    let numbers = of(range.numbers.shave(|part| possible(Range::Float(of(part)))));
    let nans = range.only_nans();
    if range.may_be_nan() && possible(Range::Float(nans)) {
        numbers.join(&nans)
    } else {
        numbers
    }
}

fn float_operand(
    op: Op,
    mode: RoundingMode,
    result: &Range,
    operands: Operands,
    position: usize,
) -> FloatRange {
    use FloatOp::{Add, Convert, Div, Fma, Mul, Sqrt, Sub};
    let operand = operands[position].float();
    let either_sign = |size: &FloatRange| operand.meet(size).join(&operand.meet(&size.negated()));
    match op {
        Op::Float(op @ (Add | Sub | Mul | Div | Fma | Sqrt)) => {
            let keyed = Keyed {
                op,
                mode,
                format: operand.format,
            };
            float_backward::arithmetic(keyed, result.float(), operands.map(Range::float), position)
        }
        Op::Float(Convert(_)) => float_backward::conversion(mode, result.float(), operand),
        Op::FNeg => result.float().negated(),
        Op::FAbs => either_sign(&result.float().of_sign(false)),
        Op::CopySign if position == 0 => either_sign(&result.float().absolute()),
        Op::CopySign => copy_sign(&FloatRange::full(operand.format), result.float()),
        Op::Is(class) => result
            .as_truth()
            .map_or(*operand, |belongs| operand.of_class(class, belongs)),
        Op::ToBits => {
            let piece = |half| {
                operand.meet(&FloatRange::from_bits(
                    operand.format,
                    &result.int().within(half),
                ))
            };
            result
                .int()
                .pieces()
                .map(piece)
                .fold(FloatRange::empty(operand.format), |all, one| all.join(&one))
        }
        _ => shave_float(operand, possible_with(op, mode, result, operands, position)),
    }
}

fn int_operand(
    op: Op,
    mode: RoundingMode,
    result: &Range,
    operands: Operands,
    position: usize,
) -> IntRange {
    let operand = operands[position].int();
    let shaved =
        |range: IntRange| shave_int(&range, possible_with(op, mode, result, operands, position));
    let (wanted, other) = match (result, operands[1 - position]) {
        (Range::Int(wanted), Range::Int(other)) => (wanted, other),
        (Range::Float(wanted), _) if matches!(op, Op::FromBits(_)) => return wanted.to_bits(),
        _ => return shaved(*operand),
    };
    let width = operand.width;
    match op {
        Op::Add => subtract(wanted, other),
        Op::Sub if position == 0 => add(wanted, other),
        Op::Sub => subtract(other, wanted),
        Op::Not => not(wanted),
        Op::Xor => xor(wanted, other),
        Op::And | Op::Or => {
            let narrowed = if op == Op::And {
                operand.with_bits(wanted.ones, wanted.maybe | !other.ones)
            } else {
                operand.with_bits(wanted.ones & !other.maybe, wanted.maybe)
            };
            if other.single().is_some() && width > 1 {
                shaved(narrowed)
            } else {
                narrowed
            }
        }
        Op::Eq => match (result.as_truth(), other.single()) {
            (Some(true), _) => *other,
            (Some(false), Some(bits)) => operand.without(bits),
            _ => *operand,
        },
        Op::ULt | Op::SLt => result
            .as_truth()
            .map_or(*operand, |less| ordered(op, less, other, position)),
        Op::ZeroExtend(_) | Op::SignExtend(_) => {
            let extended = operation(op, operand, operand).meet(wanted);
            operation(Op::Extract { low: 0, width }, &extended, &extended)
        }
        Op::Extract { low, .. } => {
            shaved(operand.with_bits(wanted.ones << low, !((wanted.maybe ^ wanted.mask()) << low)))
        }
        Op::Concat => {
            let low = if position == 0 { other.width } else { 0 };
            operation(Op::Extract { low, width }, wanted, wanted)
        }
        Op::Shl | Op::LShr | Op::AShr if position == 0 => {
            let Some(amount) = other.single().filter(|&amount| amount < u128::from(width)) else {
                return *operand;
            };
            let back = |bits: u128| {
                if op == Op::Shl {
                    bits >> amount
                } else {
                    bits << amount
                }
            };
            shaved(operand.with_bits(back(wanted.ones), !back(wanted.maybe ^ wanted.mask())))
        }
        _ => shaved(*operand),
    }
}

/// What may stand at `position` of a less-than that has this outcome.
fn ordered(op: Op, less: bool, other: &IntRange, position: usize) -> IntRange {
    // Flipping the sign bit turns the signed order into the unsigned one.
    let flip = if op == Op::SLt {
        1 << (other.width - 1)
    } else {
        0
    };
    let flipped = |half: Interval| half.map(|bits| bits ^ flip);
    let Interval { low, high } = other
        .pieces()
        .map(flipped)
        .fold(Interval::EMPTY, Interval::join);
    let kept = match (position == 0, less) {
        (true, true) => high.checked_sub(1).map(|most| Interval::new(0, most)),
        (false, true) => low
            .checked_add(1)
            .map(|least| Interval::new(least, u128::MAX)),
        (true, false) => Some(Interval::new(low, u128::MAX)),
        (false, false) => Some(Interval::new(0, high)),
    };
    let halves = IntRange::full(other.width).halves;
    IntRange::covering(
        other.width,
        halves.map(|half| flipped(half.meet(kept.unwrap_or(Interval::EMPTY)))),
    )
}
