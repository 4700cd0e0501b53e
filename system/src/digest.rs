//! A hash of all that this process takes in: the files that it reads, and what the programs that
//! it runs print. Two runs with the same options and the same digest have compiled the same
//! program, however its headers were found and whenever they were changed.

use crate::scratch::temporaries;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The hash of each text so far, while they are collected. Threads read in any order.
static TEXTS: Mutex<Option<BTreeSet<String>>> = Mutex::new(None);

fn texts() -> MutexGuard<'static, Option<BTreeSet<String>>> {
    TEXTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The SHA-256 of a list of texts, in hexadecimal.
pub fn hash(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part.as_ref().len().to_le_bytes());
        hash.update(part);
    }
    format!("{:x}", hash.finalize())
}

/// What `sha256sum` gives for a file, unless it is a temporary one or no regular file.
pub fn of_stored_file(path: &Path) -> Option<String> {
    let is_stored = path.is_file() && !temporaries().iter().any(|folder| path.starts_with(folder));
    let bytes = is_stored.then(|| std::fs::read(path).ok())??;
    Some(format!("{:x}", Sha256::digest(bytes)))
}

/// Starts to collect.
pub fn start() {
    *texts() = Some(BTreeSet::new());
}

/// Ends collecting, and gives the digest if it was started.
pub fn finish() -> Option<String> {
    texts().take().map(hash)
}

/// Adds a text and where it is from. Temporaries have new names in each run, so a line that names
/// one, as a preprocessor's line marker does, is left out.
pub(crate) fn note(origin: &[u8], text: &[u8]) {
    if texts().is_none() {
        return;
    }
    let temporaries = temporaries();
    let names: Vec<_> = temporaries.iter().flat_map(|it| it.file_name()).collect();
    let is_lasting = |line: &&[u8]| {
        let mut parts = line.split(|&byte| byte == b'/');
        !parts.any(|part| names.iter().any(|name| name.as_encoded_bytes() == part))
    };
    let lines = [origin]
        .into_iter()
        .chain(text.split(|&byte| byte == b'\n'));
    let hash = hash(lines.filter(is_lasting));
    texts().as_mut().map(|all| all.insert(hash));
}
