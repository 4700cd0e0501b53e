//! The results of floating-point operations.
//!
//! Rounding is monotone, so where the exact operation is monotone in each operand, the extremes of
//! the rounded one are at corners of the box, and are found by computing them as the program does.

use super::Operands;
use super::Range;
use super::float::{FloatRange, first_equal, last_equal};
use super::float_parts::Pieces;
use super::int::{IntRange, wrapped};
use super::interval::Interval;
use super::order::{self, Keyed, ZERO, infinity, magnitude, number_key, smallest_normal};
use crate::{FloatOp, LibmFunction, Op, RoundingMode, Value, eval, libm};

/// The common case: one of the four basic operations, with no NaN or infinity to fear in it.
#[inline(always)]
pub(super) fn finite_arithmetic(
    op: FloatOp,
    mode: RoundingMode,
    a: &FloatRange,
    b: &FloatRange,
) -> Option<FloatRange> {
    let (x, y) = (a.numbers, b.numbers);
    if !a.is_finite() || !b.is_finite() || x.is_empty() || y.is_empty() {
        return None;
    }
    let at = |op, x, y| {
        Keyed {
            op,
            mode,
            format: a.format,
        }
        .at([x, y, y])
    };
    let corners = |op| {
        let by_low = Interval::spanning(at(op, x.low, y.low)?, at(op, x.high, y.high)?);
        if x.is_point() || y.is_point() {
            return Some(by_low);
        }
        Some(by_low.join(Interval::spanning(
            at(op, x.low, y.high)?,
            at(op, x.high, y.low)?,
        )))
    };
    let numbers = match op {
        FloatOp::Add => Interval {
            low: at(op, x.low, y.low)?,
            high: at(op, x.high, y.high)?,
        },
        FloatOp::Sub => Interval {
            low: at(op, x.low, y.high)?,
            high: at(op, x.high, y.low)?,
        },
        FloatOp::Mul => corners(FloatOp::Mul)?,
        FloatOp::Div if !b.may_be_zero() => corners(FloatOp::Div)?,
        _ => return None,
    };
    Some(FloatRange::of(a.format, numbers))
}

/// Any operation, on operands that are neither empty nor irregular.
pub(super) fn operation(op: FloatOp, mode: RoundingMode, operands: Operands) -> Range {
    let [a, b, _] = operands;
    if let FloatOp::FromInt { format, .. } = op {
        let round = |bits| key_of(op, mode, &[a.int().value(bits)]);
        let pieces = a.int().pieces().map(|half| half.map(round));
        return Range::Float(FloatRange::of(
            format,
            pieces.fold(Interval::EMPTY, Interval::join),
        ));
    }
    let a = a.float();
    let keyed = Keyed {
        op,
        mode,
        format: a.format,
    };
    let monotone = |format, numbers| FloatRange::of(format, numbers).or_nan_if(a.may_be_nan());
    Range::Float(match op {
        FloatOp::ToInt { width, .. } => return Range::Int(to_int(keyed, width, a)),
        FloatOp::Convert(to) if to == a.format => a.or_nan_if(a.may_be_nan()),
        FloatOp::Convert(to) => monotone(
            to,
            a.numbers.map(|key| order::convert(key, a.format, to, mode)),
        ),
        FloatOp::RoundToIntegral(_) => monotone(
            a.format,
            a.numbers
                .map(|key| key_of(op, mode, &[order::value(a.format, key)])),
        ),
        FloatOp::Scalb => {
            let scale = |key, bits| {
                key_of(
                    op,
                    mode,
                    &[order::value(a.format, key), b.int().value(bits)],
                )
            };
            let exponents = b.int().pieces().flat_map(|half| [half.low, half.high]);
            let scaled = exponents.map(|bits| a.numbers.map(|key| scale(key, bits)));
            monotone(a.format, scaled.fold(Interval::EMPTY, Interval::join))
        }
        FloatOp::Min | FloatOp::Max => extremum(op, a, b.float()),
        FloatOp::NextAfter => next_after(a, b.float()),
        FloatOp::Fmod | FloatOp::Remainder => remainder(op, a, b.float()),
        FloatOp::Libm(function) => library(function, libm::enclosure, mode, a, b.float()),
        FloatOp::FlushedLibm(function) => {
            library(function, libm::enclosure_flushing, mode, a, b.float())
        }
        _ => by_classes(keyed, operands.map(Range::float)),
    })
}

