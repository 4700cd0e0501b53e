//! A copy-on-write view of the whole file system.
//!
//! A path that the run has changed is its *own*, with everything under it: the truth about it,
//! even that it is gone, is at the same path inside the run's folder. Any other is the real one.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Error, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

/// As many symbolic links as the kernel follows.
const MAX_LINKS: u32 = 40;

pub(super) struct Overlay<'a> {
    pub folder: &'a Path,
    pub own: BTreeSet<PathBuf>,
}

/// Where a path leads.
pub(super) enum Resolved {
    /// To this path of the run's view, which is absolute and has no link before its last part.
    /// It `differs` if the kernel would find something else.
    Ordinary { path: PathBuf, differs: bool },
    /// Into `/dev`, `/proc` or `/sys`, by this path.
    Special(PathBuf),
}

pub(super) fn failure<T>(code: i32) -> io::Result<T> {
    Err(Error::from_raw_os_error(code))
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// Whether a path is a view of the kernel rather than a place for files.
pub(super) fn is_special(path: &Path) -> bool {
    let is_device = path.starts_with("/dev") && path != "/dev" && !path.starts_with("/dev/shm");
    is_device || path.starts_with("/proc") || path.starts_with("/sys")
}

impl<'a> Overlay<'a> {
    pub fn new(folder: &'a Path) -> Self {
        let own = BTreeSet::new();
        Self { folder, own }
    }

    pub fn is_own(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.own.contains(ancestor))
    }

    fn shadow(&self, path: &Path) -> PathBuf {
        self.folder.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Where a path really is.
    pub fn locate(&self, path: &Path) -> PathBuf {
        match self.is_own(path) {
            true => self.shadow(path),
            false => path.into(),
        }
    }

    pub fn metadata(&self, path: &Path) -> io::Result<fs::Metadata> {
        fs::symlink_metadata(self.locate(path))
    }

    /// Follows an absolute path.
    pub fn resolve(&self, whole: &Path, follows_last: bool) -> io::Result<Resolved> {
        let inner = whole.strip_prefix(self.folder);
        let (mut differs, mut rest) = (inner.is_ok(), inner.unwrap_or(whole).to_path_buf());
        let (mut path, mut links) = (PathBuf::from("/"), 0);
        loop {
            let mut components = rest.components();
            let Some(component) = components.next() else {
                return Ok(Resolved::Ordinary { path, differs });
            };
            match component {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                _ => path.push(component),
            }
            rest = components.as_path().into();
            if is_special(&path) {
                return Ok(Resolved::Special(path.iter().chain(&rest).collect()));
            }
            differs |= self.own.contains(&path);
            let is_last = rest.as_os_str().is_empty();
            match self.metadata(&path) {
                Ok(found) if found.is_symlink() && (follows_last || !is_last) => {
                    links += 1;
                    if links > MAX_LINKS {
                        return failure(libc::ELOOP);
                    }
                    rest = fs::read_link(self.locate(&path))?.join(rest);
                    path.pop();
                }
                _ if is_last => {}
                Ok(found) if found.is_dir() => {}
                Ok(_) => return failure(libc::ENOTDIR),
                Err(error) => return Err(error),
            }
        }
    }

    /// Fails as the kernel would if the user may not write to this real path.
    pub fn require_writable(&self, path: &Path) -> io::Result<()> {
        if !self.is_own(path) {
            // SAFETY: the path is a C string.
            crate::error::checked(unsafe { libc::access(c_path(path)?.as_ptr(), libc::W_OK) })?;
        }
        Ok(())
    }

    /// Makes a path the run's own, and says where it now is. What is there is copied if
    /// `keeps` says so; otherwise the path is left free.
    pub fn claim(&mut self, path: &Path, keeps: bool) -> io::Result<PathBuf> {
        let shadow = self.shadow(path);
        if self.is_own(path) {
            return Ok(shadow);
        }
        fs::create_dir_all(shadow.parent().unwrap_or(self.folder))?;
        let mut pending = vec![path.to_path_buf()];
        while let Some(real) = pending.pop() {
            let copy = self.shadow(&real);
            let found = fs::symlink_metadata(&real).ok().filter(|_| keeps);
            if found.as_ref().is_some_and(fs::Metadata::is_dir) {
                // The run's folder may be under the one that is being copied into it.
                if real != self.folder {
                    fs::create_dir_all(&copy)?;
                    pending.extend(self.real_entries(&real)?.into_iter().map(|(path, _)| path));
                }
                continue;
            }
            clear(&copy)?;
            match found {
                Some(found) if found.is_symlink() => symlink(fs::read_link(&real)?, copy)?,
                Some(found) if found.is_file() => drop(fs::copy(&real, copy)?),
                _ => {}
            }
        }
        self.own.insert(path.into());
        Ok(shadow)
    }

    /// As [`Self::claim`], for a change to the folder that holds the path.
    pub fn claim_entry(&mut self, path: &Path, keeps: bool) -> io::Result<PathBuf> {
        self.require_writable(path.parent().unwrap_or(path))?;
        self.claim(path, keeps)
    }

    /// Claims a path at which nothing may be yet.
    pub fn claim_new(&mut self, path: &Path) -> io::Result<PathBuf> {
        match self.metadata(path) {
            Ok(_) => failure(libc::EEXIST),
            Err(_) => self.claim_entry(path, false),
        }
    }

    /// The entries of a real folder that the run has not changed, and whether each is a folder.
    fn real_entries(&self, folder: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if !self.own.contains(&entry.path()) {
                entries.push((entry.path(), entry.file_type()?.is_dir()));
            }
        }
        Ok(entries)
    }

    /// A folder that lists what the run should see in this one. Unchanged entries appear there
    /// as empty stand-ins, which nothing ever opens.
    pub fn listing(&self, folder: &Path) -> io::Result<PathBuf> {
        let has_changes = self.own.iter().any(|own| own.parent() == Some(folder));
        if self.is_own(folder) || !has_changes {
            return Ok(self.locate(folder));
        }
        for (entry, is_folder) in self.real_entries(folder)? {
            match is_folder {
                true => fs::create_dir_all(self.shadow(&entry))?,
                false => drop(File::create(self.shadow(&entry))?),
            }
        }
        Ok(self.shadow(folder))
    }

    pub fn remove(&mut self, path: &Path, as_folder: bool) -> io::Result<()> {
        match (self.metadata(path)?.is_dir(), as_folder) {
            (true, false) => failure(libc::EISDIR),
            (false, true) => failure(libc::ENOTDIR),
            (true, true) if fs::read_dir(self.listing(path)?)?.next().is_some() => {
                failure(libc::ENOTEMPTY)
            }
            _ => clear(&self.claim_entry(path, false)?),
        }
    }
}

/// Removes whatever is at a path inside the run's folder.
fn clear(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
