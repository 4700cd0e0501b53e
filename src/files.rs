//! Writes the files that a command produces.

use crate::Error;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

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
    let written = match path.metadata() {
        // A device or a pipe must not be replaced by a file.
        Ok(existing) if !existing.is_file() => std::fs::write(path, content),
        Ok(_) => path.canonicalize().and_then(|file| replace(&file, content)),
        Err(_) => replace(path, content),
    };
    written.map_err(|error| Error::Write(path.into(), error))
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let draft = tempfile::Builder::new()
        .prefix(".fpverify")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder);
    // The draft's name would only confuse a message.
    let mut draft = draft.map_err(|error| error.kind())?;
    draft.as_file_mut().write_all(content)?;
    draft.persist(path)?;
    Ok(())
}
