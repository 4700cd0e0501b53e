//! From an exact result to a value of a format.

use super::nan::Nan;
use super::{Exponent, Float, Magnitude, Raised};
use crate::{BitVectors, Exception, Format, RoundingMode};

/// A rounding mode that need not be constant.
pub struct Mode<B: BitVectors> {
    nearest_even: B::Bit,
    nearest_away: B::Bit,
    upward: B::Bit,
    pub(super) downward: B::Bit,
}
copyable!(Mode);

impl<B: BitVectors> Mode<B> {
    /// A fixed mode.
    pub fn constant(b: &B, mode: RoundingMode) -> Self {
        Self::symbolic(|candidate| b.truth(candidate == mode))
    }

    /// The mode for which `is` holds. It must hold for exactly one.
    pub fn symbolic(mut is: impl FnMut(RoundingMode) -> B::Bit) -> Self {
        Self {
            nearest_even: is(RoundingMode::NearestEven),
            nearest_away: is(RoundingMode::NearestAway),
            upward: is(RoundingMode::Upward),
            downward: is(RoundingMode::Downward),
        }
    }

    /// Whether every inexact value of this sign grows in magnitude.
    fn is_outward(self, b: &B, negative: B::Bit) -> B::Bit {
        b.choose(negative, self.downward, self.upward)
    }

    /// Whether to add one to a truncated magnitude. `half` is the first bit that was cut off, and
    /// `sticky` tells whether any later one was set.
    pub(super) fn rounds_up(
        self,
        b: &B,
        negative: B::Bit,
        odd: B::Bit,
        half: B::Bit,
        sticky: B::Bit,
    ) -> B::Bit {
        b.any([
            b.all([self.nearest_even, half, b.or(sticky, odd)]),
            b.and(self.nearest_away, half),
            b.and(self.is_outward(b, negative), b.or(half, sticky)),
        ])
    }
}

/// A result before rounding. Its significand may have any width.
pub(super) struct Exact<B: BitVectors> {
    /// Overrides `zero`; a NaN overrides both.
    pub infinite: B::Bit,
    pub zero: B::Bit,
    pub negative: B::Bit,
    pub magnitude: Magnitude<B>,
    /// Whether the result is larger than `magnitude`, by less than any bit that rounding looks at.
    pub sticky: B::Bit,
}
copyable!(Exact);

/// What a result must be a multiple of, besides fitting the precision.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grid {
    /// The smallest subnormal.
    Subnormal,
    /// The smallest subnormal, as the exact result is known to be already.
    Met,
    /// One.
    Integer,
}

impl<B: BitVectors> Float<B> {
    pub(super) fn exact(self, b: &B) -> Exact<B> {
        Exact {
            infinite: self.infinite,
            zero: self.zero,
            negative: self.negative,
            magnitude: self.magnitude,
            sticky: b.truth(false),
        }
    }
}

impl<B: BitVectors> Exact<B> {
    /// Rounds in place, under a mask, so that subnormal results stay normalized.
    pub fn round(
        self,
        b: &B,
        format: Format,
        mode: Mode<B>,
        grid: Grid,
        nan: Nan<B>,
    ) -> (Float<B>, Raised<B>) {
        let precision = format.precision();
        let Magnitude {
            exponent,
            significand,
        } = self.magnitude;
        let head = b.resize_fraction(significand, precision + 1);
        let tail = b.extract(
            significand,
            0,
            b.width(significand).saturating_sub(precision + 1),
        );
        let tail_sticky = b.or(self.sticky, !b.is_zero(tail));
        let kept = b.top(head, precision);

        let unit = if grid == Grid::Integer {
            0
        } else {
            format.min_subnormal_exponent().into()
        };
        let excess = match grid {
            Grid::Met => b.zeros(1),
            _ => exponent.shortfall(b, unit + i64::from(precision) - 1),
        };
        let (aligned, lost) = b.shift_right_sticky(head, excess);
        let (half, sticky) = (b.bit(aligned, 0), b.or(tail_sticky, lost));
        let up = mode.rounds_up(b, self.negative, b.bit(aligned, 1), half, sticky);

        // Ones under the mask pass the increment on to the lowest bit that stays.
        let mask = b.low_mask(precision, excess);
        let sum = b.increment(b.resize(b.bitwise_or(kept, mask), precision + 1), up);
        let significand = b.bitwise_and(b.extract(sum, 0, precision), b.complement(mask));
        let carried = exponent.add_with_carry(b, Exponent::constant(b, 0), b.top_bit(sum));
        let below_unit = b.top_bit(mask);
        let outward = mode.is_outward(b, self.negative);
        let rounded = Exponent::select(
            b,
            b.and(below_unit, outward),
            Exponent::constant(b, unit),
            carried,
        );

        let regular = b.all([!nan.returned, !self.infinite, !self.zero]);
        let max_exponent = format.max_exponent().into();
        let too_large = !rounded.below(b, max_exponent + 1);
        let overflow = b.and(regular, too_large);
        let unbounded = b.any([mode.nearest_even, mode.nearest_away, outward]);
        let magnitude = Magnitude::select(
            b,
            b.and(too_large, !unbounded),
            Magnitude::largest(b, format),
            Magnitude::new(b, rounded.within(b, unit, max_exponent), significand),
        );
        let value = Float {
            format,
            nan: nan.returned,
            infinite: b.or(
                b.and(!nan.returned, self.infinite),
                b.and(overflow, unbounded),
            ),
            zero: b.all([
                !nan.returned,
                !self.infinite,
                b.or(self.zero, b.and(below_unit, !up)),
            ]),
            negative: self.negative,
            magnitude,
            encoded: nan.returned,
            encoding: nan.encoding,
        };

        let inexact = b.and(regular, b.or(half, sticky));
        let underflow = match grid {
            Grid::Subnormal => b.and(inexact, self.is_tiny(b, format, mode, head, tail_sticky)),
            _ => b.truth(false),
        };
        let raised = Raised::none(b)
            .with(Exception::Invalid, nan.invalid)
            .with(Exception::Overflow, overflow)
            .with(Exception::Underflow, underflow)
            .with(Exception::Inexact, b.or(inexact, overflow));
        (value, raised)
    }

    /// Whether the result would be below the normal range even if rounded to full precision.
    fn is_tiny(
        self,
        b: &B,
        format: Format,
        mode: Mode<B>,
        head: B::Word,
        sticky: B::Bit,
    ) -> B::Bit {
        let up = mode.rounds_up(b, self.negative, b.truth(true), b.bit(head, 0), sticky);
        let carries = b.and(up, b.is_ones(b.top(head, format.precision())));
        let below = |limit: i32| self.magnitude.exponent.below(b, limit.into());
        b.choose(
            carries,
            below(format.min_exponent() - 1),
            below(format.min_exponent()),
        )
    }
}
