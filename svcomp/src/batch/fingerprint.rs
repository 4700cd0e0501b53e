//! A hash of all that a result depends on.

use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn add(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.update(bytes.as_ref().len().to_le_bytes());
        self.0.update(bytes);
        self
    }

    /// Adds the files, and whatever they may include from their own folders or from `folders`.
    /// Returns false if a macro names a header, which is then not covered.
    pub fn add_sources(&mut self, files: &[PathBuf], folders: &[PathBuf]) -> bool {
        let (mut pending, mut seen) = (files.to_vec(), HashSet::new());
        let mut is_complete = true;
        while let Some(file) = pending.pop() {
            let own = file.parent().and_then(|folder| folder.canonicalize().ok());
            if !file.is_file() || !seen.insert((own.clone(), file.file_name().map(PathBuf::from))) {
                continue;
            }
            let content = fpverify_system::read(&file).unwrap_or_default();
            self.add(file.as_os_str().as_encoded_bytes()).add(&content);
            let text = fpverify_system::decode(&content);
            for header in text.split(['\n', '\r']).filter_map(included) {
                is_complete &= header.is_some();
                let places = own.iter().chain(folders);
                pending.extend(places.filter_map(|folder| Some(folder.join(header?))));
            }
        }
        is_complete
    }

    pub fn finish(&self) -> String {
        format!("{:x}", self.0.clone().finalize())
    }
}

/// For an `#include` line, its header, if it is spelled out.
fn included(line: &str) -> Option<Option<&Path>> {
    let directive = line.split_once('#')?.1.trim_start();
    let operand = directive
        .strip_prefix("include")?
        .trim_start_matches("_next")
        .trim_start();
    let name = operand
        .strip_prefix(['"', '<'])
        .and_then(|rest| rest.split_once(['"', '>']));
    Some(name.map(|(name, _)| name.as_ref()))
}
