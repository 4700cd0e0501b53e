//! What is done with a program, and the command line that does it.

use crate::cases::Case;
use crate::program::{EXECUTABLE, TESTS};
use fpverify_cfa::{Property, RoundingMode};
use fpverify_solver::sat::QueryFormat;

/// The wall time after which a case counts as unanswered.
pub const TIMEOUT_SECONDS: u64 = 30;
pub const SAMPLES: usize = 4;
/// The samples of delta debugging. Four would miss a single bad rounding once in sixteen runs.
pub const DEBUGGING_SAMPLES: usize = 16;
/// What a sample of delta debugging must meet.
pub const TOLERANCE: f64 = 1e-9;
pub const SEARCHED: &str = "exponential";
pub const SEARCHED_RANGE: &str = "x=-20..20";

#[derive(Clone, Copy)]
pub enum Job {
    /// Verify with the defaults, which include the check for a vacuous proof.
    Prove,
    /// Find the verdict alone.
    Verdict,
    /// Verify `f(a, n)` for any `n` up to the size, and elements from 0 to 1.
    AnyLength(&'static str),
    /// Verify `step` after `start`, called so often, with a range for each signal.
    Steps(&'static str),
    Property(Property),
    /// Verify in one rounding mode, or in any.
    Rounding(Option<RoundingMode>),
    EveryCheck,
    /// Localize with the named algorithm.
    Localize(&'static str),
    Output(Output),
    /// Sample in the named mode.
    Stochastic(&'static str),
    /// Sample a program that is already built.
    Built,
    DeltaDebugging,
    Search,
    /// Bound the error of `dot(x)`, for as many elements from -1 to 1 as the size.
    Bound,
    /// Find the fault from a folder of tests.
    Tests,
    Batch,
    /// Run the checks of a project's file.
    Check,
}

#[derive(Clone, Copy)]
pub enum Output {
    Terminal,
    Json,
    Html,
    Sarif,
    /// In the file of this name.
    Witness(&'static str),
    Harness,
    Query(QueryFormat),
}

impl Output {
    /// The option that asks for a file, and the file.
    pub fn file(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Html => Some(("--report", "report.html")),
            Self::Sarif => Some(("--sarif", "log.sarif")),
            Self::Witness(file) => Some(("--witness", file)),
            Self::Harness => Some(("--harness", "harness.c")),
            Self::Terminal | Self::Json | Self::Query(_) => None,
        }
    }

    /// Whether it shows the faults and the trace, which only localizing finds.
    pub fn shows_faults(self) -> bool {
        matches!(self, Self::Terminal | Self::Json | Self::Html | Self::Sarif)
    }

    fn options(self) -> String {
        let depth = match self.shows_faults() {
            true => "--localizer rounding",
            false => "--verdict-only",
        };
        match (self, self.file()) {
            (Self::Query(QueryFormat::Dimacs), _) => "--emit dimacs".into(),
            (Self::Query(QueryFormat::Smt2), _) => "--emit smt2".into(),
            (Self::Json, _) => format!("{depth} --json"),
            (_, Some((option, file))) => format!("{depth} {option} {file}"),
            (_, None) => depth.into(),
        }
    }
}

pub fn rounding_name(mode: Option<RoundingMode>) -> &'static str {
    mode.map_or("any", fpverify::rounding_name)
}

pub fn signal_ranges(size: u32) -> impl Iterator<Item = String> {
    (0..size).map(|at| format!("in.s{at}=-1..{}", at % 100))
}

/// The arguments of `fpverify`. Every case has one thread, so that CPU time measures the work.
pub fn arguments(case: &Case, size: u32) -> Vec<String> {
    let options = match case.job {
        Job::Prove => String::new(),
        Job::Verdict => "--verdict-only".into(),
        Job::AnyLength(name) => {
            format!("--function {name} --length a=n --range n=1..{size} --range a=0..1")
        }
        Job::Steps(times) => {
            let ranges: String = signal_ranges(size)
                .map(|range| format!(" --range {range}"))
                .collect();
            format!("--function step --init start() --repeat {times}{ranges}")
        }
        Job::Property(property) => format!("--property {}", property.name()),
        Job::Rounding(mode) => format!("--rounding {}", rounding_name(mode)),
        Job::EveryCheck => "--all --verdict-only".into(),
        Job::Localize(name) => format!("--localizer {name}"),
        Job::Output(output) => output.options(),
        Job::Stochastic(mode) => format!("stochastic --rounding {mode} --samples {SAMPLES}"),
        Job::DeltaDebugging => {
            format!("stochastic --samples {DEBUGGING_SAMPLES} --tolerance {TOLERANCE} --localize")
        }
        Job::Search => format!("search --function {SEARCHED} --range {SEARCHED_RANGE}"),
        Job::Bound => format!("bound --function dot --length x={size} --range x=-1..1"),
        Job::Tests => format!("--tests {TESTS}"),
        Job::Built => format!("stochastic --samples {SAMPLES}"),
        Job::Batch => "batch".into(),
        Job::Check => return ["check", "--jobs", "1"].map(String::from).into(),
    };
    let page = match case.job {
        Job::Output(Output::Html | Output::Query(_)) | Job::Batch => "",
        _ => "--no-report",
    };
    let options = format!("{options} {page} --jobs 1 --timeout {TIMEOUT_SECONDS}");
    let files = match case.job {
        Job::Built => vec!["--".into(), EXECUTABLE.into()],
        _ => case.program.files(size),
    };
    (options.split_whitespace().map(String::from))
        .chain(files.iter().map(|file| file.display().to_string()))
        .collect()
}
