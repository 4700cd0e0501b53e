//! Intervals of reals with binary64 ends.
//!
//! Each end is rounded outward only if it is inexact, which the residual of the operation tells
//! (Knuth's TwoSum, or a fused multiply-add). Always stepping outward would be simpler, but would
//! move an end such as 1 into the next binade, where the bound on a rounding error is twice as
//! large.

use fpverify_cfa::range::Range;
use fpverify_cfa::{Sort, Value};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Below this size, the residual of a product can underflow.
const TINY: f64 = 1e-290;

/// Some real number from `low` to `high`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    /// The least.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

#[inline]
fn sum_up(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part = sum - a;
    let is_above = (a - (sum - part)) + (b - part) <= 0.0;
    if is_above { sum } else { sum.next_up() }
}

/// At least a product or a quotient that may have underflowed to `rounded`.
#[cold]
fn tiny_up(rounded: f64, a: f64, b: f64) -> f64 {
    match (a == 0.0 || b == 0.0, (a < 0.0) != (b < 0.0)) {
        (true, _) => 0.0,
        (_, true) => rounded.next_up().min(0.0),
        (_, false) => rounded.next_up(),
    }
}

#[inline]
fn product_up(a: f64, b: f64) -> f64 {
    match a * b {
        product if product.abs() < TINY => tiny_up(product, a, b),
        product if a.mul_add(b, -product) <= 0.0 => product,
        product => product.next_up(),
    }
}

/// For a positive divisor.
#[inline]
fn quotient_up(a: f64, b: f64) -> f64 {
    match a / b {
        quotient if quotient.abs().min(a.abs()) < TINY => tiny_up(quotient, a, b),
        quotient if quotient.mul_add(b, -a) >= 0.0 => quotient,
        quotient => quotient.next_up(),
    }
}

impl Interval {
    pub(crate) const ZERO: Self = Self::point(0.0);
    pub(crate) const ONE: Self = Self::point(1.0);
    pub(crate) const UNIT: Self = Self::new(0.0, 1.0);
    /// Nothing is known: the value may be infinite, or no number at all.
    pub(crate) const UNKNOWN: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    #[inline]
    pub(crate) const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    #[inline]
    pub(crate) const fn point(at: f64) -> Self {
        Self::new(at, at)
    }

    /// Any real of at most this size.
    #[inline]
    pub(crate) fn within(size: f64) -> Self {
        Self::new(-size, size).checked()
    }

    /// All the numbers that agree with what is known of a sign.
    pub(crate) fn of_sign(is_at_least_zero: bool, is_at_most_zero: bool) -> Self {
        let end = |is_zero, infinity| if is_zero { 0.0 } else { infinity };
        Self::new(
            end(is_at_least_zero, f64::NEG_INFINITY),
            end(is_at_most_zero, f64::INFINITY),
        )
    }

    /// The members of a range. An integer is read as signed, but a truth value as 0 or 1.
    pub(crate) fn of_range(range: &Range) -> Self {
        if range.sort() == Sort::BOOL {
            return Self::new(
                f64::from(!range.can_be(false)),
                f64::from(range.can_be(true)),
            );
        }
        range.finite_bounds().map_or(Self::UNKNOWN, Self::from)
    }

    /// One value. An infinity is kept, so that it can be compared.
    pub(crate) fn of_value(value: Value) -> Self {
        match value
            .sort()
            .format()
            .map(|format| Value::infinity(format).ordinal())
        {
            Some(infinity)
                if !value.is_nan() && [infinity, !infinity].contains(&value.ordinal()) =>
            {
                Self::point(f64::INFINITY.copysign(value.ordinal() as f64))
            }
            _ => Self::of_range(&Range::constant(value)),
        }
    }

    /// Whether both ends are finite.
    #[inline]
    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    #[inline]
    fn checked(self) -> Self {
        if self.is_finite() {
            self
        } else {
            Self::UNKNOWN
        }
    }

