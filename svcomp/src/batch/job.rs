//! The command line that runs a task.

use crate::batch::fingerprint::Fingerprint;
use crate::batch::{Error, Program, at};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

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
    /// The folders that those options search for headers.
    pub include: Vec<PathBuf>,
    /// The hash of the verifier, from [`Settings::hash_binary`].
    pub binary: String,
}

/// A verification to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The verifier's arguments.
    pub arguments: Vec<OsString>,
    /// The files that it may write.
    pub outputs: Vec<OsString>,
    /// The same for two jobs only if one's result stands for the other's.
    pub fingerprint: String,
}

impl Settings {
    /// The hash of the running program.
    pub fn hash_binary() -> Result<String, Error> {
        let path = Path::new("/proc/self/exe");
        let content = std::fs::read(path).map_err(at(path))?;
        Ok(Fingerprint::default().add(content).finish())
    }

    /// The job that verifies a program, and gives each option of `outputs` its file.
    pub fn job(&self, program: &Program, outputs: &[(&str, PathBuf)]) -> Job {
        let limits = self.limits;
        let fixed = [
            "--json".into(),
            format!("--data-model={}", program.data_model),
            format!("--timeout={}", limits.wall.as_secs_f64()),
            format!("--memory={}", limits.megabytes),
            format!("--jobs={}", limits.threads),
        ];
        let mut arguments: Vec<OsString> = program.files.iter().map(Into::into).collect();
        arguments.extend(fixed.iter().chain(&self.options).map(Into::into));
        let property = program.property.iter().map(|value| ("--property", value));
        for (option, value) in property.chain(outputs.iter().map(|(option, file)| (*option, file)))
        {
            arguments.extend([option.into(), value.into()]);
        }

        let mut fingerprint = Fingerprint::default();
        fingerprint
            .add(&self.binary)
            .add(limits.cpu.as_nanos().to_le_bytes());
        for argument in &arguments {
            fingerprint.add(argument.as_encoded_bytes());
        }
        fingerprint.add_sources(program.property.as_slice(), &[]);
        if !fingerprint.add_sources(&program.files, &self.include) {
            fingerprint.add(format!("{:?}", SystemTime::now()));
        }
        Job {
            arguments,
            outputs: outputs.iter().map(|(_, file)| file.into()).collect(),
            fingerprint: fingerprint.finish(),
        }
    }
}
