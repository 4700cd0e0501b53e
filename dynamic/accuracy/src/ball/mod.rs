//! Double-double numbers that know how far they may be from the truth.
//!
//! This is ball arithmetic (van der Hoeven, "Ball arithmetic", 2009) with a midpoint of two doubles
//! (Dekker, "A Floating-Point Technique for Extending the Available Precision", 1971).

mod libm;
#[cfg(test)]
mod tests;
mod wide;

use fpverify_cfa::{Format, Sort, Value};
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Twice the relative error of one operation, which also covers the rounding of a radius.
const ROUNDING: f64 = f64::EPSILON;
/// More than can be lost to underflow. The residual of a larger product is exact.
const TINY: f64 = 1e-280;
/// The factor on a radius that makes up for rounding it down, over any number of operations.
const SLACK: f64 = 1.001;

/// An exact number, which is within `radius` of `high + low`.
///
/// An infinity or NaN has no radius. With a radius that is not finite, nothing is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ball {
    pub high: f64,
    low: f64,
    radius: f64,
}

#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

impl From<f64> for Ball {
    #[inline(always)]
    fn from(high: f64) -> Self {
        Self {
            high,
            low: 0.0,
            radius: 0.0,
        }
    }
}

impl Ball {
    pub const UNKNOWN: Self = Self {
        high: f64::NAN,
        low: 0.0,
        radius: f64::INFINITY,
    };

    /// The number that a float is.
    #[inline(always)]
    pub fn of(value: Value) -> Self {
        match value.sort() {
            Sort::F64 => value.to_f64().into(),
            Sort::F32 => f64::from(value.to_f32()).into(),
            _ => {
                // Taken apart, it does not force the other arms' results through memory.
                let Self { high, low, radius } = wide::split(value);
                Self { high, low, radius }
            }
        }
    }

    /// The number that an integer is.
    pub fn of_integer(value: Value, signed: bool) -> Self {
        if value.sort().width() > 64 {
            return Self::UNKNOWN;
        }
        let number = if signed {
            value.signed()
        } else {
            value.bits() as i128
        };
        let upper = ((number >> 32) as i64) as f64 * 4_294_967_296.0;
        Self::new(upper, (number as u32).into(), 0.0)
    }

    #[inline(always)]
    fn new(high: f64, low: f64, radius: f64) -> Self {
        let (high, low) = two_sum(high, low);
        Self { high, low, radius }
    }

    /// Whether it is known to be finite.
    #[inline(always)]
    pub fn is_finite(self) -> bool {
        (self.high.abs() + self.low.abs() + self.radius).is_finite()
    }

    /// Whether it is known to be infinite or NaN.
    #[inline(always)]
    pub fn is_special(self) -> bool {
        !self.high.is_finite() && self.radius == 0.0
    }

    /// Whether anything is known of the number.
    #[inline(always)]
    pub fn is_known(self) -> bool {
        self.is_finite() || self.is_special()
    }

    /// Whether it is known to be `high`.
    #[inline(always)]
    pub fn is_double(self) -> bool {
        self.low == 0.0 && self.radius == 0.0
    }

    /// Its order against zero, if that is known. NaN has none.
    #[inline(always)]
    pub fn sign(self) -> Option<Ordering> {
        let is_known = self.radius == 0.0 || self.high.abs() > 2.0 * self.radius;
        self.high.partial_cmp(&0.0).filter(|_| is_known)
    }

    /// Two doubles that enclose it.
    #[inline(always)]
    pub fn ends(self) -> [f64; 2] {
        if self.is_double() {
            return [self.high; 2];
        }
        let reach = SLACK * self.radius;
        let end = |offset: f64, outward: f64, step: fn(f64) -> f64| {
            let (end, rest) = two_sum(self.high, offset);
            if rest * outward > 0.0 { step(end) } else { end }
        };
        let reach = reach + ROUNDING * self.low.abs();
        [
            end(self.low - reach, -1.0, f64::next_down),
            end(self.low + reach, 1.0, f64::next_up),
        ]
    }

    /// Bounds on its size.
    #[inline(always)]
    pub fn sizes(self) -> [f64; 2] {
        let [least, most] = if self.high < 0.0 { -self } else { self }.ends();
        [least.max(0.0), most]
    }

    /// The nearest float, if that is known.
    pub fn nearest(self, format: Format) -> Option<Value> {
        let round = |number: f64| Value::nearest(number, format);
        if self.is_double() {
            Some(round(self.high))
        } else if !self.is_finite() {
            None
        } else if format == Format::BINARY64 {
            let reach = SLACK * (self.low.abs() + self.radius);
            (self.high + reach == self.high - reach).then(|| self.high.into())
        } else {
            let [below, above] = self.ends().map(round);
            (below == above).then_some(below)
        }
    }

