//! The operands from which a floating-point operation can give a wanted result.
//!
//! No inverse is trusted: the operation itself is evaluated in a search for the first and last
//! operand that can reach the result, which gets absorption and every rounding mode right.

use super::float::{FloatRange, first_equal, last_equal};
use super::float_forward::{corners, for_each_box};
use super::float_parts::Pieces;
use super::interval::Interval;
use super::order::{self, Keyed, ZERO};
use crate::{FloatOp, Format, Op, RoundingMode};
use smallvec::smallvec;

/// Narrows one operand of a sum, difference, product, quotient, fused product or square root.
pub(super) fn arithmetic(
    keyed: Keyed,
    result: &FloatRange,
    operands: [&FloatRange; 3],
    position: usize,
) -> FloatRange {
    let (operand, arity) = (operands[position], keyed.op.arity());
    if operand.single().is_some()
        || result.may_be_nan() && (0..arity).any(|at| at != position && operands[at].may_be_nan())
    {
        return *operand;
    }
    let infinite = operands.iter().any(|operand| operand.may_be_infinite());
    let pieces = operands.map(|operand| -> Pieces {
        match keyed.op {
            _ if infinite || operand.numbers.is_empty() => operand.classes(),
            FloatOp::Add | FloatOp::Sub => smallvec![operand.numbers],
            FloatOp::Mul | FloatOp::Fma => operand.signs(),
            _ => operand.classes(),
        }
    });
    let mut kept = Interval::EMPTY;
    for_each_box(arity, &pieces, |sides| {
        if keyed.at(sides.map(|side| side.low)).is_some() {
            kept = kept.join(reaching(keyed, result.numbers, sides, position));
        } else if result.may_be_nan() {
            kept = kept.join(sides[position]);
        }
    });
    with_nans_if_wanted(operand, kept, result)
}

/// The part of one side of a box from which the operation, monotone in the box, can reach `wanted`.
fn reaching(keyed: Keyed, wanted: Interval, sides: [Interval; 3], position: usize) -> Interval {
    if wanted.is_empty() {
        return wanted;
    }
    let mut others = sides;
    others[position] = Interval::point(sides[position].low);
    let mut kept = [Interval::EMPTY; 2];
    for corner in corners(others) {
        let at = |key| {
            let mut keys = corner;
            keys[position] = key;
            keyed.at(keys)
        };
        let guess = |result| move || inverse(keyed, result, corner, position);
        let high_enough = |key| at(key).is_none_or(|result| result >= wanted.low);
        let low_enough = |key| at(key).is_none_or(|result| result <= wanted.high);
        if kept[0] != sides[position] {
            kept[0] = kept[0].join(sides[position].filter(high_enough, guess(wanted.low)));
        }
        if kept[1] != sides[position] {
            kept[1] = kept[1].join(sides[position].filter(low_enough, guess(wanted.high)));
        }
    }
    kept[0].meet(kept[1])
}

/// About the operand that gives `result`.
fn inverse(keyed: Keyed, result: u128, [a, b, _]: [u128; 3], position: usize) -> Option<u128> {
    let (op, left, right) = match (keyed.op, position) {
        (FloatOp::Add, _) => (FloatOp::Sub, result, [b, a][position]),
        (FloatOp::Mul, _) => (FloatOp::Div, result, [b, a][position]),
        (FloatOp::Sub, 0) => (FloatOp::Add, result, b),
        (FloatOp::Div, 0) => (FloatOp::Mul, result, b),
        (FloatOp::Sub | FloatOp::Div, _) => (keyed.op, a, result),
        (FloatOp::Sqrt, _) => (FloatOp::Mul, result, result),
        _ => return None,
    };
    Keyed { op, ..keyed }.at([left, right, ZERO])
}

/// Narrows the operand of a conversion between formats.
pub(super) fn conversion(
    mode: RoundingMode,
    result: &FloatRange,
    operand: &FloatRange,
) -> FloatRange {
    let (wanted, from, to): (_, Format, _) = (result.numbers, operand.format, result.format);
    let mut kept = Interval::EMPTY;
    if !wanted.is_empty() {
        let at = |key| order::convert(key, from, to, mode);
        let guess = |key| move || Some(order::convert(key, to, from, mode));
        kept = (operand
            .numbers
            .filter(|key| at(key) >= wanted.low, guess(wanted.low)))
        .filter(|key| at(key) <= wanted.high, guess(wanted.high));
    }
    with_nans_if_wanted(operand, kept, result)
}

fn with_nans_if_wanted(operand: &FloatRange, kept: Interval, result: &FloatRange) -> FloatRange {
    let numbers = FloatRange::of(operand.format, kept);
    if result.may_be_nan() {
        numbers.join(&operand.only_nans())
    } else {
        numbers
    }
}

/// Narrows both sides of a comparison that has this outcome.
pub(super) fn comparison(op: Op, outcome: bool, a: &FloatRange, b: &FloatRange) -> [FloatRange; 2] {
    let (x, y) = (a.numbers, b.numbers);
    let [x, y] = match (op, outcome) {
        _ if x.is_empty() || y.is_empty() => [Interval::EMPTY; 2],
        (Op::FEq, true) => [x.meet(equals(y)), y.meet(equals(x))],
        (Op::FEq, false) => [unequal(x, y), unequal(y, x)],
        (_, true) => ordered(x, y, op == Op::FLt),
        (_, false) => {
            let [y, x] = ordered(y, x, op == Op::FLe);
            [x, y]
        }
    };
    [(a, x, b), (b, y, a)].map(|(operand, kept, other)| {
        let numbers = FloatRange::of(operand.format, kept);
        match outcome {
            true => numbers,
            false if other.may_be_nan() => *operand,
            false => numbers.join(&operand.only_nans()),
        }
    })
}

fn equals(keys: Interval) -> Interval {
    Interval::new(first_equal(keys.low), last_equal(keys.high))
}

fn ordered(lesser: Interval, greater: Interval, strictly: bool) -> [Interval; 2] {
    let (most, least) = if strictly {
        (first_equal(greater.high) - 1, last_equal(lesser.low) + 1)
    } else {
        (last_equal(greater.high), first_equal(lesser.low))
    };
    [
        lesser.meet(Interval::new(0, most)),
        greater.meet(Interval::new(least, u128::MAX)),
    ]
}

fn unequal(keys: Interval, other: Interval) -> Interval {
    ordered(keys, other, true)[0].join(ordered(other, keys, true)[1])
}
