//! Reads the files that a request names, and writes those that it produces.

use crate::Error;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    fpverify_system::read_text(path).map_err(|error| Error::Read(path.into(), error))
}

/// Fails if `output` is, under any name, one of the inputs.
pub fn refuse_to_overwrite(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    match identity(output) {
        Some(file) if inputs.iter().any(|input| identity(input) == Some(file)) => {
            Err(Error::Overwrite(output.into()))
        }
        _ => Ok(()),
    }
}

/// Writes a whole file or nothing, and never over one of the inputs.
pub fn write_output(path: &Path, content: &[u8], inputs: &[PathBuf]) -> Result<(), Error> {
    refuse_to_overwrite(path, inputs)?;
    fpverify_system::write_whole(path, content).map_err(|error| Error::Write(path.into(), error))
}
