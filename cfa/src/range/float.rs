//! Sets of floats.

use super::interval::Interval;
use super::order::{self, Native, ZERO, infinity, magnitude, smallest_normal, with_sign};
use crate::{Format, RoundingMode, Value};

/// An interval of numbers, in which -0 comes before +0, and some NaNs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FloatRange {
    pub(super) format: Format,
    /// Keys, from that of -∞ to that of +∞.
    pub(super) numbers: Interval,
    /// The magnitudes of the NaNs. Empty exactly when `nan_signs` is zero.
    nans: Interval,
    /// Bit 0 for NaNs with a clear sign bit, bit 1 for those with it set.
    nan_signs: u8,
    /// Whether the x87 encodings whose leading bit belies their exponent are members.
    pub(super) irregular: bool,
}

impl FloatRange {
    #[inline]
    pub(super) fn of(format: Format, numbers: Interval) -> Self {
        Self {
            format,
            numbers,
            nans: Interval::EMPTY,
            nan_signs: 0,
            irregular: false,
        }
    }

    #[inline]
    pub(super) fn empty(format: Format) -> Self {
        Self::of(format, Interval::EMPTY)
    }

    pub(super) fn full(format: Format) -> Self {
        let irregular = format.has_explicit_leading_bit();
        Self {
            irregular,
            ..Self::up_to(format, infinity(format)).or_any_nan()
        }
    }

    /// The numbers of either sign up to this magnitude.
    #[inline]
    pub(super) fn up_to(format: Format, magnitude: u128) -> Self {
        Self::of(
            format,
            Interval::new(with_sign(true, magnitude), ZERO + magnitude),
        )
    }

    pub(super) fn constant(format: Format, bits: u128) -> Self {
        match order::key(format, bits) {
            Some(key) => Self::of_keys(format, Interval::point(key)),
            None => Self {
                irregular: true,
                ..Self::empty(format)
            },
        }
    }

    /// The floats in an interval of keys of one sign, which may reach into the NaNs.
    pub(super) fn of_keys(format: Format, keys: Interval) -> Self {
        let numbers = keys.meet(Self::up_to(format, infinity(format)).numbers);
        let nans = keys.map(magnitude).cut_after(infinity(format))[1];
        Self::of(format, numbers).with_nans(nans, 1 << u8::from(keys.low < ZERO))
    }

    /// The numbers of a format that lie between two reals. A zero stands for both zeros.
    #[inline]
    pub(super) fn between(format: Format, low: f64, high: f64) -> Self {
        let round = |real: f64, mode| order::convert(real.key(), Format::BINARY64, format, mode);
        let (low, high) = (
            round(low, RoundingMode::Upward),
            round(high, RoundingMode::Downward),
        );
        Self::of(format, Interval::new(first_equal(low), last_equal(high)))
    }

    #[inline]
    fn with_nans(self, nans: Interval, nan_signs: u8) -> Self {
        if nans.is_empty() || nan_signs == 0 {
            Self {
                nans: Interval::EMPTY,
                nan_signs: 0,
                ..self
            }
        } else {
            Self {
                nans,
                nan_signs,
                ..self
            }
        }
    }

    /// With every NaN.
    pub(super) fn or_any_nan(self) -> Self {
        let infinity = infinity(self.format);
        self.with_nans(
            Interval::new(infinity + 1, infinity | (smallest_normal(self.format) - 1)),
            3,
        )
    }

    /// With every quiet NaN, if `condition` holds.
    #[inline]
    pub(super) fn or_nan_if(self, condition: bool) -> Self {
        if !condition {
            return self;
        }
        let quiet = self.or_any_nan().nans.cut_after(self.last_signaling())[1];
        self.with_nans(self.nans.join(quiet), 3)
    }

    fn last_signaling(&self) -> u128 {
        infinity(self.format) + smallest_normal(self.format) / 2 - 1
    }

    /// Whether a member may be a NaN.
    #[inline]
    pub fn may_be_nan(&self) -> bool {
        self.nan_signs != 0 || self.irregular
    }

    pub(super) fn may_signal(&self) -> bool {
        self.nans.low <= self.last_signaling()
    }

    /// Whether every member is a finite number.
    #[inline]
    pub fn is_finite(&self) -> bool {
        !self.may_be_nan() && !self.may_be_infinite()
    }

    #[inline]
    pub(super) fn may_be_infinite(&self) -> bool {
        let top = ZERO + infinity(self.format);
        self.numbers.high == top || self.numbers.low == !top
    }

    #[inline]
    pub(super) fn may_be_zero(&self) -> bool {
        self.numbers.low <= ZERO && self.numbers.high >= !ZERO
    }

    /// The least and greatest members that are not NaN, if there are any. An x87 range that
    /// [may be NaN](Self::may_be_nan) may also hold encodings that the x87 never produces.
    #[inline]
    pub fn bounds(&self) -> Option<(Value, Value)> {
        let end = |key| order::value(self.format, key);
        (!self.numbers.is_empty()).then(|| (end(self.numbers.low), end(self.numbers.high)))
    }

    /// The ends of each run of NaN members that have one sign and are all quiet or all signaling.
    pub fn nan_bounds(&self) -> impl Iterator<Item = (Value, Value)> {
        let value = |key| order::value(self.format, key);
        self.nan_classes()
            .map(move |keys| (value(keys.low), value(keys.high)))
    }

