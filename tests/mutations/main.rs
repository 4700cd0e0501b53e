//! Seeded mutations of valid input: no reader may panic, hang or overflow its stack.
//!
//! A failure prints the seed and the input. `FPVERIFY_SEED=N` starts at that seed, and
//! `FPVERIFY_FACTOR=N` makes each long test N times as long as its quick one.

mod campaign;
#[cfg(target_arch = "x86_64")]
mod executables;
mod formats;
mod mutate;
mod programs;
mod projects;

use campaign::Target;

/// How many times as many cases a long test has as a quick one.
fn long_factor() -> u64 {
    std::env::var("FPVERIFY_FACTOR").map_or(50, |factor| factor.parse().unwrap())
}

/// The seeds of so many cases.
fn seeds(cases: u64) -> std::ops::Range<u64> {
    let first = std::env::var("FPVERIFY_SEED").map_or(0, |seed| seed.parse().unwrap());
    first..first + cases
}

/// A quick and a long test of each target.
macro_rules! tests {
    ($($quick:ident, $long:ident: $target:expr, $cases:expr;)*) => {$(
        #[test]
        fn $quick() {
            Target::run($target, $cases);
        }

        #[test]
        #[ignore = "long"]
        fn $long() {
            Target::run($target, long_factor() * $cases);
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
    conditions, long_conditions: formats::conditions(), 300;
    test_inputs, long_test_inputs: formats::test_inputs(), 200;
    test_outputs, long_test_outputs: formats::test_outputs(), 200;
    project_files, long_project_files: projects::project_files(), 150;
    baselines, long_baselines: projects::baselines(), 100;
}
