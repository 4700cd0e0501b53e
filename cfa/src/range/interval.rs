//! Closed intervals of unsigned numbers, of which every range is made.

/// The numbers from `low` to `high`. There is one empty interval, [`Interval::EMPTY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Interval {
    pub low: u128,
    pub high: u128,
}

impl Interval {
    pub const EMPTY: Self = Self {
        low: u128::MAX,
        high: 0,
    };

    #[inline]
    pub const fn new(low: u128, high: u128) -> Self {
        if low <= high {
            Self { low, high }
        } else {
            Self::EMPTY
        }
    }

    #[inline]
    pub const fn point(at: u128) -> Self {
        Self { low: at, high: at }
    }

    /// The interval between two numbers in either order.
    #[inline]
    pub fn spanning(one: u128, other: u128) -> Self {
        Self {
            low: one.min(other),
            high: one.max(other),
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    #[inline]
    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    #[inline]
    pub fn contains(self, number: u128) -> bool {
        self.low <= number && number <= self.high
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The number of members, saturated.
    #[inline]
    pub fn count(self) -> u128 {
        if self.is_empty() {
            0
        } else {
            (self.high - self.low).saturating_add(1)
        }
    }

    #[inline]
    pub fn middle(self) -> u128 {
        self.low.midpoint(self.high)
    }

    /// The members up to `last`, and those after it.
    pub fn cut_after(self, last: u128) -> [Self; 2] {
        let after = last
            .checked_add(1)
            .map_or(Self::EMPTY, |low| Self::new(low, u128::MAX));
        [self.meet(Self::new(0, last)), self.meet(after)]
    }

    /// The image under a monotone function, rising or falling.
    #[inline]
    pub fn map(self, function: impl Fn(u128) -> u128) -> Self {
        if self.is_empty() {
            self
        } else {
            Self::spanning(function(self.low), function(self.high))
        }
    }

    /// The bits in which members can differ: all those below the common prefix.
    #[inline]
    pub fn varying_bits(self) -> u128 {
        u128::MAX
            .checked_shr((self.low ^ self.high).leading_zeros())
            .unwrap_or(0)
    }

    /// The members that pass `test`, which changes its answer at most once along the interval.
    /// `guess` says where it may do so, and affects only the speed.
    #[inline]
    pub fn filter(self, test: impl Fn(u128) -> bool, guess: impl FnOnce() -> Option<u128>) -> Self {
        if self.is_empty() {
            return self;
        }
        let first = test(self.low);
        if self.is_point() || test(self.high) == first {
            return if first { self } else { Self::EMPTY };
        }
        let last = self.last_before_change(|at| test(at) == first, guess());
        self.cut_after(last)[usize::from(!first)]
    }

    /// Drops runs at both ends that `possible` rules out. It must be true of every interval that
    /// has a member worth keeping, and need not be monotone.
    pub fn shave(self, possible: impl Fn(Self) -> bool) -> Self {
        let mut kept = self;
        if !kept.is_empty() && !possible(Self::point(kept.low)) {
            if !possible(kept) {
                return Self::EMPTY;
            }
            let last = kept.last_before_change(|at| !possible(Self::new(kept.low, at)), None);
            kept = kept.cut_after(last)[1];
        }
        if !kept.is_empty() && !possible(Self::point(kept.high)) {
            if !possible(kept) {
                return Self::EMPTY;
            }
            kept.high = kept.last_before_change(|at| possible(Self::new(at, kept.high)), None);
        }
        kept
    }

    /// A member where `before` holds and fails at the next. It must hold at `low`, not at `high`.
    fn last_before_change(self, before: impl Fn(u128) -> bool, guess: Option<u128>) -> u128 {
        let Self { mut low, mut high } = self;
        if let Some(mut probe) = guess {
            for stride in [1, 2, 16] {
                if probe <= low || probe >= high {
                    break;
                } else if before(probe) {
                    (low, probe) = (probe, probe.saturating_add(stride));
                } else {
                    (high, probe) = (probe, probe.saturating_sub(stride));
                }
            }
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            if before(middle) {
                low = middle
            } else {
                high = middle
            }
        }
        low
    }
}