    /// [`Self::bounds`], rounded outward to binary64.
    #[inline]
    pub fn real_bounds(&self) -> Option<(f64, f64)> {
        let end =
            |key, mode| f64::from_key(order::convert(key, self.format, Format::BINARY64, mode));
        let Interval { low, high } = self.numbers;
        (low <= high).then(|| {
            (
                end(low, RoundingMode::Downward),
                end(high, RoundingMode::Upward),
            )
        })
    }

    #[inline]
    pub(super) fn only_numbers(&self) -> Self {
        Self::of(self.format, self.numbers)
    }

    #[inline]
    pub(super) fn only_nans(&self) -> Self {
        Self {
            numbers: Interval::EMPTY,
            ..*self
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.numbers.is_empty() && !self.may_be_nan()
    }

    #[inline]
    pub(super) fn single(&self) -> Option<Value> {
        let key = match self.nan_signs {
            _ if self.irregular => return None,
            0 if self.numbers.is_point() => self.numbers.low,
            1 | 2 if self.numbers.is_empty() && self.nans.is_point() => {
                with_sign(self.nan_signs == 2, self.nans.low)
            }
            _ => return None,
        };
        Some(order::value(self.format, key))
    }

    #[inline]
    pub(super) fn join(&self, other: &Self) -> Self {
        Self {
            format: self.format,
            numbers: self.numbers.join(other.numbers),
            nans: self.nans.join(other.nans),
            nan_signs: self.nan_signs | other.nan_signs,
            irregular: self.irregular || other.irregular,
        }
    }

    #[inline]
    pub(super) fn meet(&self, other: &Self) -> Self {
        let numbers = self.numbers.meet(other.numbers);
        Self {
            numbers,
            irregular: self.irregular && other.irregular,
            ..*self
        }
        .with_nans(self.nans.meet(other.nans), self.nan_signs & other.nan_signs)
    }

    #[inline]
    pub(super) fn negated(&self) -> Self {
        let nan_signs = self.nan_signs >> 1 | (self.nan_signs & 1) << 1;
        Self {
            numbers: self.numbers.map(|key| !key),
            nan_signs,
            ..*self
        }
    }

    /// The members with this sign bit.
    #[inline]
    pub(super) fn of_sign(&self, negative: bool) -> Self {
        Self {
            numbers: self.numbers.cut_after(!ZERO)[usize::from(!negative)],
            ..*self
        }
        .with_nans(self.nans, self.nan_signs & 1 << u8::from(negative))
    }

    #[inline]
    pub(super) fn absolute(&self) -> Self {
        self.of_sign(false).join(&self.of_sign(true).negated())
    }

    /// The keys of the NaNs, the signaling ones apart from the quiet ones.
    pub(super) fn nan_classes(&self) -> impl Iterator<Item = Interval> {
        let signs = [false, true]
            .into_iter()
            .filter(|&sign| self.nan_signs >> u8::from(sign) & 1 == 1);
        signs
            .flat_map(|sign| {
                let kinds = self.nans.cut_after(self.last_signaling());
                kinds.map(|kind| kind.map(|magnitude| with_sign(sign, magnitude)))
            })
            .filter(|piece| !piece.is_empty())
    }

    pub(super) fn count(&self) -> u128 {
        let nans = self.nans.count() * u128::from(self.nan_signs.count_ones());
        let irregular = u128::from(self.irregular) << (self.format.width() - 1);
        self.numbers.count().saturating_add(nans + irregular)
    }

    pub(super) fn split(&self) -> Option<[Self; 2]> {
        let regular = Self {
            irregular: false,
            ..*self
        };
        if self.irregular {
            let irregular = Self {
                irregular: true,
                ..Self::empty(self.format)
            };
            (!regular.is_empty()).then_some([regular, irregular])
        } else if self.count() < 2 {
            None
        } else if self.nan_signs == 0 {
            let straddles = self.numbers.low < ZERO && self.numbers.high >= ZERO;
            let last = if straddles {
                !ZERO
            } else {
                self.numbers.middle()
            };
            Some(
                self.numbers
                    .cut_after(last)
                    .map(|part| Self::of(self.format, part)),
            )
        } else if !self.numbers.is_empty() {
            Some([self.only_numbers(), self.only_nans()])
        } else if self.nan_signs == 3 {
            Some([self.of_sign(false), self.of_sign(true)])
        } else {
            let parts = self.nans.cut_after(self.nans.middle());
            Some(parts.map(|part| self.with_nans(part, self.nan_signs)))
        }
    }
}

/// The first key that compares equal to `key`: the zeros are equal.
#[inline]
pub(super) fn first_equal(key: u128) -> u128 {
    if key == ZERO { !ZERO } else { key }
}

/// The last key that compares equal to `key`.
#[inline]
pub(super) fn last_equal(key: u128) -> u128 {
    if key == !ZERO { ZERO } else { key }
}

impl std::fmt::Debug for FloatRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.format)?;
        if let Some((low, high)) = self.real_bounds() {
            write!(f, " [{low:?}, {high:?}]")?;
        }
        for keys in self.nan_classes() {
            let Interval { low, high } = keys.map(|key| order::value(self.format, key).bits());
            write!(f, " NaN {low:#x}..={high:#x}")?;
        }
        f.write_str(if self.irregular { " irregular" } else { "" })
    }
}
