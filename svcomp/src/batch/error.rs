//! Why a batch cannot go on.

use std::io;
use std::path::{Path, PathBuf};

/// Why a batch cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be used.
    #[error("cannot use {0}: {1}")]
    File(PathBuf, io::Error),
    /// A file is not written.
    #[error(transparent)]
    Output(#[from] fpverify_system::output::Error),
    /// Nothing is left to run.
    #[error("found no task to run")]
    NoTask,
    /// A property that was asked for would not be checked.
    #[error("no task has the property `{0}`")]
    NoSuchProperty(String),
    /// Another batch has the folder.
    #[error("another batch is writing to {0}: choose another --output")]
    Busy(PathBuf),
    /// A journal or a plan is of another version, or is none.
    #[error("{0} was not written by this version of fpverify")]
    Version(PathBuf),
    /// There is nothing to compare with.
    #[error("{0} is not the results of a batch: {1}")]
    Earlier(PathBuf, serde_json::Error),
    /// The system refuses another process.
    #[error("cannot start a task: {0}")]
    Start(io::Error),
    /// A command of Slurm failed.
    #[error("{0} failed: {1}")]
    Slurm(&'static str, String),
    /// This process was asked to stop.
    #[error("interrupted: add --resume to finish the rest")]
    Interrupted,
}

/// Names the file of a failure.
pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::File(path.into(), error)
}
