//! Which checks are still open, for the report of a verification that runs out of time.

use crate::progress::Progress;
use crate::tableau::conjuncts;
use crate::tuning::invariants::CASE_TERM;
use crate::tuning::schedule::OPEN_RANGES;
use fpverify_cfa::Site;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{Budget, charge};
use fpverify_domains::{Literal, Propagator, Shape};
use fpverify_encoder::{FailureKind, Term, Terms};
use std::collections::BTreeMap;

/// A way to fail that has not been refuted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Failure {
    pub condition: Term,
    /// The conjunct of it that the check is about.
    pub cause: Term,
    /// The check, if the verdict is about it. After any other failure, nothing is known of a run.
    pub site: Option<Site>,
}

impl From<&fpverify_encoder::Failure> for Failure {
    fn from(failure: &fpverify_encoder::Failure) -> Self {
        let site = match failure.kind {
            FailureKind::Violation(site) => Some(site),
            _ => None,
        };
        Self {
            condition: failure.condition,
            cause: failure.cause,
            site,
        }
    }
}

/// Notes that the first failure of every run is among these, and that `context` holds.
pub(crate) fn note(progress: &Progress, terms: &Terms, context: Term, failures: &[Failure]) {
    let mut by_site = BTreeMap::<Site, Vec<&Failure>>::new();
    for failure in failures {
        let Some(site) = failure.site else { return };
        by_site.entry(site).or_default().push(failure);
    }
    let budget = Budget::new(OPEN_RANGES);
    let ranges = |failures: Vec<&Failure>| {
        let mut all = failures
            .into_iter()
            .map(|it| operand_ranges(terms, context, it, &budget));
        let first = all.next()??;
        all.try_fold(first, |all, one| {
            let one =
                one.filter(|one| one.iter().map(Range::sort).eq(all.iter().map(Range::sort)))?;
            Some(all.iter().zip(&one).map(|(a, b)| a.join(b)).collect())
        })
    };
    let mut open: BTreeMap<_, _> = by_site
        .into_iter()
        .map(|(site, all)| (site, ranges(all).unwrap_or_default()))
        .collect();
    progress.update(|snapshot| {
        if let Some(earlier) = &snapshot.open_checks {
            open.retain(|site, _| earlier.contains_key(site));
            for (site, ranges) in &mut open {
                let old = &earlier[site];
                if ranges.is_empty()
                    || old.len() == ranges.len()
                        && old
                            .iter()
                            .zip(&*ranges)
                            .all(|(a, b)| a.sort() == b.sort() && a.is_subset(b))
                {
                    ranges.clone_from(old);
                }
            }
        }
        snapshot.open_checks = Some(open);
    });
}

/// The ranges of the operands of a failure's cause, on the runs that get as far as testing it.
fn operand_ranges(
    terms: &Terms,
    context: Term,
    failure: &Failure,
    budget: &Budget,
) -> Option<Vec<Range>> {
    let (cause, work) = (
        Literal::new(terms, failure.cause, true),
        CASE_TERM * terms.ids().len() as u64,
    );
    let operands = terms.node(cause.term).operands();
    if work > budget.remaining()
        || !matches!(cause.shape(terms), Shape::Atom)
        || operands.iter().any(|&it| terms.sort(it).width() == 1)
    {
        return None;
    }
    charge(work);
    let mut ranges = Propagator::new(terms, &[context, failure.condition, cause.term]);
    let given = conjuncts(
        terms,
        &[context, failure.condition].map(|it| Literal::new(terms, it, true)),
    );
    let others = given.into_iter().filter(|&it| it != cause);
    ranges.assume_all(others).ok()?;
    Some(operands.iter().map(|&it| *ranges.range(it)).collect())
}
