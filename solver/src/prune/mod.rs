//! Branch and prune: decides a query by splitting the inputs into boxes until each box is refuted.
//!
//! This is the method of interval constraint solvers (Van Hentenryck, McAllester and Kapur,
//! "Solving polynomial systems using a branch and prune approach", 1997). A *box* is a range for
//! each input. The goal is assumed true, and interval propagation and affine forms narrow the box
//! under that assumption. A box that becomes empty holds no solution: it is *refuted*. Otherwise
//! one of its points is tried as a solution, algebra or enumeration may still refute it, and
//! failing that it is split in two.
//!
//! The work is organised from the outside in:
//!
//! 1. The whole goal is narrowed once, and rebuilt without what that has decided (`problem`).
//! 2. It is taken apart into *cases*, about one for each check, and each case into *parts* that
//!    share no variable (`cases`). The goal is refuted when some part of every case is.
//! 3. Each part is given to several depth-first searches that take turns (`search`). They differ in
//!    what they split, as no one rule suits all programs, and the first to finish decides the part.
//! 4. A search works on one box at a time (`frame`).

mod cases;
mod cut;
mod effort;
mod frame;
mod problem;
mod search;
mod survey;
#[cfg(test)]
mod tests;
mod twins;

pub(crate) use problem::simplifies_to_false;

use crate::affine::Affine;
use crate::tuning::RANGE_STEP;
use crate::tuning::prune::{HEAD_START, MAX_RANGES, MAX_TERMS, WORK_PER_LOOK};
use crate::{Answer, Budget, Engine, Model, Query};
use cases::Cases;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{charge, measure};
use fpverify_domains::Conflict;
use frame::Frame;
use problem::Problem;
use search::{Progress, Search, Strategy};
use std::sync::Arc;

/// How far preparation has come. Each stage takes a few passes over the whole goal, so the engine
/// can pause between two of them when its budget is spent.
enum Stage {
    Fresh,
    Built(Box<Frame>),
    Narrowed(Box<Frame>),
    Cases(Box<(Problem, Cases)>),
}

/// The branch-and-prune engine.
pub struct Prune {
    query: Arc<Query>,
    affine: Affine,
    stage: Stage,
    /// The searches of the current part of the current case.
    searches: Vec<Search>,
    /// Satisfies the parts of the current case that are done, unless one of them got stuck.
    model: Model,
    /// Whether a part of the current case was given up, neither refuted nor satisfied.
    case_is_stuck: bool,
    /// Whether some case was left undecided, so that the answer cannot be `Unsatisfiable`.
    stuck: bool,
    /// The share of the whole that the refuted cases make up, for reports of progress.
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
            stage: Stage::Fresh,
            searches: Vec::new(),
            model: Model::default(),
            case_is_stuck: false,
            stuck: false,
            done: 0.0,
            share: None,
        }
    }

    fn prepare(&mut self) -> Result<(), Conflict> {
        self.stage = match std::mem::replace(&mut self.stage, Stage::Fresh) {
            Stage::Fresh => {
                let terms = &self.query.terms;
                let bounds = terms
                    .variables()
                    .iter()
                    .map(|&term| Range::full(terms.sort(term)));
                let whole = Problem::of(&self.query, bounds.collect());
                Stage::Built(Box::new(Frame::new(Arc::new(whole), true)?))
            }
            Stage::Built(mut frame) => {
                frame.contract(&mut self.affine)?;
                Stage::Narrowed(frame)
            }
            Stage::Narrowed(mut frame) => {
                self.model = frame.middle();
                let problem = frame.residual();
                let cases = Cases::new(&problem.terms, problem.goal);
                Stage::Cases(Box::new((problem, cases)))
            }
            ready @ Stage::Cases(_) => ready,
        };
        Ok(())
    }

    /// Starts the searches on the next part, of this case or the next. Gives the answer if there is
    /// no case left, or if all parts of this case are satisfied.
    fn advance(&mut self) -> Option<Answer> {
        if self.query.terms.ids().len() > MAX_TERMS {
            return Some(Answer::GaveUp(format!(
                "branch and prune takes at most {MAX_TERMS} operations"
            )));
        }
        let Stage::Cases(stage) = &mut self.stage else {
            return self.prepare().err().map(|Conflict| Answer::Unsatisfiable);
        };
        let (problem, cases) = &mut **stage;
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
            let strategies = Strategy::ALL.into_iter().filter(|how| how.suits(&part));
            self.searches = strategies
                .map(|how| Search::new(part.clone(), how))
                .collect();
            return None;
        }
        let Query { terms, goal } = &*self.query;
        if !self.case_is_stuck && terms.evaluate(|variable| self.model[variable])[*goal].is_true() {
            return Some(Answer::Satisfiable(self.model.clone()));
        }
        (self.stuck, self.share) = (true, None);
        None
    }

    /// Gives a turn to the search that is furthest behind its share of the work. The *favourite*,
    /// which is the one that seems nearest its end, has a head start and a larger share. When
    /// memory is short, searches are dropped, the least general first.
    fn search(&mut self) {
        if self.searches.iter().map(Search::ranges_kept).sum::<usize>() > MAX_RANGES {
            self.searches.pop();
            self.case_is_stuck |= self.searches.is_empty();
        }
        let favourite = (0..self.searches.len()).min_by(|&a, &b| {
            self.searches[a]
                .outlook()
                .total_cmp(&self.searches[b].outlook())
        });
        let due = |(at, search): &(usize, &mut Search)| {
            if Some(*at) == favourite {
                search.work
            } else {
                search.patience() * search.work + HEAD_START
            }
        };
        let Some((_, search)) = self.searches.iter_mut().enumerate().min_by_key(due) else {
            return;
        };
        let limit = search.work + WORK_PER_LOOK;
        while search.work < limit {
            let before = search.work;
            let (progress, charged) = measure(|| search.step(&mut self.affine, &mut self.model));
            charge(RANGE_STEP * (search.work - before) - charged);
            match progress {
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
