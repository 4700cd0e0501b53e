//! Runs one job in a process of its own, under its limits.

use crate::cli::process;
use fpverify_report::batch::{Outcome, Status};
use fpverify_svcomp::batch::{Job, Limits};
use fpverify_system::Scratch;
use serde_json::Value;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

const TICK: Duration = Duration::from_millis(50);
/// The time that the verifier has to say what held it past the wall limit, or to clean up.
const GRACE: Duration = Duration::from_secs(2);

/// The job's outcome, or none if this process was asked to stop.
pub fn run(job: &Job, limits: Limits) -> io::Result<Option<Outcome>> {
    let earlier: Vec<_> = job.outputs.iter().map(version).collect();
    // The file outlives its name, so not even a kill of the batch leaves it behind.
    let mut errors = File::create_new(Scratch::folder()?.path().join("errors"))?;
    let started = Instant::now();
    let mut child = command(job, errors.try_clone()?).spawn()?;
    let (id, stdout) = (child.id() as i32, child.stdout.take());
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(stdout.map(io::read_to_string)));
    let (mut exceeded, mut asked_to_stop) = (None, None::<Instant>);
    let output = loop {
        if let Ok(output) = receiver.recv_timeout(TICK) {
            break output.and_then(Result::ok).unwrap_or_default();
        }
        if let Some(since) = asked_to_stop {
            if since.elapsed() > GRACE {
                signal_group(id, libc::SIGKILL);
            }
            continue;
        }
        let (cpu, bytes) = process::usage(id);
        if cpu > limits.cpu {
            exceeded = Some(out_of_cpu_time());
        } else if started.elapsed() > limits.wall + GRACE {
            exceeded = Some(Outcome::new(Status::Timeout, "out of wall time"));
        } else if bytes >> 20 > limits.megabytes {
            exceeded = Some(Outcome::new(Status::OutOfMemory, "out of memory"));
        } else if process::pending_signal().is_none() {
            continue;
        }
        // Asked and not killed, it removes its temporary files and ends its solvers.
        signal_group(id, libc::SIGTERM);
        asked_to_stop = Some(Instant::now());
    };
    // One that crashed has left its children.
    signal_group(id, libc::SIGKILL);
    let (status, usage) = reap(id)?;
    let wall_seconds = started.elapsed().as_secs_f64();
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
    let cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    let outcome = match exceeded.or_else(|| interpret(status, &output)) {
        _ if cpu_seconds > limits.cpu.as_secs_f64() => out_of_cpu_time(),
        Some(outcome) => outcome,
        None => {
            // Whatever stops a whole batch may have reached the child first.
            std::thread::sleep(TICK);
            let mut said = Vec::new();
            errors.rewind()?;
            errors.take(400).read_to_end(&mut said)?;
            let detail = format!("{status} {}", String::from_utf8_lossy(&said));
            Outcome::new(Status::Crashed, detail.trim())
        }
    };
    if process::pending_signal().is_some() {
        return Ok(None);
    }
    for (output, earlier) in job.outputs.iter().zip(earlier) {
        // What an earlier batch wrote does not go with this result.
        if version(output) == earlier {
            let _ = std::fs::remove_file(output);
        }
    }
    Ok(Some(Outcome {
        cpu_seconds,
        wall_seconds,
        memory_mb: usage.ru_maxrss as u64 / 1024,
        ..outcome
    }))
}

/// What changes when a file is written anew.
fn version(file: &OsString) -> Option<(u64, SystemTime)> {
    let file = std::fs::metadata(file).ok()?;
    Some((file.ino(), file.modified().ok()?))
}

/// The group's leader must not have been reaped.
fn signal_group(leader: i32, signal: i32) {
    // SAFETY: sending a signal touches no memory.
    unsafe { libc::killpg(leader, signal) };
}

fn out_of_cpu_time() -> Outcome {
    Outcome::new(Status::Timeout, "out of CPU time")
}

fn command(job: &Job, errors: File) -> Command {
    // This stays the same program even if its file is replaced.
    let mut command = Command::new("/proc/self/exe");
    command
        .arg0("fpverify")
        .args(&job.arguments)
        .process_group(0);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(errors);
    // SAFETY: `prctl` may be called between `fork` and `exec`. It ends the child with its parent.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            Ok(())
        })
    };
    command
}

fn reap(id: i32) -> io::Result<(ExitStatus, libc::rusage)> {
    // SAFETY: zeros are a valid `rusage`, and both pointers are to live values.
    unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed());
        match libc::wait4(id, &mut status, 0, &mut usage) {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok((ExitStatus::from_raw(status), usage)),
        }
    }
}

/// The outcome, if the exit code and the JSON agree on one.
fn interpret(status: ExitStatus, output: &str) -> Option<Outcome> {
    let result: Value = serde_json::from_str(output).ok()?;
    let reason = result["reason"]["message"].as_str().unwrap_or_default();
    let (verdict, cause) = match (status.code()?, result["verdict"].as_str()) {
        (0, Some("safe")) => (Status::Safe, ""),
        (1, Some("unsafe")) => (Status::Unsafe, "violation"),
        (2, None) => (Status::Malformed, "error"),
        (3, _) if reason.starts_with("out of time") => (Status::Timeout, "reason"),
        (3, _) if reason.starts_with("out of memory") => (Status::OutOfMemory, "reason"),
        (3, _) => (Status::Unknown, "reason"),
        _ => return None,
    };
    let cause = &result[cause];
    let message = cause["message"].as_str().unwrap_or_default();
    let detail = match cause["file"]
        .as_str()
        .and_then(|file| file.rsplit('/').next())
    {
        Some(file) => format!("{message} at {file}:{}", cause["line"]),
        None => message.into(),
    };
    Some(Outcome {
        engine: result["engine"].as_str().unwrap_or_default().into(),
        ..Outcome::new(verdict, detail)
    })
}
