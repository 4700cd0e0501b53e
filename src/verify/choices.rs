//! Which of the compiler's and the library's choices a failure needs.

use fpverify_cfa::work::Work;
use fpverify_cfa::{BuildChoice, Site, Span, Task};
use fpverify_interpreter::{ChoiceMade, Ending, Machine, Obstacle, Script, Setup, Violation};
use fpverify_solver::{Budget, Unknown, Verdict};
use std::collections::BTreeSet;

/// The verdict on a failing run, once each choice that it does not need has been taken back.
pub(super) fn judge(task: Task, run: Violation, budget: &Budget) -> Verdict {
    let run = with_fewest(task, run, budget);
    let speculative = |choice: &ChoiceMade| {
        Some((
            choice.departure().filter(|kind| kind.is_speculative())?,
            choice.user_span,
        ))
    };
    let Some((kind, span)) = run.choices.iter().find_map(speculative) else {
        return Verdict::Unsafe(Box::new(run));
    };
    let (failure, condition) = (run.site.check.failure(), kind.condition());
    let what = format!("what this build makes of this line: {failure} if {condition} it");
    Verdict::Unknown(Unknown::Obstacle(Obstacle::Unsupported(what.into()), span))
}

/// Tries to take back all choices, then all of each kind, and then those of each place.
fn with_fewest(task: Task, mut run: Violation, budget: &Budget) -> Violation {
    const WORK: Work = Work::millis(500);
    let budget = budget.slice(WORK);
    let made = run
        .choices
        .iter()
        .filter_map(|own| Some((own.departure()?, own.span)));
    let made: BTreeSet<(BuildChoice, Span)> = made.collect();
    let kinds: BTreeSet<_> = made.iter().map(|&(kind, _)| kind).collect();
    let all = (kinds.len() > 1).then_some((None, None));
    let by_kind = kinds.iter().rev().map(|&kind| (Some(kind), None));
    let by_place = made
        .iter()
        .rev()
        .map(|&(kind, span)| (Some(kind), Some(span)));
    for (kind, span) in all.into_iter().chain(by_kind).chain(by_place) {
        let mut plainer = run.clone();
        for choice in &mut plainer.choices {
            if choice
                .departure()
                .is_some_and(|own| kind.is_none_or(|kind| kind == own))
                && span.is_none_or(|span| span == choice.span)
            {
                choice.value = BuildChoice::neutral(choice.value.sort());
            }
        }
        if plainer == run {
            continue;
        }
        match replay(task, plainer.script(), &budget.slice(WORK / 8)).0 {
            Some(Ending::Violation(plainer)) if plainer.site == run.site => run = plainer,
            _ if budget.is_spent() => break,
            _ => {}
        }
    }
    run
}

/// Follows a script for as long as the budget lasts. Returns the ending and the checks reached.
pub(crate) fn replay(task: Task, script: Script, budget: &Budget) -> (Option<Ending>, Vec<Site>) {
    let setup = Setup {
        detect_repeats: true,
        ..Setup::default()
    };
    let mut machine = Machine::new(task, setup, script.into_oracle());
    let ending = machine.run_within(budget);
    (ending, machine.checks_reached().collect())
}
