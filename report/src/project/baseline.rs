//! The findings that a project knows of, as they are stored.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A file of this version is read by every later release.
const VERSION: u32 = 1;

/// What tells one finding from the others. It has no line number, so it survives edits around it.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Identity {
    /// The name of the check.
    pub check: String,
    /// The property that fails, or `unknown`.
    pub kind: String,
    /// The file of a failure, from the project's folder.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// The code that fails, without its spaces; or why there is no verdict.
    pub what: String,
    /// How many findings of the check come before it and are the same in all else.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub repeat: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            check,
            kind,
            file,
            what,
            ..
        } = self;
        match file.is_empty() {
            true => write!(f, "{check}: {kind}, {what}"),
            false => write!(f, "{check}: {kind} at `{what}` in {file}"),
        }
    }
}

/// An entry of a baseline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct KnownFinding {
    /// Which finding it is.
    #[serde(flatten)]
    pub identity: Identity,
    /// Why it is accepted, in the user's words.
    #[serde(default)]
    pub reason: String,
}

/// The findings that do not fail a build.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// The entries.
    pub findings: Vec<KnownFinding>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    fpverify_baseline: u32,
    findings: Vec<KnownFinding>,
}

impl Baseline {
    /// Reads what [`Self::write`] wrote, and the user may have edited.
    pub fn read(text: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            fpverify_baseline: u32,
        }
        match serde_json::from_str::<Head>(text)?.fpverify_baseline {
            VERSION => serde_json::from_str(text).map(|Stored { findings, .. }| Self { findings }),
            other => Err(Error::custom(format!(
                "its version is {other}, and this fpverify reads only {VERSION}"
            ))),
        }
    }

    /// The text of the file. The entries are sorted, so that a change shows as a small difference.
    pub fn write(&self) -> String {
        let mut findings = self.findings.clone();
        findings.sort_by(|a, b| a.identity.cmp(&b.identity));
        findings.dedup_by(|a, b| a.identity == b.identity);
        let stored = Stored {
            fpverify_baseline: VERSION,
            findings,
        };
        serde_json::to_string_pretty(&stored).expect("a baseline is JSON") + "\n"
    }
}
