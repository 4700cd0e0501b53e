//! The standard input that every run gets.

use crate::error::Error;
use crate::tuning::MAX_INPUT_BYTES;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;
use tempfile::NamedTempFile;

/// A copy of a stream, which is made when a run first reads it. A program that reads nothing thus
/// never waits for a terminal or a pipe.
pub(crate) struct SharedInput {
    source: Mutex<Option<File>>,
    /// Whether the source is a file, which can be copied without waiting.
    pub(super) is_file: bool,
    copy: NamedTempFile,
}

impl SharedInput {
    /// An input that keeps its copy in `folder`. With no source, it is empty.
    pub fn new(source: Option<File>, folder: &Path) -> Result<Self, Error> {
        let metadata = source.as_ref().and_then(|source| source.metadata().ok());
        Ok(Self {
            source: Mutex::new(source),
            is_file: metadata.is_some_and(|metadata| metadata.is_file()),
            copy: NamedTempFile::new_in(folder).map_err(Error::during("make a temporary file"))?,
        })
    }

    /// A reader with a position of its own. It is empty until [`Self::fill`].
    pub(super) fn open(&self) -> io::Result<File> {
        File::open(self.copy.path())
    }

    /// Whether a path leads to the copy.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        let identity = |path| fs::metadata(path).map(|own| (own.dev(), own.ino())).ok();
        identity(path) == identity(self.copy.path())
    }

    /// Reads the stream to its end, unless that has been done.
    pub(super) fn fill(&self) -> Result<(), Error> {
        let failure = Error::during("keep the standard input");
        let mut source = self.source.lock().expect("no panic holds the lock");
        if let Some(stream) = source.take() {
            let mut limited = stream.take(MAX_INPUT_BYTES + 1);
            let copied = io::copy(&mut limited, &mut self.copy.as_file());
            if copied.map_err(&failure)? > MAX_INPUT_BYTES {
                return Err(failure(io::Error::other("it is longer than 1 GiB")));
            }
        }
        Ok(())
    }
}
