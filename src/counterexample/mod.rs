//! Makes a failing run one that a person can read: simple values, only those that matter, and the
//! part of the ranges in which nothing fails.

mod relevance;
mod round;
mod safe_box;
mod simplest;
mod trials;
mod tuning;

use crate::describe;
use crate::verify::{Finding, Session};
use fpverify_report::{Conclusion, Counterexample, Verification};
use fpverify_solver::{Budget, Verdict};
use trials::Trials;

/// Improves the failure of the verdict and the `others`, which come with their positions among the
/// results. The verdict has been settled, and stands whatever becomes of this.
pub(crate) fn improve(
    session: &Session,
    finding: &mut Finding,
    others: &mut [(usize, Finding)],
    result: &mut Verification,
) {
    let Session {
        request,
        prepared,
        monitor,
    } = session;
    let is_brief = request.verdict_only || request.skip_localization;
    // Nobody reads the inputs of a competition's verdict.
    if is_brief && prepared.selection.allows_contradictions && request.function.is_none() {
        return;
    }
    let (all, work) = (
        monitor.budget(),
        if is_brief {
            tuning::BRIEF
        } else {
            tuning::THOROUGH
        },
    );
    let before = finding.verdict.clone();
    let Some(mut shown) = simplified(session, finding, &all.slice(work)) else {
        return;
    };
    result.verdict = Conclusion::failure(shown.clone());
    if !is_brief && request.function.is_some() {
        monitor.settle(result, finding.failure());
        safe_box::add(session, finding, &mut shown, &all.slice(tuning::BOX));
        result.verdict = Conclusion::failure(shown);
    }
    let (shared, share) = (all.slice(work * 2), work / others.len().clamp(1, 8) as u64);
    for (at, other) in others {
        if other.verdict == before {
            (*other, result.results[*at].verdict) = (finding.clone(), result.verdict.clone());
        } else if let Some(shown) = simplified(session, other, &shared.slice(share)) {
            result.results[*at].verdict = Conclusion::failure(shown);
        }
    }
    monitor.settle(result, finding.failure());
}

/// Replaces a failing run by a simpler one, and describes that.
fn simplified(session: &Session, finding: &mut Finding, budget: &Budget) -> Option<Counterexample> {
    let (run, rounding) = finding.failure()?;
    let sites = [run.site].into();
    let mut trials = Trials::new(session.prepared, run, rounding, &sites, budget)?;
    simplest::simplify(&mut trials, &budget.slice(budget.remaining() * 2 / 3));
    let incidental = relevance::incidental(&mut trials, budget);
    let mut shown = describe::counterexample(session.prepared, &trials.run, rounding);
    for (input, &is_incidental) in shown.inputs.iter_mut().zip(&incidental) {
        input.incidental = is_incidental;
    }
    shown
        .notes
        .extend(match incidental.iter().filter(|&&it| it).count() {
            0 => None,
            1 => Some(
                "one input is left out: it is 0, or as near to that as its range allows".into(),
            ),
            count => Some(format!(
                "{count} inputs are left out: they are 0, or as near to that as their ranges allow"
            )),
        });
    finding.verdict = Verdict::Unsafe(Box::new(trials.run));
    Some(shown)
}
