//! The `enumerate` engine: exhaustive testing of every input that the assumptions allow.
//!
//! The box of inputs is bisected until its parts are quick to sweep on the SIMD evaluator. On the way,
//! interval propagation refutes the parts in which the goal is plainly false.

#[cfg(test)]
mod tests;

use crate::assumptions::{assumed_box, conjuncts};
use crate::engine::{Answer, Engine, Model, Query};
use crate::prune::simplifies_to_false;
use crate::simd::{Enumerator, Sweep};
use crate::tuning::enumerate::{LEAF_PER_TERM, LONGEST_SWEEP, SHORTEST_PARALLEL_TURN};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{Budget, side_by_side};
use fpverify_domains::{Checkpoint, Conflict, Propagator};
use std::sync::Arc;

/// The `enumerate` engine.
pub struct Enumerate {
    query: Arc<Query>,
    jobs: usize,
    /// One for each thread; none before the first turn.
    workers: Vec<Worker>,
    /// What is left of the box, the largest parts first.
    parts: Vec<Part>,
}

#[derive(Clone)]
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
    /// Its parts during a turn.
    parts: Vec<Part>,
}

impl Enumerate {
    /// An enumeration on at most `jobs` threads.
    pub fn new(query: Arc<Query>, jobs: usize) -> Self {
        Self {
            query,
            jobs,
            workers: Vec::new(),
            parts: Vec::new(),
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
            .is_none_or(|time| time > LONGEST_SWEEP.as_seconds())
        {
            return Some(Answer::GaveUp(
                "there are too many inputs to try them all".into(),
            ));
        }
        self.parts.push(Part {
            ranges,
            share: 1.0,
            sweep: None,
        });
        self.workers.push(Worker {
            enumerator,
            propagator: None,
            parts: Vec::new(),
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
        let is_long = budget.remaining() >= SHORTEST_PARALLEL_TURN;
        let threads = if is_long {
            self.jobs.min(self.parts.len()).max(1)
        } else {
            1
        };
        while self.workers.len() < threads {
            self.workers.push(self.workers[0].clone());
        }
        // The parts are dealt out beforehand, so the model does not depend on the threads' pace.
        let workers = &mut self.workers[..threads];
        for (position, part) in self.parts.drain(..).enumerate() {
            workers[position % threads].parts.push(part);
        }
        let query = &*self.query;
        let models = side_by_side(workers, budget, |worker, budget| worker.run(query, budget));
        (self.parts).extend(workers.iter_mut().flat_map(|it| it.parts.drain(..)));
        self.parts.sort_by(|a, b| b.share.total_cmp(&a.share));
        match models.into_iter().find_map(Result::err) {
            Some(model) => Answer::Satisfiable(model),
            None if self.parts.is_empty() => Answer::Unsatisfiable,
            None => Answer::Paused,
        }
    }

    fn coverage(&self) -> Option<f64> {
        let left: f64 = self.parts.iter().map(|part| part.share).sum();
        (!self.workers.is_empty()).then(|| (1.0 - left).max(0.0))
    }
}

impl Worker {
    /// Works on at least one part, and until the budget is spent, none is left, or there is a model.
    fn run(&mut self, query: &Query, budget: &Budget) -> Result<(), Model> {
        while let Some(part) = self.parts.pop() {
            let rest = self.advance(query, part, budget)?;
            self.parts.extend(rest);
            if budget.is_spent() {
                break;
            }
        }
        Ok(())
    }

    /// Halves or sweeps a part. Gives what is left of it, or else a model.
    fn advance(
        &mut self,
        query: &Query,
        mut part: Part,
        budget: &Budget,
    ) -> Result<Vec<Part>, Model> {
        let leaf_points = (LEAF_PER_TERM * query.terms.ids().len() as u64).as_seconds() * 1e9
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
        let (propagator, root) = self.propagator.get_or_insert_with(|| {
            let mut propagator = Propagator::new(&query.terms, &[query.goal]);
            let root = propagator.checkpoint();
            (propagator, root)
        });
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
