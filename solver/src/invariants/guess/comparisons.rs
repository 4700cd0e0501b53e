//! The comparisons in checks, as guesses: an assertion is often its own invariant.

use crate::tuning::invariants::MAX_CANDIDATES;
use fpverify_encoder::{LoopSummary, Term, Terms};

/// The newest comparisons in the failures, and their negations, if they read only the state of the
/// loop and values from before it. A check often follows the update, so a variable's next value is
/// replaced by its current one: what is asserted after one iteration may hold before the next.
pub(super) fn guesses(terms: &mut Terms, summary: &LoopSummary, failures: &[Term]) -> Vec<Term> {
    let is_state = |term: &Term| summary.variables.iter().any(|it| it.current == *term);
    let changing = (summary.variables.iter())
        .filter(|it| summary.locals.contains(&it.next) && !is_state(&it.next));
    let shift = changing.map(|it| (it.next, it.current)).collect();
    let compares = |&term: &Term| {
        term >= summary.locals.start
            && terms
                .operation(term)
                .is_some_and(|(op, _)| op.is_comparison())
    };
    let newest_first = terms.cone(failures).into_iter().rev();
    let comparisons: Vec<_> = newest_first
        .filter(compares)
        .take(8 * MAX_CANDIDATES)
        .collect();
    let mut guesses = Vec::new();
    for comparison in comparisons {
        let shifted = terms.substitute(comparison, &shift);
        if is_about_state(terms, summary, shifted) && !guesses.contains(&shifted) {
            guesses.extend([shifted, terms.not(shifted)]);
        }
    }
    guesses.truncate(2 * MAX_CANDIDATES);
    guesses
}

/// Whether a term depends on the state of a loop, and on nothing else that an iteration reads.
pub(super) fn is_about_state(terms: &Terms, summary: &LoopSummary, term: Term) -> bool {
    let is_state = |term: &Term| summary.variables.iter().any(|it| it.current == *term);
    let variables = terms.variables_of(term);
    variables.iter().any(is_state)
        && variables
            .iter()
            .all(|it| is_state(it) || *it < summary.locals.start)
}
