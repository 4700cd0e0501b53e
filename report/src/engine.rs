//! The engines, by name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// An engine, as the user names it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// Runs the program: once if it has no inputs, otherwise on random ones.
    Execute,
    /// Looks for failing inputs, and proves nothing.
    Search,
    /// Tries every input.
    Enumerate,
    /// Splits the inputs into boxes, and refutes each by ranges.
    Prune,
    /// Proves loops that cannot be unwound.
    Invariants,
    /// Hands the formula to a SAT or SMT solver.
    Sat,
}

impl EngineKind {
    /// Every engine, cheapest first.
    pub const ALL: [Self; 6] = [
        Self::Execute,
        Self::Search,
        Self::Enumerate,
        Self::Prune,
        Self::Invariants,
        Self::Sat,
    ];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Execute => "execute",
            Self::Search => "search",
            Self::Enumerate => "enumerate",
            Self::Prune => "prune",
            Self::Invariants => "invariants",
            Self::Sat => "sat",
        }
    }
}

/// What has reached a verdict, or ran last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// None has run.
    #[default]
    None,
    /// The replay of a witness.
    Witness,
    /// One of the solver's.
    #[serde(untagged)]
    Solver(EngineKind),
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
