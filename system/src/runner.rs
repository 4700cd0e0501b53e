//! Runs another program under limits. Neither it nor its children outlive this process.

use crate::lifeline::Lifeline;
use crate::limits::{Exceeded, Limits};
use crate::usage::{Usage, cpu_of};
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use subprocess::unix::{ExitStatusExt as _, JobExt};
use subprocess::{Communicator, Exec, ExecExt, Job, Redirection};

/// The running program. It stays the same even if its file is replaced.
pub const THIS_PROGRAM: &str = "/proc/self/exe";
/// How often a child's usage is compared with its limits.
const TICK: Duration = Duration::from_millis(20);
/// The most bytes that are read between two looks at the clock.
const PORTION: usize = 1 << 20;
/// How many bytes are kept of the start of the standard error, and at least of its end.
const KEPT_ERRORS: usize = 1 << 16;

static DEFAULT_LIMITS: OnceLock<Limits> = OnceLock::new();

/// Limits each child that is given no limits of its own. This is for a command that has no
/// [watchdog](crate::watchdog), which would count the children's usage as the command's.
pub fn set_default_limits(limits: Limits) {
    DEFAULT_LIMITS.get_or_init(|| limits);
}

/// A program that is ready to start.
///
/// ```
/// use fpverify_system::Runner;
/// use std::process::Command;
///
/// let runner = Runner::new(Command::new("tr").args(["a", "b"]));
/// assert_eq!(runner.input("aha").capture(100).run()?.stdout, b"bhb");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Runner {
    exec: Exec,
    limits: Limits,
    most_output: usize,
}

/// A program that has ended, with all its children.
#[derive(Debug)]
pub struct Finished {
    /// How it ended.
    pub status: ExitStatus,
    /// The limit that it was killed for, if any.
    pub exceeded: Option<Exceeded>,
    /// Its standard output, if that was [captured](Runner::capture).
    pub stdout: Vec<u8>,
    /// Its standard error. The middle of a long one is left out.
    pub stderr: Vec<u8>,
    /// What it cost.
    pub usage: Usage,
}

impl Finished {
    /// Whether it exited with 0, within its limits.
    pub fn succeeded(&self) -> bool {
        self.exceeded.is_none() && self.status.success()
    }
}

impl Runner {
    /// Takes the command's program, arguments, variables and folder, but not its streams: by
    /// default the program reads nothing, and its standard output is dropped.
    pub fn new(command: &Command) -> Self {
        let mut exec = Exec::cmd(command.get_program()).args(command.get_args());
        for (name, value) in command.get_envs() {
            exec = match value {
                Some(value) => exec.env(name, value),
                None => exec.env_remove(name),
            };
        }
        if let Some(folder) = command.get_current_dir() {
            exec = exec.cwd(folder);
        }
        if command.get_program() == THIS_PROGRAM {
            exec = exec.arg0("fpverify");
        }
        Self {
            exec: exec.stdin(Redirection::Null).stderr(Redirection::Pipe),
            limits: *DEFAULT_LIMITS.get().unwrap_or(&Limits::NONE),
            most_output: 0,
        }
    }

    /// Gives it this standard input.
    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        let exec = self.exec.stdin(bytes.into());
        Self { exec, ..self }
    }

    /// Keeps its standard output, and kills it if that passes so many bytes.
    pub fn capture(self, most_output: usize) -> Self {
        Self {
            most_output,
            ..self
        }
    }

    /// Kills it if it passes these.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Runs it to its end.
    pub fn run(self) -> io::Result<Finished> {
        let mut child = self.start()?;
        loop {
            if let Some(finished) = child.wait(TICK)? {
                return Ok(finished);
            }
        }
    }

    /// Starts it, in a group of processes of its own.
    pub fn start(self) -> io::Result<Child> {
        let (lifeline, started) = (Lifeline::new()?, Instant::now());
        let exec = self.exec.setpgid().stdout(match self.most_output {
            0 => Redirection::Null,
            _ => Redirection::Pipe,
        });
        // SAFETY: tying makes only system calls, which is allowed between `fork` and `exec`.
        let mut job = unsafe { exec.pre_exec(lifeline.tie()) }.start()?;
        Ok(Child {
            pipes: Some(job.communicate()?.limit_size(PORTION)),
            _lifeline: lifeline,
            job,
            limits: self.limits,
            most_output: self.most_output,
            started,
            usage: Usage::default(),
            exceeded: None,
            stdout: Vec::new(),
            stderr: Vec::new(),
        })
    }
}

