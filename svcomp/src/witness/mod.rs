//! SV-COMP witnesses, in YAML 2.0 and GraphML.
//!
//! [`record`] describes a failing run as a witness does, and [`replay`] follows such a description.

mod constraint;
mod graphml;
mod model;
mod record;
mod replay;
mod statements;
mod yaml;

pub use model::{Constraint, Error, InputFile, Location, RESULT, Violation, Witness};
pub use record::record;
pub use replay::{Replay, changed_files, replay};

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
                invariants: Vec::new(),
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
