//! A verdict on each check.
//!
//! Failures are taken out one at a time until the rest is proved at once. Only if that stalls is
//! each remaining check verified alone. The two ways alternate, each time with more work.

use crate::verify::{FIRST_ATTEMPT, Finding, GROWTH, Session, replay};
use fpverify_cfa::work::Work;
use fpverify_cfa::{Check, Consequence, Site, Sites};
use fpverify_interpreter::Ending;
use fpverify_report::{CheckResult, Place};
use fpverify_solver::{Unknown, Verdict};
use std::collections::BTreeSet;

/// How long a failing run is followed in search of its next failure.
const FOLLOWING: Work = Work::millis(100);

/// The next failure of a run that goes on after one, as it does after an overflow.
fn next_on_its_way(session: &Session, last: Finding, sites: Sites) -> Option<Finding> {
    let Verdict::Unsafe(run) = &last.verdict else {
        return None;
    };
    let task = session.prepared.task(last.rounding, sites);
    let goes_on = task.consequence(run.site) == Consequence::Nothing;
    let budget = session.monitor.budget().slice(FOLLOWING);
    let ending = (goes_on && !budget.is_spent()).then(|| replay(task, run.script(), &budget).0);
    let Some(Ending::Violation(next)) = ending? else {
        return None;
    };
    Some(Finding {
        verdict: Verdict::Unsafe(Box::new(next)),
        ..last
    })
}

/// The verdict on the whole, that on each check, and the failures with their positions among those.
pub(crate) fn decide(session: &Session) -> (Finding, Vec<CheckResult>, Vec<(usize, Finding)>) {
    let monitor = session.monitor;
    let mut checks: Vec<(Vec<Site>, Option<Finding>)> = session
        .prepared
        .checks()
        .map(|sites| (sites.to_vec(), None))
        .collect();
    let mut failed = BTreeSet::new();
    let mut first_failure = None;
    let mut note = |finding: &Finding| {
        if matches!(finding.verdict, Verdict::Unsafe(_)) && first_failure.is_none() {
            monitor.settle(&session.summarize(finding), finding.failure());
            first_failure = Some(finding.clone());
        }
    };
    let (mut last, mut work, budget) = (None, FIRST_ATTEMPT, monitor.budget());
    let is_stalled =
        |it: &Finding| it.verdict == Verdict::Unknown(Unknown::OutOfWork) && !budget.is_spent();
    let rest = loop {
        let others = Sites::Except(&failed);
        let again = last
            .take()
            .and_then(|last| next_on_its_way(session, last, others));
        let finding = again.unwrap_or_else(|| session.decide(others, &budget.slice(work)));
        if let Verdict::Unsafe(run) = &finding.verdict {
            note(&finding);
            let known = checks
                .iter()
                .position(|(sites, _)| sites.contains(&run.site));
            let at = known.unwrap_or_else(|| {
                checks.push((vec![run.site], None));
                checks.len() - 1
            });
            failed.extend(&checks[at].0);
            checks[at].1 = Some(finding.clone());
            last = Some(finding);
            continue;
        }
        let open: Vec<_> = checks.iter_mut().filter(|(_, it)| it.is_none()).collect();
        let share = (work / open.len().max(1) as u64).max(FOLLOWING);
        let mut may_go_on = is_stalled(&finding);
        for (sites, own) in open {
            if finding.verdict == Verdict::Safe || budget.is_spent() {
                break;
            }
            let alone = session.decide(
                Sites::Only(&sites.iter().copied().collect()),
                &budget.slice(share),
            );
            note(&alone);
            if matches!(alone.verdict, Verdict::Unsafe(_)) {
                failed.extend(&*sites);
            }
            may_go_on |= is_stalled(&alone);
            *own = Some(alone).filter(|it| !is_stalled(it));
        }
        if !may_go_on {
            break finding;
        }
        work = work * GROWTH;
    };

    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for (sites, finding) in checks {
        let stands = |own: &Finding| {
            rest.verdict != Verdict::Safe || matches!(own.verdict, Verdict::Unsafe(_))
        };
        let mut finding = finding.filter(stands).unwrap_or_else(|| rest.clone());
        if sites[0].check == Check::Termination
            && finding.verdict == Verdict::Safe
            && finding.assumes_termination
        {
            finding.verdict = Verdict::Unknown(Unknown::MayNotEnd(sites[0].span));
        }
        let verdict = session.summarize(&finding).verdict;
        let (property, place) = (
            sites[0].check.property(),
            Place::new(&session.prepared.program, sites[0].span),
        );
        if verdict.counterexample().is_some() {
            failures.push((results.len(), finding));
        }
        results.push(CheckResult {
            property,
            place,
            verdict,
            never_reached: false,
        });
    }
    // A safe verdict on the whole does not lean on the list of checks being complete.
    let whole = first_failure.unwrap_or(rest);
    (whole, results, failures)
}
