//! Addition and subtraction.

use super::nan::{Nan, Preference};
use super::round::{Exact, Grid};
use super::{Float, Magnitude, Mode, Raised};
use crate::BitVectors;
use crate::bit_vectors::bits_for;

impl<B: BitVectors> Float<B> {
    /// `self + other`.
    pub fn add(self, b: &B, other: Self, mode: Mode<B>) -> (Self, Raised<B>) {
        self.add_signed(b, other, other.negative, mode, Preference::SUM_OR_PRODUCT)
    }

    /// `self - other`.
    pub fn sub(self, b: &B, other: Self, mode: Mode<B>) -> (Self, Raised<B>) {
        self.add_signed(
            b,
            other,
            !other.negative,
            mode,
            Preference::DIFFERENCE_OR_QUOTIENT,
        )
    }

    fn add_signed(
        self,
        b: &B,
        other: Self,
        negative: B::Bit,
        mode: Mode<B>,
        preference: Preference,
    ) -> (Self, Raised<B>) {
        let [x, y] = self.comparable_magnitudes(b, other);
        let x = Exact {
            magnitude: x,
            ..self.exact(b)
        };
        let y = Exact {
            magnitude: y,
            negative,
            ..other.exact(b)
        };
        let nan = Nan::binary(b, self, other, preference, x.is_opposite_infinity(b, y));
        x.sum(b, y, mode)
            .round(b, self.format, mode, Grid::Met, nan)
    }
}

impl<B: BitVectors> Exact<B> {
    pub(super) fn is_opposite_infinity(self, b: &B, other: Self) -> B::Bit {
        b.all([
            self.infinite,
            other.infinite,
            b.xor(self.negative, other.negative),
        ])
    }

    /// The sum of two values of one width with no sticky bit, good for rounding to that width.
    pub(super) fn sum(self, b: &B, other: Self, mode: Mode<B>) -> Self {
        let exchange = b.out_of_order(self.magnitude.significand, other.magnitude.significand);
        let (x, y) = if exchange {
            (other, self)
        } else {
            (self, other)
        };
        let subtracts = b.xor(x.negative, y.negative);

        // With the larger operand first, a difference is never negative.
        let swap = b.or(x.zero, b.and(!y.zero, x.magnitude.less(b, y.magnitude)));
        let large = Magnitude::select(b, swap, y.magnitude, x.magnitude);
        let small = Magnitude::select(b, swap, x.magnitude, y.magnitude);

        // Two guard bits and a sticky bit suffice: if alignment loses anything, at most one
        // leading bit cancels.
        let gap = large.exponent.subtract(b, small.exponent).distance(b);
        // A zero addend is shifted out altogether.
        let addend = b.concat(small.significand, b.zeros(2));
        let absent = b.or(x.zero, y.zero);
        let reach = bits_for(b.width(addend).into()).max(b.width(gap));
        let (aligned, lost) = b.shift_right_sticky(addend, b.prepend(absent, b.resize(gap, reach)));
        let sticky = b.and(lost, !absent);
        let width = b.width(aligned) + 2;
        let total = b.add_with_carry(
            b.resize(b.concat(large.significand, b.zeros(3)), width),
            b.complement_if(subtracts, b.resize(b.append(aligned, sticky), width)),
            subtracts,
        );
        let (magnitude, cancelled) = Magnitude::normalize(b, large.exponent.offset(b, 1), total);

        let zero = b.or(b.and(x.zero, y.zero), cancelled);
        let finite_sign = b.choose(
            b.and(zero, subtracts),
            mode.downward,
            b.choose(swap, y.negative, x.negative),
        );
        Self {
            infinite: b.or(x.infinite, y.infinite),
            zero,
            negative: b.choose(
                x.infinite,
                x.negative,
                b.choose(y.infinite, y.negative, finite_sign),
            ),
            magnitude,
            sticky: b.truth(false),
        }
    }
}
