//! `fpverify init` and `fpverify check`: a project's checks in a file.
//!
//! The keys of that file are turned into options, which clap then reads as those of a command line.
//! So a new option needs nothing here.

mod check;
mod documents;
mod draft;
mod file;
mod init;
mod job;
mod plan;
mod run;

pub use check::Check;
pub use init::Init;

/// The usual name of a project's file.
const USUAL_FILE: &str = "fpverify.toml";
/// How long the preprocessor may take for one file.
const PREPROCESSING: std::time::Duration = std::time::Duration::from_secs(60);
