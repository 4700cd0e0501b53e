//! Starts a run, and sees it to its end.

use super::child;
use super::guide::Guide;
use super::job::{Ending, Finished, Job};
use super::streams::{Stopwatch, collect};
use super::tracer::{self, Tracer};
use crate::error::{Error, checked};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;

/// Does work that [runs](run) a program. A tracer waits for any child of its thread, so it needs a
/// thread that has no others.
pub(crate) fn on_own_thread<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, work);
        let joined = thread.map_err(Error::during("start a thread"))?.join();
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The two ends of a standard output. To a terminal, libraries write each line at once.
fn output_ends(is_terminal: bool) -> io::Result<(OwnedFd, OwnedFd)> {
    if !is_terminal {
        return io::pipe().map(|(reader, writer)| (reader.into(), writer.into()));
    }
    let (mut reader, mut writer) = (0, 0);
    // SAFETY: zeros are valid settings, and the two descriptors are new.
    unsafe {
        let mut settings = std::mem::zeroed();
        libc::cfmakeraw(&mut settings);
        checked(libc::openpty(
            &mut reader,
            &mut writer,
            std::ptr::null_mut(),
            &settings,
            std::ptr::null(),
        ))?;
        Ok((OwnedFd::from_raw_fd(reader), OwnedFd::from_raw_fd(writer)))
    }
}

/// Runs a program to its end, whatever that is. The command has its file, its name and its arguments.
pub(crate) fn run(
    job: &Job,
    command: &[OsString],
    guide: &mut dyn Guide,
) -> Result<Finished, Error> {
    let failure = Error::during("start a process");
    let input = job.input.open().map_err(&failure)?;
    let (stdout, child_stdout) = output_ends(job.follows_output).map_err(&failure)?;
    let (stderr, child_stderr) = io::pipe().map_err(&failure)?;
    let (end, before_end) = io::pipe().map_err(&failure)?;
    let (mut socket, mut child_socket) = UnixStream::pair().map_err(&failure)?;
    let rules = tracer::rules(job);
    // SAFETY: the child uses the C library, which survives a fork, and takes no lock of Rust's
    // that the parent ever holds.
    let first = checked(unsafe { libc::fork() }).map_err(&failure)?;
    if first == 0 {
        let standard = [
            input.as_raw_fd(),
            child_stdout.as_raw_fd(),
            child_stderr.as_raw_fd(),
        ];
        let complaint = match child::prepare(job, standard, &child_socket, &rules) {
            Ok(()) => child::execute(command, job.limits.memory),
            Err(error) => format!("cannot set up a process: {error}"),
        };
        let _ = child_socket.write_all(complaint.as_bytes());
        // SAFETY: exiting is always allowed.
        unsafe { libc::_exit(1) }
    }
    drop((child_stdout, child_stderr, child_socket));
    let seized = tracer::seize(first);
    match seized {
        Ok(()) => drop(socket.write_all(&[0])),
        Err(_) => tracer::kill(first),
    }

    let (stopwatch, alive) = (Stopwatch::start(), Mutex::new(Some(first)));
    let take_alive = || alive.lock().expect("no panic holds the lock").take();
    let mut tracer = Tracer::new(job, &stopwatch, guide);
    let (last, ([stdout, stderr], stopped)) = std::thread::scope(|scope| {
        let collector = scope.spawn(|| {
            let collected = collect([stdout, stderr.into()], &end, job.limits, &stopwatch);
            take_alive().into_iter().for_each(tracer::kill);
            collected
        });
        let last = tracer.follow(first, || _ = take_alive());
        drop(before_end);
        (last, collector.join().expect("collecting does not panic"))
    });
    seized.map_err(Error::Trace)?;
    let last = last?;

    let mut complaint = String::new();
    let _ = socket.set_nonblocking(true);
    let _ = socket.read_to_string(&mut complaint);
    if !complaint.is_empty() {
        return Err(Error::Refused(complaint));
    }
    let ending = match libc::WTERMSIG(last.status) {
        0 => Ending::Exit(libc::WEXITSTATUS(last.status)),
        libc::SIGXCPU => Ending::OutOfTime,
        signal => Ending::Signal(signal),
    };
    Ok(Finished {
        ending: stopped.unwrap_or(ending),
        stdout,
        stderr,
        cpu: last.cpu,
        changed: tracer.changed(),
    })
}
