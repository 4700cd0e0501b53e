//! Sets of integers.

use super::interval::Interval;
use crate::{Sort, Value};

/// An interval of the patterns with a clear top bit, one of those with it set, and known bits.
///
/// Within a half the signed and unsigned orders agree, so this bounds both readings at once.
/// The ends of the halves always agree with the known bits, which include their common prefix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IntRange {
    pub(super) width: u8,
    pub(super) halves: [Interval; 2],
    /// The bits that are set in every member.
    pub(super) ones: u128,
    /// The bits that may be set in a member.
    pub(super) maybe: u128,
}

/// The pattern whose lowest `count` bits are set.
#[inline]
pub(super) const fn low_bits(count: u32) -> u128 {
    if count >= 128 {
        u128::MAX
    } else {
        (1 << count) - 1
    }
}

impl IntRange {
    #[inline]
    pub(super) const fn empty(width: u8) -> Self {
        Self {
            width,
            halves: [Interval::EMPTY; 2],
            ones: low_bits(width as u32),
            maybe: 0,
        }
    }

    #[inline]
    pub(super) const fn full(width: u8) -> Self {
        let mask = low_bits(width as u32);
        let halves = [
            Interval::new(0, mask >> 1),
            Interval::new((mask >> 1) + 1, mask),
        ];
        Self {
            width,
            halves,
            ones: 0,
            maybe: mask,
        }
    }

    #[inline]
    pub(super) fn constant(width: u8, bits: u128) -> Self {
        let mut halves = [Interval::EMPTY; 2];
        halves[(bits >> (width - 1)) as usize & 1] = Interval::point(bits);
        Self {
            width,
            halves,
            ones: bits,
            maybe: bits,
        }
    }

    #[inline]
    pub(super) fn truths(can_be_false: bool, can_be_true: bool) -> Self {
        let half = |present, at| {
            if present {
                Interval::point(at)
            } else {
                Interval::EMPTY
            }
        };
        let halves = [half(can_be_false, 0), half(can_be_true, 1)];
        Self {
            width: 1,
            halves,
            ones: (!can_be_false).into(),
            maybe: can_be_true.into(),
        }
    }

    /// The smallest range around these intervals of patterns.
    pub(super) fn covering(width: u8, intervals: impl IntoIterator<Item = Interval>) -> Self {
        let mut range = Self::full(width);
        let bounds = std::mem::replace(&mut range.halves, [Interval::EMPTY; 2]);
        for interval in intervals {
            range.halves = [0, 1].map(|at| range.halves[at].join(interval.meet(bounds[at])));
        }
        range.reduced()
    }

    /// The numbers from `low` to `high`, which the signed reading must be able to hold.
    pub(super) fn signed(width: u8, low: i128, high: i128) -> Self {
        if low > high {
            return Self::empty(width);
        }
        Self::covering(width, wrapped(width, low as u128, high.abs_diff(low)))
    }

    /// Only the members that have all of `ones` set and nothing outside `maybe`.
    #[must_use]
    pub(super) fn with_bits(self, ones: u128, maybe: u128) -> Self {
        let (ones, maybe) = (self.ones | ones & self.mask(), self.maybe & maybe);
        if (ones, maybe) == (self.ones, self.maybe) {
            return self;
        }
        Self {
            ones,
            maybe,
            ..self
        }
        .reduced()
    }

    /// Lets the intervals and the known bits tighten each other.
    pub(super) fn reduced(self) -> Self {
        let mut reduced = Self::empty(self.width);
        if self.ones & !self.maybe != 0 {
            return reduced;
        }
        let mask = self.mask();
        for (half, tight) in self.halves.into_iter().zip(&mut reduced.halves) {
            if !half.is_empty()
                && let Some(low) = next_with_bits(half.low, self.ones, self.maybe)
                && let Some(high) =
                    next_with_bits(half.high ^ mask, self.maybe ^ mask, self.ones ^ mask)
                && low <= high ^ mask
            {
                *tight = Interval::new(low, high ^ mask);
                let varying = tight.varying_bits();
                reduced.ones &= self.ones | low & !varying;
                reduced.maybe |= self.maybe & (low | varying);
            }
        }
        reduced
    }

    #[inline]
    pub(super) fn mask(&self) -> u128 {
        low_bits(self.width.into())
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.ones & !self.maybe != 0
    }

    #[inline]
    pub(super) fn single(&self) -> Option<u128> {
        (self.ones == self.maybe).then_some(self.ones)
    }

    #[inline]
    pub(super) fn contains(&self, bits: u128) -> bool {
        self.halves.iter().any(|half| half.contains(bits))
            && self.ones & !bits == 0
            && bits & !self.maybe == 0
    }

    /// The halves that have members.
    #[inline]
    pub(super) fn pieces(&self) -> impl Iterator<Item = Interval> + Clone + use<> {
        self.halves.into_iter().filter(|half| !half.is_empty())
    }

