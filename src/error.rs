//! Why a request was refused.

use fpverify_cfa::pass::EntryError;
use fpverify_report::{Diagnostic, Excerpt, Place};
use fpverify_solver::sat::{EmitError, MissingSolver, UnsupportedEncoding};
use std::path::PathBuf;

/// Bad usage or bad input.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program does not compile.
    #[error(transparent)]
    Compile(#[from] fpverify_frontend::Error),
    /// The options do not fit the program.
    #[error(transparent)]
    Entry(#[from] EntryError),
    /// The solver does not understand the encoding.
    #[error(transparent)]
    Encoding(#[from] UnsupportedEncoding),
    /// The solver is not installed.
    #[error(transparent)]
    Solver(#[from] MissingSolver),
    /// The query cannot be written.
    #[error(transparent)]
    Emit(#[from] EmitError),
    /// The program cannot be sampled.
    #[cfg(target_arch = "x86_64")]
    #[error(transparent)]
    Stochastic(#[from] crate::stochastic::Error),
    /// A file cannot be read.
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, std::io::Error),
    /// A file cannot be written.
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, std::io::Error),
    /// There is no room for temporary files.
    #[error(transparent)]
    Scratch(std::io::Error),
    /// An output is not written.
    #[error(transparent)]
    Output(#[from] fpverify_system::output::Error),
    /// A property file asks for something that cannot be checked.
    #[error("{0}: `{1}` is not a property that can be checked")]
    PropertyFile(PathBuf, String),
    /// A test cannot be used, for this reason.
    #[error("{0}: {1}")]
    Test(PathBuf, &'static str),
    /// A witness cannot be used, for this reason.
    #[error("{0}: {1}")]
    Witness(PathBuf, String),
    /// The program has no check of these properties.
    #[error("the program contains nothing to check for {0}")]
    NothingToCheck(String),
    /// No run gets past an assumption.
    #[error("{}", .0.message)]
    Contradiction(Box<Diagnostic>),
    /// What is to be trusted is not part of the program.
    #[error("--trust {0}: the program has no such file or function")]
    NothingToTrust(String),
    /// An error is stated for something that is no input.
    #[error("--input-error {0}: no input that is a float has this name")]
    NoInputForError(String),
    /// The function cannot be searched as asked.
    #[error(transparent)]
    Search(#[from] fpverify_accuracy::Misfit),
    /// The options contradict each other or the compile commands.
    #[error("{0}")]
    Conflict(&'static str),
}

impl Error {
    /// The error with its place, for a report.
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Stochastic(crate::stochastic::Error::Compile(error)) => {
                Self::Compile(error.clone()).diagnostic()
            }
            Self::Compile(error) => {
                let place = error.place.as_ref().map(|place| Place {
                    file: place.path.display().to_string(),
                    line: place.line,
                    column: place.column,
                    excerpt: Excerpt::at_column(place.source_line.as_str().into(), place.column),
                });
                Diagnostic::new(&error.message).at(place)
            }
            Self::Contradiction(diagnostic) => (**diagnostic).clone(),
            Self::NothingToCheck(_) => Diagnostic::advice(
                self.to_string(),
                "add an `assert`, or name a --property of operations, such as `overflow`",
            ),
            _ => Diagnostic::new(self.to_string()),
        }
    }
}
