//! A solver in another process, which runs only during our turns and never outlives them.

use std::process::Command;

use fpverify_system::Runner;

use super::worker::Turns;
use super::{Failure, MissingSolver};

const MAX_REPLY_BYTES: usize = 64 << 20;

/// All that `program` prints when it is given `input`, which is never nothing.
pub(super) fn run(
    program: &'static str,
    arguments: &[&str],
    input: String,
    turns: &Turns,
) -> Result<String, Failure> {
    let launch = |error| Failure::Launch(MissingSolver { program, error });
    let runner = Runner::new(Command::new(program).args(arguments)).input(input);
    let mut child = runner.capture(MAX_REPLY_BYTES).start().map_err(launch)?;
    let finished = loop {
        match turns.poll(|time| child.wait(time)).map_err(launch)? {
            Some(finished) => break finished,
            None if turns.is_over() => {
                child.pause();
                turns.proceed()?;
                child.resume();
            }
            None => {}
        }
    };
    let reply = [finished.stdout, finished.stderr].concat();
    let message = match finished.exceeded {
        Some(limit) => limit.to_string(),
        None if reply.is_empty() => "it ended without a word".into(),
        None => return Ok(String::from_utf8_lossy(&reply).into_owned()),
    };
    Err(Failure::Solver {
        solver: program,
        message,
    })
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
