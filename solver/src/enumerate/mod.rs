//! Trying every input that the assumptions allow.
//!
//! The box is halved until its parts are quick to sweep. On the way, ranges refute the parts in
//! which the goal is plainly false.

#[cfg(test)]
mod tests;

use crate::assumptions::{assumed_box, conjuncts};
use crate::prune::{Checkpoint, Conflict, Propagator, simplifies_to_false};
use crate::{Answer, Budget, Engine, Enumerator, Model, Query, Sweep};
use fpverify_cfa::range::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A sweep that is estimated to take longer than this on one thread is not begun.
const LONGEST_SWEEP: Duration = Duration::from_secs(600);
/// Threads pay only in a budget of this length.
const SHORTEST_PARALLEL_BUDGET: Duration = Duration::from_millis(5);
/// A box is halved while sweeping it takes longer than this for each term of the query. Narrowing
/// takes a few hundredths of that, so little is lost where it refutes nothing.
const NANOSECONDS_PER_TERM: f64 = 15_000.0;

/// The `enumerate` engine.
pub struct Enumerate {
    query: Arc<Query>,
    jobs: usize,
    /// One for each thread; none before the first run.
    workers: Vec<Worker>,
    work: Mutex<Work>,
}

/// What the threads share.
#[derive(Default)]
struct Work {
    parts: Vec<Part>,
    /// How many parts are in the hands of threads.
    taken: usize,
    /// The share of the whole box that is refuted.
    done: f64,
    model: Option<Model>,
}

struct Part {
    ranges: Vec<Range>,
    /// Its share of the whole box.
    share: f64,
    /// What is left of it, once its sweep has begun.
    sweep: Option<Sweep>,
}

#[derive(Clone)]
struct Worker {
    enumerator: Enumerator,
    /// Made when first needed.
    propagator: Option<(Propagator, Checkpoint)>,
}

impl Enumerate {
    /// An enumeration on at most `jobs` threads.
    pub fn new(query: Arc<Query>, jobs: usize) -> Self {
        Self {
            query,
            jobs,
            workers: Vec::new(),
            work: Mutex::default(),
        }
    }

    /// Sets up the work, or gives the answer if there is none to do.
    fn begin(&mut self) -> Option<Answer> {
        let Some(ranges) = assumed_box(&self.query, &conjuncts(&self.query)) else {
            return Some(Answer::Unsatisfiable);
        };
        let enumerator = Enumerator::new(&self.query.terms, self.query.goal);
        let seconds =
            |sweep: Sweep| sweep.remaining() as f64 * enumerator.nanoseconds_per_point() / 1e9;
        if enumerator
            .sweep(&ranges)
            .map(seconds)
            .is_none_or(|time| time > LONGEST_SWEEP.as_secs_f64())
        {
            return Some(Answer::GaveUp(
                "there are too many inputs to try them all".into(),
            ));
        }
        lock(&self.work).parts.push(Part {
            ranges,
            share: 1.0,
            sweep: None,
        });
        self.workers.push(Worker {
            enumerator,
            propagator: None,
        });
        None
    }
}

impl Engine for Enumerate {
    fn run(&mut self, budget: &Budget) -> Answer {
        if self.workers.is_empty()
            && let Some(answer) = self.begin()
        {
            return answer;
        }
        let (query, work) = (&*self.query, &self.work);
        // Small jobs end on this thread, before any other is started.
        self.workers[0].run(query, work, &budget.slice(Duration::from_micros(500)));
        let threads = if budget.remaining() >= SHORTEST_PARALLEL_BUDGET {
            self.jobs.max(1)
        } else {
            1
        };
        if !lock(work).is_over() && !budget.is_spent() {
            while self.workers.len() < threads {
                self.workers.push(self.workers[0].clone());
            }
            let (first, others) = self.workers[..threads].split_at_mut(1);
            std::thread::scope(|scope| {
                for worker in others {
                    // If no thread can be had, this one does the work.
                    let _ = std::thread::Builder::new()
                        .spawn_scoped(scope, || worker.run(query, work, budget));
                }
                first[0].run(query, work, budget);
            });
        }
        let work = lock(work);
        match &work.model {
            Some(model) => Answer::Satisfiable(model.clone()),
            None if work.is_over() => Answer::Unsatisfiable,
            None => Answer::Paused,
        }
    }

    fn coverage(&self) -> Option<f64> {
        (!self.workers.is_empty()).then(|| lock(&self.work).done.min(1.0))
    }
}

