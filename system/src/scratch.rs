//! Temporary files and folders. They are all known in one place, so that a process that is ended
//! without its destructors can still remove them. What a killed one leaves, the next removes.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

const PREFIX: &str = "fpverify-";
/// The file that marks a folder as a temporary one. It is made once the folder is locked, and the
/// kernel drops that lock when its process dies.
const MARK: &str = ".fpverify-scratch";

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

/// The paths of the temporaries that exist.
pub(crate) fn temporaries() -> Vec<PathBuf> {
    in_use().clone().unwrap_or_default()
}

/// Removes every temporary of this process, which is about to end, and lets it make no more.
pub(crate) fn remove_temporaries() {
    let mut all = in_use();
    all.take().iter().flatten().for_each(|path| remove(path));
}

/// Removes the temporary folders that this user's killed runs have left.
pub fn clear_abandoned() {
    // SAFETY: this call has no arguments, and cannot fail.
    let user = unsafe { libc::geteuid() };
    for entry in fs::read_dir(std::env::temp_dir())
        .into_iter()
        .flatten()
        .flatten()
    {
        if (entry.file_name().as_encoded_bytes()).starts_with(PREFIX.as_bytes())
            && (entry.metadata()).is_ok_and(|it| it.is_dir() && it.uid() == user)
            && entry.path().join(MARK).exists()
            && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            remove(&entry.path());
        }
    }
}

/// A temporary, which is removed when this is dropped or the process ends.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    /// The temporary itself, open.
    pub(crate) file: File,
}

impl Scratch {
    /// A new folder in the system's folder for temporaries. An error names that one.
    pub fn folder() -> io::Result<Self> {
        static CLEAR: Once = Once::new();
        CLEAR.call_once(clear_abandoned);
        let parent = std::env::temp_dir();
        let made = Self::make(&parent, PREFIX, |path| {
            DirBuilder::new().mode(0o700).create(path)?;
            let folder = File::open(path)?;
            // Where there are no locks, nobody could tell that the folder is still in use.
            if folder.try_lock().is_ok() {
                let _ = File::create(path.join(MARK));
            }
            Ok(folder)
        });
        made.map_err(|error| {
            let parent = parent.display();
            let why = format!("cannot make a temporary folder in {parent} (set TMPDIR): {error}");
            io::Error::new(error.kind(), why)
        })
    }

    /// Has `create` make something under a new name.
    pub(crate) fn make(
        parent: &Path,
        prefix: &str,
        create: impl FnMut(&Path) -> io::Result<File>,
    ) -> io::Result<Self> {
        let mut all = in_use();
        let all = all.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let made = tempfile::Builder::new()
            .prefix(prefix)
            .make_in(parent, create)?;
        let (file, path) = made.keep()?;
        all.push(path.clone());
        Ok(Self { path, file })
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
        if let Some(all) = in_use().as_mut() {
            all.retain(|path| *path != self.path);
        }
    }
}
