//! What a run is given, and what it leaves.

use super::stdin::SharedInput;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// When a run is stopped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The processor time of each process, which is rounded up to seconds.
    pub cpu: Duration,
    pub wall: Duration,
    /// The bytes of data of each process.
    pub memory: u64,
    /// The bytes of the standard output, and of the standard error.
    pub output: usize,
}

/// The surroundings of one run.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub input: &'a SharedInput,
    pub limits: Limits,
    /// An empty folder, by its canonical path, that takes the program's changes to files, each
    /// under its whole path. With none, the program changes the real files.
    pub folder: Option<&'a Path>,
    /// Whether the guide is told of each line of the standard output, as soon as the program prints it.
    pub follows_output: bool,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    Exit(i32),
    Signal(i32),
    #[default]
    OutOfTime,
    TooMuchOutput,
}

/// What a run left.
#[derive(Clone, Debug, Default)]
pub(crate) struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub cpu: Duration,
    /// The paths that it wrote, made or removed, in its own view of the files.
    pub changed: Vec<PathBuf>,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exit(status) => write!(f, "exited with status {status}"),
            Self::Signal(libc::SIGABRT) => f.write_str("aborted"),
            Self::Signal(libc::SIGSEGV) => f.write_str("crashed with a segmentation fault"),
            Self::Signal(libc::SIGFPE) => f.write_str("crashed in an integer division"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::OutOfTime => f.write_str("ran out of time"),
            Self::TooMuchOutput => f.write_str("printed too much"),
        }
    }
}
