//! Conversions between formats and integers, rounding to an integer, and scaling.

use super::nan::{Nan, default_nan};
use super::round::{Exact, Grid};
use super::{Exponent, Float, Magnitude, Mode, Raised};
use crate::bit_vectors::bits_for;
use crate::{BitVectors, Exception, Format};

impl<B: BitVectors> Float<B> {
    /// The value in another format.
    pub fn convert(self, b: &B, format: Format, mode: Mode<B>) -> (Self, Raised<B>) {
        let nan = Nan::of(b, self, format);
        self.exact(b).round(b, format, mode, Grid::Subnormal, nan)
    }

    /// The value rounded to an integer. Like C's `rint`, it raises inexact if that changes it.
    pub fn round_to_integral(self, b: &B, mode: Mode<B>) -> (Self, Raised<B>) {
        let (exact, nan) = (self.exact(b), Nan::of(b, self, self.format));
        exact.round(b, self.format, mode, Grid::Integer, nan)
    }

    /// The value times two to the `power`, a signed word of any width.
    pub fn scalb(self, b: &B, power: B::Word, mode: Mode<B>) -> (Self, Raised<B>) {
        // A larger power than this takes every value out of range just the same.
        let span = i64::from(self.format.max_exponent())
            - i64::from(self.format.min_subnormal_exponent())
            + 2;
        let width = (bits_for(span as u64) + 1).min(b.width(power));
        let short = b.resize(power, width);
        let fits = b.equal(b.resize_signed(short, b.width(power)), power);
        let negative = b.top_bit(power);
        let saturated = b.select(
            fits,
            short,
            b.prepend(negative, b.repeat(!negative, width - 1)),
        );
        let limit = 1 << (width - 1);
        let mut exact = self.exact(b);
        exact.magnitude.exponent = self.magnitude.exponent.add_with_carry(
            b,
            Exponent::new(b, saturated, -limit, limit - 1),
            b.truth(false),
        );
        let nan = Nan::of(b, self, self.format);
        exact.round(b, self.format, mode, Grid::Subnormal, nan)
    }

    /// The integer `word`, of any width, as a value of `format`.
    pub fn from_int(
        b: &B,
        format: Format,
        word: B::Word,
        signed: bool,
        mode: Mode<B>,
    ) -> (Self, Raised<B>) {
        let negative = b.and(b.truth(signed), b.top_bit(word));
        Self::from_scaled(
            b,
            format,
            mode,
            negative,
            b.negate_if(negative, word),
            0,
            b.truth(false),
        )
    }

    /// The unsigned `significand` times two to the `exponent`; `sticky` adds a trace to it.
    pub(crate) fn from_scaled(
        b: &B,
        format: Format,
        mode: Mode<B>,
        negative: B::Bit,
        significand: B::Word,
        exponent: i32,
        sticky: B::Bit,
    ) -> (Self, Raised<B>) {
        let top = Exponent::constant(b, i64::from(exponent) + i64::from(b.width(significand)) - 1);
        let (magnitude, zero) = Magnitude::normalize(b, top, significand);
        let never = b.truth(false);
        let nan = Nan {
            returned: never,
            invalid: never,
            encoding: default_nan(b, format),
        };
        Exact {
            infinite: never,
            zero,
            negative,
            magnitude,
            sticky,
        }
        .round(b, format, mode, Grid::Subnormal, nan)
    }

    /// The value rounded to an integer of `width` bits.
    ///
    /// A value out of range raises invalid and gives the nearest integer in range; a NaN gives zero.
    pub fn to_int(self, b: &B, width: u32, signed: bool, mode: Mode<B>) -> (B::Word, Raised<B>) {
        let Magnitude {
            exponent,
            significand,
        } = self.magnitude;
        // Place the leading bit at the top of the integer, above at least one fraction bit.
        let fraction_bits = self.format.precision().saturating_sub(width).max(1);
        let distance = Exponent::constant(b, i64::from(width) - 1)
            .subtract(b, exponent)
            .distance(b);
        let (fixed, lost) = b.shift_right_sticky(
            b.resize_fraction(significand, width + fraction_bits),
            distance,
        );
        let half = b.bit(fixed, fraction_bits - 1);
        let sticky = b.or(lost, !b.is_zero(b.extract(fixed, 0, fraction_bits - 1)));
        let up = mode.rounds_up(b, self.negative, b.bit(fixed, fraction_bits), half, sticky);
        let rounded = b.increment(b.resize(b.top(fixed, width), width + 1), up);

        let bound = |negative: B::Bit| match signed {
            true => b.prepend(negative, b.repeat(!negative, width - 1)),
            false => b.repeat(!negative, width),
        };
        // The bits of either bound, read as unsigned, are its magnitude.
        let exceeds = |negative| b.less(b.resize(bound(b.truth(negative)), width + 1), rounded);
        let too_large = b.or(
            !exponent.below(b, width.into()),
            b.choose(self.negative, exceeds(true), exceeds(false)),
        );
        let invalid = b.or(!self.is_finite(b), b.and(!self.zero, too_large));
        let in_range = b.negate_if(
            b.and(b.truth(signed), self.negative),
            b.resize(rounded, width),
        );
        let word = b.select(
            b.or(self.nan, self.zero),
            b.zeros(width),
            b.select(invalid, bound(self.negative), in_range),
        );
        let inexact = b.all([!invalid, !self.zero, b.or(half, sticky)]);
        (
            word,
            Raised::none(b)
                .with(Exception::Invalid, invalid)
                .with(Exception::Inexact, inexact),
        )
    }
}
