//! The ranges of all terms, with a trail by which a search can undo its assumptions.

use super::graph::{Graph, Rule, TermSet};
use super::sum::Reals;
use crate::Literal;
use crate::tuning::{MAX_ROUNDS, SLIGHT};
use fpverify_cfa::range::{Range, backward, backward_repeated, forward, forward_repeated};
use fpverify_cfa::{Id, IdVec, Op, RoundingMode};
use fpverify_encoder::{Node, Term, Terms, VariableId};
use smallvec::SmallVec;
use std::sync::Arc;

/// The assumptions cannot all hold. The ranges mean nothing until a checkpoint is restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict;

/// A state that a [`Propagator`] can return to.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint(usize);

/// For each term, a range that holds its value wherever all assumptions hold.
///
/// ```
/// use fpverify_cfa::range::Range;
/// use fpverify_cfa::{FloatOp, Op, Sort};
/// use fpverify_encoder::Terms;
/// use fpverify_domains::Propagator;
///
/// let mut terms = Terms::default();
/// let (x, four) = (terms.variable(Sort::F32), terms.constant(4f32));
/// let square = terms.apply(Op::Float(FloatOp::Mul), &[x, x]);
/// let small = terms.apply(Op::FLe, &[square, four]);
///
/// let mut ranges = Propagator::new(&terms, &[small]);
/// ranges.assume(small, &Range::truth(true)).unwrap();
/// ranges.propagate().unwrap();
/// assert_eq!(ranges.range(x).finite_bounds(), Some((-2.0, 2.0)));
/// ```
#[derive(Clone, Debug)]
pub struct Propagator {
    /// The terms that are followed.
    pub graph: Arc<Graph>,
    ranges: IdVec<Term, Range>,
    /// The bounds of each range as reals, or NaNs if it is not all finite.
    pub reals: Reals,
    /// Whether a range says more than its operands imply, so that they can learn from it.
    assumed: IdVec<Term, bool>,
    /// The terms whose operands have changed since their ranges were worked out.
    stale: TermSet,
    /// The assumed terms that may be able to narrow their operands.
    demanding: TermSet,
    /// What each change replaced, since the first checkpoint.
    trail: Vec<(Term, Range, bool)>,
    recording: bool,
    progressed: bool,
    /// Work done so far, in units of about one operation on ranges.
    pub work: u64,
}

impl Propagator {
    /// Follows `roots` and all that they depend on, with nothing assumed.
    pub fn new(terms: &Terms, roots: &[Term]) -> Self {
        let anything = |variable| Range::full(terms.sort(terms.variables()[variable]));
        Self::within(terms, Graph::new(terms, roots, false), anything)
    }

    /// Follows the terms of a graph, with each variable in its `bounds`.
    pub fn within(
        terms: &Terms,
        graph: impl Into<Arc<Graph>>,
        bounds: impl Fn(VariableId) -> Range,
    ) -> Self {
        let initial = |term| match *terms.node(term) {
            Node::Constant(value) => Range::constant(value),
            Node::Variable(variable) => bounds(variable),
            Node::Apply { .. } => Range::full(terms.sort(term)),
        };
        let graph = graph.into();
        let count = graph.rules.len();
        let mut propagator = Self {
            graph,
            ranges: terms.ids().map(initial).collect(),
            reals: vec![[f64::NAN; 2]; count].into(),
            assumed: vec![false; count].into(),
            stale: TermSet::new(count),
            demanding: TermSet::new(count),
            trail: Vec::new(),
            recording: false,
            progressed: false,
            work: count as u64,
        };
        for at in 0..propagator.graph.order.len() {
            let term = propagator.graph.order[at];
            propagator.store(term, propagator.image(term));
        }
        propagator
    }

    /// The range of a term. One that is not followed has every value, or else its constant.
    #[inline]
    pub fn range(&self, term: Term) -> &Range {
        &self.ranges[term]
    }

