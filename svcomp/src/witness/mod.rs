//! SV-COMP witnesses, in YAML 2.0 and GraphML.
//!
//! This crate knows the two formats, and nothing of what a program does.

mod graphml;
mod yaml;

use sha2::{Digest, Sha256};
use std::path::Path;
use std::time::SystemTime;

/// How a witness is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Version 2.0.
    Yaml,
    /// Version 1.0.
    GraphMl,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "yml" | "yaml" => Some(Self::Yaml),
            "graphml" | "xml" => Some(Self::GraphMl),
            _ => None,
        }
    }
}

/// Evidence for a verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    /// The program.
    pub files: Vec<InputFile>,
    /// The property.
    pub specification: String,
    /// Whether the data model is ILP32, or else LP64.
    pub is_32_bit: bool,
    /// The failing run. A correctness witness has none, and is written with no invariants.
    pub violation: Option<Violation>,
}

/// A file of the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// Its path.
    pub name: String,
    /// Its SHA-256 in hexadecimal, if known.
    pub hash: Option<String>,
}

impl InputFile {
    /// The file with this content.
    pub fn new(path: &Path, content: &[u8]) -> Self {
        Self {
            name: path.display().to_string(),
            hash: Some(format!("{:x}", Sha256::digest(content))),
        }
    }
}

/// What a witness says of a failing run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Violation {
    /// What holds on the way, in order.
    pub constraints: Vec<Constraint>,
    /// How many other waypoints were read, such as branches to take or to avoid.
    pub other_waypoints: usize,
    /// Where it fails.
    pub target: Option<Location>,
}

/// Something that holds at a place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// Where.
    pub location: Location,
    /// An expression, in which [`RESULT`] is the value of the call at that place.
    pub expression: String,
    /// The function that is called, if known.
    pub callee: Option<String>,
}

/// The name of a call's value in a [`Constraint`].
pub const RESULT: &str = "\\result";

/// A place in the program.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Location {
    /// The file, if known.
    #[serde(rename = "file_name")]
    pub file: Option<String>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, if known.
    pub column: Option<u32>,
}

/// Why a text is no witness.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is not YAML of the right shape.
    #[error(transparent)]
    Yaml(#[from] serde_saphyr::Error),
    /// It is not XML.
    #[error(transparent)]
    Xml(#[from] roxmltree::Error),
    /// It breaks a rule of its format.
    #[error("{0}")]
    Invalid(String),
}

impl Witness {
    /// Reads a witness.
    pub fn parse(text: &str, format: Format) -> Result<Self, Error> {
        match format {
            Format::Yaml => yaml::parse(text),
            Format::GraphMl => graphml::parse(text),
        }
    }

    /// The text of the witness, made at the time `now`.
    pub fn write(&self, format: Format, now: SystemTime) -> String {
        let time = humantime::format_rfc3339_seconds(now).to_string();
        match format {
            Format::Yaml => yaml::write(self, time),
            Format::GraphMl => graphml::write(self, time),
        }
    }
}

const PRODUCER: &str = "fpverify";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_back() {
        let name = "a: <b> & 'c' \"d\" #.c";
        let at = |line| Location {
            file: Some(name.into()),
            line,
            column: None,
        };
        let constraints = ["\\result == -0.0f", "p[0].x == 1"].map(|expression| Constraint {
            location: at(3),
            expression: expression.into(),
            callee: None,
        });
        let violation = Violation {
            constraints: constraints.into(),
            other_waypoints: 0,
            target: Some(at(9)),
        };
        for violation in [Some(violation), None] {
            let witness = Witness {
                files: vec![InputFile::new(name.as_ref(), b"abc")],
                specification: "CHECK( init(main()), LTL(G ! overflow) )".into(),
                is_32_bit: true,
                violation,
            };
            let hash = witness.files[0].hash.as_ref().unwrap();
            assert!(hash.starts_with("ba7816bf8f01cfea"));
            for format in [Format::Yaml, Format::GraphMl] {
                let text = witness.write(format, SystemTime::UNIX_EPOCH);
                assert_eq!(Witness::parse(&text, format).unwrap(), witness, "{text}");
            }
        }
    }
}
