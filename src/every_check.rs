//! A verdict on each check.
//!
//! Failures are taken out one at a time until the rest is proved at once. Only if that stalls is
//! each remaining check verified alone.

use crate::describe;
use crate::verify::{Finding, Session};
use fpverify_cfa::{Site, Sites};
use fpverify_report::{CheckResult, Verification};
use fpverify_solver::Verdict;

/// The verdict on the whole, that on each check, and the failures with their positions among those.
pub(crate) fn decide(session: &Session) -> (Finding, Vec<CheckResult>, Vec<(usize, Finding)>) {
    let monitor = session.monitor;
    let mut checks: Vec<(Vec<Site>, Option<Finding>)> = session
        .prepared
        .checks()
        .map(|sites| (sites.to_vec(), None))
        .collect();
    let mut failed: Vec<Site> = Vec::new();
    let mut first_failure = None;
    let mut note = |finding: &Finding| {
        if matches!(finding.verdict, Verdict::Unsafe(_)) && first_failure.is_none() {
            monitor.state().settled = Some(session.summarize(finding));
            first_failure = Some(finding.clone());
        }
    };
    let rest = loop {
        let finding = session.decide(Sites::Except(&failed), monitor.remaining() / 2);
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
        checks[at].1 = Some(finding);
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
            session.decide(Sites::Only(&sites), monitor.remaining() / (open + 1))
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
