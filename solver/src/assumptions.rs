//! What a goal plainly demands of its variables.

use crate::Query;
use crate::prune::{Literal, Propagator};
use fpverify_cfa::range::Range;
use fpverify_cfa::{Id, IdVec};
use fpverify_encoder::Term;

/// A conjunct of more operations than this is rarely an assumption, and is slow to narrow by.
const LARGEST_ASSUMPTION: u16 = 200;

/// The terms that the goal forces, each with its truth.
pub(crate) fn conjuncts(query: &Query) -> Vec<(Term, bool)> {
    let denial = Literal::new(&query.terms, query.goal, false);
    denial
        .disjuncts(&query.terms)
        .iter()
        .map(|part| (part.term, !part.truth))
        .collect()
}

/// A range for each variable that holds all its values in models, by the goal's small conjuncts.
/// `None` if they show that there is no model.
pub(crate) fn assumed_box(query: &Query) -> Option<Vec<Range>> {
    let terms = &query.terms;
    let mut sizes = IdVec::<Term, u16>::default();
    for term in terms.ids() {
        let operands = terms.node(term).operands().iter();
        sizes.push(operands.fold(1, |size: u16, &operand| size.saturating_add(sizes[operand])));
    }
    let is_small = |&(term, _): &(Term, bool)| sizes[term] <= LARGEST_ASSUMPTION;
    let (small, truths): (Vec<_>, Vec<_>) = conjuncts(query).into_iter().filter(is_small).unzip();
    let (slice, roots, origins) = terms.slice(&small);
    let mut propagator = Propagator::new(&slice, &roots);
    for (&root, truth) in roots.iter().zip(truths) {
        propagator.assume(root, &Range::truth(truth)).ok()?;
    }
    propagator.propagate().ok()?;
    let mut ranges: Vec<_> = terms
        .variables()
        .iter()
        .map(|&term| Range::full(terms.sort(term)))
        .collect();
    for (origin, &term) in origins.iter().zip(slice.variables().iter()) {
        ranges[origin.index()] = *propagator.range(term);
    }
    Some(ranges)
}
