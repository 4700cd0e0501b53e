//! How to localize.

use std::time::Duration;

/// An algorithm, as the user names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Localizer {
    /// All the others, with confirmation and repair.
    #[default]
    Combined,
    /// One minimal unsatisfiable core.
    Core,
    /// All minimal cores, and minimal correction sets.
    MaxSat,
    /// Error invariants.
    Invariants,
    /// The operations that remove the failure when they are exact.
    Rounding,
}

impl Localizer {
    /// Every algorithm, under its name.
    pub const ALL: [(&str, Self); 5] = [
        ("combined", Self::Combined),
        ("core", Self::Core),
        ("maxsat", Self::MaxSat),
        ("invariants", Self::Invariants),
        ("rounding", Self::Rounding),
    ];
}

/// What one selector of a formula stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Granularity {
    /// A statement, however often it runs.
    #[default]
    Statement,
    /// One run of a statement.
    Occurrence,
}

/// The settings of a localization.
#[derive(Clone, Debug)]
pub struct Options {
    /// The algorithm.
    pub localizer: Localizer,
    /// What a selector stands for.
    pub granularity: Granularity,
    /// The files and functions that are never blamed.
    pub trusted: Vec<String>,
    /// The variables whose statements are never blamed.
    pub banned: Vec<String>,
    /// The work, as the time that it roughly takes. It is counted, so load changes no ranking.
    pub time: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            localizer: Localizer::default(),
            granularity: Granularity::default(),
            trusted: Vec::new(),
            banned: Vec::new(),
            time: Duration::from_secs(10),
        }
    }
}
