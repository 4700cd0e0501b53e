//! What a goal plainly demands of its variables.

use crate::Query;
use crate::tuning::search::LARGEST_ASSUMPTION;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Id, IdVec, Value};
use fpverify_domains::{Literal, Propagator, Shape};
use fpverify_encoder::{Term, Terms};
use rustc_hash::FxHashSet;

/// The literals that the goal forces.
pub(crate) fn conjuncts(query: &Query) -> Vec<Literal> {
    crate::tableau::conjuncts_of(&query.terms, query.goal)
}

/// Literals that look like assumptions, though the goal may not force them: a failure in the first
/// turn of a loop does not need those of the second. They guard something, and are never denied.
pub(crate) fn likely_assumptions(query: &Query) -> Vec<Literal> {
    let goal = Literal::new(&query.terms, query.goal, true);
    // With each literal, the number of conjunctions right above it, up to two.
    let (mut pending, mut seen, mut found) = (vec![(goal, 1)], FxHashSet::default(), Vec::new());
    while let Some((literal, depth)) = pending.pop() {
        match literal.shape(&query.terms) {
            _ if !seen.insert((literal, depth)) => {}
            Shape::Both(parts) => pending.extend(parts.map(|part| (part, 2.min(depth + 1)))),
            Shape::Either(parts) => pending.extend(parts.map(|part| (part, 0))),
            Shape::Atom => found.extend((depth == 2).then_some(literal)),
        }
    }
    found.retain(|&literal| {
        let denial = Literal {
            truth: !literal.truth,
            ..literal
        };
        (0..3).all(|depth| !seen.contains(&(denial, depth)))
    });
    found
}

/// A range for each variable that holds all its values where the literals hold, by the small ones
/// among them. `None` if they cannot all hold.
pub(crate) fn assumed_box(query: &Query, literals: &[Literal]) -> Option<Vec<Range>> {
    let terms = &query.terms;
    let mut sizes = IdVec::<Term, u16>::default();
    for term in terms.ids() {
        let operands = terms.node(term).operands().iter();
        sizes.push(operands.fold(1, |size: u16, &operand| size.saturating_add(sizes[operand])));
    }
    let small = literals
        .iter()
        .filter(|literal| sizes[literal.term] <= LARGEST_ASSUMPTION);
    let (small, truths): (Vec<_>, Vec<_>) =
        small.map(|literal| (literal.term, literal.truth)).unzip();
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

/// The constants that something is compared with.
pub(crate) fn compared_constants(terms: &Terms) -> impl Iterator<Item = Value> {
    let operations = terms.ids().filter_map(|term| terms.operation(term));
    let comparisons = operations.filter(|&(op, _)| op.is_comparison());
    let sides = comparisons.flat_map(|(_, [a, b, _])| [a, b]);
    sides.filter_map(|side| terms.value(side))
}
