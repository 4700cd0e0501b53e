//! Temporary files and folders, which are all known in one place, so that a process that is ended
//! without its destructors can still remove them.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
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
        let made = Self::make(&parent, "fpverify-", |path| {
            DirBuilder::new().mode(0o700).create(path)
        });
        made.map(|((), scratch)| scratch).map_err(|error| {
            let parent = parent.display();
            let why = format!("cannot make a temporary folder in {parent} (set TMPDIR): {error}");
            io::Error::new(error.kind(), why)
        })
    }

    /// Has `create` make something under a new name.
    fn make<T>(
        parent: &Path,
        prefix: &str,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let mut all = in_use();
        let all = all.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let made = tempfile::Builder::new()
            .prefix(prefix)
            .make_in(parent, create)?;
        let (made, path) = made.keep()?;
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

/// Gives a file all of this content, or leaves it as it was. Its folder is made if it is missing.
pub fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    match path.metadata() {
        // A device or a pipe must not be replaced by a file.
        Ok(existing) if !existing.is_file() => fs::write(path, content),
        Ok(existing) => replace(&path.canonicalize()?, content, existing.mode()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => replace(path, content, 0o666),
        Err(error) => Err(error),
    }
}

fn replace(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let (mut file, draft) = Scratch::make(folder, ".fpverify", |draft| {
        File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(draft)
    })?;
    file.write_all(content)?;
    fs::rename(draft.path(), path)
}
