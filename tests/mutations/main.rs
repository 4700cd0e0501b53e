//! Seeded mutations of valid input: no reader may panic, hang or overflow its stack.
//!
//! A failure prints the seed and the input. `FPVERIFY_SEED=N` starts at that seed.

mod campaign;
mod formats;
mod mutate;
mod programs;

use campaign::{Extent, Target};
use std::time::Duration;

const TEN_MINUTES: Extent = Extent::Time(Duration::from_secs(600));

/// A quick and a long test of each target.
macro_rules! tests {
    ($($quick:ident, $long:ident: $target:expr, $cases:expr;)*) => {$(
        #[test]
        fn $quick() {
            Target::run($target, Extent::Cases($cases));
        }

        #[test]
        #[ignore = "long"]
        fn $long() {
            Target::run($target, TEN_MINUTES);
        }
    )*};
}

tests! {
    frontend, long_frontend: programs::preprocessed(), 400;
    reports, long_reports: programs::explained(), 40;
    preprocessor, long_preprocessor: programs::with_directives(), 40;
    ranges, long_ranges: formats::ranges(), 300;
    property_files, long_property_files: formats::property_files(), 300;
    task_definitions, long_task_definitions: formats::task_definitions(), 300;
    sets, long_sets: formats::sets(), 300;
    yaml_witnesses, long_yaml_witnesses: formats::yaml_witnesses(), 300;
    graphml_witnesses, long_graphml_witnesses: formats::graphml_witnesses(), 300;
    compile_commands, long_compile_commands: formats::compile_commands(), 300;
    journals, long_journals: formats::journals(), 300;
}
