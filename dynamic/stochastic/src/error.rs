//! Why a program could not be compiled or started.

use std::io;

/// A failure that is not the running program's own.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program is for another processor.
    #[error("only x86-64 programs can be run")]
    Target,
    /// The code generator refused a function.
    #[error("cannot make machine code for `{0}`: {1}")]
    Generate(String, String),
    /// The kernel lacks what keeps a program from changing files.
    #[error(
        "cannot protect your files from the program, which takes Linux 6.2 with Landlock and \
         seccomp: {0}; --unconfined runs it with no protection"
    )]
    Confine(String),
    /// The system refused something.
    #[error("cannot {0}: {1}")]
    System(&'static str, io::Error),
}

impl Error {
    pub(crate) fn during(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| Self::System(action, error)
    }
}

/// The result of a system call that reports failure by a negative number and `errno`.
pub(crate) fn checked<T: Copy + Into<i64>>(result: T) -> io::Result<T> {
    match result.into() {
        0.. => Ok(result),
        _ => Err(io::Error::last_os_error()),
    }
}
