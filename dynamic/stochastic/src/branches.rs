//! Which decisions go differently from the reference run.

use crate::observations::History;
use crate::runner::{Reference, Run, Sample};
use crate::sites::{Sites, What};
use fpverify_report::stochastic::UnstableBranch;
use std::cmp::Reverse;

/// Whether a decision itself changed, rather than only being reached more or less often.
fn differs(is_comparison: bool, reference: History, sample: History) -> bool {
    if reference.times == sample.times {
        return reference != sample;
    }
    let both = [reference, sample];
    let is_constant =
        both.iter().all(|own| own.sum == 0) || both.iter().all(|own| own.sum == own.times);
    is_comparison && !is_constant
}

/// The unstable branches, those that changed most often first. A decision that two unperturbed
/// runs make differently is not one.
pub(crate) fn unstable(
    sites: &Sites,
    reference: &Reference,
    samples: &[Sample],
) -> Vec<UnstableBranch> {
    let mut branches = Vec::new();
    for (&id, &expected) in &reference.run.observations.histories {
        let is_comparison = sites.get(id).what
            == What::Decision {
                is_comparison: true,
            };
        let has_changed = |run: &Run| {
            let history = run.observations.histories.get(&id);
            history.is_some_and(|&own| differs(is_comparison, expected, own))
        };
        if let samples @ 1.. = samples.iter().filter(|own| has_changed(&own.run)).count()
            && reference.again.observations.histories.get(&id) == Some(&expected)
        {
            let place = sites.whereabouts(id).place;
            branches.push(UnstableBranch { place, samples });
        }
    }
    branches.sort_by_cached_key(|UnstableBranch { place, samples }| {
        (
            place.file.clone(),
            place.line,
            place.column,
            Reverse(*samples),
        )
    });
    branches.dedup_by(|later, earlier| later.place == earlier.place);
    branches.sort_by_key(|branch| Reverse(branch.samples));
    branches
}
