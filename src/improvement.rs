//! Rewrites an unstable formula, and measures what that gains.

use crate::Request;
use crate::prepare::Prepared;
use fpverify_accuracy::{Campaign, Instability, Study, Subject};
use fpverify_cfa::work::{Budget, Work};
use fpverify_interpreter::Script;
use fpverify_localize::rewritings;
use fpverify_report::search::{Improvement, Magnitude};

/// The work of finding rewritings, at an effort of 1 or less.
const REWRITING_WORK: Work = Work::millis(600);
/// The most that are measured.
const MAX_MEASURED: usize = 6;
/// How many times smaller the error must be to be worth an edit, or a longer edit.
const GAIN: f64 = 2.0;

pub(crate) fn improve(
    (request, prepared): (&Request, &Prepared),
    (campaign, study): (&Campaign, Study),
    subject: &Subject,
    unstable: &Instability,
    outer: &Budget,
) -> Option<Improvement> {
    let script = |point: &Vec<_>| Script {
        inputs: subject.values(point),
        ..Script::default()
    };
    let runs: Vec<_> = unstable.points.iter().map(script).collect();
    let budget = outer.slice(REWRITING_WORK.scaled(campaign.goal.effort.max(1.0)));
    let mut places = unstable.places.clone();
    places.retain(|it| {
        request
            .files
            .contains(&subject.program.sources[it.file].path)
    });
    let mut all = rewritings(subject.task_on(&subject.program), &places, &runs, &budget);
    all.sort_by_key(|it| it.repair.diff.len());
    let mut best = None::<Improvement>;
    for rewriting in all
        .into_iter()
        .take(MAX_MEASURED)
        .take_while(|_| !outer.is_spent())
    {
        let edited = prepared.with_text(request, rewriting.file, &rewriting.text);
        let edited = edited.and_then(|it| Subject::new(it.program, &it.entry, study).ok());
        let after = edited.and_then(|it| campaign.error_after(subject, &it, unstable));
        let bar = best.as_ref().map_or(unstable.ulps, |it| it.after.0);
        if let Some(after) = after.filter(|it| it * GAIN < bar) {
            best = Some(Improvement {
                repair: rewriting.repair,
                before: Magnitude(unstable.ulps),
                after: Magnitude(after),
            });
        }
    }
    best
}
