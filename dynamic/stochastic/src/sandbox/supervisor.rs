//! Performs a sample's system calls on paths, in its overlay.

use super::calls::{Effect, Follow, PathAt, REDIRECTED, Reply};
use super::filter;
use super::overlay::{Overlay, Resolved, c_path, failure};
use crate::error::checked;
use crate::{Error, SharedInput};
use libc::{
    O_ACCMODE, O_CREAT, O_EXCL, O_NOFOLLOW, O_PATH, O_RDONLY, O_TMPFILE, O_TRUNC, O_WRONLY,
};
use std::ffi::OsStr;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

const PATH_BYTES: usize = libc::PATH_MAX as usize;

pub(crate) struct Supervisor<'a> {
    listener: OwnedFd,
    overlay: Overlay<'a>,
    input: &'a SharedInput,
    /// How long the user has taken to give the standard input.
    pub waited: Duration,
}

enum Answer {
    /// The kernel is to make the call after all.
    Proceed,
    Result(i64),
    /// The result is a new descriptor of this file, with these flags.
    File(OwnedFd, i32),
}

/// A system call that a thread of the sample is waiting in.
struct Request(libc::seccomp_notif);

impl Request {
    fn argument(&self, position: usize) -> u64 {
        self.0.data.args[position]
    }

    /// Copies between the sample's memory and `buffer`, as far as that is mapped.
    fn copy(&self, direction: libc::c_long, position: usize, buffer: &mut [u8]) -> io::Result<()> {
        let [local, remote] =
            [buffer.as_mut_ptr() as u64, self.argument(position)].map(|start| libc::iovec {
                iov_base: start as *mut _,
                iov_len: buffer.len(),
            });
        let (pid, one) = (libc::c_long::from(self.0.pid), 1 as libc::c_long);
        // SAFETY: the local range is the buffer, and the kernel checks the other.
        checked(unsafe { libc::syscall(direction, pid, &local, one, &remote, one, 0u64) })?;
        Ok(())
    }

    fn text(&self, position: usize) -> io::Result<PathBuf> {
        let mut buffer = [0; PATH_BYTES];
        self.copy(libc::SYS_process_vm_readv, position, &mut buffer)?;
        match buffer.iter().position(|&byte| byte == 0) {
            Some(end) => Ok(OsStr::from_bytes(&buffer[..end]).into()),
            None => failure(libc::ENAMETOOLONG),
        }
    }

    /// The absolute form of a path argument. None if it is empty, and so means a descriptor.
    fn path(&self, PathAt(folder, position): PathAt) -> io::Result<Option<PathBuf>> {
        if self.argument(position) == 0 {
            return Ok(None);
        }
        let text = self.text(position)?;
        let base = match folder.map_or(libc::AT_FDCWD, |at| self.argument(at) as i32) {
            _ if text.as_os_str().is_empty() => return Ok(None),
            _ if text.is_absolute() => return Ok(Some(text)),
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0.pid),
            descriptor => format!("/proc/{}/fd/{descriptor}", self.0.pid),
        };
        Ok(Some(fs::read_link(base)?.join(text)))
    }

    /// Whether the call needs the content of the standard input.
    fn needs_input(&self, at: Option<PathAt>) -> bool {
        match at.map(|at| self.text(at.1)) {
            Some(Ok(path)) if path.is_absolute() => path == *"/dev/stdin" || path.ends_with("fd/0"),
            _ => self.argument(0) == libc::STDIN_FILENO as u64,
        }
    }
}

impl<'a> Supervisor<'a> {
    /// Takes charge of the child at the other end of `socket`.
    pub fn new(
        socket: &UnixStream,
        folder: &'a Path,
        input: &'a SharedInput,
    ) -> Result<Self, Error> {
        let listener = filter::receive(socket.as_raw_fd());
        Ok(Self {
            listener: listener.map_err(|error| Error::Confine(error.to_string()))?,
            overlay: Overlay::new(folder),
            input,
            waited: Duration::ZERO,
        })
    }

    /// What becomes readable when there is a call to [`answer`](Self::answer).
    pub fn descriptor(&self) -> RawFd {
        self.listener.as_raw_fd()
    }

    pub fn changed(self) -> Vec<PathBuf> {
        self.overlay.own.into_iter().collect()
    }

