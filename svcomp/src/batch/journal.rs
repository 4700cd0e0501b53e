//! Results, stored as they come: a header, and then one line of JSON for each.

use super::error::{Error, at};
use super::job::Job;
use fpverify_report::batch::{Outcome, Status};
use fpverify_system::output;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

const HEADER: &str = "{\"fpverify_journal\":1}\n";
const NAME: &str = "journal.jsonl";
const PREVIOUS: &str = "journal.previous.jsonl";

/// Records by the fingerprints of their jobs.
pub type Results = HashMap<String, Record>;

/// The result of one job.
#[derive(Serialize, Deserialize)]
pub struct Record {
    fingerprint: String,
    #[serde(flatten)]
    pub(super) outcome: Outcome,
    /// The digest of what was compiled. An error or a crash has none, and so is never kept: its
    /// cause may have been a missing compiler or a full disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) digest: Option<String>,
}

impl Record {
    /// Whether the job reached a verdict, but a file that goes with that is not there.
    pub(super) fn lacks_files(&self, job: &Job) -> bool {
        matches!(self.outcome.verdict, Status::Safe | Status::Unsafe)
            && (self.digest.is_none() || job.outputs().any(|path| !path.is_file()))
    }
}

/// A file of results, open for more.
pub struct Journal {
    path: PathBuf,
    file: File,
    /// The results that stand.
    pub results: Results,
}

/// The results in a file. A line that a kill cut short is no result.
pub(crate) fn read(path: &Path) -> Result<Results, Error> {
    let content = std::fs::read(path).map_err(at(path))?;
    if !content.starts_with(HEADER.as_bytes()) && !HEADER.as_bytes().starts_with(&content) {
        return Err(Error::Version(path.into()));
    }
    let lines = content.split(|&byte| byte == b'\n');
    let records = lines.filter_map(|line| serde_json::from_slice::<Record>(line).ok());
    Ok(records
        .map(|record| (record.fingerprint.clone(), record))
        .collect())
}

impl Journal {
    /// Takes a folder for one batch. Unless it resumes, what the journal held is set aside.
    pub fn open(folder: &Path, resume: bool) -> Result<Self, Error> {
        output::check(&folder.join(PREVIOUS), &[])?;
        let mut journal = Self::append_to(folder.join(NAME))?;
        match journal.file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(folder.into())),
            // Some file systems of clusters have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }
        if resume {
            journal.results = read(&journal.path)?;
        } else if journal.length()? > HEADER.len() as u64 {
            let old = std::fs::read(&journal.path).map_err(at(&journal.path))?;
            output::write(&folder.join(PREVIOUS), &old, &[])?;
        }
        if resume && journal.length()? >= HEADER.len() as u64 {
            // Ends a line that was cut short.
            journal.write("\n")?;
            return Ok(journal);
        }
        journal.restart()
    }

    /// Starts a journal in a file of its own.
    pub(crate) fn create(path: PathBuf) -> Result<Self, Error> {
        Self::append_to(path)?.restart()
    }

    fn append_to(path: PathBuf) -> Result<Self, Error> {
        output::check(&path, &[])?;
        let file = File::options().append(true).create(true).open(&path);
        Ok(Self {
            file: file.map_err(at(&path))?,
            path,
            results: Results::new(),
        })
    }

    fn restart(mut self) -> Result<Self, Error> {
        self.file.set_len(0).map_err(at(&self.path))?;
        self.write(HEADER)?;
        Ok(self)
    }

    fn length(&self) -> Result<u64, Error> {
        Ok(self.file.metadata().map_err(at(&self.path))?.len())
    }

    fn write(&mut self, text: &str) -> Result<(), Error> {
        self.file.write_all(text.as_bytes()).map_err(at(&self.path))
    }

    /// Stores a result.
    pub fn record(
        &mut self,
        fingerprint: &str,
        outcome: Outcome,
        digest: Option<String>,
    ) -> Result<(), Error> {
        let record = Record {
            fingerprint: fingerprint.into(),
            outcome,
            digest,
        };
        self.write(&(serde_json::to_string(&record).expect("a record is JSON") + "\n"))?;
        self.results.insert(fingerprint.into(), record);
        Ok(())
    }

    /// Those of the jobs that have no result.
    pub(super) fn pending<'a>(&self, jobs: &[&'a Job]) -> Vec<&'a Job> {
        let is_pending = |job: &&Job| !self.results.contains_key(&job.fingerprint);
        jobs.iter().copied().filter(is_pending).collect()
    }
}
