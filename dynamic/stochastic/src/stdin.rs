//! The standard input that every run gets.

use crate::Error;
use std::fs::File;
use std::io::{self, Read};
use std::sync::Mutex;
use tempfile::NamedTempFile;

/// The most that is kept.
const MAX_BYTES: u64 = 1 << 30;

/// A copy of a stream, which is made when a run first wants it. A program that reads nothing thus
/// never waits for a terminal or a pipe.
pub struct SharedInput {
    source: Mutex<Option<Box<dyn Read + Send>>>,
    copy: NamedTempFile,
}

impl SharedInput {
    /// An input that keeps its copy in `folder`.
    pub fn new(
        source: impl Read + Send + 'static,
        folder: &std::path::Path,
    ) -> Result<Self, Error> {
        Ok(Self {
            source: Mutex::new(Some(Box::new(source))),
            copy: NamedTempFile::new_in(folder).map_err(Error::during("make a temporary file"))?,
        })
    }

    /// A reader with a position of its own. It is empty until [`Self::fill`].
    pub(crate) fn open(&self) -> io::Result<File> {
        File::open(self.copy.path())
    }

    /// Reads the stream to its end, unless that has been done.
    pub(crate) fn fill(&self) -> Result<(), Error> {
        let failure = Error::during("keep the standard input");
        let mut source = self.source.lock().expect("no panic holds the lock");
        if let Some(stream) = source.take() {
            let copied = io::copy(&mut stream.take(MAX_BYTES + 1), &mut self.copy.as_file());
            if copied.map_err(&failure)? > MAX_BYTES {
                return Err(failure(io::Error::other("it is longer than 1 GiB")));
            }
        }
        Ok(())
    }
}
