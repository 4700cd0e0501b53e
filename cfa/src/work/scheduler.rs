//! Taking turns, by stride scheduling (Waldspurger and Weihl, 1995).
//!
//! Each job has a weight and a virtual time. The job with the earliest virtual time runs for a
//! slice, and its virtual time then advances by the work that it did, divided by its weight. So in
//! the long run work is shared in proportion to the weights, even if a job overruns its slices.

use super::amount::Work;
use super::budget::{Budget, measure};

/// A slice is this fraction of what its job has had, so that switching costs ever less.
const SLICE_DIVISOR: u64 = 4;
const SHORTEST_SLICE: Work = Work::micros(100);
const LONGEST_SLICE: Work = Work::millis(100);

/// Jobs that take turns, in the order in which they were added.
#[derive(Debug)]
pub struct Scheduler<S> {
    jobs: Vec<Job<S>>,
    /// The virtual time of the job that was chosen last.
    now: Work,
}

/// Something that can pause and go on, and its claim on work.
#[derive(Debug)]
pub struct Job<S> {
    /// What runs.
    pub state: S,
    spent: Work,
    /// Its virtual time.
    due: Work,
    weight: f64,
}

impl<S> Default for Scheduler<S> {
    fn default() -> Self {
        Self {
            jobs: Vec::new(),
            now: Work::ZERO,
        }
    }
}

impl<S> Scheduler<S> {
    /// Adds a job. Its first turn comes when each job of weight 1 has done `delay` more.
    pub fn add(&mut self, state: S, delay: Work) {
        self.jobs.push(Job {
            state,
            spent: Work::ZERO,
            due: self.now + delay,
            weight: 0.0,
        });
    }

    /// All jobs.
    pub fn jobs(&self) -> &[Job<S>] {
        &self.jobs
    }

    /// Drops the jobs that are not wanted any more.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(&S) -> bool) {
        self.jobs.retain(|job| is_wanted(&job.state));
    }

    /// The job whose turn it is, given the weight of each now. See [`Self::queue`].
    pub fn next(&mut self, weight: impl FnMut(&Job<S>) -> f64) -> Option<&mut Job<S>> {
        self.queue(weight).into_iter().next()
    }

    /// The jobs that are awake, in the order of their turns. One of weight 0 is asleep, and is owed
    /// nothing for that time. One that is more than a slice ahead of the first is left out.
    pub fn queue(&mut self, mut weight: impl FnMut(&Job<S>) -> f64) -> Vec<&mut Job<S>> {
        for job in &mut self.jobs {
            job.weight = weight(job);
            debug_assert!(job.weight >= 0.0);
            job.due = job.due.max(self.now);
        }
        let mut awake: Vec<_> = (self.jobs.iter_mut())
            .filter(|job| job.weight > 0.0)
            .collect();
        awake.sort_by_key(|job| job.due);
        if let Some(first) = awake.first() {
            self.now = first.due;
            let horizon = first.due + LONGEST_SLICE.scaled(1.0 / first.weight);
            awake.retain(|job| job.due <= horizon);
        }
        awake
    }
}

impl<S> Job<S> {
    /// The work that it has done.
    pub fn spent(&self) -> Work {
        self.spent
    }

    /// The length of its next turn.
    pub fn slice(&self) -> Work {
        (self.spent / SLICE_DIVISOR).clamp(SHORTEST_SLICE, LONGEST_SLICE)
    }

    /// Gives it a turn, within a budget.
    pub fn run<T>(&mut self, budget: &Budget, turn: impl FnOnce(&mut S, &Budget) -> T) -> T {
        let slice = budget.slice(self.slice());
        let (result, work) = measure(|| turn(&mut self.state, &slice));
        self.account(work);
        result
    }

    /// Books the work of a turn that it has had in another way than by [`Self::run`].
    pub fn account(&mut self, work: Work) {
        self.spent += work;
        // Even a turn that charged nothing lets the others have theirs.
        self.due += work.scaled(1.0 / self.weight).max(Work::nanos(1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::charge;

    /// Runs jobs that are their own weights, and that overrun each slice by `excess`.
    fn run(scheduler: &mut Scheduler<f64>, work: Work, excess: Work) -> Vec<f64> {
        let budget = Budget::new(work);
        while !budget.is_spent() {
            let job = scheduler.next(|job| job.state).unwrap();
            job.run(&budget, |_, slice| charge(slice.remaining() + excess));
        }
        let jobs = scheduler.jobs().iter();
        jobs.map(|job| job.spent().as_seconds().round()).collect()
    }

    #[test]
    fn work_is_shared_by_weight() {
        for excess in [Work::ZERO, Work::millis(30)] {
            let mut scheduler = Scheduler::default();
            for weight in [1.0, 0.0, 4.0, 0.5] {
                scheduler.add(weight, Work::ZERO);
            }
            let spent = run(&mut scheduler, Work::seconds(55.0), excess);
            assert_eq!(spent, [10.0, 0.0, 40.0, 5.0]);
        }
    }

    #[test]
    fn a_job_that_sleeps_or_starts_late_is_owed_nothing() {
        let mut scheduler = Scheduler::default();
        scheduler.add(1.0, Work::ZERO);
        scheduler.add(0.0, Work::ZERO);
        scheduler.add(1.0, Work::seconds(10.0));
        let spent = run(&mut scheduler, Work::seconds(10.0), Work::ZERO);
        assert_eq!(spent, [10.0, 0.0, 0.0]);
        scheduler.jobs[1].state = 1.0;
        let spent = run(&mut scheduler, Work::seconds(9.0), Work::ZERO);
        assert_eq!(spent, [13.0, 3.0, 3.0]);
    }
}