    #[inline]
    pub(crate) fn is_point(self) -> bool {
        self.low == self.high
    }

    #[inline]
    pub(crate) fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    #[inline]
    pub(crate) fn contains(self, number: f64) -> bool {
        self.low <= number && number <= self.high
    }

    /// The largest size of a member.
    #[inline]
    pub(crate) fn most(self) -> f64 {
        self.high.max(-self.low).abs()
    }

    /// The smallest size of a member.
    #[inline]
    pub(crate) fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// A number near the middle.
    #[inline]
    pub(crate) fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// The width, rounded to nearest.
    #[inline]
    pub(crate) fn width(self) -> f64 {
        self.high - self.low
    }

    /// The members of either, and all between them.
    #[inline]
    pub(crate) fn hull(self, other: Self) -> Self {
        match self == other {
            true => self,
            false => Self::new(self.low.min(other.low), self.high.max(other.high)).checked(),
        }
    }

    /// The members of both, if there are any.
    #[inline]
    pub(crate) fn meet(self, other: Self) -> Option<Self> {
        let both = Self::new(self.low.max(other.low), self.high.min(other.high));
        (both.low <= both.high).then_some(both)
    }

    /// The greater of two members.
    #[inline]
    pub(crate) fn max(self, other: Self) -> Self {
        match self == Self::UNKNOWN || other == Self::UNKNOWN {
            true => Self::UNKNOWN,
            false => Self::new(self.low.max(other.low), self.high.max(other.high)),
        }
    }

    #[inline]
    pub(crate) fn abs(self) -> Self {
        Self::new(self.least(), self.most()).checked()
    }

    #[inline]
    pub(crate) fn square(self) -> Self {
        self.abs() * self.abs()
    }

    pub(crate) fn sqrt(self) -> Self {
        let ends = |x: f64| match x.sqrt() {
            root if x == 0.0 => (root, root),
            root if x < TINY => (root.next_down(), root.next_up()),
            root => match root.mul_add(root, -x) {
                0.0 => (root, root),
                ..0.0 => (root, root.next_up()),
                _ => (root.next_down(), root),
            },
        };
        Self::new(ends(self.low).0, ends(self.high).1).checked()
    }
}

impl From<(f64, f64)> for Interval {
    #[inline]
    fn from((low, high): (f64, f64)) -> Self {
        Self::new(low, high).checked()
    }
}

impl From<[f64; 2]> for Interval {
    #[inline]
    fn from([low, high]: [f64; 2]) -> Self {
        Self::new(low, high).checked()
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if !self.is_finite() || !other.is_finite() {
            return Self::UNKNOWN;
        }
        Self::new(
            -sum_up(-self.low, -other.low),
            sum_up(self.high, other.high),
        )
        .checked()
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    /// Zero times anything is zero: an error that does not exist is not magnified.
    #[inline]
    fn mul(self, b: Self) -> Self {
        let a = self;
        if a.is_zero() || b.is_zero() {
            return Self::ZERO;
        } else if a == Self::ONE {
            return b.checked();
        } else if !a.is_finite() || !b.is_finite() {
            return Self::UNKNOWN;
        }
        let high = |a: Self| match (a.low >= 0.0, a.high <= 0.0) {
            (true, _) => product_up(if b.high >= 0.0 { a.high } else { a.low }, b.high),
            (_, true) => product_up(if b.low <= 0.0 { a.low } else { a.high }, b.low),
            _ => product_up(a.low, b.low).max(product_up(a.high, b.high)),
        };
        Self::new(-high(-a), high(a)).checked()
    }
}

impl Div for Interval {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        if other.contains(0.0) || !self.is_finite() || !other.is_finite() {
            return Self::UNKNOWN;
        }
        let (a, b) = if other.low > 0.0 {
            (self, other)
        } else {
            (-self, -other)
        };
        let high = |end: f64| quotient_up(end, if end >= 0.0 { b.low } else { b.high });
        Self::new(-high(-a.low), high(a.high)).checked()
    }
}
