//! What is said to the user beside a result, or instead of one.

use crate::place::Place;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something to tell the user about a place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    /// What.
    pub message: String,
    /// Where, if anywhere.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// What to try.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Diagnostic {
    /// A message alone.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }

    /// A message, and what to try.
    pub fn advice(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..Self::new(message)
        }
    }

    /// The same, about a place if there is one.
    #[must_use]
    pub fn at(self, place: Option<Place>) -> Self {
        Self { place, ..self }
    }
}

/// Why a command was refused, as `--json` shows it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    /// The cause.
    pub error: Diagnostic,
}
