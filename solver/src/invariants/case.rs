//! A range for every term of a graph, kept consistent with what has been assumed.

use crate::tuning::RANGE_STEP;
use crate::tuning::invariants::CASE_TERM;
use fpverify_cfa::Op;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::charge;
use fpverify_domains::Propagator;
use fpverify_encoder::{Term, Terms};

/// Some of the values that the variables of a graph can have.
#[derive(Clone)]
pub(super) struct Case<'a> {
    pub(super) terms: &'a Terms,
    pub(super) ranges: Propagator,
}

impl Case<'_> {
    pub(super) fn range(&self, term: Term) -> &Range {
        self.ranges.range(term)
    }

    /// The part of this case in which a term is within a range, unless that is seen to be empty.
    pub(super) fn assuming(mut self, term: Term, range: &Range) -> Option<Self> {
        let before = self.ranges.work;
        let narrowed = self
            .ranges
            .assume(term, range)
            .and_then(|()| self.ranges.propagate());
        charge(
            CASE_TERM * self.terms.ids().len() as u64 + RANGE_STEP * (self.ranges.work - before),
        );
        narrowed.ok().map(|()| self)
    }

    /// The operations whose ranges say something that those of their operands do not, last first.
    pub(super) fn constraints(&self) -> impl Iterator<Item = Term> {
        self.terms
            .ids()
            .rev()
            .filter(|&term| self.ranges.is_constraint(term))
    }

    /// The term that this one equals, past every selection that is decided.
    pub(super) fn resolve(&self, mut term: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.terms.operands_of(term, Op::Select)
            && let Some(truth) = self.range(condition).as_truth()
        {
            term = if truth { then } else { otherwise };
        }
        term
    }
}
