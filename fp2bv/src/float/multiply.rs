//! Multiplication, fused multiply-add, division and square root.

use super::nan::{Nan, Preference};
use super::round::{Exact, Grid};
use super::{Exponent, Float, Magnitude, Mode, Raised};
use crate::{BitVectors, Exception};

impl<B: BitVectors> Magnitude<B> {
    /// A product or quotient, whose top bit or else the next one is set. The exponent is `x + y`,
    /// plus one in the first case.
    fn nearly_normalized(b: &B, x: Exponent<B>, y: Exponent<B>, word: B::Word) -> Self {
        let large = b.top_bit(word);
        let doubled = b.append(b.extract(word, 0, b.width(word) - 1), b.truth(false));
        Self::new(
            b,
            x.add_with_carry(b, y, large),
            b.select(large, word, doubled),
        )
    }
}

impl<B: BitVectors> Float<B> {
    /// `self * other`.
    pub fn mul(self, b: &B, other: Self, mode: Mode<B>) -> (Self, Raised<B>) {
        let nan = Nan::binary(
            b,
            self,
            other,
            Preference::SUM_OR_PRODUCT,
            self.is_zero_times_infinity(b, other),
        );
        self.product(b, other, self.format.precision() + 2).round(
            b,
            self.format,
            mode,
            Grid::Subnormal,
            nan,
        )
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, b: &B, factor: Self, addend: Self, mode: Mode<B>) -> (Self, Raised<B>) {
        let width = 2 * self.format.precision();
        let product = self.product(b, factor, width);
        let mut widened = addend.exact(b);
        widened.magnitude.significand = b.resize_fraction(addend.magnitude.significand, width);

        let factors = self.dominant(b, factor, Preference::FUSED_OR_NEXT);
        let undefined = b.or(
            self.is_zero_times_infinity(b, factor),
            product.is_opposite_infinity(b, widened),
        );
        let undefined = b.all([undefined, !factors.nan, !addend.nan]);
        let mut nan = Nan::binary(b, factors, addend, Preference::SUM_OR_PRODUCT, undefined);
        nan.invalid = b.any([nan.invalid, self.is_signaling(b), factor.is_signaling(b)]);
        product
            .sum(b, widened, mode)
            .round(b, self.format, mode, Grid::Subnormal, nan)
    }

    fn is_zero_times_infinity(self, b: &B, other: Self) -> B::Bit {
        b.or(
            b.and(self.zero, other.infinite),
            b.and(self.infinite, other.zero),
        )
    }

    /// The product, with all but its top `width` bits gathered in the sticky bit.
    fn product(self, b: &B, other: Self, width: u32) -> Exact<B> {
        let (x, y) = (self.magnitude, other.magnitude);
        let full_width = 2 * self.format.precision();
        let full = b.multiply(x.significand, y.significand, full_width);
        Exact {
            infinite: b.or(self.infinite, other.infinite),
            zero: b.or(self.zero, other.zero),
            negative: b.xor(self.negative, other.negative),
            magnitude: Magnitude::nearly_normalized(b, x.exponent, y.exponent, b.top(full, width)),
            sticky: !b.is_zero(b.extract(full, 0, full_width - width)),
        }
    }

    /// `self / divisor`.
    pub fn div(self, b: &B, divisor: Self, mode: Mode<B>) -> (Self, Raised<B>) {
        let precision = self.format.precision();
        let (x, y) = (self.magnitude, divisor.magnitude);
        // Half of one significand is less than any other.
        let high = b.resize(b.top(x.significand, precision - 1), precision);
        let low = b.prepend(b.bit(x.significand, 0), b.zeros(precision + 1));
        let (quotient, remainder) = b.long_divide(high, low, y.significand);
        let exact = Exact {
            infinite: b.or(self.infinite, divisor.zero),
            zero: b.or(self.zero, divisor.infinite),
            negative: b.xor(self.negative, divisor.negative),
            magnitude: Magnitude::nearly_normalized(
                b,
                x.exponent,
                y.exponent.complement(b),
                quotient,
            ),
            sticky: !b.is_zero(remainder),
        };
        let undefined = b.or(
            b.and(self.zero, divisor.zero),
            b.and(self.infinite, divisor.infinite),
        );
        let nan = Nan::binary(
            b,
            self,
            divisor,
            Preference::DIFFERENCE_OR_QUOTIENT,
            undefined,
        );
        let (value, raised) = exact.round(b, self.format, mode, Grid::Subnormal, nan);
        (
            value,
            raised.with(
                Exception::DivisionByZero,
                b.and(self.is_regular(b), divisor.zero),
            ),
        )
    }

    /// The square root.
    pub fn sqrt(self, b: &B, mode: Mode<B>) -> (Self, Raised<B>) {
        let Magnitude {
            exponent,
            significand,
        } = self.magnitude;
        let odd = b.bit(exponent.word(b, 1), 0);
        let radicand = b.select(
            odd,
            b.append(significand, b.truth(false)),
            b.prepend(b.truth(false), significand),
        );
        let (root, remainder) = root_digits(b, radicand);
        let exact = Exact {
            magnitude: Magnitude {
                exponent: exponent.halve(b),
                significand: root,
            },
            negative: b.and(self.negative, self.zero),
            sticky: !b.is_zero(remainder),
            ..self.exact(b)
        };
        let nan = Nan::unary(
            b,
            self,
            self.format,
            b.all([self.negative, !self.zero, !self.nan]),
        );
        exact.round(b, self.format, mode, Grid::Subnormal, nan)
    }
}

/// As many digits of the root of a number in `1..4` as it has itself, and what is left over.
fn root_digits<B: BitVectors>(b: &B, radicand: B::Word) -> (B::Word, B::Word) {
    let width = b.width(radicand);
    let pair =
        |index: u32| b.resize_fraction(b.extract(radicand, 0, width.saturating_sub(2 * index)), 2);
    let mut root = b.ones(1);
    let mut remainder = b.subtract(pair(0), b.constant(2, 1));
    for digits in 1..width {
        let trial = b.resize(b.concat(root, b.constant(2, 1)), digits + 3);
        let (rest, digit) = b.subtract_if_possible(b.concat(remainder, pair(digits)), trial);
        // A remainder is at most twice its root.
        remainder = b.resize(rest, digits + 2);
        root = b.append(root, digit);
    }
    (root, remainder)
}
