//! Intervals of reals with binary128 ends, which have room for the rounding errors of a `double`
//! and for products of its largest values.

use crate::reals::Sign;
use fpverify_cfa::{Format, RoundingMode, Sort, Value, convert};
use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round};
use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Neg, Sub};

const COARSE: Format = match Format::new(15, 76) {
    Ok(format) => format,
    Err(_) => panic!("a format between x87's and binary128"),
};

/// Some real number from `low` to `high`. An infinite end is no bound. Operations round outward.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    low: Quad,
    high: Quad,
}

// No end is a NaN.
impl Eq for Interval {}

impl Hash for Interval {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.low.abs().to_bits().hash(state);
    }
}

impl Interval {
    /// Zero alone.
    pub const ZERO: Self = Self::point(Quad::ZERO);

    const fn point(at: Quad) -> Self {
        Self { low: at, high: at }
    }

    /// From one float, or signed integer, to another. Neither is a NaN.
    pub fn between(low: Value, high: Value) -> Self {
        debug_assert!(low.sort().format().is_none() || !low.is_nan() && !high.is_nan());
        let end = |value: Value, mode, round| match value.sort().format() {
            Some(_) => Quad::from_bits(convert(value, Format::BINARY128, mode).bits()),
            None => Quad::from_i128_r(value.signed(), round).value,
        };
        Self {
            low: end(low, RoundingMode::Downward, Round::TowardNegative),
            high: end(high, RoundingMode::Upward, Round::TowardPositive),
        }
    }

    /// From one number to another. Neither is a NaN.
    pub fn reals(low: f64, high: f64) -> Self {
        Self::between(low.into(), high.into())
    }

    /// Its ends, rounded outward to binary64.
    pub fn to_reals(self) -> (f64, f64) {
        let narrow = self.within(Format::BINARY64);
        let real = |end| rounded(end, Format::BINARY64, RoundingMode::NearestEven).to_f64();
        (real(narrow.low), real(narrow.high))
    }

    /// One alone.
    pub fn one() -> Self {
        Self::point(Quad::from_u128(1).value)
    }

    /// Two to a power.
    pub fn power_of_two(exponent: i32) -> Self {
        let scaled = |round| Self::one().low.scalbn_r(exponent, round);
        Self {
            low: scaled(Round::TowardNegative),
            high: scaled(Round::TowardPositive),
        }
    }

    /// The end on this side, alone.
    pub fn end(self, side: Sign) -> Self {
        Self::point(match side {
            Sign::Plus => self.high,
            Sign::Minus => self.low,
        })
    }

    /// Whether it has one member.
    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    /// Whether both ends are finite.
    pub fn is_bounded(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    /// Whether every member is at least zero, or with `strictly` above it.
    pub fn is_positive(self, strictly: bool) -> bool {
        self.low > Quad::ZERO || !strictly && self.low.is_zero()
    }

    /// The side of zero that all members are on, if they are.
    pub fn sign(self) -> Option<Sign> {
        [Sign::Plus, Sign::Minus]
            .into_iter()
            .find(|&sign| (self * sign).is_positive(false))
    }

    /// Whether zero is no member.
    pub fn excludes_zero(self) -> bool {
        self.abs().is_positive(true)
    }

    /// The sizes of the members.
    pub fn abs(self) -> Self {
        match self.sign() {
            Some(sign) => self * sign,
            None => Self {
                low: Quad::ZERO,
                high: self.high.max(-self.low),
            },
        }
    }

    /// Whether no member is above a member of `other`.
    pub fn is_at_most(self, other: Self) -> bool {
        self.high <= other.low
    }

    /// The exponent of the largest member in size. It is far below any other if that is zero.
    pub fn exponent(self) -> i32 {
        self.abs().high.ilogb().clamp(-1 << 20, 1 << 20)
    }

    /// The `k` for which this is just `2^k` or its negative, times `unit`.
    pub fn doublings_of(self, unit: Self) -> Option<i32> {
        let count = self.exponent() - unit.exponent();
        (self.is_point() && unit.abs() * Self::power_of_two(count) == self.abs()).then_some(count)
    }

    /// Whether this is just one number, which the format has.
    pub fn is_float_of(self, format: Format) -> bool {
        self.is_point() && self.within(format) == self
    }

    /// One number that is at least as far to this side as all members. Unless it is the only
    /// member it has few digits, so that sums of such numbers are exact and can cancel.
    pub fn bound(self, side: Sign) -> Self {
        if self.is_point() {
            self
        } else {
            self.within(COARSE).end(side)
        }
    }

    /// Rounded outward to a format.
    fn within(self, format: Format) -> Self {
        Self::between(
            rounded(self.low, format, RoundingMode::Downward),
            rounded(self.high, format, RoundingMode::Upward),
        )
    }

    /// Whether this is just one whole number.
    pub fn is_whole(self) -> bool {
        self.is_point() && self.low.is_integer()
    }

    /// The members of both, or this interval if there is none.
    pub fn meet(self, other: Self) -> Self {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if low <= high {
            Self { low, high }
        } else {
            self
        }
    }

    /// The least interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    /// Any real that is no larger in size than some member.
    pub fn either_way(self) -> Self {
        let high = self.abs().high;
        Self { low: -high, high }
    }

    /// One number that is near the quotient of two members.
    pub fn roughly_over(self, divisor: Self) -> Option<Self> {
        let quotient = (self.low / divisor.low).value;
        quotient.is_finite().then_some(Self::point(quotient))
    }

    /// The members to a power of at least one.
    pub fn power(self, exponent: usize) -> Self {
        debug_assert!(exponent > 0);
        let base = if exponent.is_multiple_of(2) {
            self.abs()
        } else {
            self
        };
        (1..exponent).fold(base, |power, _| power * base)
    }
}

fn rounded(end: Quad, format: Format, mode: RoundingMode) -> Value {
    let wide = Value::new(Sort::Float(Format::BINARY128), end.to_bits());
    convert(wide, format, mode)
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            low: -self.high,
            high: -self.low,
        }
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // Opposite infinities, which only `end` can bring together, leave no bound.
        let sum = |a: Quad, b, round, unbounded| {
            Some(a.add_r(b, round).value)
                .filter(|sum| !sum.is_nan())
                .unwrap_or(unbounded)
        };
        Self {
            low: sum(self.low, other.low, Round::TowardNegative, -Quad::INFINITY),
            high: sum(self.high, other.high, Round::TowardPositive, Quad::INFINITY),
        }
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul<Sign> for Interval {
    type Output = Self;

    fn mul(self, sign: Sign) -> Self {
        if sign == Sign::Plus { self } else { -self }
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (signed, sign, any) = match (self.sign(), other.sign()) {
            (Some(sign), _) => (self * sign, sign, other),
            (_, Some(sign)) => (other * sign, sign, self),
            _ => {
                let [below, above] = [Sign::Minus, Sign::Plus].map(|side| self.end(side) * other);
                return below.hull(above);
            }
        };
        let product = |end: Quad, is_outward: bool, round| {
            let size = if is_outward { signed.high } else { signed.low };
            if end.is_zero() || size.is_zero() {
                Quad::ZERO
            } else {
                end.mul_r(size, round).value
            }
        };
        let product = Self {
            low: product(any.low, any.low < Quad::ZERO, Round::TowardNegative),
            high: product(any.high, any.high > Quad::ZERO, Round::TowardPositive),
        };
        product * sign
    }
}
