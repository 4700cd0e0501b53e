//! A verdict on each check.
//!
//! Failures are taken out one at a time until the rest is proved at once. Only if that stalls is
//! each remaining check verified alone.

use crate::describe;
use crate::verify::{Finding, Session, replay, script};
use fpverify_cfa::{Consequence, Site, Sites};
use fpverify_interpreter::Ending;
use fpverify_report::{CheckResult, Verification};
use fpverify_solver::{Budget, Verdict};
use std::collections::BTreeSet;
use std::time::Duration;

/// How long a failing run is followed in search of its next failure.
const FOLLOWING: Duration = Duration::from_millis(100);

/// The next failure of a run that goes on after one, as it does after an overflow.
fn next_on_its_way(session: &Session, last: Finding, sites: Sites) -> Option<Finding> {
    let Verdict::Unsafe(run) = &last.verdict else {
        return None;
    };
    let task = session.prepared.task(last.rounding, sites);
    let goes_on = task.consequence(run.site) == Consequence::Nothing;
    let budget = Budget::new(session.monitor.remaining().min(FOLLOWING));
    let ending = (goes_on && !budget.is_spent()).then(|| replay(task, script(run), &budget).0);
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
            monitor.state().settled = Some(session.summarize(finding));
            first_failure = Some(finding.clone());
        }
    };
    let mut last: Option<Finding> = None;
    let rest = loop {
        let others = Sites::Except(&failed);
        let again = last.and_then(|last| next_on_its_way(session, last, others));
        let finding = again.unwrap_or_else(|| session.decide(others, monitor.remaining() / 2));
        let Verdict::Unsafe(run) = &finding.verdict else {
            break finding;
        };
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
    };

    let mut open = checks
        .iter()
        .filter(|(_, finding)| finding.is_none())
        .count() as u32;
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for (sites, finding) in checks {
        let finding = finding.unwrap_or_else(|| {
            open -= 1;
            if rest.verdict == Verdict::Safe || monitor.remaining().is_zero() {
                return rest.clone();
            }
            let own = sites.iter().copied().collect();
            session.decide(Sites::Only(&own), monitor.remaining() / (open + 1))
        });
        note(&finding);
        let Verification {
            verdict,
            counterexample,
            reason,
            ..
        } = session.summarize(&finding);
        let (property, place) = (
            sites[0].check.property().name(),
            describe::place(&session.prepared.program, sites[0].span),
        );
        if counterexample.is_some() {
            failures.push((results.len(), finding));
        }
        results.push(CheckResult {
            property,
            place,
            verdict,
            counterexample,
            localization: None,
            reason,
        });
    }
    // A safe verdict on the whole does not lean on the list of checks being complete.
    let all_safe = results
        .iter()
        .all(|result| result.verdict == fpverify_report::Verdict::Safe);
    let whole = first_failure.unwrap_or_else(|| match rest.verdict {
        Verdict::Unknown(_) if all_safe => session.decide(Sites::ALL, monitor.remaining()),
        _ => rest,
    });
    (whole, results, failures)
}