    /// The members within an interval of patterns.
    #[must_use]
    pub(super) fn within(&self, interval: Interval) -> Self {
        Self {
            halves: self.halves.map(|half| half.meet(interval)),
            ..*self
        }
        .reduced()
    }

    #[inline]
    pub(super) fn hull(&self) -> Interval {
        self.halves[0].join(self.halves[1])
    }

    /// The two's complement reading of a pattern.
    #[inline]
    pub(super) fn reading(&self, bits: u128) -> i128 {
        self.value(bits).signed()
    }

    #[inline]
    pub(super) fn value(&self, bits: u128) -> Value {
        Value::new(Sort::Int(self.width), bits)
    }

    /// The least and greatest unsigned readings, unless the range is empty.
    #[inline]
    pub fn unsigned_bounds(&self) -> Option<(u128, u128)> {
        (!self.is_empty()).then(|| (self.hull().low, self.hull().high))
    }

    /// The least and greatest signed readings, unless the range is empty.
    #[inline]
    pub fn signed_bounds(&self) -> Option<(i128, i128)> {
        let (last, first) = (self.pieces().next()?, self.pieces().last()?);
        Some((self.reading(first.low), self.reading(last.high)))
    }

    /// The bits that are clear in every member, and those that are set in every member.
    #[inline]
    pub fn known_bits(&self) -> (u128, u128) {
        (self.maybe ^ self.mask(), self.ones)
    }

    pub(super) fn join(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            halves: [0, 1].map(|at| self.halves[at].join(other.halves[at])),
            ones: self.ones & other.ones,
            maybe: self.maybe | other.maybe,
        }
    }

    pub(super) fn meet(&self, other: &Self) -> Self {
        let met = Self {
            width: self.width,
            halves: [0, 1].map(|at| self.halves[at].meet(other.halves[at])),
            ones: self.ones | other.ones,
            maybe: self.maybe & other.maybe,
        };
        if self.width == 1 || met == *self || met == *other {
            met
        } else {
            met.reduced()
        }
    }

    /// Without `bits`, if it is an end of a half.
    pub(super) fn without(&self, bits: u128) -> Self {
        let halves = self
            .halves
            .map(|half| match (half.low == bits, half.high == bits) {
                _ if half.is_empty() => half,
                (true, true) => Interval::EMPTY,
                (true, false) => Interval::new(bits + 1, half.high),
                (false, true) => Interval::new(half.low, bits - 1),
                (false, false) => half,
            });
        Self { halves, ..*self }.reduced()
    }

    pub(super) fn count(&self) -> u128 {
        let free = self.maybe & !self.ones;
        let count = |half: Interval| {
            half.count()
                .min(low_bits((free & half.varying_bits()).count_ones()).saturating_add(1))
        };
        self.pieces().map(count).fold(0, u128::saturating_add)
    }

    pub(super) fn split(&self) -> Option<[Self; 2]> {
        let mut pieces = self.pieces();
        let parts = match (pieces.next()?, pieces.next()) {
            (low, Some(high)) => [low, high],
            (only, None) if only.is_point() => return None,
            // A cut at the highest varying bit makes that bit known in both parts.
            (only, None) => only.cut_after(only.low | only.varying_bits() >> 1),
        };
        Some(parts.map(|part| self.within(part)))
    }
}

/// The patterns from `start` to `span` beyond it, modulo 2^`width`.
pub(super) fn wrapped(width: u8, start: u128, span: u128) -> [Interval; 2] {
    let mask = low_bits(width.into());
    let (low, high) = (start & mask, start.wrapping_add(span) & mask);
    if span >= mask {
        [Interval::new(0, mask), Interval::EMPTY]
    } else if low <= high {
        [Interval::new(low, high), Interval::EMPTY]
    } else {
        [Interval::new(low, mask), Interval::new(0, high)]
    }
}

/// The least pattern from `start` on that has all of `ones` and nothing outside `maybe`.
#[inline]
fn next_with_bits(start: u128, ones: u128, maybe: u128) -> Option<u128> {
    let wrong = start & !maybe | !start & ones;
    if wrong == 0 {
        return Some(start);
    }
    // Some clear bit at or above the highest wrong one must be raised; the lowest is best.
    let raisable = !start & maybe & !low_bits(wrong.ilog2());
    let below = low_bits(raisable.trailing_zeros());
    (raisable != 0).then(|| start & !below | (below + 1) | ones & below)
}

impl std::fmt::Debug for IntRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "i{}", self.width)?;
        for half in self.halves.iter().rev().filter(|half| !half.is_empty()) {
            write!(
                f,
                " [{}, {}]",
                self.reading(half.low),
                self.reading(half.high)
            )?;
        }
        write!(f, " ones {:#x} of {:#x}", self.ones, self.maybe)
    }
}
