//! A solver in another process, which runs only during our turns and never outlives them.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;

use super::worker::Turns;
use super::{Failure, MissingSolver};

const MAX_REPLY_BYTES: u64 = 64 << 20;

/// A child that leads its own process group, so that a wrapper script's children end with it.
struct Group(Child);

impl Group {
    fn signal(&self, signal: libc::c_int) {
        // SAFETY: `kill` touches no memory, and the group's number is ours until the child is reaped.
        unsafe { libc::kill(-(self.0.id() as libc::pid_t), signal) };
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        // The child is gone either way.
        let _ = self.0.wait();
    }
}

fn spawn(program: &str, arguments: &[&str]) -> io::Result<(Group, io::PipeReader)> {
    let (output, writer) = io::pipe()?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is safe between fork and exec. It ends the child even if we are killed.
    unsafe {
        command.pre_exec(
            || match libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            },
        )
    };
    Ok((Group(command.spawn()?), output))
}

/// All that `program` prints when it is given `input`, which is never nothing.
pub(super) fn run(
    program: &'static str,
    arguments: &[&str],
    input: String,
    turns: &Turns,
) -> Result<String, Failure> {
    let launch = |error| Failure::Launch(MissingSolver { program, error });
    let (mut group, output) = spawn(program, arguments).map_err(launch)?;
    let mut stdin = group.0.stdin.take().expect("the input is piped");
    // Both threads end when the child does. If it stops reading, its output tells why.
    thread::Builder::new()
        .spawn(move || stdin.write_all(input.as_bytes()))
        .map_err(launch)?;
    let (sender, replies) = channel();
    let read = move || {
        let mut reply = Vec::new();
        sender.send(
            output
                .take(MAX_REPLY_BYTES)
                .read_to_end(&mut reply)
                .map(|_| reply),
        )
    };
    thread::Builder::new().spawn(read).map_err(launch)?;
    loop {
        match turns.poll(&replies) {
            Ok(Ok(reply)) if !reply.is_empty() => {
                return Ok(String::from_utf8_lossy(&reply).into_owned());
            }
            Err(RecvTimeoutError::Timeout) if turns.is_over() => {
                group.signal(libc::SIGSTOP);
                turns.proceed()?;
                group.signal(libc::SIGCONT);
            }
            Err(RecvTimeoutError::Timeout) => {}
            _ => {
                return Err(Failure::Solver {
                    solver: program,
                    message: "it ended without a word".into(),
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::engine::Answer;
    use crate::sat::worker::Worker;
    use fpverify_cfa::work::{Budget, Work};

    fn worker(program: &'static str, script: String) -> Worker {
        Worker::new(true, move |turns| {
            let reply = run(program, &["-c", &script], "x".repeat(1 << 20), turns);
            Answer::GaveUp(reply.unwrap_or_else(|failure| failure.to_string()))
        })
    }

    fn reply(program: &'static str, script: &str) -> String {
        match worker(program, script.into()).run(&Budget::new(Work::MAX)) {
            Answer::GaveUp(reply) => reply,
            answer => panic!("{answer:?}"),
        }
    }

    #[test]
    fn a_missing_or_crashing_solver_is_named() {
        assert!(
            reply("no-such-solver", "").starts_with("cannot run `no-such-solver`: No such file")
        );
        assert_eq!(
            reply("sh", "kill -KILL $$"),
            "sh gave no answer: it ended without a word"
        );
        assert_eq!(reply("sh", "echo out of memory >&2"), "out of memory\n");
    }

    #[test]
    fn a_hanging_solver_pauses_and_is_gone_afterwards() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("pid");
        let mut worker = worker(
            "sh",
            format!("echo $$ > '{}'; exec sleep 600", file.display()),
        );
        let pid = loop {
            assert_eq!(worker.run(&Budget::new(Work::millis(20))), Answer::Paused);
            if let Some(pid) = std::fs::read_to_string(&file)
                .ok()
                .filter(|pid| pid.ends_with('\n'))
            {
                break pid;
            }
        };
        let entry = Path::new("/proc").join(pid.trim());
        assert!(entry.exists());
        drop(worker);
        assert!(!entry.exists());
    }
}
