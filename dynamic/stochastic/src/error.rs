//! Why a program cannot be sampled.

use std::io;
use std::path::{Path, PathBuf};

/// A failure that is not the running program's own.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sources do not compile.
    #[error(transparent)]
    Compile(#[from] fpverify_frontend::Error),
    /// The program cannot be linked or started, or the options do not fit it.
    #[error("{0}")]
    Refused(String),
    /// This process may not trace its children.
    #[error(
        "cannot trace the program ({0}); run fpverify outside any debugger, where a process may \
         use ptrace on its own children"
    )]
    Trace(io::Error),
    /// A file cannot be read.
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    /// A file cannot be written.
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, io::Error),
    /// The system refused something.
    #[error("cannot {0}: {1}")]
    System(&'static str, io::Error),
}

impl Error {
    pub(crate) fn during(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| Self::System(action, error)
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Write(path.into(), error)
    }
}

pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error::Refused(message.into())
}

/// The result of a system call that reports failure by a negative number and `errno`.
pub(crate) fn checked<T: Copy + Into<i64>>(result: T) -> io::Result<T> {
    match result.into() {
        0.. => Ok(result),
        _ => Err(io::Error::last_os_error()),
    }
}
