//! Temporary files and folders, which are all known in one place, so that a process that is ended
//! without its destructors can still remove them.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The temporaries that exist, or none once no more may be made.
static IN_USE: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));

fn in_use() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    // Work that is being abandoned may add an entry while the folder is emptied.
    for _ in 0..100 {
        match fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
            _ => break,
        }
    }
}

/// Removes every temporary of this process, which is about to end, and lets it make no more.
pub fn remove_temporaries() {
    let mut all = in_use();
    all.take().iter().flatten().for_each(|path| remove(path));
}

/// A temporary, which is removed when this is dropped or by [`remove_temporaries`].
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// A new folder in the system's folder for temporaries. An error names that one.
    pub fn folder() -> io::Result<Self> {
        let parent = std::env::temp_dir();
        let made = Self::adopt(|| {
            let folder = tempfile::Builder::new()
                .prefix("fpverify-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(&parent)?;
            Ok(((), folder.keep()))
        });
        made.map(|((), scratch)| scratch).map_err(|error| {
            let (parent, kind) = (parent.display(), error.kind());
            let why = format!("cannot make a temporary folder in {parent} (set TMPDIR): {kind}");
            io::Error::new(kind, why)
        })
    }

    fn adopt<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        let mut all = in_use();
        let all = all.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let (made, path) = make()?;
        all.push(path.clone());
        Ok((made, Self(path)))
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.0);
        if let Some(all) = in_use().as_mut() {
            all.retain(|path| *path != self.0);
        }
    }
}

/// Gives a file all of this content, or leaves it as it was.
pub fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    match path.metadata() {
        // A device or a pipe must not be replaced by a file.
        Ok(existing) if !existing.is_file() => fs::write(path, content),
        Ok(existing) => replace(&path.canonicalize()?, content, existing.permissions()),
        Err(_) => replace(path, content, Permissions::from_mode(0o666)),
    }
}

fn replace(path: &Path, content: &[u8], permissions: Permissions) -> io::Result<()> {
    let (mut file, draft) = Scratch::adopt(|| {
        let draft = tempfile::Builder::new()
            .prefix(".fpverify")
            .permissions(permissions)
            .tempfile_in(path.parent().unwrap_or(path));
        // The draft's name would only confuse a message.
        Ok(draft.map_err(|error| error.kind())?.keep()?)
    })?;
    file.write_all(content)?;
    fs::rename(draft.path(), path)
}
