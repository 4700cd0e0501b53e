//! Ties a group of processes to this one, so that they die with it even after `kill -9`.
//!
//! `PR_SET_PDEATHSIG` reaches only a direct child, and so would spare the `cc1` that `cc` starts.
//! Instead this process holds both ends of a pipe. When it dies the kernel closes one of them
//! first, and signals the owner of the other. That owner is the group, and the signal is `SIGKILL`.
//! See `O_ASYNC`, `F_SETOWN` and `F_SETSIG` in fcntl(2).

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

/// Linux's number for it, which the `libc` crate lacks.
const F_SETSIG: libc::c_int = 10;

/// Kills one group of processes when it is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct Lifeline(PipeReader, PipeWriter);

impl Lifeline {
    /// One that no group is tied to yet.
    pub fn new() -> io::Result<Self> {
        io::pipe().map(|(reader, writer)| Self(reader, writer))
    }

    /// What a forked child calls to tie itself and its future children. It must lead its group or
    /// be about to. It must then close the descriptors that it inherited, as `exec` does.
    pub fn tie(&self) -> impl Fn() -> io::Result<()> + Send + Sync + 'static {
        let ends = [self.0.as_raw_fd(), self.1.as_raw_fd()];
        move || {
            // SAFETY: these calls touch no memory, and may be made between `fork` and `exec`.
            let is_tied = ends.iter().all(|&end| unsafe {
                libc::fcntl(end, libc::F_SETOWN, -libc::getpid()) == 0
                    && libc::fcntl(end, F_SETSIG, libc::SIGKILL) == 0
                    && libc::fcntl(end, libc::F_SETFL, libc::O_ASYNC) == 0
            });
            is_tied.then_some(()).ok_or_else(io::Error::last_os_error)
        }
    }
}
