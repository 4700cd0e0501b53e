//! Results, stored as they come: a header, and then one line of JSON for each.

use crate::batch::{Error, at};
use fpverify_report::batch::{Outcome, Status};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

const HEADER: &str = "{\"fpverify_journal\":1}\n";
const NAME: &str = "journal.jsonl";
const PREVIOUS: &str = "journal.previous.jsonl";

/// Outcomes by the fingerprints of their jobs.
pub type Results = HashMap<String, Outcome>;

#[derive(Serialize, Deserialize)]
struct Record {
    fingerprint: String,
    #[serde(flatten)]
    outcome: Outcome,
}

/// A file of results, open for more.
pub struct Journal {
    path: PathBuf,
    file: File,
    /// The results that stand.
    pub results: Results,
}

/// Whether a folder is a batch's output.
pub(crate) fn is_in(folder: &Path) -> bool {
    folder.join(NAME).exists()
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
        .map(|record| (record.fingerprint, record.outcome))
        .collect())
}

impl Journal {
    /// Takes a folder for one batch. Unless it resumes, what the journal held is set aside.
    pub fn open(folder: &Path, resume: bool) -> Result<Self, Error> {
        std::fs::create_dir_all(folder).map_err(at(folder))?;
        let mut journal = Self::append_to(folder.join(NAME))?;
        match journal.file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(folder.into())),
            // Some file systems of clusters have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }
        if resume {
            journal.results = read(&journal.path)?;
            // The cause may have been outside the task: a missing compiler, or a full disk.
            let is_error = |verdict| matches!(verdict, Status::Crashed | Status::Malformed);
            journal.results.retain(|_, it| !is_error(it.verdict));
        } else if journal.length()? > HEADER.len() as u64 {
            let (old, aside) = (std::fs::read(&journal.path), folder.join(PREVIOUS));
            old.and_then(|old| fpverify_system::write_whole(&aside, &old))
                .map_err(at(&aside))?;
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
    pub fn record(&mut self, fingerprint: &str, outcome: Outcome) -> Result<(), Error> {
        let record = Record {
            fingerprint: fingerprint.into(),
            outcome,
        };
        self.write(&(serde_json::to_string(&record).expect("a record is JSON") + "\n"))?;
        self.results.insert(record.fingerprint, record.outcome);
        Ok(())
    }
}
