//! Sets of verification tasks: reading them, recording their results, running them under Slurm.
//!
//! A [`Task`] is one program and one property. [`Settings`] turn it into a [`Job`], a command line
//! with a fingerprint of all that its result depends on, and the [`Journal`] keeps the results by
//! fingerprint. The caller starts the processes.

mod collect;
mod definition;
mod fingerprint;
mod job;
mod journal;
pub mod slurm;

pub use collect::{Collection, Selection, collect};
pub use definition::{Program, Task};
pub use job::{Job, Limits, Settings};
pub use journal::{Journal, Results};

use std::io;
use std::path::{Path, PathBuf};

/// Why a batch cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be used.
    #[error("cannot use {0}: {1}")]
    File(PathBuf, io::Error),
    /// Nothing is left to run.
    #[error("found no task to run")]
    NoTask,
    /// Another batch has the folder.
    #[error("another batch is writing to {0}: choose another --output")]
    Busy(PathBuf),
    /// A journal or a plan is of another version, or is none.
    #[error("{0} was not written by this version of fpverify")]
    Version(PathBuf),
    /// A command of Slurm failed.
    #[error("{0} failed: {1}")]
    Slurm(&'static str, String),
}

/// Names the file of a failure.
fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::File(path.into(), error)
}