/// A running program. Dropping this kills it and its children.
pub struct Child {
    /// None once the program has closed them.
    pipes: Option<Communicator>,
    _lifeline: Lifeline,
    job: Job,
    limits: Limits,
    most_output: usize,
    started: Instant,
    /// As it was last measured.
    usage: Usage,
    exceeded: Option<Exceeded>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Child {
    /// Stops it and its children until they are [resumed](Self::resume).
    pub fn pause(&self) {
        self.signal(libc::SIGSTOP);
    }

    /// Undoes [`Self::pause`].
    pub fn resume(&self) {
        self.signal(libc::SIGCONT);
    }

    /// Asks it to clean up and end.
    pub fn terminate(&self) {
        self.signal(libc::SIGTERM);
    }

    fn signal(&self, signal: i32) {
        // This fails only if they are all gone.
        let _ = self.job.send_signal_group(signal);
    }

    /// Feeds and reads it for about this long, or until it ends. Its limits hold only meanwhile.
    pub fn wait(&mut self, time: Duration) -> io::Result<Option<Finished>> {
        let (called, mut nap) = (Instant::now(), Duration::from_micros(50));
        loop {
            self.exchange(time.min(TICK))?;
            if let Some(cost) = self.cost_if_ended()? {
                return self.finish(&cost).map(Some);
            }
            let wall = self.started.elapsed();
            if wall >= self.usage.wall + TICK {
                self.usage = Usage::of(self.job.pid(), wall);
                self.exceeded = self.exceeded.or(self.limits.exceeded_by(self.usage));
            }
            if self.exceeded.is_some() {
                self.signal(libc::SIGKILL);
            }
            if called.elapsed() >= time {
                return Ok(None);
            } else if self.pipes.is_none() {
                // A program closes its pipes just before it ends.
                std::thread::sleep(nap);
                nap = (2 * nap).min(time).min(TICK);
            }
        }
    }

    /// Moves bytes through the pipes, for about so long.
    fn exchange(&mut self, patience: Duration) -> io::Result<()> {
        let Some(pipes) = self.pipes.take() else {
            return Ok(());
        };
        let mut pipes = pipes.limit_time(patience);
        let before = self.stdout.len() + self.stderr.len();
        let result = pipes.read_to(&mut self.stdout, &mut self.stderr);
        let count = self.stdout.len() + self.stderr.len() - before;
        let is_open = match result {
            Ok(()) => count >= PORTION,
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                true
            }
            Err(error) => return Err(error),
        };
        self.pipes = is_open.then_some(pipes);
        if self.stderr.len() > 2 * KEPT_ERRORS {
            self.stderr
                .drain(KEPT_ERRORS..self.stderr.len() - KEPT_ERRORS);
        }
        if self.stdout.len() > self.most_output {
            (self.exceeded, self.pipes) = (self.exceeded.or(Some(Exceeded::Output)), None);
        }
        Ok(())
    }

    /// Leaves the program unreaped, so that the number of its group is still its own.
    fn cost_if_ended(&self) -> io::Result<Option<libc::rusage>> {
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: zeros are valid for both structures, and the pointers are to live ones. Only the
        // system call, not its wrapper in the C library, gives the usage.
        unsafe {
            let (mut info, mut cost): (libc::siginfo_t, libc::rusage) = std::mem::zeroed();
            let (call, id) = (libc::SYS_waitid, self.job.pid());
            match libc::syscall(call, libc::P_PID, id, &raw mut info, options, &raw mut cost) {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok((info.si_pid() != 0).then_some(cost)),
            }
        }
    }

    fn finish(&mut self, cost: &libc::rusage) -> io::Result<Finished> {
        // Its children may run on, and hold the pipes open.
        self.signal(libc::SIGKILL);
        self.exchange(Duration::ZERO)?;
        crate::digest::note(b"", &self.stdout);
        let status = self.job.wait()?.into_raw();
        Ok(Finished {
            status: ExitStatus::from_raw(status.ok_or(ErrorKind::NotFound)?),
            exceeded: self.exceeded,
            stdout: std::mem::take(&mut self.stdout),
            stderr: std::mem::take(&mut self.stderr),
            usage: Usage {
                wall: self.started.elapsed(),
                // The kernel leaves out those of its children that were killed with it.
                cpu: cpu_of(cost).max(self.usage.cpu),
                memory: cost.ru_maxrss as u64 * 1024,
            },
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Dropping the job then reaps it.
        self.signal(libc::SIGKILL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Runner {
        Runner::new(Command::new("sh").args(["-c", script]))
    }

    #[test]
    fn large_streams_pass_both_ways() {
        let input = vec![b'x'; 3 * PORTION + 5];
        let runner = shell("echo first >&2; tee /dev/stderr; echo last >&2; exit 7");
        let runner = runner.input(input.clone()).capture(input.len());
        let finished = runner.run().unwrap();
        assert_eq!((finished.status.code(), finished.exceeded), (Some(7), None));
        assert!(finished.stdout == input);
        assert_eq!(finished.stderr.len(), 2 * KEPT_ERRORS);
        assert!(finished.stderr.starts_with(b"first") && finished.stderr.ends_with(b"last\n"));
    }

    #[test]
    fn each_limit_covers_a_grandchild() {
        let exceeded = |script: &str, set: fn(&mut Limits)| {
            let mut limits = Limits::NONE;
            set(&mut limits);
            let runner = shell(&format!("({script}); :")).capture(10);
            runner.limits(limits).run().unwrap().exceeded.unwrap()
        };
        let all = [
            exceeded("sleep 600", |it| it.wall = TICK),
            exceeded("while :; do :; done", |it| it.cpu = TICK),
            exceeded("x=x; while :; do x=$x$x; done", |it| it.memory = 20 << 20),
            exceeded("yes", |_| {}),
        ];
        use Exceeded::*;
        assert_eq!(all, [WallTime, CpuTime, Memory, Output]);
    }

    #[test]
    fn what_a_program_leaves_running_does_not_hold_it_up() {
        let finished = shell("sleep 600 & echo done").capture(10).run().unwrap();
        assert!(finished.succeeded() && finished.stdout == b"done\n");
    }
}