    /// Assumes that a followed term is in `range`. [`Self::propagate`] draws the consequences.
    pub fn assume(&mut self, term: Term, range: &Range) -> Result<(), Conflict> {
        let narrowed = self.ranges[term].meet(range);
        if narrowed != self.ranges[term] {
            self.progressed = self.progressed || is_much_smaller(&narrowed, &self.ranges[term]);
            self.change(term, narrowed)?;
            self.assumed[term] = true;
            self.demanding.insert(term);
        }
        Ok(())
    }

    /// Narrows forward and backward until little more is gained.
    pub fn propagate(&mut self) -> Result<(), Conflict> {
        for _ in 0..MAX_ROUNDS {
            self.sweep_forward()?;
            self.progressed = false;
            let mut term = Term::new(self.ranges.len() - 1);
            while let Some(next) = self.demanding.pop_last(term) {
                term = next;
                self.narrow_operands(term)?;
            }
            if !self.progressed {
                break;
            }
        }
        self.sweep_forward()
    }

    /// Assumes that all the literals hold, and propagates that.
    pub fn assume_all(
        &mut self,
        literals: impl IntoIterator<Item = Literal>,
    ) -> Result<(), Conflict> {
        for Literal { term, truth } in literals {
            self.assume(term, &Range::truth(truth))?;
        }
        self.propagate()
    }

    /// Marks the present state, which should have been propagated.
    pub fn checkpoint(&mut self) -> Checkpoint {
        self.recording = true;
        Checkpoint(self.trail.len())
    }

