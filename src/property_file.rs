//! Turns the user's choice of properties, SV-COMP's property files included, into checks.

use crate::files::read_text;
use crate::{Error, PropertyChoice};
use fpverify_cfa::{Check, Properties, Property};
use std::path::Path;

const DEFAULT: [Property; 3] = [Property::Reach, Property::Cast, Property::Undefined];

/// What is to be checked.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub properties: Properties,
    pub names: Vec<String>,
    /// The label that a file forbids.
    pub error_label: Option<String>,
    pub from_file: bool,
}

impl Selection {
    pub fn new(choices: &[PropertyChoice]) -> Result<Self, Error> {
        let mut selection = Self::default();
        let default = DEFAULT.map(PropertyChoice::Named);
        for choice in if choices.is_empty() {
            &default
        } else {
            choices
        } {
            let name = match choice {
                PropertyChoice::Named(property) => {
                    selection.properties = selection.properties.with(*property);
                    property.name().into()
                }
                PropertyChoice::File(path) => {
                    selection.read(path)?;
                    path.display().to_string()
                }
            };
            if !selection.names.contains(&name) {
                selection.names.push(name);
            }
        }
        Ok(selection)
    }

    fn read(&mut self, path: &Path) -> Result<(), Error> {
        let text = read_text(path)?;
        let text = text.trim();
        self.from_file = true;
        // An empty file has one empty line, which is no property.
        for line in text
            .split('\n')
            .filter(|line| text.is_empty() || !line.trim().is_empty())
        {
            self.add(line)
                .ok_or_else(|| Error::PropertyFile(path.into(), line.trim().into()))?;
        }
        Ok(())
    }

    fn add(&mut self, line: &str) -> Option<()> {
        use Check::*;
        let line: String = line.split_whitespace().collect();
        let checks: &[Check] = match line
            .strip_prefix("CHECK(init(main()),LTL(G")?
            .strip_suffix("))")?
        {
            "!call(reach_error())" | "!call(__VERIFIER_error())" => &[ErrorCall],
            "!overflow" => &[SignedOverflow, DivisionOverflow],
            "valid-free" => &[InvalidFree],
            "valid-deref" => &[Bounds, NullPointer, DanglingPointer, ReadOnly],
            "def-behavior" => {
                self.properties = self
                    .properties
                    .with(Property::Cast)
                    .with(Property::Undefined);
                &[]
            }
            other => {
                let label = other.strip_prefix("!label(")?.strip_suffix(')')?;
                (self.error_label.get_or_insert_with(|| label.into()) == label)
                    .then_some(&[ErrorLabel])?
            }
        };
        self.properties = checks
            .iter()
            .copied()
            .fold(self.properties, Properties::with_check);
        Some(())
    }
}
