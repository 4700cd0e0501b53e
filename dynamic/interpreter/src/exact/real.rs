//! Binary numbers of any precision and nearly any size, with IEEE 754's special values.

use fp2bv::soft::Float;
use fpverify_cfa::{FloatClass, Format, RoundingMode, Sort, Value};
use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};
use std::cmp::Ordering;

/// Beyond two to this power a number is infinite, and below its inverse it is zero.
const MAX_MAGNITUDE: i64 = 1 << 48;

/// A real number, an infinity, or NaN where mathematics gives no answer.
///
/// Operations take a precision in bits and round to odd: an inexact result ends in a set bit. So
/// nothing is absorbed without trace, and rounding again to a shorter format is correct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Real {
    pub(super) negative: bool,
    pub(super) size: Size,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Size {
    Zero,
    /// An odd number times two to a power.
    Finite(BigUint, i64),
    Infinite,
    Nan,
}

impl From<i128> for Real {
    fn from(number: i128) -> Self {
        Self::scaled(number < 0, number.unsigned_abs().into(), 0)
    }
}

impl Real {
    /// Not a number.
    pub const NAN: Self = Self::special(false, Size::Nan);

    pub(super) const fn special(negative: bool, size: Size) -> Self {
        Self { negative, size }
    }

    /// `significand` times two to the `exponent`.
    pub(super) fn scaled(negative: bool, significand: BigUint, exponent: i64) -> Self {
        let magnitude = exponent.saturating_add(significand.bits() as i64);
        let size = match significand.trailing_zeros() {
            None => Size::Zero,
            _ if magnitude < -MAX_MAGNITUDE => Size::Zero,
            _ if magnitude > MAX_MAGNITUDE => Size::Infinite,
            Some(zeros) => Size::Finite(significand >> zeros, exponent + zeros as i64),
        };
        Self { negative, size }
    }

    /// The number that a float is, or the unsigned reading of an integer.
    pub fn of(value: Value) -> Self {
        let Sort::Float(format) = value.sort() else {
            return Self::scaled(false, value.bits().into(), 0);
        };
        let negative = value.is(FloatClass::SignBit);
        if value.is(FloatClass::Nan) {
            return Self::NAN;
        } else if value.is(FloatClass::Infinite) {
            return Self::special(negative, Size::Infinite);
        }
        let ordinal = value.ordinal();
        let place = if negative { !ordinal } else { ordinal } as u128;
        let fraction_bits = format.precision() - 1;
        let binade = (place >> fraction_bits).saturating_sub(1);
        let significand = place - (binade << fraction_bits);
        let exponent = i64::from(format.min_subnormal_exponent()) + binade as i64;
        Self::scaled(negative, significand.into(), exponent)
    }

    /// The number rounded to a format.
    pub fn round(&self, format: Format, mode: RoundingMode) -> Value {
        let short = self.clone().shorten(124);
        let special = match &short.size {
            Size::Finite(significand, exponent) => {
                let significand = significand.to_u128().unwrap_or(u128::MAX);
                let exponent = (*exponent).clamp(-1 << 24, 1 << 24) as i32;
                let (float, _) =
                    Float::from_scaled(format, mode, self.negative, significand, exponent, false);
                return Value::new(Sort::Float(format), float.bits());
            }
            _ => self.stand_in(),
        };
        fpverify_cfa::convert(special.into(), format, mode)
    }

    /// The nearest `double`.
    pub fn to_f64(&self) -> f64 {
        self.round(Format::BINARY64, RoundingMode::NearestEven)
            .to_f64()
    }

    /// A `double` of the same sign and class, for the cases that those alone decide.
    pub(super) fn stand_in(&self) -> f64 {
        let size = match self.size {
            Size::Zero => 0.0,
            Size::Finite(..) => 1.0,
            Size::Infinite => f64::INFINITY,
            Size::Nan => f64::NAN,
        };
        if self.negative { -size } else { size }
    }

    pub(super) fn of_f64(number: f64) -> Self {
        Self::of(number.into())
    }

    /// Whether it is NaN.
    pub fn is_nan(&self) -> bool {
        self.size == Size::Nan
    }

    /// Whether it is zero.
    pub fn is_zero(&self) -> bool {
        self.size == Size::Zero
    }

    /// Whether it is neither infinite nor NaN.
    pub fn is_finite(&self) -> bool {
        matches!(self.size, Size::Zero | Size::Finite(..))
    }

    /// The exponent of the leading bit of a finite number that is not zero.
    pub fn exponent(&self) -> Option<i64> {
        match &self.size {
            Size::Finite(significand, exponent) => Some(exponent + significand.bits() as i64 - 1),
            _ => None,
        }
    }

    /// The bits from the first set one to the last.
    pub(super) fn length(&self) -> u64 {
        match &self.size {
            Size::Finite(significand, _) => significand.bits(),
            _ => 0,
        }
    }

