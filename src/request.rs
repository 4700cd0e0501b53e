//! What to verify, and how.

use fpverify_cfa::pass::{Fusion, InputSpec};
use fpverify_cfa::{Property, RoundingMode};
use std::path::PathBuf;

/// Something to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PropertyChoice {
    /// A property, with all its checks.
    Named(Property),
    /// What an SV-COMP property file says.
    File(PathBuf),
}

/// A verification. The default of each field is that of the command line.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The C files.
    pub files: Vec<PathBuf>,
    /// How to compile them.
    pub compile: fpverify_frontend::Options,
    /// What to check; if empty, `reach`, `cast`, `undefined`, `nan` and `abort`; and a run that
    /// is found never to end fails too.
    pub properties: Vec<PropertyChoice>,
    /// The function to start in with inputs for parameters, instead of `main`.
    pub function: Option<String>,
    /// The ranges and lengths of those inputs.
    pub inputs: InputSpec,
    /// The functions that only return any value, and write any through their arguments.
    pub stubs: Vec<String>,
    /// The tests to run `main` on, instead of all inputs.
    pub tests: Option<crate::Tests>,
    /// The rounding modes that a run may start in; if empty, to nearest.
    pub rounding: Vec<RoundingMode>,
    /// Which products the compiler fuses into sums. If not given, the compile commands say.
    pub fusion: Option<Fusion>,
    /// Whether to take the program as it is written, and not as a compiler may fold or rewrite it.
    pub as_written: bool,
    /// Whether subnormals are flushed to zero.
    pub flush_subnormals: bool,
    /// The error of the maths library, if it is not this machine's.
    pub libm_ulps: Option<u32>,
    /// Whether to give a verdict on every check.
    pub every_check: bool,
    /// Whether to do nothing beyond finding the verdict.
    pub verdict_only: bool,
    /// Whether to look for no faults, though for the warnings that a verdict may need.
    pub skip_localization: bool,
    /// How to localize a failure.
    pub localization: fpverify_localize::Options,
    /// Whether to compile and run the program on a counterexample.
    pub confirm_native: bool,
    /// The settings of the engines.
    pub solver: fpverify_solver::Options,
}

impl Request {
    /// The files that it names for reading.
    pub fn named_files(&self) -> impl Iterator<Item = &PathBuf> {
        let property_files = self.properties.iter().filter_map(|choice| match choice {
            PropertyChoice::File(path) => Some(path),
            PropertyChoice::Named(_) => None,
        });
        let commands = &self.compile.compile_commands;
        self.files.iter().chain(commands).chain(property_files)
    }

    pub(crate) fn modes(&self) -> &[RoundingMode] {
        if self.rounding.is_empty() {
            &[RoundingMode::NearestEven]
        } else {
            &self.rounding
        }
    }
}
