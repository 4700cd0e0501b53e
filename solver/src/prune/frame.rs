//! One problem under search, and what can be done to a box of it without splitting.

use super::problem::Problem;
use super::survey::Survey;
use super::twins::Twins;
use crate::affine::Affine;
use crate::simd::Enumerator;
use crate::tuning::prune::{MAX_CONTRACTIONS, NANOSECONDS_PER_UNIT};
use crate::{Answer, Budget, Model};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Work;
use fpverify_cfa::{IdVec, Value};
use fpverify_domains::{Conflict, Graph, Literal, Propagator};
use fpverify_encoder::{Node, Term, VariableId};
use std::sync::Arc;

/// A problem with the ranges of its terms in the current box. A search keeps a stack of these, as
/// in a stack of calls: it pushes one whenever it rebuilds the problem for a smaller box.
pub(super) struct Frame {
    pub problem: Arc<Problem>,
    pub ranges: Propagator,
    /// The [`Survey::weight`] of this frame's first box. Later boxes are compared with it, to see
    /// whether the problem has shrunk enough to be worth rebuilding.
    pub weight: Option<u64>,
    enumerator: Option<Enumerator>,
    twins: Twins,
}

impl Frame {
    /// Assumes that the goal is true. With `fuse`, a long weighted sum is propagated as one
    /// operation, and its partial sums get no ranges. This has nothing to do with fused
    /// multiply-add.
    pub fn new(problem: Arc<Problem>, fuse: bool) -> Result<Self, Conflict> {
        let graph = Graph::new(&problem.terms, &[problem.goal], fuse);
        let mut ranges =
            Propagator::within(&problem.terms, graph, |variable| problem.bounds[variable]);
        ranges.assume(problem.goal, &Range::truth(true))?;
        Ok(Self {
            twins: Twins::of(&problem.terms, &ranges),
            problem,
            ranges,
            weight: None,
            enumerator: None,
        })
    }

    /// Narrows the box by intervals, by the distances of twins, and then by affine forms.
    pub fn contract(&mut self, affine: &mut Affine) -> Result<Survey, Conflict> {
        self.ranges.propagate()?;
        if self.twins.tighten(&mut self.ranges)? {
            self.ranges.propagate()?;
        }
        let mut survey = Survey::of(&mut self.ranges, &[self.problem.goal]);
        for _ in 0..MAX_CONTRACTIONS {
            affine.tighten(&mut self.ranges, &survey.live)?;
            self.ranges.propagate()?;
            survey = Survey::of(&mut self.ranges, &[self.problem.goal]);
            if !affine.is_outdated(&self.ranges) {
                break;
            }
        }
        Ok(survey)
    }

    /// What is left of the problem in the box.
    pub fn residual(&mut self) -> Problem {
        let Problem { terms, goal, .. } = &*self.problem;
        self.ranges.work += 8 * terms.ids().len() as u64;
        self.problem
            .residual(&[Literal::new(terms, *goal, true)], |term| {
                Some(*self.ranges.range(term))
            })
    }

    pub fn variable(&self, term: Term) -> Option<VariableId> {
        match *self.problem.terms.node(term) {
            Node::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The variable of the query that a term stands for.
    pub fn origin(&self, term: Term) -> Option<VariableId> {
        Some(self.problem.origins[self.variable(term)?])
    }

    pub fn bounds(&self) -> IdVec<VariableId, Range> {
        self.problem
            .terms
            .variables()
            .iter()
            .map(|&term| *self.ranges.range(term))
            .collect()
    }

    /// A point near the middle of the box. A range with no member to offer stands for the x87
    /// encodings that are no numbers, and the pattern 0101... is one of those.
    pub fn middle(&self) -> Model {
        let member = |range: Range| {
            range
                .member(0.5)
                .unwrap_or(Value::new(range.sort(), range.sort().mask() / 3))
        };
        self.bounds().into_iter().map(member).collect()
    }

    /// Tries one point of the box, with the values that `affine` finds promising.
    pub fn probe(&mut self, affine: &Affine) -> Option<Model> {
        let mut model = self.middle();
        for (term, real) in affine.promising() {
            let range = self.ranges.range(term);
            if let Some((variable, format)) = self.variable(term).zip(range.sort().format())
                && let Some((low, high)) = range.finite_bounds().filter(|_| real.is_finite())
                && let Some((_, value)) = Range::reals(format, low, real.clamp(low, high))
                    .meet(range)
                    .float()
                    .bounds()
            {
                model[variable] = value;
            }
        }
        let Problem { terms, goal, .. } = &*self.problem;
        self.ranges.work += terms.ids().len() as u64 / 2;
        terms.evaluate(|variable| model[variable])[*goal]
            .is_true()
            .then_some(model)
    }

    /// Tries every point of the box, if that takes at most `allowance` of work.
    pub fn enumerate(&mut self, allowance: u64) -> Option<Answer> {
        let (bounds, nanoseconds) = (self.bounds(), allowance as f64 * NANOSECONDS_PER_UNIT);
        let Problem { terms, goal, .. } = &*self.problem;
        let size = |range: &Range| match range {
            Range::Float(floats) if floats.bounds().is_none() => 1.0,
            _ => range.count().min(u64::MAX.into()) as u64 as f64,
        };
        let used = |(variable, _): &(VariableId, &Range)| {
            !self
                .ranges
                .graph
                .users(terms.variables()[*variable])
                .is_empty()
        };
        let points: f64 = bounds
            .entries()
            .filter(used)
            .map(|(_, range)| size(range))
            .product();
        // Even at 0.01 ns for each term and point it would take too long, so the goal is not
        // compiled.
        if points * 0.01 * terms.ids().len() as f64 > nanoseconds {
            return None;
        }
        let enumerator = self
            .enumerator
            .get_or_insert_with(|| Enumerator::new(terms, *goal));
        let mut sweep = enumerator.sweep(&bounds)?;
        let time = sweep.remaining() as f64 * enumerator.nanoseconds_per_point();
        if time > nanoseconds {
            return None;
        }
        self.ranges.work += (time / NANOSECONDS_PER_UNIT) as u64;
        Some(enumerator.run(&mut sweep, &Budget::new(Work::seconds(1.0))))
    }

    /// Writes values of this problem's variables into a model of the query.
    pub fn export(&self, values: &Model, model: &mut Model) {
        for (variable, &origin) in self.problem.origins.entries() {
            model[origin] = values[variable];
        }
    }
}
