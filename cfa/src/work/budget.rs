//! Each thread's meter, and limits on it.

use super::amount::Work;
use std::cell::Cell;
use std::marker::PhantomData;
use std::time::Instant;

thread_local! {
    static METER: Cell<Work> = const { Cell::new(Work::ZERO) };
}

/// What it takes to ask whether a budget is spent. So even a loop that charges nothing ends.
const LOOK: Work = Work::nanos(40);

/// Counts work that this thread has done. It takes a few instructions.
///
/// The amount must follow from the input alone: never charge for filling a cache that outlives the
/// task or that threads share.
#[inline]
pub fn charge(work: Work) {
    METER.set(METER.get() + work);
}

/// All that this thread has been charged.
pub fn done() -> Work {
    METER.get()
}

/// Does something, and tells how much it charged.
pub fn measure<T>(action: impl FnOnce() -> T) -> (T, Work) {
    let before = METER.get();
    let result = action();
    (result, METER.get() - before)
}

/// How much more this thread may do. Long computations ask [`Self::is_spent`] every few
/// microseconds and return if it is, in a state from which they can go on.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The reading of the meter at which it is spent.
    end: Work,
    deadline: Option<Instant>,
    /// It means nothing on another thread's meter: send an [`Allowance`].
    on_this_thread: PhantomData<*const ()>,
}

/// A budget that has not started, and so can go to another thread.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// How much may be done.
    pub work: Work,
    /// When the whole run ends, however little was done.
    pub deadline: Option<Instant>,
}

impl Allowance {
    /// The budget that starts now, on this thread.
    pub fn start(self) -> Budget {
        Budget {
            end: METER.get() + self.work,
            deadline: self.deadline,
            on_this_thread: PhantomData,
        }
    }
}

impl Budget {
    /// A budget of this much work from now on, with no deadline.
    pub fn new(work: Work) -> Self {
        let deadline = None;
        Allowance { work, deadline }.start()
    }

    /// A part of this budget: it ends after `work`, or when this one does.
    #[must_use]
    pub fn slice(&self, work: Work) -> Self {
        Self {
            end: self.end.min(METER.get() + work),
            ..*self
        }
    }

    /// Whether the work must stop.
    pub fn is_spent(&self) -> bool {
        charge(LOOK);
        METER.get() >= self.end || self.is_overdue()
    }

    /// Whether the deadline has passed.
    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// The work that is left. The deadline has no part in it, so it is safe to plan by.
    pub fn remaining(&self) -> Work {
        self.end - METER.get()
    }

    /// What is left, for another thread.
    pub fn allowance(&self) -> Allowance {
        Allowance {
            work: self.remaining(),
            deadline: self.deadline,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_ends_with_its_work_or_with_the_whole() {
        let whole = Budget::new(Work::millis(3));
        let (short, long) = (whole.slice(Work::millis(1)), whole.slice(Work::MAX));
        charge(Work::millis(2));
        assert_eq!(long.remaining(), Work::millis(1));
        assert!(short.is_spent() && !long.is_spent());
        charge(Work::millis(1));
        assert!(long.is_spent() && !long.is_overdue());
    }

    #[test]
    fn a_deadline_ends_a_budget_but_changes_no_plan() {
        let (work, deadline) = (Work::millis(1), Some(Instant::now()));
        let budget = Allowance { work, deadline }.start();
        assert_eq!(budget.remaining(), work);
        assert!(budget.slice(work).is_spent());
    }
}
