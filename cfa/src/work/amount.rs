//! Amounts of work.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// An amount of work, named by the time that an optimized build roughly needs for it on one core.
/// Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work(u64);

impl Work {
    /// None at all.
    pub const ZERO: Self = Self(0);
    /// More than will ever be done.
    pub const MAX: Self = Self(u64::MAX);

    /// The work of about so many nanoseconds.
    pub const fn nanos(count: u64) -> Self {
        Self(count)
    }

    /// The work of about so many microseconds.
    pub const fn micros(count: u64) -> Self {
        Self(count.saturating_mul(1_000))
    }

    /// The work of about so many milliseconds.
    pub const fn millis(count: u64) -> Self {
        Self(count.saturating_mul(1_000_000))
    }

    /// The work of about so many seconds, which is the unit of `--work`.
    pub const fn seconds(count: f64) -> Self {
        Self((count * 1e9) as u64)
    }

    /// The inverse of [`Self::seconds`].
    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// This amount times a factor that is not negative.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        debug_assert!(factor >= 0.0);
        Self((self.0 as f64 * factor) as u64)
    }
}

impl Add for Work {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Work {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Work {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Work {
    type Output = Self;

    #[inline]
    fn mul(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl Div<u64> for Work {
    type Output = Self;

    #[inline]
    fn div(self, parts: u64) -> Self {
        Self(self.0 / parts)
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}