    /// Deals with one call. Its thread may die at any time, and then nothing is owed to it.
    pub fn answer(&mut self) -> Result<(), Error> {
        // SAFETY: the kernel wants zeros, which are valid.
        let mut request = Request(unsafe { std::mem::zeroed() });
        if self
            .control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request.0)
            .is_err()
        {
            return Ok(());
        }
        let number = libc::c_long::from(request.0.data.nr);
        let call = REDIRECTED.iter().find(|&&(own, ..)| own == number);
        if request.needs_input(call.map(|&(_, at, _)| at)) {
            let start = Instant::now();
            self.input.fill()?;
            self.waited += start.elapsed();
        }
        let answer = call.map(|&(_, at, effect)| self.perform(&request, at, effect));
        let answer = answer.unwrap_or(Ok(Answer::Proceed));
        if let Err(error) = answer.and_then(|answer| self.send(&request, answer)) {
            let code = error.raw_os_error().unwrap_or(libc::EIO);
            let _ = self.respond(&request, 0, -code, 0);
        }
        Ok(())
    }

    fn control<T>(&self, command: libc::Ioctl, data: &mut T) -> io::Result<()> {
        // SAFETY: each caller passes the structure that goes with its command.
        checked(unsafe { libc::ioctl(self.descriptor(), command, std::ptr::from_mut(data)) })?;
        Ok(())
    }

    fn respond(&self, request: &Request, val: i64, error: i32, flags: u32) -> io::Result<()> {
        let id = request.0.id;
        let mut response = libc::seccomp_notif_resp {
            id,
            val,
            error,
            flags,
        };
        self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response)
    }

    fn send(&self, request: &Request, answer: Answer) -> io::Result<()> {
        match answer {
            Answer::Proceed => {
                self.respond(request, 0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32)
            }
            Answer::Result(value) => self.respond(request, value, 0, 0),
            Answer::File(file, flags) => {
                let mut gift = libc::seccomp_notif_addfd {
                    id: request.0.id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd() as u32,
                    newfd: 0,
                    newfd_flags: (flags & libc::O_CLOEXEC) as u32,
                };
                self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut gift)
            }
        }
    }

    fn resolve(
        &self,
        request: &Request,
        at: PathAt,
        follows: bool,
    ) -> io::Result<Option<Resolved>> {
        let resolve = |path: PathBuf| self.overlay.resolve(&path, follows);
        request.path(at)?.map_or(Ok(None), resolve)
    }

    fn perform(&mut self, request: &Request, at: PathAt, effect: Effect) -> io::Result<Answer> {
        let next = |distance: usize| request.argument(at.1 + distance);
        let (flags, mode) = match effect {
            Effect::Create => (O_CREAT | O_WRONLY | O_TRUNC, next(1)),
            _ => (next(1) as i32, next(2)),
        };
        let follows = match effect {
            Effect::Open => flags & (O_NOFOLLOW | O_EXCL) == 0,
            Effect::Inquire(Follow::ByFlag(position), _) => {
                request.argument(position) as i32 & libc::AT_SYMLINK_NOFOLLOW == 0
            }
            Effect::Create | Effect::Truncate | Effect::Inquire(Follow::Always, _) => true,
            _ => false,
        };
        let Some(Resolved { path, differs }) = self.resolve(request, at, follows)? else {
            return Ok(Answer::Proceed);
        };
        match effect {
            Effect::Open | Effect::Create => return self.open(&path, differs, flags, mode),
            Effect::Inquire(..) if !differs => return Ok(Answer::Proceed),
            Effect::Inquire(_, reply) => return self.inquire(request, at, &path, reply),
            Effect::MakeFolder => fs::create_dir(self.overlay.claim_new(&path)?)?,
            Effect::Truncate => match self.open(&path, true, O_WRONLY, 0)? {
                Answer::File(file, _) => fs::File::from(file).set_len(next(1))?,
                _ => return failure(libc::EINVAL),
            },
            Effect::RemoveFile => self.overlay.remove(&path, false)?,
            Effect::RemoveFolder => self.overlay.remove(&path, true)?,
            Effect::RemoveByFlag => self
                .overlay
                .remove(&path, flags & libc::AT_REMOVEDIR != 0)?,
            Effect::SymbolicLink => {
                std::os::unix::fs::symlink(request.text(0)?, self.overlay.claim_new(&path)?)?;
            }
            Effect::Link { to } | Effect::Rename { to, .. } => {
                let Some(Resolved { path: to, .. }) = self.resolve(request, to, false)? else {
                    return failure(libc::EXDEV);
                };
                self.overlay.metadata(&path)?;
                match effect {
                    Effect::Rename { has_flags, .. } => {
                        self.rename(&path, &to, if has_flags { request.argument(4) } else { 0 })?;
                    }
                    _ => {
                        let from = self.overlay.claim(&path, true)?;
                        fs::hard_link(from, self.overlay.claim_new(&to)?)?;
                    }
                }
            }
        }
        Ok(Answer::Result(0))
    }

    fn open(&mut self, path: &Path, differs: bool, flags: i32, mode: u64) -> io::Result<Answer> {
        let writes = flags & O_ACCMODE != O_RDONLY || flags & O_TRUNC != 0;
        let overlay = &mut self.overlay;
        let real = match overlay.metadata(path) {
            Ok(_) if flags & O_TMPFILE == O_TMPFILE => overlay.folder.into(),
            Ok(_) if flags & O_CREAT != 0 && flags & O_EXCL != 0 => return failure(libc::EEXIST),
            Ok(found) if found.is_dir() => overlay.listing(path)?,
            Ok(found) if found.is_file() && writes => {
                overlay.require_writable(path)?;
                let own = overlay.claim(path, flags & O_TRUNC == 0)?;
                fs::File::options().append(true).create(true).open(&own)?;
                own
            }
            Ok(found) if found.is_file() => overlay.locate(path),
            // Opening a pipe or a device could block this thread.
            Ok(_) => return Ok(Answer::Proceed),
            Err(_) if flags & O_CREAT != 0 => overlay.claim_entry(path, false)?,
            Err(error) => return Err(error),
        };
        if real == path && !differs {
            return Ok(Answer::Proceed);
        }
        // A descriptor that only names a path cannot be handed over.
        let own_flags = flags & !O_PATH | libc::O_CLOEXEC;
        // SAFETY: the path is a C string, and the descriptor is new.
        let file = unsafe {
            OwnedFd::from_raw_fd(checked(libc::open(
                c_path(&real)?.as_ptr(),
                own_flags,
                mode,
            ))?)
        };
        Ok(Answer::File(file, flags))
    }

    /// Makes the same call on the real place of `path`, and passes on what it writes.
    fn inquire(
        &self,
        request: &Request,
        at: PathAt,
        path: &Path,
        reply: Reply,
    ) -> io::Result<Answer> {
        let real = c_path(&self.overlay.locate(path))?;
        let (mut arguments, mut buffer) = (request.0.data.args, [0u8; PATH_BYTES]);
        arguments[at.1] = real.as_ptr() as u64;
        if let Reply::Record(position, _) | Reply::Text(position) = reply {
            arguments[position] = buffer.as_mut_ptr() as u64;
        }
        if let Reply::Text(position) = reply {
            arguments[position + 1] = arguments[position + 1].min(PATH_BYTES as u64);
        }
        let ([a, b, c, d, e, _], number) = (arguments, request.0.data.nr.into());
        // SAFETY: the call's only pointers are now the path and a buffer that is large enough.
        let result = checked(unsafe { libc::syscall(number, a, b, c, d, e) })?;
        let (position, bytes) = match reply {
            Reply::Nothing => return Ok(Answer::Result(result)),
            Reply::Record(position, bytes) => (position, bytes),
            Reply::Text(position) => (position, result as usize),
        };
        request.copy(libc::SYS_process_vm_writev, position, &mut buffer[..bytes])?;
        Ok(Answer::Result(result))
    }

    fn rename(&mut self, from: &Path, to: &Path, flags: u64) -> io::Result<()> {
        let from = c_path(&self.overlay.claim_entry(from, true)?)?;
        let to = c_path(&self.overlay.claim_entry(to, true)?)?;
        let here = libc::AT_FDCWD;
        // SAFETY: both paths are C strings.
        checked(unsafe { libc::renameat2(here, from.as_ptr(), here, to.as_ptr(), flags as u32) })?;
        Ok(())
    }
}
