//! What a witness says, whatever its format.

use sha2::{Digest, Sha256};
use std::path::Path;

pub(super) const PRODUCER: &str = "fpverify";
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Evidence for a verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    /// The program.
    pub files: Vec<InputFile>,
    /// The property.
    pub specification: String,
    /// Whether the data model is ILP32, or else LP64.
    pub is_32_bit: bool,
    /// The failing run. A correctness witness has none.
    pub violation: Option<Violation>,
    /// C expressions that hold at the heads of the loops whose keywords are at these places. Only
    /// YAML has them, and they are not read back.
    pub invariants: Vec<(Location, String)>,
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