fn lock(work: &Mutex<Work>) -> MutexGuard<'_, Work> {
    // The panic of the thread that poisoned it reaches the caller when the threads are joined.
    work.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Work {
    fn is_over(&self) -> bool {
        self.model.is_some() || (self.parts.is_empty() && self.taken == 0)
    }
}

impl Worker {
    /// Works on at least one part, if there is one, and until the budget or the work ends.
    fn run(&mut self, query: &Query, work: &Mutex<Work>, budget: &Budget) {
        loop {
            let mut shared = lock(work);
            if shared.is_over() {
                return;
            }
            let part = shared.parts.pop();
            shared.taken += usize::from(part.is_some());
            drop(shared);
            if let Some(part) = part {
                let share = part.share;
                let outcome = self.advance(query, part, budget);
                let mut shared = lock(work);
                shared.taken -= 1;
                match outcome {
                    Ok(rest) => {
                        shared.done += share - rest.iter().map(|part| part.share).sum::<f64>();
                        shared.parts.extend(rest);
                    }
                    Err(model) => shared.model = Some(model),
                }
            } else {
                std::thread::sleep(Duration::from_micros(50));
            }
            if budget.is_spent() {
                return;
            }
        }
    }

    /// Halves or sweeps a part. Gives what is left of it, or else a model.
    fn advance(
        &mut self,
        query: &Query,
        mut part: Part,
        budget: &Budget,
    ) -> Result<Vec<Part>, Model> {
        let leaf_points = NANOSECONDS_PER_TERM * query.terms.ids().len() as f64
            / self.enumerator.nanoseconds_per_point();
        let is_leaf = |sweep: &Sweep| sweep.remaining() as f64 <= leaf_points;
        let mut sweep = part
            .sweep
            .take()
            .unwrap_or_else(|| self.sweep(&part.ranges));
        if !is_leaf(&sweep) && !part.ranges.is_empty() {
            if self.narrow(query, &mut part.ranges).is_err()
                || simplifies_to_false(query, &part.ranges)
            {
                return Ok(Vec::new());
            }
            if let Some(halves) = self.halves(&part, sweep.remaining()) {
                return Ok(halves);
            }
            sweep = self.sweep(&part.ranges);
        }
        let before = sweep.remaining() as f64;
        match self.enumerator.run(&mut sweep, budget) {
            Answer::Satisfiable(model) => Err(model),
            Answer::Unsatisfiable => Ok(Vec::new()),
            _ => {
                let share = part.share * sweep.remaining() as f64 / before;
                Ok(vec![Part {
                    ranges: Vec::new(),
                    share,
                    sweep: Some(sweep),
                }])
            }
        }
    }

    fn sweep(&self, ranges: &[Range]) -> Sweep {
        self.enumerator
            .sweep(ranges)
            .expect("a part is no larger than the whole box")
    }

    /// The part cut across its longest side, among those whose halves are swept apart.
    fn halves(&self, part: &Part, points: u64) -> Option<Vec<Part>> {
        let mut sides: Vec<_> = (0..part.ranges.len()).collect();
        sides.sort_by_cached_key(|&side| std::cmp::Reverse(part.ranges[side].count()));
        sides.into_iter().find_map(|side| {
            let half = |range: Range| {
                let mut ranges = part.ranges.clone();
                ranges[side] = range;
                let share = part.share * self.sweep(&ranges).remaining() as f64 / points as f64;
                Part {
                    ranges,
                    share,
                    sweep: None,
                }
            };
            let halves = part.ranges[side].split()?.map(half);
            (halves[0].share + halves[1].share < 1.01 * part.share).then(|| halves.into())
        })
    }

    fn narrow(&mut self, query: &Query, ranges: &mut [Range]) -> Result<(), Conflict> {
        let (propagator, root) = match &mut self.propagator {
            Some(made) => made,
            None => {
                let mut propagator = Propagator::new(&query.terms, &[query.goal]);
                let root = propagator.checkpoint();
                self.propagator.insert((propagator, root))
            }
        };
        propagator.restore(*root);
        let variables = query.terms.variables();
        for (&term, range) in variables.iter().zip(&*ranges) {
            propagator.assume(term, range)?;
        }
        propagator.assume(query.goal, &Range::truth(true))?;
        propagator.propagate()?;
        for (&term, range) in variables.iter().zip(ranges) {
            *range = *propagator.range(term);
        }
        Ok(())
    }
}
