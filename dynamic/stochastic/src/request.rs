//! What to sample, and how.

use crate::compare::Scope;
use crate::selection::Selection;
use fpverify_interpreter::stochastic::Rounding;
use fpverify_report::stochastic::Sampling;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// The C header through which a program marks phases and switches perturbation.
pub const HEADER: &str = include_str!("../include/fpverify.h");

/// A program to sample.
#[derive(Clone, Debug)]
pub struct Request {
    /// The sources, objects and libraries. With none, the first argument is a program that is built.
    pub files: Vec<PathBuf>,
    /// How to compile them.
    pub compile: fpverify_frontend::Options,
    /// The libraries, named as for `cc -l`.
    pub libraries: Vec<String>,
    /// Where to look for them, besides the usual places.
    pub library_folders: Vec<PathBuf>,
    /// The function to call instead of `main`.
    pub function: Option<String>,
    /// The program's arguments, or the function's.
    pub arguments: Vec<OsString>,
    /// How perturbed operations round.
    pub rounding: Rounding,
    /// The number of perturbed runs.
    pub samples: usize,
    /// Where all random choices come from.
    pub seed: u64,
    /// Which operations are perturbed.
    pub selection: Selection,
    /// Which numbers are compared.
    pub scope: Scope,
    /// What a sample must pass.
    pub test: Option<Test>,
    /// Where to search for what is to blame.
    pub localize: Option<Space>,
    /// How long that search may go on.
    pub localize_timeout: Duration,
    /// How many of the first operations are followed to find cancellations.
    pub watched: u64,
    /// The wall time of each run, if it is not to be derived from the reference run's.
    pub timeout: Option<Duration>,
    /// The bytes of memory of each run.
    pub memory: u64,
    /// How many runs go on at once.
    pub jobs: usize,
    /// Whether changes to files are redirected.
    pub confined: bool,
    /// A new folder in which to leave what each run wrote.
    pub keep: Option<PathBuf>,
}

impl Request {
    /// What is run, as the user named it.
    pub(crate) fn program(&self) -> String {
        let files = self.files.iter().chain(&self.compile.compile_commands);
        let files = files.map(|file| file.display().to_string());
        let function = self.function.iter().map(|name| format!("{name}()"));
        let arguments = self.arguments.iter().map(|it| it.display().to_string());
        Vec::from_iter(files.chain(function).chain(arguments)).join(" ")
    }

    pub(crate) fn has_sources(&self) -> bool {
        !self.files.is_empty() || self.compile.compile_commands.is_some()
    }
}

/// What a sampling has to tell before it ends.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// What it is about to do. It waits for the listener before it starts another run.
    Status(&'a str),
    /// The result so far, when localizing starts and after each fault that it finds.
    Partial(&'a Sampling),
}

/// What makes a sample pass. In any case it must end as the reference run did.
#[derive(Clone, Debug)]
pub enum Test {
    /// Its output has the same shape, and each number is within one of these distances.
    Tolerance {
        /// The distance over the reference's magnitude.
        relative: f64,
        /// The distance itself.
        absolute: f64,
    },
    /// This shell command succeeds, given the folders of the reference run and of the sample.
    Command(String),
}

/// What a search for the culprits divides a run into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Executables and libraries.
    Objects,
    /// Functions.
    Functions,
    /// Lines of source.
    Lines,
    /// Single operations.
    Operations,
    /// Chains of calls.
    Stacks,
    /// The phases that the program marks.
    Phases,
    /// The stretches between lines of output.
    Output,
}

/// How many samples show, with this confidence, that this share of all runs is as accurate.
///
/// ```
/// use fpverify_stochastic::samples_for;
/// assert_eq!(samples_for(0.95, 0.95), 59);
/// assert_eq!(samples_for(0.999, 0.999), 6905);
/// ```
pub fn samples_for(confidence: f64, probability: f64) -> usize {
    ((-confidence).ln_1p() / probability.ln()).ceil() as usize
}