/// The key of a result that cannot be a NaN.
pub(super) fn key_of(op: FloatOp, mode: RoundingMode, operands: &[Value]) -> u128 {
    number_key(eval(Op::Float(op), mode, operands)).expect("these operands give a number")
}

/// Calls `visit` on every choice of one piece for each of the first `arity` operands.
pub(super) fn for_each_box(
    arity: usize,
    pieces: &[Pieces; 3],
    mut visit: impl FnMut([Interval; 3]),
) {
    let unused = [Interval::point(ZERO)];
    let of = |at: usize| if at < arity { &pieces[at][..] } else { &unused };
    for &x in of(0) {
        for &y in of(1) {
            for &z in of(2) {
                visit([x, y, z]);
            }
        }
    }
}

/// The distinct corners of a box.
pub(super) fn corners(sides: [Interval; 3]) -> impl Iterator<Item = [u128; 3]> {
    let flat = (0..3)
        .map(|at| usize::from(sides[at].is_point()) << at)
        .sum::<usize>();
    (0..8usize)
        .filter(move |corner| corner & flat == 0)
        .map(move |corner| {
            std::array::from_fn(|at| {
                if corner >> at & 1 == 0 {
                    sides[at].low
                } else {
                    sides[at].high
                }
            })
        })
}

/// Arithmetic that is monotone, or else always NaN, once each operand is of one sign and class.
fn by_classes(keyed: Keyed, operands: [&FloatRange; 3]) -> FloatRange {
    let mut numbers = Interval::EMPTY;
    let mut nan = operands.iter().any(|operand| operand.may_be_nan());
    for_each_box(
        keyed.op.arity(),
        &operands.map(FloatRange::classes),
        |sides| {
            for corner in corners(sides) {
                match keyed.at(corner) {
                    Some(key) => numbers = numbers.join(Interval::point(key)),
                    None => nan = true,
                }
            }
        },
    );
    FloatRange::of(keyed.format, numbers).or_nan_if(nan)
}

/// `x - x`, `x * x` or `x / x`.
pub(super) fn on_diagonal(keyed: Keyed, operand: &FloatRange) -> FloatRange {
    let mut result = FloatRange::empty(keyed.format);
    let pieces = if keyed.op == FloatOp::Mul {
        operand.signs()
    } else {
        operand.classes()
    };
    for end in pieces.iter().flat_map(|piece| [piece.low, piece.high]) {
        match keyed.at([end; 3]) {
            Some(key) => result.numbers = result.numbers.join(Interval::point(key)),
            None => result = result.or_nan_if(true),
        }
    }
    result.or_nan_if(operand.may_be_nan())
}

fn to_int(keyed: Keyed, width: u8, operand: &FloatRange) -> IntRange {
    let truncate = |key| keyed.evaluate(Op::Float(keyed.op), [key; 3]).bits();
    let mut patterns = [Interval::EMPTY; 2];
    if !operand.numbers.is_empty() {
        let (low, high) = (
            truncate(operand.numbers.low),
            truncate(operand.numbers.high),
        );
        patterns = wrapped(
            width,
            low,
            high.wrapping_sub(low) & IntRange::full(width).mask(),
        );
    }
    let from_nan = operand.may_be_nan().then_some(Interval::point(0));
    IntRange::covering(width, patterns.into_iter().chain(from_nan))
}