    /// This result if it is finite. Else what is left to say: `special` gives the result for
    /// operands that are zero, infinite or NaN, as IEEE 754 has it.
    #[inline(always)]
    fn or_special(self, a: Self, b: Self, special: fn(f64, f64) -> f64) -> Self {
        // The result comes back in registers, so that the usual one need not go through memory.
        #[cold]
        fn settle(a: Ball, b: Ball, special: fn(f64, f64) -> f64) -> Option<f64> {
            let stand_in = |x: Ball| match x.sign() {
                _ if x.is_special() => Some(x.high),
                Some(Ordering::Equal) => Some(x.high),
                Some(_) if x.is_finite() => Some(x.high.signum()),
                _ => None,
            };
            let is_nan = |x: Ball| x.is_special() && x.high.is_nan();
            if is_nan(a) || is_nan(b) {
                return Some(f64::NAN);
            }
            let result = special(stand_in(a)?, stand_in(b)?);
            (!result.is_finite() || result == 0.0 && b.is_special()).then_some(result)
        }
        if self.is_finite() {
            self
        } else {
            settle(a, b, special).map_or(Self::UNKNOWN, Self::from)
        }
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let root = self.high.sqrt();
        if self.is_double() && self.high == 0.0 {
            return self;
        }
        let residual = root.mul_add(-root, self.high);
        let inverse = 1.0 / root;
        let step = 0.5 * (residual + self.low) * inverse;
        let lost = 4.0 * ROUNDING * (residual.abs() + self.low.abs());
        let radius = match self.high > TINY.max(2.0 * self.radius) {
            true => (self.radius + lost) * inverse,
            false => f64::INFINITY,
        };
        Self::new(root, step, radius).or_special(self, self, |a, _| a.sqrt())
    }

    /// A step function of it, if it is known which step it is on.
    pub fn stepped<T: PartialEq>(self, function: impl Fn(f64) -> T) -> Option<T> {
        let [below, above] = self.ends().map(function);
        (self.is_known() && below == above).then_some(below)
    }

    /// The greater of two numbers that may be too close to order.
    pub fn max(self, other: Self) -> Self {
        let gap = self - other;
        let (larger, smaller) = match gap.high >= 0.0 {
            true => (self, other),
            false => (other, self),
        };
        match gap.sign() {
            Some(_) => larger,
            None if gap.is_finite() => Self {
                radius: larger.radius + smaller.radius + gap.radius,
                ..larger
            },
            None => Self::UNKNOWN,
        }
    }
}

impl Neg for Ball {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            high: -self.high,
            low: -self.low,
            ..self
        }
    }
}

impl Add for Ball {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (sum, residual) = two_sum(self.high, other.high);
        let (lows, lost_first) = two_sum(self.low, other.low);
        let (rest, lost_second) = two_sum(residual, lows);
        let radius = self.radius + other.radius + (lost_first.abs() + lost_second.abs());
        Self::new(sum, rest, radius).or_special(self, other, |a, b| a + b)
    }
}

impl Sub for Ball {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Ball {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self, other);
        let product = a.high * b.high;
        let residual = a.high.mul_add(b.high, -product);
        let is_zero = |x: Self| x.high == 0.0 && x.radius == 0.0;
        let is_exact = a.is_double() && b.is_double() && product.abs() > TINY;
        let result = if is_exact || is_zero(a) || is_zero(b) {
            Self {
                high: product,
                low: residual,
                radius: 0.0 * (a.radius + b.radius),
            }
        } else {
            let (left, right) = (a.high * b.low, a.low * b.high);
            let lost = 3.0 * ROUNDING * (left.abs() + right.abs() + residual.abs());
            let inherited = a.high.abs() * b.radius + (b.high.abs() + b.radius) * a.radius;
            Self::new(product, residual + (left + right), inherited + lost + TINY)
        };
        result.or_special(a, b, |a, b| a * b)
    }
}

impl Div for Ball {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: Self) -> Self {
        let (a, b) = (self, divisor);
        let quotient = a.high / b.high;
        let residual = quotient.mul_add(-b.high, a.high);
        let (inverse, excess) = (1.0 / b.high, quotient * b.low);
        let lost = 4.0 * ROUNDING * (residual.abs() + a.low.abs() + excess.abs());
        let doubt = a.radius + quotient.abs() * b.radius + lost;
        let is_exact = a.is_double() && b.is_double() && residual == 0.0 && a.high.abs() > TINY;
        let radius = if b.high.abs() <= 1024.0 * b.radius {
            f64::INFINITY
        } else if is_exact || a.is_double() && a.high == 0.0 {
            0.0
        } else {
            (doubt + TINY) * inverse.abs() * (1.0 + 2.0 * b.radius * inverse.abs()) + TINY
        };
        Self::new(quotient, (residual + a.low - excess) * inverse, radius).or_special(
            a,
            b,
            |a, b| a / b,
        )
    }
}
