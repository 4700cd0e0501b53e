//! Comparisons, and the operations that follow the order of values.

use super::encoding::encode;
use super::nan::{Nan, Preference};
use super::{Float, Magnitude, Raised};
use crate::{BitVectors, Exception, Format};

impl<B: BitVectors> Magnitude<B> {
    /// Signed words that compare as the magnitudes do.
    fn keys(self, b: &B, other: Self) -> (B::Word, B::Word) {
        let (x, y) = self.exponent.aligned(b, other.exponent);
        (
            b.concat(x, self.significand),
            b.concat(y, other.significand),
        )
    }

    pub(super) fn less(self, b: &B, other: Self) -> B::Bit {
        if self.exponent.max < other.exponent.min || other.exponent.max < self.exponent.min {
            return self.exponent.less(b, other.exponent);
        }
        let (x, y) = self.keys(b, other);
        b.less_signed(x, y)
    }
}

impl<B: BitVectors> Float<B> {
    /// Whether either value is a NaN.
    pub fn unordered(self, b: &B, other: Self) -> B::Bit {
        b.or(self.nan, other.nan)
    }

    /// `self == other`: false for a NaN, and true for zeros of either sign.
    pub fn equal(self, b: &B, other: Self) -> B::Bit {
        let [x, y] = self.comparable_magnitudes(b, other);
        let (x, y) = x.keys(b, y);
        let same_magnitude = b.or(
            b.and(self.infinite, other.infinite),
            b.all([self.is_regular(b), other.is_regular(b), b.equal(x, y)]),
        );
        b.or(
            b.and(self.zero, other.zero),
            b.and(same_magnitude, !b.xor(self.negative, other.negative)),
        )
    }

    /// `self < other`.
    pub fn less(self, b: &B, other: Self) -> B::Bit {
        let opposite = b.or(!self.zero, !other.zero);
        let from_negative = b.choose(other.negative, other.is_smaller(b, self), opposite);
        let from_positive = b.and(!other.negative, self.is_smaller(b, other));
        b.and(
            !self.unordered(b, other),
            b.choose(self.negative, from_negative, from_positive),
        )
    }

    /// `self <= other`.
    pub fn less_equal(self, b: &B, other: Self) -> B::Bit {
        b.and(!self.unordered(b, other), !other.less(b, self))
    }

    /// `|self| < |other|`, if neither is a NaN.
    fn is_smaller(self, b: &B, other: Self) -> B::Bit {
        let [x, y] = self.comparable_magnitudes(b, other);
        let smaller = b.any([self.zero, other.infinite, x.less(b, y)]);
        b.all([!self.infinite, !other.zero, smaller])
    }

    /// C's `fmin`: a quiet NaN loses to a number. Equal operands are chosen as glibc does.
    pub fn min(self, b: &B, other: Self) -> (Self, Raised<B>) {
        let first = match self.format {
            Format::X87 | Format::BINARY128 => self.less_equal(b, other),
            _ => self.less(b, other),
        };
        self.pick(b, other, first)
    }

    /// C's `fmax`: a quiet NaN loses to a number. Equal operands are chosen as glibc does.
    pub fn max(self, b: &B, other: Self) -> (Self, Raised<B>) {
        let first = match self.format {
            Format::BINARY128 => other.less_equal(b, self),
            _ => other.less(b, self),
        };
        self.pick(b, other, first)
    }

    fn pick(self, b: &B, other: Self, first: B::Bit) -> (Self, Raised<B>) {
        let mut nan = Nan::binary(b, self, other, Preference::SUM_OR_PRODUCT, b.truth(false));
        nan.returned = b.or(nan.invalid, b.and(self.nan, other.nan));
        if self.format == Format::BINARY128 {
            nan.encoding = b.select(nan.invalid, nan.encoding, self.encoding);
        }
        Self::select(b, b.or(first, other.nan), self, other).unless_nan(b, nan)
    }