    pub(super) fn is_integer(&self) -> bool {
        matches!(self.size, Size::Zero | Size::Finite(_, 0..))
    }

    pub(super) fn is_odd(&self) -> bool {
        matches!(self.size, Size::Finite(_, 0))
    }

    /// The number with this sign.
    #[must_use]
    pub fn with_sign(&self, negative: bool) -> Self {
        Self::special(negative, self.size.clone())
    }

    /// The number with the other sign.
    #[must_use]
    pub fn negated(&self) -> Self {
        self.with_sign(!self.negative)
    }

    /// The number times two to a power.
    #[must_use]
    pub fn shifted(&self, power: i64) -> Self {
        match &self.size {
            Size::Finite(significand, exponent) => {
                let exponent = exponent.saturating_add(power);
                Self::scaled(self.negative, significand.clone(), exponent)
            }
            _ => self.clone(),
        }
    }

    pub(super) fn shorten(mut self, precision: u64) -> Self {
        if let Size::Finite(significand, exponent) = &mut self.size
            && let Some(excess @ 1..) = significand.bits().checked_sub(precision)
        {
            *significand >>= excess;
            significand.set_bit(0, true);
            *exponent += excess as i64;
        }
        self
    }

    /// The order of two numbers, unless one is NaN.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        self.minus(other, 2)
            .stand_in()
            .partial_cmp(&0.0)
            .or_else(|| self.stand_in().partial_cmp(&other.stand_in()))
    }

    /// The sum.
    #[must_use]
    pub fn plus(&self, other: &Self, precision: u64) -> Self {
        self.sum(other, other.negative, precision)
    }

    /// The difference.
    #[must_use]
    pub fn minus(&self, other: &Self, precision: u64) -> Self {
        self.sum(other, !other.negative, precision)
    }

    /// The sum with the size of `other`, given this sign.
    fn sum(&self, other: &Self, negative: bool, precision: u64) -> Self {
        let (a, b) = match (&self.size, &other.size) {
            (Size::Finite(a, i), Size::Finite(b, j)) => ((self.negative, a, *i), (negative, b, *j)),
            (Size::Finite(..), Size::Zero) => return self.clone(),
            (Size::Zero, Size::Finite(..)) => return other.with_sign(negative),
            _ => return Self::of_f64(self.stand_in() + other.with_sign(negative).stand_in()),
        };
        let (large, mut small) = if self.exponent() >= other.exponent() {
            (a, b)
        } else {
            (b, a)
        };
        // Far below both the precision and the larger term, only the sign of the smaller matters.
        let (floor, one) = (large.2 - precision as i64 - 4, BigUint::from(1u8));
        if small.2 + (small.1.bits() as i64) < floor {
            small = (small.0, &one, floor);
        }
        let exponent = large.2.min(small.2);
        let [x, y] = [large, small].map(|term| term.1 << (term.2 - exponent) as u64);
        let (negative, significand) = match x.cmp(&y) {
            _ if large.0 == small.0 => (large.0, x + y),
            Ordering::Less => (small.0, y - x),
            Ordering::Equal => (false, BigUint::ZERO),
            Ordering::Greater => (large.0, x - y),
        };
        Self::scaled(negative, significand, exponent).shorten(precision)
    }

    /// The product.
    #[must_use]
    pub fn times(&self, other: &Self, precision: u64) -> Self {
        match (&self.size, &other.size) {
            (Size::Finite(a, i), Size::Finite(b, j)) => {
                Self::scaled(self.negative != other.negative, a * b, i + j).shorten(precision)
            }
            _ => Self::of_f64(self.stand_in() * other.stand_in()),
        }
    }

    /// The quotient.
    #[must_use]
    pub fn over(&self, divisor: &Self, precision: u64) -> Self {
        let (Size::Finite(a, i), Size::Finite(b, j)) = (&self.size, &divisor.size) else {
            return Self::of_f64(self.stand_in() / divisor.stand_in());
        };
        let shift = (precision + 1 + b.bits()).saturating_sub(a.bits());
        let dividend = a << shift;
        let mut quotient = &dividend / b;
        if &quotient * b != dividend {
            quotient.set_bit(0, true);
        }
        let negative = self.negative != divisor.negative;
        Self::scaled(negative, quotient, i - j - shift as i64).shorten(precision)
    }

    /// The square root if `degree` is 2, the cube root if it is 3.
    #[must_use]
    pub fn root(&self, degree: u32, precision: u64) -> Self {
        if self.negative && !self.is_zero() && degree.is_multiple_of(2) {
            return Self::NAN;
        }
        let Size::Finite(significand, exponent) = &self.size else {
            return self.clone();
        };
        let times = i64::from(degree);
        let shift = times * precision as i64 + exponent.rem_euclid(times);
        let radicand = significand << shift as u64;
        let mut root = radicand.nth_root(degree);
        if root.pow(degree) != radicand {
            root.set_bit(0, true);
        }
        Self::scaled(self.negative, root, (exponent - shift) / times).shorten(precision)
    }

    /// The number rounded to a whole one.
    #[must_use]
    pub fn to_integral(&self, mode: RoundingMode) -> Self {
        let Size::Finite(significand, exponent @ ..0) = &self.size else {
            return self.clone();
        };
        let dropped = exponent.unsigned_abs();
        let whole = significand >> dropped;
        let (has_half, is_tie) = (significand.bit(dropped - 1), dropped == 1);
        let away = match mode {
            RoundingMode::NearestEven => has_half && (!is_tie || whole.bit(0)),
            RoundingMode::NearestAway => has_half,
            RoundingMode::Upward => !self.negative,
            RoundingMode::Downward => self.negative,
            RoundingMode::TowardZero => false,
        };
        Self::scaled(self.negative, whole + u8::from(away), 0)
    }

    /// A whole number, saturated.
    pub(super) fn to_i64(&self) -> i64 {
        self.to_f64() as i64
    }

    /// What is left after taking away the multiple of `divisor` that `mode` rounds the quotient to.
    pub(super) fn remainder(&self, divisor: &Self, mode: RoundingMode) -> Self {
        /// The longest quotient that is worked out.
        const MAX_BITS: i64 = 1 << 17;
        match self.exponent().zip(divisor.exponent()) {
            Some((high, low)) if high - low <= MAX_BITS => {
                let bits = (high - low).max(0) as u64 + self.length() + divisor.length() + 8;
                let count = self.over(divisor, bits).to_integral(mode);
                let rest = self.minus(&count.times(divisor, 2 * bits), 2 * bits);
                let negative = rest.negative || rest.is_zero() && self.negative;
                rest.with_sign(negative)
            }
            None if self.is_finite() && !divisor.is_zero() && !divisor.is_nan() => self.clone(),
            _ => Self::NAN,
        }
    }

    /// How many leading bits two numbers share, as `-log2` of their relative difference. It is
    /// `i64::MAX` if they are the same.
    pub fn shared_bits(&self, other: &Self) -> i64 {
        if self.compare(other) == Some(Ordering::Equal) || self.is_nan() && other.is_nan() {
            return i64::MAX;
        }
        let larger = self.exponent().max(other.exponent());
        let gap = self.minus(other, 2).exponent();
        larger.zip(gap).map_or(0, |(size, gap)| (size - gap).max(0))
    }

    /// The error of a float against this number, in units of the last place of the float nearest
    /// to this number. It is infinite if just one of them is finite.
    pub fn error_in_ulps(&self, computed: Value) -> f64 {
        let (Sort::Float(format), real) = (computed.sort(), Self::of(computed)) else {
            return f64::NAN;
        };
        if !self.is_finite() || !real.is_finite() {
            let is_same = self.shared_bits(&real) == i64::MAX;
            return if is_same { 0.0 } else { f64::INFINITY };
        }
        let least = i64::from(format.min_exponent());
        let nearest = Self::of(self.round(format, RoundingMode::NearestEven));
        let binade = self
            .exponent()
            .max(nearest.exponent())
            .unwrap_or(least)
            .max(least);
        let unit = binade + 1 - i64::from(format.precision());
        real.minus(self, 64).shifted(-unit).to_f64().abs()
    }

    /// The number in scientific notation, rounded to `digits` significant digits.
    pub fn to_decimal(&self, digits: u32) -> String {
        let Some(exponent) = self.exponent() else {
            return self.stand_in().to_string().to_lowercase();
        };
        let precision = 4 * u64::from(digits) + 128;
        let mut power = (exponent as f64 * std::f64::consts::LOG10_2).floor() as i64 - 1;
        loop {
            let scale = Self::from(10).power(i64::from(digits.max(1)) - 1 - power, precision);
            let whole = self.times(&scale, precision);
            let text = match whole.to_integral(RoundingMode::NearestEven).size {
                Size::Finite(significand, shift) => (significand << shift as u64).to_string(),
                _ => return self.to_f64().to_string(),
            };
            if text.len() <= digits.max(1) as usize {
                let sign = if self.negative { "-" } else { "" };
                let mantissa = format!("{}.{}", &text[..1], &text[1..]);
                let mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
                return format!("{sign}{mantissa}e{power}");
            }
            power += 1;
        }
    }

    /// The number to a whole power.
    pub(super) fn power(&self, exponent: i64, precision: u64) -> Self {
        let (mut result, mut square) = (Self::from(1), self.clone());
        let mut rest = exponent.unsigned_abs();
        while !rest.is_zero() {
            if rest & 1 == 1 {
                result = result.times(&square, precision);
            }
            square = square.times(&square, precision);
            rest >>= 1;
        }
        match exponent {
            ..0 => Self::from(1).over(&result, precision),
            _ => result,
        }
    }
}
