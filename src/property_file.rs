//! Turns the user's choice of properties, SV-COMP's property files included, into checks.

use crate::files::read_text;
use crate::{Error, PropertyChoice};
use fpverify_cfa::{Check, Properties, Property};
use fpverify_svcomp::property::{Formula, formulas};
use std::path::Path;

const DEFAULT: [Property; 5] = [
    Property::Reach,
    Property::Cast,
    Property::Undefined,
    Property::Nan,
    Property::Abort,
];

/// What is to be checked.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub properties: Properties,
    pub names: Vec<String>,
    /// The label that a file forbids.
    pub error_label: Option<String>,
    /// Whether the user named no property. Loops are then watched, but need not be shown to end.
    pub is_default: bool,
    /// Whether a program with no check is safe, rather than bad input.
    pub allows_no_checks: bool,
    /// Whether a program is safe if its assumptions contradict each other, as in SV-COMP.
    pub allows_contradictions: bool,
    /// Whether a property file asks.
    pub is_from_file: bool,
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
        selection.is_default = choices.is_empty();
        if selection.is_default {
            selection.properties = selection.properties.with(Property::Termination);
        }
        selection.properties = selection.properties.assuming_termination(true);
        let is_reach = |choice: &PropertyChoice| *choice == PropertyChoice::Named(Property::Reach);
        let is_file = |choice: &PropertyChoice| matches!(choice, PropertyChoice::File(_));
        selection.allows_no_checks = !choices.iter().all(is_reach);
        selection.is_from_file = choices.iter().any(is_file);
        selection.allows_contradictions =
            selection.is_from_file || !choices.is_empty() && choices.iter().all(is_reach);
        Ok(selection)
    }

    /// Adds the ways in which a run can end before its output is complete, which fail a test.
    pub fn require_normal_end(&mut self) {
        let endings = [Property::Reach, Property::Abort, Property::Termination];
        self.properties = endings.into_iter().fold(self.properties, Properties::with);
        self.allows_no_checks = true;
    }

    fn read(&mut self, path: &Path) -> Result<(), Error> {
        for (line, formula) in formulas(&read_text(path)?) {
            (formula.and_then(|formula| self.add(formula)))
                .ok_or_else(|| Error::PropertyFile(path.into(), line.into()))?;
        }
        Ok(())
    }

    fn add(&mut self, formula: Formula) -> Option<()> {
        use Check::*;
        let checks: &[Check] = match formula {
            Formula::ErrorCall => &[ErrorCall],
            Formula::Overflow => &[SignedOverflow, DivisionOverflow],
            Formula::InvalidFree => &[InvalidFree],
            Formula::InvalidDereference => &[Bounds, NullPointer, DanglingPointer, ReadOnly],
            Formula::UndefinedBehaviour => {
                self.properties = self
                    .properties
                    .with(Property::Cast)
                    .with(Property::Undefined);
                &[]
            }
            Formula::Label(label) => (*self.error_label.get_or_insert_with(|| label.clone())
                == label)
                .then_some(&[ErrorLabel])?,
        };
        self.properties = checks
            .iter()
            .copied()
            .fold(self.properties, Properties::with_check);
        Some(())
    }
}
