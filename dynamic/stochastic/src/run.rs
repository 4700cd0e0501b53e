//! Runs compiled code in a child process, and waits for it.

use crate::child::{Descriptors, become_sample};
use crate::error::checked;
use crate::journal::Journal;
use crate::sandbox::{self, Supervisor};
use crate::{Code, Error, Observations, SharedInput, Start, Switches};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The program's stack. Only what is used is ever mapped.
const STACK_BYTES: usize = 64 << 20;
/// How much of the standard error is kept.
const ERROR_BYTES: usize = 1 << 20;

/// When a run is stopped.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The processor time, which is rounded up to seconds.
    pub cpu: Duration,
    /// The wall time.
    pub wall: Duration,
    /// The bytes of data.
    pub memory: u64,
    /// The bytes of standard output.
    pub output: usize,
}

/// One run.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// How the program is called.
    pub start: &'a Start<'a>,
    /// Its standard input.
    pub input: &'a SharedInput,
    /// Where its random choices come from.
    pub seed: u64,
    /// What to perturb, if the code is switched.
    pub switches: &'a Switches,
    /// How many operations watching code follows to find cancellations.
    pub watched: u64,
    /// When to stop it.
    pub limits: Limits,
    /// An empty folder, by its canonical path, that takes the program's changes to files, each
    /// under its whole path. With none, the program changes the real files.
    pub folder: Option<&'a Path>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// With this exit status.
    Exit(i32),
    /// Of this signal.
    Signal(i32),
    /// It was stopped for taking too long.
    #[default]
    OutOfTime,
    /// It was stopped for printing too much.
    TooMuchOutput,
}

/// What a run did.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// What it printed.
    pub stdout: Vec<u8>,
    /// The start of its standard error.
    pub stderr: Vec<u8>,
    /// The processor time that it took.
    pub cpu: Duration,
    /// The paths that it wrote, made or removed, in its own view of the files.
    pub changed: Vec<PathBuf>,
    /// What its code recorded.
    pub observations: Observations,
}

/// Runs a program to its end, whatever that is.
pub fn run(code: &Code, job: &Job) -> Result<Outcome, Error> {
    // The thread is confined with the child, for good, and its stack becomes the child's.
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, || launch(code, job));
        let joined = thread.map_err(Error::during("start a thread"))?.join();
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn launch(code: &Code, job: &Job) -> Result<Outcome, Error> {
    let failure = Error::during("start a process");
    let catalog = &code.image.catalog;
    let journal = Journal::new(catalog)?;
    match job.folder {
        Some(folder) => sandbox::confine_thread(folder)?,
        None => job.input.fill()?,
    }
    let input = job.input.open().map_err(&failure)?;
    let (stdout, child_stdout) = io::pipe().map_err(&failure)?;
    let (stderr, child_stderr) = io::pipe().map_err(&failure)?;
    let (socket, child_socket) = UnixStream::pair().map_err(&failure)?;
    let given = Descriptors {
        standard: [
            input.as_raw_fd(),
            child_stdout.as_raw_fd(),
            child_stderr.as_raw_fd(),
        ],
        supervisor: job.folder.map(|_| child_socket.as_raw_fd()),
    };
    // SAFETY: the child uses the C library, which survives a fork, and takes no lock of Rust's
    // that the parent ever holds.
    let mut child = match checked(unsafe { libc::fork() }).map_err(&failure)? {
        0 => become_sample(code, job, &journal, &given),
        pid => Child {
            pid,
            is_reaped: false,
        },
    };
    drop((child_stdout, child_stderr, child_socket));
    let supervisor = job
        .folder
        .map(|folder| Supervisor::new(&socket, folder, job.input));
    let mut supervisor = supervisor.transpose()?;
    let mut streams = [
        Stream::new(stdout.into(), job.limits.output.saturating_add(1)),
        Stream::new(stderr.into(), ERROR_BYTES),
    ];
    let stopped = attend(&child, &mut streams, supervisor.as_mut(), job.limits)?;
    let (ending, cpu) = child.end();
    let [stdout, stderr] = streams.map(|stream| stream.text);
    Ok(Outcome {
        ending: stopped.unwrap_or(ending),
        stdout,
        stderr,
        cpu,
        changed: supervisor.map(Supervisor::changed).unwrap_or_default(),
        observations: journal.read(catalog, &code.counters),
    })
}