    fn unless_nan(self, b: &B, nan: Nan<B>) -> (Self, Raised<B>) {
        let value = Self {
            nan: nan.returned,
            infinite: b.and(self.infinite, !nan.returned),
            zero: b.and(self.zero, !nan.returned),
            encoded: b.or(self.encoded, nan.returned),
            encoding: b.select(nan.returned, nan.encoding, self.encoding),
            ..self
        };
        (value, Raised::none(b).with(Exception::Invalid, nan.invalid))
    }

    /// C's `nextafter`: the neighbour of `self` on the side of `target`, or `target` if equal.
    pub fn next_after(self, b: &B, target: Self) -> (Self, Raised<B>) {
        let negative = b.choose(self.zero, target.negative, self.negative);
        let shrinks = b.and(!self.zero, b.xor(self.negative, target.less(b, self)));
        let ordinal = self.ordinal(b);
        let stepped = b.add_with_carry(ordinal, b.repeat(shrinks, b.width(ordinal)), !shrinks);
        let neighbour = Self::from_bits(b, self.format, encode(b, self.format, negative, stepped));

        let arrived = self.equal(b, target);
        let nan = Nan::binary(b, self, target, Preference::FUSED_OR_NEXT, b.truth(false));
        let moves = b.and(!arrived, !nan.returned);
        let overflow = b.and(moves, neighbour.infinite);
        let underflow = b.and(moves, b.or(neighbour.zero, neighbour.is_subnormal(b)));
        let (value, raised) = Self::select(b, arrived, target, neighbour).unless_nan(b, nan);
        let raised = raised
            .with(Exception::Overflow, overflow)
            .with(Exception::Underflow, underflow)
            .with(Exception::Inexact, b.or(overflow, underflow));
        (value, raised)
    }

    /// Whether the value is in `low..=high`, where -0 comes before +0 and neither end is a NaN.
    pub fn is_between(self, b: &B, low: Self, high: Self) -> B::Bit {
        let sign_fits = b.choose(self.negative, low.negative, !high.negative);
        b.all([sign_fits, low.less_equal(b, self), self.less_equal(b, high)])
    }

    /// The same value, provided that it [is between](Self::is_between) two constants, or is a NaN
    /// and `may_be_nan` holds.
    ///
    /// What that settles becomes constant, so operations on the result leave out the cases that
    /// cannot arise, such as underflow.
    pub fn assume_between(self, b: &B, low: Self, high: Self, may_be_nan: bool) -> Self {
        let one_sign = b.or(!low.negative, high.negative);
        let may_be_zero = b.any([!one_sign, low.zero, high.zero]);
        let may_be_infinite = b.or(low.infinite, high.infinite);
        let ends = [low, high]
            .into_iter()
            .filter(|end| b.known_bit(end.is_regular(b)) != Some(false));
        let exponents = ends.map(|end| end.magnitude.exponent);
        let bound =
            |unbounded, bound: Option<i64>| bound.filter(|_| b.known_bit(unbounded) == Some(false));
        let min = bound(
            may_be_zero,
            exponents.clone().map(|exponent| exponent.min).min(),
        );
        let max = bound(
            may_be_infinite,
            exponents.map(|exponent| exponent.max).max(),
        );
        let exponent =
            self.magnitude
                .exponent
                .within(b, min.unwrap_or(i64::MIN), max.unwrap_or(i64::MAX));
        let nan = b.and(self.nan, b.truth(may_be_nan));
        let verbatim = b.known_bit(self.encoded) == Some(true);
        Self {
            nan,
            infinite: b.and(self.infinite, may_be_infinite),
            zero: b.and(self.zero, may_be_zero),
            negative: b.choose(one_sign, low.negative, self.negative),
            magnitude: Magnitude {
                exponent,
                ..self.magnitude
            },
            // Other than a NaN, only a pseudo-denormal of the x87 needs its encoding kept.
            encoded: if verbatim || self.format.has_explicit_leading_bit() {
                self.encoded
            } else {
                nan
            },
            ..self
        }
    }
}
