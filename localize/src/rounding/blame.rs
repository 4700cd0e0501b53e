//! The smallest sets of operations which, done exactly, remove the failure.

use super::ExactValues;
use super::mishap::{Mishap, mishap};
use super::stall::stalled_sum;
use crate::case::Case;
use crate::runs::{finish, passes, start};
use crate::tuning::{EXACT_INSTRUCTIONS, EXACT_PRECISION, MAX_EXACT_INPUTS, MAX_EXACT_SETS};
use fpverify_cfa::Span;
use fpverify_cfa::work::Budget;
use fpverify_interpreter::exact::{Calculator, Exact};
use fpverify_interpreter::{Observed, Script};
use fpverify_system::ddmin;
use std::collections::BTreeSet;
use std::convert::Infallible;

/// Minimal sets, each sorted, that share no operation. There are none if exact arithmetic does not help: if the
/// program still fails on the first input, which is the one that is shown, or on more than an eighth of all.
pub(crate) fn exact_sets(
    case: &Case,
    exact: &ExactValues,
    failing: &[Script],
    budget: &Budget,
) -> Vec<Vec<Span>> {
    if let Some(sum) = stalled_sum(case, exact) {
        return vec![vec![sum]];
    }
    // A failure that comes of an absorbed term may be in a loop that is meant to go on for ever.
    let absorbs = |id| mishap(case, exact, id) == Some(Mishap::Absorption);
    let may_go_on = case.is_asserted() && !case.is_tested() && case.slice.ids().any(absorbs);
    let failing = &failing[..case
        .runs_in(EXACT_INSTRUCTIONS, MAX_EXACT_INPUTS)
        .min(failing.len())];
    let mut operations = BTreeSet::new();
    let mut note = |span| {
        operations.insert(span);
        true
    };
    let cured: Vec<_> = failing
        .iter()
        .filter(|it| is_cured(case, it, may_go_on, &mut note, budget))
        .collect();
    let cures_shown_run = cured
        .first()
        .is_some_and(|&it| std::ptr::eq(it, &failing[0]));
    if operations.is_empty() || !cures_shown_run || 8 * cured.len() < 7 * failing.len() {
        return Vec::new();
    }
    let cures = |set: &[Span]| {
        let set: BTreeSet<_> = set.iter().collect();
        cured
            .iter()
            .all(|it| is_cured(case, it, may_go_on, |span| set.contains(&span), budget))
    };
    // Those that come first are dropped first.
    let mut candidates: Vec<_> = operations.into_iter().collect();
    candidates.sort_by_key(|&span| {
        let statement = case
            .source
            .at(span)
            .filter(|it| case.slice.statements.contains_key(it));
        statement.map(|it| (case.is_code(it), case.owners[it] != case.driver))
    });
    let mut sets = Vec::new();
    loop {
        let set = minimize(candidates.clone(), cures, budget);
        candidates.retain(|span| set.binary_search(span).is_err());
        sets.push(set);
        if sets.len() == MAX_EXACT_SETS || candidates.is_empty() || !cures(&candidates) {
            sets.sort_by_key(Vec::len);
            return sets;
        }
    }
}

fn is_cured(
    case: &Case,
    script: &Script,
    may_go_on: bool,
    is_exact: impl FnMut(Span) -> bool,
    budget: &Budget,
) -> bool {
    let exact = Exact::new(Calculator::new(EXACT_PRECISION), is_exact);
    let mut run = Observed::new(start(case.subject.task, script), exact);
    match finish(|n| run.run(n), case.step_limit(), budget) {
        None if may_go_on && !budget.is_spent() => {
            let mut reached = run.machine().checks_reached();
            reached.any(|it| it == case.subject.violation.site)
        }
        ending => passes(ending.as_ref()),
    }
}

/// A subset that suffices, and has nothing to spare unless the budget ends. It keeps the last ones if it can.
fn minimize(mut set: Vec<Span>, suffices: impl Fn(&[Span]) -> bool, budget: &Budget) -> Vec<Span> {
    set.reverse();
    let Ok(mut set) = ddmin(set, |sets| {
        let mut affordable = sets.iter().take_while(|_| !budget.is_spent());
        Ok::<_, Infallible>(affordable.position(|set| suffices(set)))
    });
    set.sort_unstable();
    set
}