/// Collects output and answers system calls until the child ends, or says why it must be stopped.
fn attend(
    child: &Child,
    streams: &mut [Stream; 2],
    mut supervisor: Option<&mut Supervisor>,
    limits: Limits,
) -> Result<Option<Ending>, Error> {
    let failure = Error::during("wait for a process");
    let end = child.descriptor().map_err(&failure)?;
    let started = Instant::now();
    loop {
        let excused = supervisor.as_ref().map_or(Duration::ZERO, |own| own.waited);
        let Some(left) = (limits.wall + excused).checked_sub(started.elapsed()) else {
            return Ok(Some(Ending::OutOfTime));
        };
        let listener = supervisor.as_ref().map_or(-1, |own| own.descriptor());
        let descriptors = [
            streams[0].descriptor(),
            streams[1].descriptor(),
            listener,
            end.as_raw_fd(),
        ];
        let mut polled = descriptors.map(|fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        });
        let milliseconds = (left.as_millis() + 1).min(i32::MAX as u128) as i32;
        // SAFETY: the array has that many entries. An interruption only means another turn.
        unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as _, milliseconds) };
        let [out, error, call, has_ended] = polled.map(|entry| entry.revents);
        for (stream, events) in streams.iter_mut().zip([out, error]) {
            if events != 0 {
                stream.read_some().map_err(&failure)?;
            }
        }
        if streams[0].text.len() > limits.output {
            return Ok(Some(Ending::TooMuchOutput));
        } else if has_ended != 0 && out | error == 0 {
            return Ok(None);
        } else if let Some(supervisor) = supervisor.as_mut().filter(|_| call & libc::POLLIN != 0) {
            supervisor.answer()?;
        }
    }
}

struct Stream {
    pipe: Option<File>,
    text: Vec<u8>,
    capacity: usize,
}

impl Stream {
    fn new(pipe: OwnedFd, capacity: usize) -> Self {
        Self {
            pipe: Some(pipe.into()),
            text: Vec::new(),
            capacity,
        }
    }

    fn descriptor(&self) -> i32 {
        self.pipe.as_ref().map_or(-1, File::as_raw_fd)
    }

    fn read_some(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1 << 14];
        match self
            .pipe
            .as_mut()
            .map_or(Ok(0), |pipe| pipe.read(&mut buffer))?
        {
            0 => self.pipe = None,
            length => self
                .text
                .extend(&buffer[..length.min(self.capacity - self.text.len())]),
        }
        Ok(())
    }
}

/// A child process, which leads a group. Neither outlives this.
struct Child {
    pid: i32,
    is_reaped: bool,
}

impl Child {
    /// A descriptor that becomes readable when the child ends.
    fn descriptor(&self) -> io::Result<OwnedFd> {
        // SAFETY: the call makes a new descriptor.
        unsafe {
            let descriptor = checked(libc::syscall(libc::SYS_pidfd_open, self.pid, 0))?;
            Ok(OwnedFd::from_raw_fd(descriptor as i32))
        }
    }

    /// Kills what is left, and tells how the child ended and the processor time that it took.
    fn end(&mut self) -> (Ending, Duration) {
        let mut status = 0;
        self.is_reaped = true;
        // SAFETY: until it is reaped, the number is the child's own. Zeros are a valid `rusage`.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::kill(-self.pid, libc::SIGKILL);
            libc::kill(self.pid, libc::SIGKILL);
            libc::wait4(self.pid, &mut status, 0, &mut usage);
            usage
        };
        let ending = match libc::WTERMSIG(status) {
            0 => Ending::Exit(libc::WEXITSTATUS(status)),
            libc::SIGXCPU => Ending::OutOfTime,
            signal => Ending::Signal(signal),
        };
        let time =
            |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
        (ending, time(usage.ru_utime) + time(usage.ru_stime))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.is_reaped {
            self.end();
        }
    }
}
