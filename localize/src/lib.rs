//! Turns a failing run into ranked, confirmed faults and repairs.
//!
//! [`localize`] records the run, finds more runs like it, and gathers evidence about each
//! statement: from unsatisfiable cores and correction sets, from error invariants, from exact and
//! from random rounding, and from trying edits.

mod algebra;
mod case;
mod drift;
mod expression;
mod formula;
mod inquiry;
mod invariants;
mod options;
mod oracle;
mod path;
mod playback;
mod rank;
mod repair;
mod rewriting;
mod rounding;
mod runs;
mod samples;
mod scopes;
mod source;
mod subject;
pub mod trace;
mod tuning;

pub use case::names_file;
pub use options::{Granularity, Localizer, Options};

pub use rewriting::{Rewriting, rewritings};
pub use subject::{Build, Host, Subject};

use fpverify_cfa::work::{Budget, Work};
use fpverify_report::Localization;

/// Localizes a failure. When its own work or the outer budget ends, the result is the best ranking so far.
pub fn localize(subject: Subject, options: &Options, outer: &Budget) -> Localization {
    let budget = outer.slice(Work::seconds(options.time.as_secs_f64()));
    match case::Case::new(subject, options, &budget) {
        Some(case) => inquiry::conduct(case, options, &budget, outer),
        None => Localization {
            out_of_time: true,
            ..Localization::default()
        },
    }
}

/// Only the trace of a failure, and whether that failure depends on what is computed at a place.
pub fn trace_only(
    subject: Subject,
    options: &Options,
    outer: &Budget,
    earlier: fpverify_cfa::Span,
) -> Option<(Localization, bool)> {
    let budget = outer.slice(Work::seconds(options.time.as_secs_f64()));
    let case = case::Case::new(subject, options, &budget)?;
    let depends = (case.slice.ids()).any(|id| case.trace.steps[id].span == earlier);
    let found = Localization {
        trace: playback::play_back(&case, Vec::new(), outer),
        ..Localization::default()
    };
    Some((found, depends))
}