    /// Forgets all that was assumed since the checkpoint. Later checkpoints become void.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        debug_assert!(checkpoint.0 <= self.trail.len(), "the checkpoint is void");
        while self.trail.len() > checkpoint.0
            && let Some((term, range, assumed)) = self.trail.pop()
        {
            self.store(term, range);
            self.assumed[term] = assumed;
        }
        self.stale.clear();
        self.demanding.clear();
    }

    /// How many ranges it stores, those for backtracking included.
    pub fn ranges_kept(&self) -> usize {
        self.ranges.len() + self.trail.len()
    }

    /// Narrows a term by what its operands imply, so that they have nothing to learn from it.
    #[inline]
    pub fn conclude(&mut self, term: Term, range: &Range) -> Result<(), Conflict> {
        let narrowed = self.ranges[term].meet(range);
        if narrowed == self.ranges[term] {
            Ok(())
        } else {
            self.change(term, narrowed)
        }
    }

    /// Brings a term up to date, if its operands have changed.
    #[inline]
    pub fn refresh(&mut self, term: Term) -> Result<(), Conflict> {
        if self.stale.remove(term) {
            self.recompute(term)
        } else {
            Ok(())
        }
    }

    /// Whether the range of a term says something that those of its operands do not.
    pub fn is_constraint(&self, term: Term) -> bool {
        self.assumed[term] && !self.image(term).is_subset(&self.ranges[term])
    }

    /// Whether an assumption has narrowed the range of a term.
    #[inline]
    pub fn is_assumed(&self, term: Term) -> bool {
        self.assumed[term]
    }

    /// Whether a term has one value, for reasons that put no demand on other computed terms.
    pub fn is_settled(&self, term: Term) -> bool {
        let step = &self.graph.rules[term];
        let is_free = |&operand: &Term| {
            !self.assumed[operand] || self.graph.rules[operand].operands().is_empty()
        };
        self.ranges[term].as_constant().is_some()
            && step.operands().iter().all(is_free)
            && (!self.assumed[term] || self.image(term) == self.ranges[term])
    }

    fn sweep_forward(&mut self) -> Result<(), Conflict> {
        let mut term = Term::default();
        while let Some(next) = self.stale.pop_first(term) {
            term = next;
            self.recompute(term)?;
        }
        Ok(())
    }

    fn recompute(&mut self, term: Term) -> Result<(), Conflict> {
        self.work += 1 + self.graph.rules[term].operands().len() as u64 / 4;
        let image = self.image(term);
        if self.assumed[term] && !image.is_subset(&self.ranges[term]) {
            self.demanding.insert(term);
        }
        self.conclude(term, &image)
    }

    /// The range that the operands of a term give it.
    #[inline]
    pub fn image(&self, term: Term) -> Range {
        let ranges = &self.ranges;
        match &self.graph.rules[term] {
            Rule::Fixed | Rule::Variable => ranges[term],
            &Rule::Apply { op, mode, operands } => {
                image_of(op, mode, operands, |term| &ranges[term])
            }
            Rule::Guarded(guarded) => match ranges[guarded.condition()].as_truth() {
                Some(truth) => ranges[guarded.arm(truth)],
                None => [false, true]
                    .into_iter()
                    .filter_map(|truth| guarded.case(ranges, truth, &ranges[term]))
                    .fold(Range::empty(ranges[term].sort()), |all, (_, arm)| {
                        all.join(&arm)
                    }),
            },
            Rule::Sum(sum) => sum.forward(ranges, &self.reals),
        }
    }

    fn narrow_operands(&mut self, term: Term) -> Result<(), Conflict> {
        let (ranges, wanted) = (&self.ranges, &self.ranges[term]);
        let mut learnt = SmallVec::<[(Term, Range); 4]>::new();
        match &self.graph.rules[term] {
            Rule::Fixed | Rule::Variable => {}
            &Rule::Apply {
                op,
                mode,
                operands: [a, b, _],
            } if a == b && op.arity() == 2 => {
                learnt.push((a, backward_repeated(op, mode, wanted, &ranges[a])));
                self.work += 40;
            }
            &Rule::Apply { op, mode, operands } => {
                let mut narrowed = operands.map(|operand| ranges[operand]);
                backward(op, mode, wanted, &mut narrowed[..op.arity()]);
                learnt.extend(operands.into_iter().zip(narrowed).take(op.arity()));
                self.work += if matches!(op, Op::Float(_)) { 10 } else { 3 };
            }
            Rule::Guarded(guarded) => {
                let cases = [false, true].map(|truth| guarded.case(ranges, truth, wanted));
                learnt.push((
                    guarded.condition(),
                    Range::truths(cases[0].is_some(), cases[1].is_some()),
                ));
                match cases {
                    [Some((one, _)), Some((other, _))] => {
                        learnt.extend(
                            [0, 1].map(|at| (guarded.sides()[at], one[at].join(&other[at]))),
                        );
                    }
                    _ => learnt.push((guarded.arm(cases[1].is_some()), *wanted)),
                }
                self.work += 6;
            }
            Rule::Sum(sum) => {
                sum.backward(&self.reals, wanted, |term, range| {
                    learnt.push((term, range))
                });
                self.work += 1 + sum.terms.len() as u64 / 4;
            }
        }
        learnt
            .iter()
            .try_for_each(|(operand, range)| self.assume(*operand, range))
    }

    #[inline]
    fn change(&mut self, term: Term, range: Range) -> Result<(), Conflict> {
        if range.is_empty() {
            return Err(Conflict);
        }
        if self.recording {
            self.trail
                .push((term, self.ranges[term], self.assumed[term]));
        }
        self.store(term, range);
        for &user in self.graph.users(term) {
            self.stale.insert(user);
        }
        Ok(())
    }

    #[inline]
    fn store(&mut self, term: Term, range: Range) {
        self.reals[term] = range.finite_bounds().map_or([f64::NAN; 2], Into::into);
        self.ranges[term] = range;
    }
}

/// The range of an operation on terms that have these ranges.
#[inline]
pub fn image_of<'a>(
    op: Op,
    mode: RoundingMode,
    [a, b, c]: [Term; 3],
    range: impl Fn(Term) -> &'a Range,
) -> Range {
    if a == b && op.arity() == 2 {
        forward_repeated(op, mode, range(a))
    } else {
        forward(op, mode, &[range(a), range(b), range(c)][..op.arity()])
    }
}

fn is_much_smaller(new: &Range, old: &Range) -> bool {
    let width = |range: &Range| {
        range
            .finite_bounds()
            .map_or(f64::INFINITY, |(low, high)| high - low)
    };
    let size = |range: &Range| range.count().min(u64::MAX.into()) as u64 as f64;
    size(new) < SLIGHT * size(old)
        || width(new) < SLIGHT * width(old)
        || matches!((new, old), (Range::Float(new), Range::Float(old)) if new.may_be_nan() != old.may_be_nan())
}
