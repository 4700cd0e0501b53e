//! Decides what becomes of a system call on a path, so that it acts on the run's overlay.

use super::calls::{Effect, Follow, PathAt};
use super::overlay::{Overlay, Resolved, failure, is_special};
use super::tracee::Tracee;
use libc::{O_ACCMODE, O_CREAT, O_EXCL, O_NOFOLLOW, O_RDONLY, O_TMPFILE, O_TRUNC, O_WRONLY};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The files that may be written because nothing is kept in them.
pub(super) const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

pub(super) enum Answer {
    /// The kernel is to make the call, with these paths for the arguments at these positions.
    Proceed(Vec<(usize, PathBuf)>),
    /// The call is over, with this result.
    Done(i64),
}

const UNCHANGED: Answer = Answer::Proceed(Vec::new());

/// A system call that a thread is about to make.
pub(super) struct Call<'c> {
    pub thread: Tracee<'c>,
    pub arguments: [u64; 6],
}

impl Call<'_> {
    /// The absolute form of a path argument. None if it is empty, and so means a descriptor.
    pub fn path(&self, PathAt(folder, position): PathAt) -> io::Result<Option<PathBuf>> {
        if self.arguments[position] == 0 {
            return Ok(None);
        }
        let text = self.thread.read_text(self.arguments[position])?;
        let base = match folder.map_or(libc::AT_FDCWD, |at| self.arguments[at] as i32) {
            _ if text.as_os_str().is_empty() => return Ok(None),
            _ if text.is_absolute() => return Ok(Some(text)),
            libc::AT_FDCWD => "cwd".into(),
            descriptor => format!("fd/{descriptor}"),
        };
        Ok(Some(fs::read_link(self.thread.entry(&base))?.join(text)))
    }

    /// A path in `/dev` or `/proc` by which this process finds what the thread would.
    pub fn as_seen_from_outside(&self, path: &Path) -> PathBuf {
        let aliases = [
            ("/dev/stdin", "fd/0"),
            ("/dev/stdout", "fd/1"),
            ("/dev/stderr", "fd/2"),
            ("/dev/fd", "fd"),
            ("/proc/self", "."),
            ("/proc/thread-self", "."),
        ];
        let translated = aliases.iter().find_map(|(alias, entry)| {
            let rest = path.strip_prefix(alias).ok()?;
            Some(self.thread.entry(entry).iter().chain(rest).collect())
        });
        translated.unwrap_or_else(|| path.into())
    }

    /// `getcwd`, which must not give away that the current folder is in the overlay.
    pub fn current_folder(&self, overlay: &Overlay) -> io::Result<Answer> {
        let real = fs::read_link(self.thread.entry("cwd"))?;
        let Ok(inner) = real.strip_prefix(overlay.folder) else {
            return Ok(UNCHANGED);
        };
        let text = [b"/", inner.as_os_str().as_bytes(), b"\0"].concat();
        if text.len() as u64 > self.arguments[1] {
            return failure(libc::ERANGE);
        }
        self.thread.write(self.arguments[0], &text)?;
        Ok(Answer::Done(text.len() as i64))
    }

    /// The file that the call opens to write, if any.
    pub fn written_file(&self, at: PathAt, effect: Effect) -> Option<PathBuf> {
        let path = self.path(at).ok()??;
        (writes(self.flags(at, effect)) && !is_special(&path)).then_some(path)
    }

    fn flags(&self, at: PathAt, effect: Effect) -> i32 {
        match effect {
            Effect::Create => O_CREAT | O_WRONLY | O_TRUNC,
            Effect::Truncate => O_WRONLY,
            Effect::Open | Effect::RemoveByFlag => self.arguments[at.1 + 1] as i32,
            _ => 0,
        }
    }

    /// An error is the call's own.
    pub fn redirect(
        &self,
        overlay: &mut Overlay,
        at: PathAt,
        effect: Effect,
    ) -> io::Result<Answer> {
        let flags = self.flags(at, effect);
        let only_reads = match effect {
            Effect::Open => !writes(flags) && flags & O_CREAT == 0,
            _ => matches!(effect, Effect::Read(_)),
        };
        if only_reads && overlay.own.is_empty() {
            return Ok(UNCHANGED);
        }
        let follows = match effect {
            Effect::Open => flags & O_NOFOLLOW == 0 && !is_exclusive(flags),
            Effect::Read(Follow::ByFlag(position)) => {
                self.arguments[position] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0
            }
            Effect::Read(follow) => matches!(follow, Follow::Always),
            _ => matches!(
                effect,
                Effect::Create | Effect::Truncate | Effect::ChangeMode
            ),
        };
        let resolve = |overlay: &Overlay, at, follows| {
            let whole = self.path(at)?;
            whole
                .map(|path| overlay.resolve(&path, follows))
                .transpose()
        };
        let (path, differs) = match (resolve(overlay, at, follows)?, effect) {
            (Some(Resolved::Ordinary { path, differs }), _) => (path, differs),
            _ if only_reads => return Ok(UNCHANGED),
            (Some(Resolved::Special(path)), Effect::Open | Effect::Create)
                if self.may_write_special(overlay, &path) =>
            {
                return Ok(UNCHANGED);
            }
            (_, Effect::ChangeMode) => return Ok(Answer::Done(0)),
            (Some(_), _) => return failure(libc::EACCES),
            (None, _) => return failure(libc::ENOENT),
        };
        let real = match effect {
            Effect::Open | Effect::Create | Effect::Truncate => open(overlay, &path, flags)?,
            Effect::Read(_) => overlay.locate(&path),
            Effect::Make => overlay.claim_new(&path)?,
            Effect::ChangeMode if overlay.is_own(&path) => overlay.locate(&path),
            Effect::ChangeMode => return overlay.metadata(&path).map(|_| Answer::Done(0)),
            Effect::RemoveFile | Effect::RemoveFolder | Effect::RemoveByFlag => {
                let as_folder =
                    matches!(effect, Effect::RemoveFolder) || flags & libc::AT_REMOVEDIR != 0;
                return overlay.remove(&path, as_folder).map(|()| Answer::Done(0));
            }
            Effect::Link(second) | Effect::Rename(second) => {
                let Some(Resolved::Ordinary { path: to, .. }) = resolve(overlay, second, false)?
                else {
                    return failure(libc::EXDEV);
                };
                overlay.metadata(&path)?;
                let (from, to) = match effect {
                    Effect::Link(_) => (overlay.claim(&path, true)?, overlay.claim_new(&to)?),
                    _ => (
                        overlay.claim_entry(&path, true)?,
                        overlay.claim_entry(&to, true)?,
                    ),
                };
                return Ok(Answer::Proceed(vec![(at.1, from), (second.1, to)]));
            }
        };
        Ok(match real == path && !differs {
            true => UNCHANGED,
            false => Answer::Proceed(vec![(at.1, real)]),
        })
    }

    /// Whether a path in `/dev` or `/proc` leads to a sink, to the run's own standard streams, or
    /// to something that only the run has.
    fn may_write_special(&self, overlay: &Overlay, path: &Path) -> bool {
        let path = self.as_seen_from_outside(path);
        let target = fs::read_link(&path).unwrap_or(path);
        let is_stream =
            |entry| fs::read_link(self.thread.entry(entry)).is_ok_and(|own| own == target);
        let name = target.as_os_str().as_bytes();
        SINKS.iter().any(|sink| target == Path::new(sink))
            || target.starts_with(overlay.folder)
            || name.starts_with(b"pipe:")
            || name.starts_with(b"/memfd:")
            || target.starts_with("/dev/pts") && is_stream("fd/1")
    }
}

