//! What the user asks of a search.

use crate::Metric;

/// What to search for.
#[derive(Clone, Debug)]
pub struct Goal {
    /// What to maximize.
    pub metric: Metric,
    /// The most that the error may be. Each of these metrics gets a search too.
    pub limits: Vec<(Metric, f64)>,
    /// The function that gives the right results: one of `math.h`, or else of the program.
    pub reference: Option<String>,
    /// The floats to measure, or what they are part of; if empty, the function's results.
    pub outputs: Vec<String>,
    /// Whether to try every point.
    pub exhaustive: bool,
    /// A factor on the work.
    pub effort: f64,
    /// The most instructions of one run.
    pub max_steps: u64,
    /// When to map the error over the domain.
    pub mapping: Mapping,
}

/// When the error is mapped. That takes up to a second more, and only a page shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    /// Not at all.
    Never,
    /// If a limit is exceeded.
    IfBeyond,
    /// Whatever the result.
    Always,
}
