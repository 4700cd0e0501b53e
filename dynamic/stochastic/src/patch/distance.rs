//! Where an exact result lies between its neighbours, on a processor that rounds upward.
//!
//! The distance comes from a residual, which is exact unless the gap is subnormal or infinite.
//! A quick template doubts both cases. A careful one scales the first away.

use super::codes;
use super::template::{Builder, Word};
use fpverify_cfa::FloatOp;
use fpverify_interpreter::stochastic::{Calculator, Lot};

/// The exact result is `excess / scale` below the higher neighbour.
struct Position {
    gap: Word,
    excess: Word,
    scale: Option<Word>,
}

impl Builder<'_> {
    /// A mask of the lanes that are more than the drawn share of the gap below the higher neighbour.
    pub(super) fn is_far_below(&mut self, lot: Lot<Word>) -> Word {
        let Position { gap, excess, scale } =
            self.position(lot.op, lot.operands, lot.low_and_high, lot.is_ordered);
        let format = lot.draw.format;
        let widened = self.resize(lot.draw, gap.format);
        let mut digits = self.shift_right(widened, gap.format.exponent_bits() + 1);
        if format != gap.format {
            let own = self.bits(
                gap.format,
                u64::MAX << (gap.format.precision() - format.precision()),
            );
            digits = self.combine(&codes::AND, digits, own);
        }
        // A gap is a power of two, so a fraction in its empty digits adds that share of it. And a
        // sum that is rounded upward exceeds the same floats as the exact one.
        let plus_gap = self.combine(&codes::OR, digits, gap);
        let mask = match scale {
            None => {
                let sum = self.apply(&codes::ADD, &[gap, excess]);
                self.less(plus_gap, sum)
            }
            Some(scale) => {
                // Negated, the product rounds the way that keeps the comparison exact.
                let (share, scale) = (
                    self.apply(&codes::SUB, &[plus_gap, gap]),
                    self.negate(scale),
                );
                let (bound, excess) = (
                    self.apply(&codes::MUL, &[share, scale]),
                    self.negate(excess),
                );
                self.less(excess, bound)
            }
        };
        self.resize(mask, format)
    }

    /// The neighbour of greater magnitude where the result is halfway, and elsewhere `otherwise`.
    pub(super) fn away_if_halfway(
        &mut self,
        op: FloatOp,
        operands: &[Word],
        ends: [Word; 2],
        otherwise: Word,
    ) -> Word {
        let Position { gap, excess, scale } = self.position(op, operands, ends, false);
        let scaled_gap = scale.map_or(gap, |scale| self.apply(&codes::MUL, &[gap, scale]));
        let (twice, zero) = (
            self.apply(&codes::ADD, &[excess, excess]),
            self.bits(gap.format, 0),
        );
        let (is_half, is_inexact) = (
            self.apply_with(&codes::COMPARE, &[twice, scaled_gap], codes::EQUAL),
            self.less(zero, gap),
        );
        let is_halfway = self.combine(&codes::AND, is_half, is_inexact);
        if op == FloatOp::Fma {
            self.add_doubt(is_halfway);
        }
        let (is_halfway, away) = (
            self.resize(is_halfway, otherwise.format),
            self.by_sign(ends[0], ends),
        );
        self.by_sign(is_halfway, [away, otherwise])
    }

    fn position(
        &mut self,
        op: FloatOp,
        operands: &[Word],
        ends: [Word; 2],
        is_ordered: bool,
    ) -> Position {
        let format = operands[0].format;
        let (mut operands, mut ends) = (operands.to_vec(), ends.map(|end| self.widen(end, format)));
        let is_narrowing = matches!(op, FloatOp::Convert(_));
        if self.is_careful && !is_narrowing {
            let quick = self.residual(op, &operands, ends, is_ordered);
            let is_tiny = self.has_tiny_gap(&quick);
            let factors = [2f64.powi(format.precision() as i32), 1.0]
                .map(|number| self.number(format, number));
            let root = self.by_sign(is_tiny, factors);
            let square = self.apply(&codes::MUL, &[root, root]);
            let factors: &[Word] = match op {
                FloatOp::Mul | FloatOp::Fma => &[root, root, square],
                FloatOp::Add | FloatOp::Sub => &[square, square],
                _ => &[square],
            };
            for (operand, &factor) in operands.iter_mut().zip(factors) {
                *operand = self.apply(&codes::MUL, &[*operand, factor]);
            }
            ends = ends.map(|end| {
                self.apply(
                    &codes::MUL,
                    &[end, if op == FloatOp::Sqrt { root } else { square }],
                )
            });
        }
        let position = self.residual(op, &operands, ends, is_ordered);
        let infinity = self.number(format, f64::INFINITY);
        let overflows = self.apply_with(&codes::COMPARE, &[position.gap, infinity], codes::EQUAL);
        self.add_doubt(overflows);
        if !is_narrowing {
            let is_tiny = self.has_tiny_gap(&position);
            self.add_doubt(is_tiny);
        }
        position
    }

    fn has_tiny_gap(&mut self, &Position { gap, scale, .. }: &Position) -> Word {
        let least = match scale {
            Some(scale) => {
                let scaled = self.apply(&codes::MUL, &[gap, scale]);
                self.min(scaled, gap)
            }
            None => gap,
        };
        let (zero, limit) = (
            self.bits(gap.format, 0),
            self.bits(gap.format, 3 << (gap.format.precision() - 1)),
        );
        let (is_some, is_small) = (self.less(zero, least), self.less(least, limit));
        self.combine(&codes::AND, is_some, is_small)
    }

    fn residual(
        &mut self,
        op: FloatOp,
        operands: &[Word],
        [low, high]: [Word; 2],
        is_ordered: bool,
    ) -> Position {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let (excess, scale) = match op {
            FloatOp::Add if is_ordered => (self.take_off(high, a, b), None),
            FloatOp::Add => (self.excess_of_sum(high, a, b), None),
            FloatOp::Sub => {
                let minus_b = self.negate(b);
                (self.excess_of_sum(high, a, minus_b), None)
            }
            FloatOp::Mul => (self.fused(&codes::FNMADD, [a, b, high]), None),
            FloatOp::Div => {
                let residual = self.fused(&codes::FMSUB, [high, b, a]);
                (self.abs(residual), Some(self.abs(b)))
            }
            FloatOp::Sqrt => (
                self.fused(&codes::FMSUB, [high, high, a]),
                Some(self.apply(&codes::ADD, &[high, high])),
            ),
            // Only nearly exact, which is enough for odds.
            FloatOp::Fma => {
                let product = self.apply(&codes::MUL, &[a, b]);
                let sum = self.apply(&codes::ADD, &[product, operands[2]]);
                let of_product = self.fused(&codes::FNMADD, [a, b, product]);
                let of_sum = self.excess_of_sum(sum, product, operands[2]);
                let of_both = self.apply(&codes::ADD, &[of_product, of_sum]);
                let shortfall = self.apply(&codes::SUB, &[sum, high]);
                (self.apply(&codes::SUB, &[of_both, shortfall]), None)
            }
            _ => (self.apply(&codes::SUB, &[high, a]), None),
        };
        Position {
            gap: self.apply(&codes::SUB, &[high, low]),
            excess,
            scale,
        }
    }

    fn take_off(&mut self, whole: Word, first: Word, second: Word) -> Word {
        let rest = self.apply(&codes::SUB, &[whole, first]);
        self.apply(&codes::SUB, &[rest, second])
    }

    /// Taking off the larger term first is exact. The other order can only round higher.
    fn excess_of_sum(&mut self, high: Word, a: Word, b: Word) -> Word {
        let (one, other) = (self.take_off(high, a, b), self.take_off(high, b, a));
        self.min(one, other)
    }
}