fn writes(flags: i32) -> bool {
    flags & O_ACCMODE != O_RDONLY || flags & O_TRUNC != 0
}

fn is_exclusive(flags: i32) -> bool {
    flags & O_CREAT != 0 && flags & O_EXCL != 0
}

/// What to open in place of a path.
fn open(overlay: &mut Overlay, path: &Path, flags: i32) -> io::Result<PathBuf> {
    match overlay.metadata(path) {
        Ok(_) if flags & O_TMPFILE == O_TMPFILE => Ok(overlay.folder.into()),
        Ok(_) if is_exclusive(flags) => failure(libc::EEXIST),
        Ok(found) if found.is_dir() => overlay.listing(path),
        Ok(_) if !writes(flags) || overlay.is_own(path) => Ok(overlay.locate(path)),
        Ok(found) if found.is_file() => {
            overlay.require_writable(path)?;
            let own = overlay.claim(path, flags & O_TRUNC == 0)?;
            fs::File::options().append(true).create(true).open(&own)?;
            Ok(own)
        }
        Ok(found) if found.is_symlink() => failure(libc::ELOOP),
        Ok(_) => failure(libc::EACCES),
        Err(_) if flags & O_CREAT != 0 => overlay.claim_entry(path, false),
        Err(error) => Err(error),
    }
}
