//! The checks that a page lists.

use crate::{Backdrop, Counterexample, Diagnostic, Fault, Place, Verdict, Verification};

/// A check, with its own verdict if that is known.
pub(super) struct Check<'a> {
    pub property: &'a str,
    pub place: &'a Place,
    pub verdict: Option<Verdict>,
    pub run: Option<&'a Counterexample>,
    /// The likeliest fault of that run, unless the page is about it anyway.
    pub fault: Option<&'a Fault>,
    pub reason: Option<&'a Diagnostic>,
}

/// The checks that there is something to say about, the worst first.
pub(super) fn checks<'a>(result: &'a Verification, backdrop: &'a Backdrop) -> Vec<Check<'a>> {
    let decided = result.results.iter().map(|check| Check {
        property: check.property.name(),
        place: &check.place,
        verdict: Some(check.verdict.kind()),
        run: check.verdict.counterexample(),
        fault: (check.verdict.localization()).and_then(|found| found.faults.first()),
        reason: check.verdict.reason(),
    });
    let mut checks: Vec<_> = decided.collect();
    checks.sort_by_key(|check| (check.run.is_none(), check.reason.is_none()));
    // Tests say nothing of single checks.
    if checks.is_empty() && result.verdict != Verdict::Unsafe && result.tests.is_none() {
        checks.extend(backdrop.checks.iter().map(|(property, place)| Check {
            property,
            place,
            verdict: Some(result.verdict.kind()).filter(|&verdict| verdict == Verdict::Safe),
            run: None,
            fault: None,
            reason: None,
        }));
    }
    checks
}
