//! Which decisions go differently from the reference run.

use crate::describe::place;
use fpverify_cfa::{Op, Program};
use fpverify_report::stochastic::UnstableBranch;
use fpverify_stochastic::{Catalog, History, Outcome};
use std::collections::BTreeMap;

/// Whether a decision itself changed, rather than only being reached more or less often.
fn differs(op: Op, reference: History, sample: History) -> bool {
    if reference.times == sample.times {
        return reference != sample;
    }
    let both = [reference, sample];
    let is_constant =
        both.iter().all(|own| own.sum == 0) || both.iter().all(|own| own.sum == own.times);
    !matches!(op, Op::Float(_)) && !is_constant && both.iter().all(|own| own.times > 0)
}

/// The unstable branches, those that changed most often first.
pub(super) fn unstable(
    program: &Program,
    catalog: &Catalog,
    reference: &Outcome,
    samples: &[&Outcome],
) -> Vec<UnstableBranch> {
    let mut by_span = BTreeMap::new();
    for (id, site) in catalog.decisions.entries() {
        let history = |outcome: &Outcome| outcome.observations.histories[id];
        let changed = samples
            .iter()
            .filter(|own| differs(site.what, history(reference), history(own)));
        if let count @ 1.. = changed.count()
            && !program.functions[site.function].is_model
        {
            let most = by_span.entry(site.span).or_insert(0);
            *most = count.max(*most);
        }
    }
    let branch = |(span, samples)| UnstableBranch {
        place: place(program, span),
        samples,
    };
    let mut branches: Vec<_> = by_span.into_iter().map(branch).collect();
    branches.sort_by_key(|branch| std::cmp::Reverse(branch.samples));
    branches
}
