//! The one rule for the files that a command leaves: an existing file is replaced or removed only
//! if fpverify wrote it. A link is never followed, and a file is written whole or not at all.

mod signature;

pub use signature::{is_ours, seal_harness};

use crate::scratch::Scratch;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// Why a file is not written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command reads it.
    #[error("{0} is an input, and will not be overwritten")]
    Input(PathBuf),
    /// It is somebody else's work.
    #[error(
        "{0} is not as fpverify wrote it, and will not be overwritten: remove it, or choose another name"
    )]
    Foreign(PathBuf),
    /// It is a symbolic link.
    #[error(
        "{0} is a link, and will not be overwritten or followed: remove it, or choose another name"
    )]
    Link(PathBuf),
    /// The system refuses.
    #[error("cannot write {0}: {1}")]
    Io(PathBuf, io::Error),
}

/// What is at a path that may be written.
enum Place {
    Nothing,
    /// A file of fpverify's with these permissions, or an empty one such as `mktemp` makes.
    Replaceable(u32),
    /// A pipe, a terminal or an open descriptor. Writing to it replaces nothing.
    Stream,
}

fn examine(path: &Path, inputs: &[PathBuf]) -> Result<Place, Error> {
    let failed = |error| Error::Io(path.into(), error);
    let found = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Place::Nothing),
        found => found.map_err(failed)?,
    };
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    let kind = found.file_type();
    if let Some(file) = identity(path)
        && inputs.iter().any(|input| identity(input) == Some(file))
    {
        Err(Error::Input(path.into()))
    } else if kind.is_fifo()
        || kind.is_char_device()
        || kind.is_symlink() && descriptors.iter().any(|name| path.starts_with(name))
    {
        Ok(Place::Stream)
    } else if kind.is_symlink() {
        Err(Error::Link(path.into()))
    } else if kind.is_dir() {
        Err(failed(ErrorKind::IsADirectory.into()))
    } else if kind.is_file() && (found.len() == 0 || is_ours(path).map_err(failed)?) {
        Ok(Place::Replaceable(found.mode()))
    } else {
        Err(Error::Foreign(path.into()))
    }
}

/// Refuses, before any work, a path that the rule protects. Whether the system lets it be written
/// shows only later.
pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    match examine(path, inputs) {
        Ok(_) | Err(Error::Io(..)) => Ok(()),
        Err(refusal) => Err(refusal),
    }
}

/// Gives a file all of this content, or leaves it as it was. Its folder is made if it is missing.
/// None of the `inputs` is replaced, under any name, even if fpverify wrote it.
pub fn write(path: &Path, content: &[u8], inputs: &[PathBuf]) -> Result<(), Error> {
    let written = match examine(path, inputs)? {
        Place::Nothing => replace(path, content, 0o666),
        Place::Replaceable(mode) => replace(path, content, mode),
        Place::Stream => (File::options().append(true).open(path))
            .and_then(|mut stream| stream.write_all(content)),
    };
    written.map_err(|error| Error::Io(path.into(), error))
}

/// As [`write`], for a file that people edit too, and that the user has asked to have rewritten.
/// The caller has read it, and so knows that it is of that kind.
pub fn rewrite(path: &Path, content: &[u8]) -> Result<(), Error> {
    match (write(path, content, &[]), path.metadata()) {
        (Err(Error::Foreign(_)), Ok(file)) if file.is_file() => {
            replace(path, content, file.mode()).map_err(|error| Error::Io(path.into(), error))
        }
        (written, _) => written,
    }
}

/// Removes what an earlier run wrote here. Anything else stays, and is no error.
pub fn remove(path: &Path, inputs: &[PathBuf]) -> io::Result<()> {
    match examine(path, inputs) {
        Ok(Place::Replaceable(_)) if path.metadata().is_ok_and(|file| file.len() > 0) => {
            match fs::remove_file(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                removed => removed,
            }
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = Scratch::make(folder, ".fpverify", |draft| {
        let mut options = File::options();
        options.write(true).create_new(true).mode(mode).open(draft)
    })?;
    draft.file.write_all(content)?;
    fs::rename(draft.path(), path)
}
