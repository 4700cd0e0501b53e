//! The command line that runs a task.

use super::definition::Program;
use super::error::{Error, at};
use fpverify_system::THIS_PROGRAM;
use fpverify_system::digest::hash;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What each task may use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// The CPU time of all its threads and processes.
    pub cpu: Duration,
    /// The time from its start to its end.
    pub wall: Duration,
    /// Its memory.
    pub megabytes: u64,
    /// Its threads.
    pub threads: u16,
}

/// What all the jobs of a batch share.
pub struct Settings {
    /// The limits.
    pub limits: Limits,
    /// More options for each verification.
    pub options: Vec<String>,
    /// The hash of the verifier, from [`Settings::hash_binary`].
    pub binary: String,
}

/// A verification to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The verifier's arguments.
    pub arguments: Vec<OsString>,
    /// The files that it may write.
    outputs: Vec<OsString>,
    /// A hash of the verifier and its arguments. What the files hold is not in it: a result has
    /// the digest of what its run really compiled.
    pub fingerprint: String,
}

impl Settings {
    /// The hash of the running program.
    pub fn hash_binary() -> Result<String, Error> {
        let path = Path::new(THIS_PROGRAM);
        let content = std::fs::read(path).map_err(at(path))?;
        Ok(hash([content]))
    }

    /// The job that verifies a program, and gives each option of `outputs` its file. `own` are
    /// options that only this job has.
    pub fn job(&self, program: &Program, outputs: &[(&str, PathBuf)], own: &[String]) -> Job {
        let limits = self.limits;
        let fixed = [
            "--json".into(),
            format!("--timeout={}", limits.wall.as_secs_f64()),
            format!("--task-time={}", limits.cpu.as_secs_f64()),
            format!("--memory={}", limits.megabytes),
            format!("--jobs={}", limits.threads),
        ];
        let mut arguments: Vec<OsString> = program.files.iter().map(Into::into).collect();
        arguments.extend(fixed.iter().chain(&self.options).chain(own).map(Into::into));
        arguments.extend((program.data_model.iter()).map(|it| format!("--data-model={it}").into()));
        let property = program.property.iter().map(|value| ("--property", value));
        for (option, value) in property.chain(outputs.iter().map(|(option, file)| (*option, file)))
        {
            arguments.extend([option.into(), value.into()]);
        }
        let words = arguments.iter().map(|word| word.as_encoded_bytes());
        Job {
            fingerprint: hash([self.binary.as_bytes()].into_iter().chain(words)),
            outputs: outputs.iter().map(|(_, file)| file.into()).collect(),
            arguments,
        }
    }
}

impl Job {
    pub(super) fn outputs(&self) -> impl Iterator<Item = &Path> {
        self.outputs.iter().map(Path::new)
    }

    /// Removes what an earlier batch wrote, where this job has left no result to replace it.
    pub(super) fn remove_outputs(&self) {
        self.outputs()
            .for_each(|path| drop(fpverify_system::output::remove(path, &[])));
    }
}
