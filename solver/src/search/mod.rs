//! The `search` engine: search-based testing. It finds bugs, and proves nothing.
//!
//! It tries 64 points at a time, a *generation*, on the SIMD evaluator. Generations of random samples
//! alternate with generations of a local search that minimizes the branch distance to the goal (Korel,
//! "Automated software test data generation", 1990). Their order depends on the seed alone.

mod descent;
mod distance;
mod moves;
mod points;
mod project;
#[cfg(test)]
mod tests;
mod tidy;

use crate::assumptions::{assumed_box, compared_constants, conjuncts, likely_assumptions};
use crate::simd::{Evaluator, Tape};
use crate::tuning::search::{MOST_VARIABLES, OPENING_GENERATIONS, SAMPLING_PERIOD};
use crate::{Answer, Budget, Engine, Model, Query};
use descent::Descent;
use fastrand::Rng;
use fpverify_cfa::axis::{Axis, Key};
use fpverify_cfa::range::Range;
use fpverify_cfa::sample::Space;
use points::{LANES, Points};
use project::{Projection, project};
use std::sync::Arc;

/// The `search` engine.
pub struct Search {
    query: Arc<Query>,
    seed: u64,
    state: Option<State>,
}

struct State {
    projection: Option<Projection>,
    /// The box that holds every model.
    space: Space,
    /// A part of it in which the likely assumptions hold too.
    likely: Option<Space>,
    points: Points,
    /// Computes only the goal.
    evaluator: Evaluator,
    descent: Option<Descent>,
    rng: Rng,
    generations: u64,
}

impl Search {
    /// A search that goes the same way whenever the seed is the same.
    pub fn new(query: Arc<Query>, seed: u64) -> Self {
        Self {
            query,
            seed,
            state: None,
        }
    }
}

impl Engine for Search {
    fn run(&mut self, budget: &Budget) -> Answer {
        let state = match &mut self.state {
            Some(state) => state,
            None => match State::new(&self.query, self.seed) {
                Ok(state) => self.state.insert(state),
                Err(reason) => return Answer::GaveUp(reason.into()),
            },
        };
        loop {
            if let Some(point) = state.step(&self.query) {
                return Answer::Satisfiable(state.model(point));
            }
            if state
                .space
                .axes
                .iter()
                .all(|axis| axis.low == axis.high && !axis.nan)
            {
                return Answer::GaveUp(NOTHING_TO_FIND.into());
            }
            if budget.is_spent() {
                return Answer::Paused;
            }
        }
    }
}

const NOTHING_TO_FIND: &str = "search found no failing input, and cannot prove that there is none";

impl State {
    fn new(original: &Query, seed: u64) -> Result<Self, &'static str> {
        if original.terms.variables().len() > MOST_VARIABLES {
            return Err("there are too many inputs to search");
        }
        let axes = |ranges: &[Range]| ranges.iter().map(Axis::new).collect();
        let mut literals = conjuncts(original);
        let ranges = assumed_box(original, &literals).ok_or(NOTHING_TO_FIND)?;
        let terms = &original.terms;
        let constants = terms.ids().filter_map(|term| terms.value(term)).collect();
        let space = Space::new(
            axes(&ranges),
            compared_constants(terms).collect(),
            constants,
        );
        let forced = literals.len();
        literals.extend(likely_assumptions(original));
        literals.sort_unstable();
        literals.dedup();
        let likely = (literals.len() > forced)
            .then(|| assumed_box(original, &literals))
            .flatten();
        let projection = project(original);
        let query = projection
            .as_ref()
            .map_or(original, |projection| &projection.query);
        Ok(Self {
            points: Points::new(ranges.len()),
            evaluator: Evaluator::new(Arc::new(Tape::new(&query.terms, &[query.goal])), LANES),
            likely: likely.map(|ranges| space.with_axes(axes(&ranges))),
            space,
            projection,
            descent: None,
            rng: Rng::with_seed(seed),
            generations: 0,
        })
    }

    fn step(&mut self, original: &Query) -> Option<Vec<Key>> {
        self.generations += 1;
        let space = |turn: u64| match &self.likely {
            Some(likely) if turn % 5 != 2 => likely,
            _ => &self.space,
        };
        if self.generations <= OPENING_GENERATIONS
            || self.generations.is_multiple_of(SAMPLING_PERIOD)
        {
            let space = space(self.generations);
            (0..LANES).for_each(|lane| space.draw_point(self.points.lane_mut(lane), &mut self.rng));
            return self.points.run(&space.axes, &mut self.evaluator, LANES);
        }
        let query = self
            .projection
            .as_ref()
            .map_or(original, |projection| &projection.query);
        let descent = self
            .descent
            .get_or_insert_with(|| Descent::new(query, self.space.axes.len()));
        descent.step(space(descent.episodes.into()), &mut self.rng)
    }

    fn model(&mut self, point: Vec<Key>) -> Model {
        let axes = &self.space.axes;
        let point = tidy::tidy(axes, &mut self.points, &mut self.evaluator, point);
        let model: Model = axes
            .iter()
            .zip(point)
            .map(|(axis, key)| axis.value(key))
            .collect();
        let Some(Projection { query, variables }) = &self.projection else {
            return model;
        };
        let values = query.terms.evaluate(|id| model[id]);
        variables.iter().map(|&term| values[term]).collect()
    }
}
