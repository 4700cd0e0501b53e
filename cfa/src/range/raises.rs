//! Whether an operation can, or must, raise an exception.

use super::Operands;
use super::Range;
use super::float::FloatRange;
use super::float_forward::{corners, for_each_box};
use super::float_parts::Pieces;
use super::interval::Interval;
use super::order::{ZERO, infinity, magnitude, number_key, smallest_normal, value};
use crate::{Exception, FloatOp, Op, RoundingMode, Value, eval};

/// The answers possible on operands that are neither empty nor irregular.
pub(super) fn forward(
    op: FloatOp,
    exception: Exception,
    mode: RoundingMode,
    operands: Operands,
) -> Range {
    let pieces = operands.map(|operand| match operand {
        Range::Int(range) => range.pieces().collect(),
        Range::Float(range) => range
            .classes()
            .into_iter()
            .chain(range.nan_classes())
            .collect::<Pieces>(),
    });
    let question = Question {
        op,
        exception,
        mode,
        operands,
    };
    let mut possible = [false; 2];
    for_each_box(op.arity(), &pieces, |sides| {
        if possible != [true; 2] {
            match question.within(sides) {
                Some(answer) => possible[usize::from(answer)] = true,
                None => possible = [true; 2],
            }
        }
    });
    Range::truths(possible[0], possible[1])
}

struct Question<'a> {
    op: FloatOp,
    exception: Exception,
    mode: RoundingMode,
    operands: Operands<'a>,
}

impl Question<'_> {
    /// The answer throughout a box whose sides are each of one sign and class, if there is one.
    fn within(&self, sides: [Interval; 3]) -> Option<bool> {
        use {Exception::*, FloatOp::*};
        let first = self.raises_at(sides.map(|side| side.low));
        if sides.iter().all(|side| side.is_point()) || self.has_exact_result(sides) {
            return Some(first);
        }
        let corners_agree = || corners(sides).all(|corner| self.raises_at(corner) == first);
        match (self.op, self.exception) {
            (Libm(_), _) => None,
            (ToInt { .. }, Invalid) => corners_agree().then_some(first),
            (_, Invalid | DivisionByZero) => Some(first),
            (NextAfter, _) => {
                let Interval { low, high } = sides[0].map(magnitude);
                let format = self.operands[0].float().format;
                (low > smallest_normal(format) && high < infinity(format) - 1).then_some(false)
            }
            (Min | Max | RoundToIntegral(Some(_)), _)
            | (Fmod | Remainder, _)
            | (ToInt { .. } | RoundToIntegral(None), Overflow | Underflow)
            | (Add | Sub | FromInt { .. }, Underflow) => self.never(sides),
            (_, Inexact) => None,
            (_, Overflow) => {
                let results = self.results(sides)?.numbers;
                let one_sign = results.low >= ZERO || results.high < ZERO;
                (corners_agree() && (!first || one_sign)).then_some(first)
            }
            (_, Underflow) => {
                let results = self.results(sides)?;
                let tiny = FloatRange::up_to(results.format, smallest_normal(results.format));
                results.meet(&tiny).is_empty().then_some(false)
            }
        }
    }

    /// For exceptions that an operation cannot raise, except that in a format with fewer exponents
    /// than digits, a whole number can overflow.
    fn never(&self, sides: [Interval; 3]) -> Option<bool> {
        corners(sides)
            .all(|corner| !self.raises_at(corner))
            .then_some(false)
    }

    /// Whether a zero, an infinity or a NaN settles the outcome, whatever the other operands are.
    fn has_exact_result(&self, sides: [Interval; 3]) -> bool {
        let special = |at: usize| match self.operands[at] {
            Range::Float(range) => {
                let size = magnitude(sides[at].low);
                size >= infinity(range.format) || size == 0 && at < 2
            }
            Range::Int(_) => false,
        };
        !matches!(self.op, FloatOp::NextAfter | FloatOp::Libm(_))
            && (0..self.op.arity()).any(special)
    }

    fn results(&self, sides: [Interval; 3]) -> Option<FloatRange> {
        let format = Op::Float(self.op)
            .result_sort(|at| self.operands[at].sort())
            .format()?;
        let mut numbers = Interval::EMPTY;
        for corner in corners(sides) {
            let key = number_key(self.evaluate(Op::Float(self.op), corner))?;
            numbers = numbers.join(Interval::point(key));
        }
        Some(FloatRange::of(format, numbers))
    }

    fn raises_at(&self, corner: [u128; 3]) -> bool {
        self.evaluate(Op::Raises(self.op, self.exception), corner)
            .is_true()
    }

    fn evaluate(&self, op: Op, corner: [u128; 3]) -> Value {
        let values: [Value; 3] = std::array::from_fn(|at| match self.operands[at] {
            Range::Int(range) => range.value(corner[at]),
            Range::Float(range) => value(range.format, corner[at]),
        });
        eval(op, self.mode, &values[..op.arity()])
    }
}
