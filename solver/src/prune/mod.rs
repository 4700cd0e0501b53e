//! Branch and prune: ranges refute a box of inputs, or else it is split.
//!
//! The goal is first narrowed as a whole, then taken apart into [cases](cases) and their
//! independent parts. Each part is searched in two ways at once, by inputs and by conditions.

mod cases;
mod cut;
mod frame;
pub(crate) mod graph;
mod guarded;
mod logic;
mod problem;
mod propagator;
mod search;
mod sum;
mod survey;
#[cfg(test)]
mod tests;

pub(crate) use guarded::{Guarded, is_comparison};
pub(crate) use logic::{Literal, Shape};
pub(crate) use problem::simplifies_to_false;
pub use propagator::{Checkpoint, Conflict, Propagator};

use crate::affine::Affine;
use crate::{Answer, Budget, Engine, Model, Query};
use cases::Cases;
use fpverify_cfa::range::Range;
use frame::Frame;
use problem::Problem;
use search::{Progress, Search, Strategy};
use std::sync::Arc;

/// The work between two looks at the clock.
const WORK_PER_LOOK: u64 = 400;

/// The search that seems nearest its end gets this many times the work of another, and more.
const FAVOUR: u64 = 4;
const HEAD_START: u64 = 20_000;

/// The branch-and-prune engine.
pub struct Prune {
    query: Arc<Query>,
    affine: Affine,
    /// None until the goal has been narrowed as a whole.
    cases: Option<(Problem, Cases)>,
    /// The searches of the current part of the current case.
    searches: Vec<Search>,
    /// Satisfies the parts of the current case that are done, unless one of them got stuck.
    model: Model,
    case_is_stuck: bool,
    stuck: bool,
    done: f64,
    /// The share of the whole that the current case is, if there is one.
    share: Option<f64>,
}

impl Prune {
    /// Prepares to answer a query.
    pub fn new(query: Arc<Query>) -> Self {
        Self {
            query,
            affine: Affine::default(),
            cases: None,
            searches: Vec::new(),
            model: Model::default(),
            case_is_stuck: false,
            stuck: false,
            done: 0.0,
            share: None,
        }
    }

    fn start(&mut self) -> Result<(), Conflict> {
        let Query { terms, goal } = &*self.query;
        let bounds = terms
            .variables()
            .iter()
            .map(|&term| Range::full(terms.sort(term)))
            .collect();
        let origins = terms.variables().ids().collect();
        let mut frame = Frame::new(Arc::new(Problem {
            terms: terms.clone(),
            goal: *goal,
            bounds,
            origins,
        }))?;
        frame.contract(&mut self.affine)?;
        self.model = frame.middle();
        let problem = frame.residual();
        let cases = Cases::new(&problem.terms, problem.goal);
        self.cases = Some((problem, cases));
        Ok(())
    }

    /// Starts on the next part, of this case or the next.
    fn advance(&mut self) -> Option<Answer> {
        let Some((problem, cases)) = &mut self.cases else {
            return self.start().err().map(|Conflict| Answer::Unsatisfiable);
        };
        if self.share.is_none() {
            (self.share, self.case_is_stuck) = (cases.next_case(&problem.terms), false);
            if self.share.is_none() {
                let why = "some inputs could be neither ruled out nor split further";
                return Some(if self.stuck {
                    Answer::GaveUp(why.into())
                } else {
                    Answer::Unsatisfiable
                });
            }
        }
        if let Some(claims) = cases.next_part(&problem.terms) {
            let part = Arc::new(problem.residual(&claims, |_| None));
            let strategies = [
                Strategy::Inputs,
                Strategy::Conditions,
                Strategy::Constraints,
            ];
            self.searches = strategies.map(|how| Search::new(part.clone(), how)).into();
            return None;
        }
        let Query { terms, goal } = &*self.query;
        if !self.case_is_stuck && terms.evaluate(|variable| self.model[variable])[*goal].is_true() {
            return Some(Answer::Satisfiable(self.model.clone()));
        }
        (self.stuck, self.share) = (true, None);
        None
    }

    /// Gives a turn to the search that is furthest behind its share.
    fn search(&mut self) {
        let favourite = (0..self.searches.len()).min_by(|&a, &b| {
            self.searches[a]
                .outlook()
                .total_cmp(&self.searches[b].outlook())
        });
        let due = |(at, search): &(usize, &mut Search)| {
            if Some(*at) == favourite {
                search.work
            } else {
                FAVOUR * search.work + HEAD_START
            }
        };
        let Some((_, search)) = self.searches.iter_mut().enumerate().min_by_key(due) else {
            return;
        };
        let limit = search.work + WORK_PER_LOOK;
        while search.work < limit {
            match search.step(&mut self.affine, &mut self.model) {
                Progress::Continued => continue,
                Progress::Refuted => self.done += self.share.take().unwrap_or(0.0),
                Progress::Satisfied => {}
                Progress::Stuck => self.case_is_stuck = true,
            }
            return self.searches.clear();
        }
    }
}

impl Engine for Prune {
    fn run(&mut self, budget: &Budget) -> Answer {
        loop {
            if !self.searches.is_empty() {
                self.search();
            } else if let Some(answer) = self.advance() {
                return answer;
            }
            if budget.is_spent() {
                return Answer::Paused;
            }
        }
    }

    fn coverage(&self) -> Option<f64> {
        let within = self
            .searches
            .iter()
            .map(Search::coverage)
            .fold(0.0, f64::max);
        Some((self.done + within * self.share?).min(1.0))
    }
}
