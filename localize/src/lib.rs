//! Turns a failing run into ranked, confirmed faults and repairs.
//!
//! [`localize`] records the run, finds more runs like it, and gathers evidence about each
//! statement: from unsatisfiable cores and correction sets, from error invariants, from exact and
//! from random rounding, and from trying edits.

mod case;
mod describe;
mod expression;
mod formula;
mod inquiry;
mod invariants;
mod options;
mod oracle;
mod path;
mod rank;
mod repair;
mod rounding;
mod runs;
mod samples;
mod source;
mod subject;
pub mod trace;
mod tuning;

pub use case::names_file;
pub use options::{Granularity, Localizer, Options};

pub use runs::script;
pub use subject::{Build, Host, Subject};

use fpverify_cfa::work::{Budget, Work};
use fpverify_report::Localization;

/// Localizes a failure. When its own work or the outer budget ends, the result is the best ranking so far.
pub fn localize(subject: Subject, options: &Options, outer: &Budget) -> Localization {
    let budget = outer.slice(Work::seconds(options.time.as_secs_f64()));
    match case::Case::new(subject, options, &budget) {
        Some(case) => inquiry::conduct(case, options, &budget),
        None => Localization {
            out_of_time: true,
            ..Localization::default()
        },
    }
}
