//! Runs one job in a process of its own.
//!
//! That process keeps to the job's limits itself, so that it can still give a verdict that it has
//! found, or say what held it up. It is killed only if it goes well past them.

use super::error::Error;
use super::job::{Job, Limits};
use fpverify_report::batch::{Outcome, Status};
use fpverify_report::{Conclusion, Place, ReasonKind, Refusal, Verification, from_json};
use fpverify_system::signals::pending_signal;
use fpverify_system::{self as system, Exceeded, Finished, MAX_FILE_BYTES, Runner, THIS_PROGRAM};
use std::process::Command;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(50);
/// The time past a limit in which the process may write its result, or clean up.
const GRACE: Duration = Duration::from_secs(5);
/// Likewise, the memory.
pub(super) const SPARE_MEGABYTES: u64 = 128;
/// How much of what a crashed process said is kept.
const LAST_WORDS: usize = 400;

/// The job's outcome, and the digest of what it compiled if it came that far and wrote its files.
pub(super) fn run(job: &Job, limits: Limits) -> Result<(Outcome, Option<String>), Error> {
    let finished = execute(job, None, limits)?;
    let (outcome, digest) = interpret(&finished, limits).unwrap_or_else(|| {
        // Whatever stops a whole batch may have reached the task first.
        std::thread::sleep(TICK);
        (failure(&finished), None)
    });
    if pending_signal().is_some() {
        return Err(Error::Interrupted);
    } else if digest.is_none() {
        job.remove_outputs();
    }
    let outcome = Outcome {
        cpu_seconds: finished.usage.cpu.as_secs_f64(),
        wall_seconds: finished.usage.wall.as_secs_f64(),
        memory_mb: finished.usage.memory >> 20,
        ..outcome
    };
    Ok((outcome, digest))
}

/// The digest of what the job would compile now, if that can be compiled.
pub(super) fn digest(job: &Job, limits: Limits) -> Result<Option<String>, Error> {
    let finished = execute(job, Some("--task-digest"), limits)?;
    Ok(String::from_utf8(finished.stdout.clone())
        .ok()
        .filter(|_| finished.succeeded()))
}

fn execute(job: &Job, option: Option<&str>, limits: Limits) -> Result<Finished, Error> {
    let limits = system::Limits {
        wall: limits.wall + GRACE,
        cpu: limits.cpu + GRACE,
        memory: (limits.megabytes.saturating_add(SPARE_MEGABYTES)).saturating_mul(1 << 20),
    };
    let runner = Runner::new(Command::new(THIS_PROGRAM).args(&job.arguments).args(option));
    let started = runner.limits(limits).capture(MAX_FILE_BYTES).start();
    let mut child = started.map_err(Error::Start)?;
    while pending_signal().is_none() {
        if let Some(finished) = child.wait(TICK).map_err(Error::Start)? {
            return Ok(finished);
        }
    }
    child.terminate();
    let _ = child.wait(GRACE);
    Err(Error::Interrupted)
}

/// What the process has printed, if that is a result and its exit code agrees.
fn interpret(finished: &Finished, limits: Limits) -> Option<(Outcome, Option<String>)> {
    let (code, json) = (
        finished.status.code()?,
        str::from_utf8(&finished.stdout).ok()?,
    );
    if let (2, Ok(Refusal { error })) = (code, from_json(json)) {
        let detail = sentence(&error.message, error.place.as_ref());
        return Some((Outcome::new(Status::Malformed, detail), None));
    }
    let result: Verification = from_json(json).ok()?;
    let (status, detail) = match (&result.verdict, code) {
        (Conclusion::Safe, 0 | 2) => (Status::Safe, String::new()),
        (Conclusion::Unsafe { run, .. }, 1 | 2) => {
            let violation = &run.violation;
            (
                Status::Unsafe,
                sentence(&violation.message, Some(&violation.place)),
            )
        }
        (Conclusion::Unknown { reason }, 3 | 2) => {
            let detail = sentence(&reason.diagnostic.message, reason.diagnostic.place.as_ref());
            match reason.kind {
                ReasonKind::OutOfTime if finished.usage.wall < limits.wall => {
                    (Status::Timeout, Exceeded::CpuTime.to_string())
                }
                ReasonKind::OutOfTime | ReasonKind::OutOfWork => (Status::Timeout, detail),
                ReasonKind::OutOfMemory => (Status::OutOfMemory, detail),
                _ => (Status::Unknown, detail),
            }
        }
        _ => return None,
    };
    let warnings = result.warnings.iter();
    let outcome = Outcome {
        engine: result.engine.to_string(),
        warnings: (warnings.map(|it| sentence(&it.message, it.place.as_ref()))).collect(),
        ..Outcome::new(status, detail)
    };
    // With 2, one of its files could not be written.
    Some((outcome, result.digest.filter(|_| code != 2)))
}

/// The outcome of a process that gave no result.
fn failure(finished: &Finished) -> Outcome {
    match finished.exceeded {
        Some(limit @ Exceeded::Memory) => Outcome::new(Status::OutOfMemory, limit.to_string()),
        Some(limit @ (Exceeded::CpuTime | Exceeded::WallTime)) => {
            Outcome::new(Status::Timeout, limit.to_string())
        }
        Some(Exceeded::Output) | None => {
            let said = &finished.stderr[..finished.stderr.len().min(LAST_WORDS)];
            let detail = format!("{} {}", finished.status, String::from_utf8_lossy(said));
            Outcome::new(Status::Crashed, detail.trim())
        }
    }
}

fn sentence(message: &str, place: Option<&Place>) -> String {
    match place {
        Some(Place { file, line, .. }) => {
            let name = file.rsplit('/').next().unwrap_or(file);
            format!("{message} at {name}:{line}")
        }
        None => message.into(),
    }
}
