//! Gathers what a run wrote.

use super::scope::Scope;
use crate::error::Error;
use crate::process::{Ending, Finished};
use crate::tuning::REFERENCE_OUTPUT;
use fpverify_report::stochastic::{STDERR, STDOUT};
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Text(String),
    /// The digest of what is no text, or is too long to be searched for numbers.
    Opaque(Vec<u8>),
}

/// The standard output, the standard error and the files of a run, by name, in that order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outputs(pub(super) Vec<(String, Content)>);

impl Content {
    fn read(mut source: impl Read) -> io::Result<Self> {
        let (mut digest, mut bytes) = (Sha256::new(), Vec::new());
        let mut next = |bytes: &mut Vec<u8>| {
            bytes.clear();
            source
                .by_ref()
                .take(REFERENCE_OUTPUT as u64 + 1)
                .read_to_end(bytes)
        };
        if next(&mut bytes)? <= REFERENCE_OUTPUT && !bytes.contains(&0) {
            return Ok(Self::Text(String::from_utf8_lossy(&bytes).into()));
        }
        while !bytes.is_empty() {
            digest.update(&bytes);
            next(&mut bytes)?;
        }
        Ok(Self::Opaque(digest.finalize().to_vec()))
    }
}

impl Outputs {
    /// Those that are in scope. `folder` has the run's files, each under its whole path.
    pub fn read(run: &Finished, folder: &Path, scope: &Scope) -> Result<Self, Error> {
        let mut outputs = Vec::new();
        for (name, bytes) in [(STDOUT, &run.stdout), (STDERR, &run.stderr)] {
            // The last line of a run that was stopped may be cut in the middle of a number.
            let whole = match run.ending {
                Ending::Exit(_) => bytes.len(),
                _ => bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(0),
            };
            if scope.has_output(name) {
                let text = String::from_utf8_lossy(&bytes[..whole]);
                outputs.push((name.into(), Content::Text(text.into())));
            }
        }
        let current = std::env::current_dir().unwrap_or_default();
        let mut pending: Vec<_> = run.changed.iter().rev().cloned().collect();
        let mut seen = std::collections::BTreeSet::new();
        while let Some(path) = pending.pop() {
            let own = folder.join(path.strip_prefix("/").unwrap_or(&path));
            let Ok(metadata) = own.symlink_metadata() else {
                continue;
            };
            let name = match path.strip_prefix(&current) {
                Ok(inner) if [STDOUT, STDERR].iter().any(|name| inner == *name) => {
                    format!("./{}", inner.display())
                }
                inner => inner.unwrap_or(&path).display().to_string(),
            };
            let failure = |error| Error::Read(path.clone(), error);
            if metadata.is_dir() {
                let entries = fs::read_dir(&own).map_err(failure)?.flatten();
                let start = pending.len();
                pending.extend(entries.map(|entry| path.join(entry.file_name())));
                pending[start..].sort_by(|a, b| b.cmp(a));
            } else if metadata.is_file() && scope.has_output(&name) && seen.insert(name.clone()) {
                let content = File::open(&own).and_then(Content::read);
                outputs.push((name, content.map_err(failure)?));
            }
        }
        Ok(Self(outputs))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }
}