fn extremum(op: FloatOp, a: &FloatRange, b: &FloatRange) -> FloatRange {
    let (x, y) = (a.numbers, b.numbers);
    let mut numbers = Interval::EMPTY;
    if !x.is_empty() && !y.is_empty() {
        let pick = if op == FloatOp::Min {
            u128::min
        } else {
            u128::max
        };
        // Of two zeros, either may be chosen.
        let (low, high) = (
            first_equal(pick(x.low, y.low)),
            last_equal(pick(x.high, y.high)),
        );
        numbers = Interval::new(low, high).meet(x.join(y));
    }
    for (missing, other) in [(a, y), (b, x)] {
        if missing.may_be_nan() {
            numbers = numbers.join(other);
        }
    }
    let result = FloatRange::of(a.format, numbers);
    let nan = a.may_be_nan() && b.may_be_nan() || a.may_signal() || b.may_signal();
    if nan { result.or_any_nan() } else { result }
}

fn next_after(from: &FloatRange, toward: &FloatRange) -> FloatRange {
    let (x, y) = (from.numbers, toward.numbers);
    let mut result = FloatRange::empty(from.format);
    if !x.is_empty() && !y.is_empty() {
        let reach = Interval::new(first_equal(x.low) - 1, last_equal(x.high) + 1);
        result.numbers = reach.meet(Interval::new(
            first_equal(x.low.min(y.low)),
            last_equal(x.high.max(y.high)),
        ));
    }
    result.or_nan_if(from.may_be_nan() || toward.may_be_nan())
}

fn remainder(op: FloatOp, a: &FloatRange, b: &FloatRange) -> FloatRange {
    let nan = !a.is_finite() || b.may_be_nan() || b.may_be_zero();
    let (x, y) = (
        a.absolute().numbers.map(magnitude),
        b.absolute().numbers.map(magnitude),
    );
    if x.is_empty() || y.is_empty() || y.high == 0 {
        return FloatRange::empty(a.format).or_nan_if(nan);
    }
    let (binade, infinity) = (smallest_normal(a.format), infinity(a.format));
    let result = if op == FloatOp::Remainder {
        let halves_exactly = (2 * binade..infinity).contains(&y.high);
        FloatRange::up_to(
            a.format,
            x.high.min(y.high - if halves_exactly { binade } else { 0 }),
        )
    } else if x.high < y.low {
        a.only_numbers()
    } else {
        copy_sign(
            &FloatRange::up_to(a.format, x.high.min(y.high - 1)),
            &a.only_numbers(),
        )
    };
    result.or_nan_if(nan)
}

fn library(
    function: LibmFunction,
    enclose: impl Fn(
        LibmFunction,
        crate::Format,
        RoundingMode,
        &[(crate::Value, crate::Value)],
    ) -> libm::Enclosure,
    mode: RoundingMode,
    a: &FloatRange,
    b: &FloatRange,
) -> FloatRange {
    let range = |enclosure: libm::Enclosure| {
        let keys = enclosure
            .interval
            .and_then(|(low, high)| number_key(low).zip(number_key(high)));
        let numbers = FloatRange::of(
            a.format,
            keys.map_or(Interval::EMPTY, |(low, high)| Interval::new(low, high)),
        );
        if enclosure.nan {
            numbers.or_any_nan()
        } else {
            numbers
        }
    };
    let mut result = FloatRange::empty(a.format);
    if let Some((x, y)) = a.bounds().zip(b.bounds()) {
        result = range(enclose(
            function,
            a.format,
            mode,
            &[x, y][..function.arity()],
        ));
    }
    if a.may_be_nan() || b.may_be_nan() {
        result = result.join(&range(libm::enclosure_of_nan(function, a.format)));
    }
    result
}

pub(super) fn copy_sign(size: &FloatRange, sign: &FloatRange) -> FloatRange {
    let size = size.absolute();
    match [false, true].map(|negative| !sign.of_sign(negative).is_empty()) {
        [true, true] => size.join(&size.negated()),
        [true, false] => size,
        [false, true] => size.negated(),
        [false, false] => FloatRange::empty(size.format),
    }
}
