//! What is known of the states in which an iteration of a loop can start.

use super::linear::Response;
use crate::describe::describe_range;
use crate::tableau::conjuncts_of;
use fpverify_cfa::Value;
use fpverify_cfa::range::Range;
use fpverify_domains::Literal;
use fpverify_encoder::{LoopSummary, Term, Terms, implied_range};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A range for each variable of a loop: a box of concrete states, not a single one.
pub(super) type State = Vec<Range>;

/// A union of boxes, keyed by the values of some *flags*. A flag is a variable with few values,
/// such as the mode of a controller, and each mode can then have ranges of its own. With no flags
/// there is at most one box.
pub(super) type Parts = BTreeMap<Vec<Value>, State>;

#[derive(Clone, Default)]
pub(super) struct Invariant {
    /// Empty if the loop is never entered.
    pub(super) parts: Parts,
    /// Bounds on linear combinations of the variables.
    pub(super) responses: Vec<Rc<Response>>,
}

/// The least state that holds all parts.
pub(super) fn hull(parts: &Parts) -> Option<State> {
    parts.values().cloned().reduce(|all, one| join(&all, &one))
}

/// The least box that holds both.
pub(super) fn join(a: &State, b: &State) -> State {
    a.iter().zip(b).map(|(a, b)| a.join(b)).collect()
}

/// Whether the first box lies within the second.
pub(super) fn is_subset(a: &State, b: &State) -> bool {
    a.iter().zip(b).all(|(a, b)| a.is_subset(b))
}

/// Parts with one state, and no flags.
pub(super) fn whole(state: State) -> Parts {
    Parts::from([(Vec::new(), state)])
}

impl Invariant {
    /// The invariant that says nothing.
    pub(super) fn trivial(terms: &Terms, summary: &LoopSummary) -> Self {
        let full = summary
            .variables
            .iter()
            .map(|variable| Range::full(terms.sort(variable.current)));
        Self {
            parts: whole(full.collect()),
            ..Self::default()
        }
    }
}

/// A truth value that is true of every member of each part.
pub(super) fn describe_parts(terms: &mut Terms, summary: &LoopSummary, parts: &Parts) -> Term {
    let parts = parts
        .values()
        .map(|state| describe_state(terms, summary, state))
        .collect();
    terms.any(parts)
}

/// The same condition, with the ranges that its disjunctions imply added as conjuncts. Propagation
/// alone learns nothing from a disjunction, not even `1 <= x <= 2` from `x == 1 || x == 2`.
pub(super) fn with_implied_ranges(terms: &mut Terms, condition: Term) -> Term {
    let literals = conjuncts_of(terms, condition);
    literals
        .into_iter()
        .fold(condition, |all, Literal { term, truth }| {
            implied_range(terms, term, truth)
                .filter(|(_, range)| !range.is_empty())
                .map_or(all, |(subject, range)| {
                    let within = describe_range(terms, subject, &range);
                    terms.and(all, within)
                })
        })
}

/// A truth value that is true of every member of a state.
pub(super) fn describe_state(terms: &mut Terms, summary: &LoopSummary, state: &State) -> Term {
    debug_assert_eq!(summary.variables.len(), state.len());
    summary
        .variables
        .iter()
        .zip(state)
        .fold(terms.truth(true), |all, (variable, range)| {
            let within = describe_range(terms, variable.current, range);
            terms.and(all, within)
        })
}
