//! Shares time among resumable pieces of work, in slices that grow as they run.

use crate::Budget;
use std::time::{Duration, Instant};

const SHORTEST_SLICE: Duration = Duration::from_micros(200);
pub(crate) const LONGEST_SLICE: Duration = Duration::from_millis(250);

/// One piece of work's claim on time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Account {
    /// The time that it has had.
    pub(crate) spent: Duration,
    /// That time, each slice divided by the weight that it had then. The lowest runs next.
    pub(crate) charged: Duration,
}

impl Account {
    /// An account that waits until the others have been charged this much.
    pub(crate) fn starting_at(charged: Duration) -> Self {
        Self {
            spent: Duration::ZERO,
            charged,
        }
    }

    /// Gives work its next slice. With twice the weight, it gets twice the time in the long run.
    pub(crate) fn run<T>(
        &mut self,
        weight: f64,
        budget: &Budget,
        work: impl FnOnce(&Budget) -> T,
    ) -> T {
        let started = Instant::now();
        let result = work(&budget.slice((self.spent / 2).clamp(SHORTEST_SLICE, LONGEST_SLICE)));
        let taken = started.elapsed();
        self.spent += taken;
        self.charged += taken.div_f64(weight);
        result
    }
}

/// The position of the account whose turn it is.
pub(crate) fn next_turn<'a>(accounts: impl Iterator<Item = &'a Account>) -> Option<usize> {
    accounts
        .enumerate()
        .min_by_key(|(_, account)| account.charged)
        .map(|(position, _)| position)
}
