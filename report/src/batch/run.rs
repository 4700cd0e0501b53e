//! The result of one task of a batch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The property holds.
    Safe,
    /// It does not.
    Unsafe,
    /// The verifier gave up.
    Unknown,
    /// The CPU time or the wall time ran out.
    Timeout,
    /// The memory ran out.
    OutOfMemory,
    /// The property is not one that is checked.
    Unsupported,
    /// The task's definition or its program cannot be read.
    Malformed,
    /// The process died, or the cluster kept losing it.
    Crashed,
}

/// What a run counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// The expected verdict.
    Correct,
    /// The opposite one.
    Wrong,
    /// No verdict.
    Unknown,
    /// A malformed task or a crash.
    Error,
    /// A property that is not checked.
    Unsupported,
    /// A verdict where none is expected.
    Unlabelled,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a run found and what it cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    /// How it ended.
    pub verdict: Status,
    /// The engine that decided, or that ran last.
    pub engine: String,
    /// What fails, or why there is no verdict.
    pub detail: String,
    /// The CPU time of all its threads and processes.
    pub cpu_seconds: f64,
    /// The time from its start to its end.
    pub wall_seconds: f64,
    /// The most memory that it occupied.
    pub memory_mb: u64,
    /// Why its verdict may say less than it seems to, and what was cut short.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Outcome {
    /// An outcome that cost nothing.
    pub fn new(verdict: Status, detail: impl Into<String>) -> Self {
        Self {
            verdict,
            engine: String::new(),
            detail: detail.into(),
            cpu_seconds: 0.0,
            wall_seconds: 0.0,
            memory_mb: 0,
            warnings: Vec::new(),
        }
    }
}

/// One task, checked for one property.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The task's path below the batch's root.
    pub task: String,
    /// The property's name.
    pub property: String,
    /// The verdict that the task's definition expects.
    pub expected: Option<Status>,
    /// What happened.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// What that counts as.
    pub grade: Grade,
    /// The run's own page, relative to the batch's.
    pub report: Option<String>,
    /// Its witness, likewise.
    pub witness: Option<String>,
}

impl Grade {
    /// What a verdict counts as.
    pub fn new(verdict: Status, expected: Option<Status>) -> Self {
        match (verdict, expected) {
            (Status::Unknown | Status::Timeout | Status::OutOfMemory, _) => Self::Unknown,
            (Status::Malformed | Status::Crashed, _) => Self::Error,
            (Status::Unsupported, _) => Self::Unsupported,
            (_, None) => Self::Unlabelled,
            (_, Some(expected)) if expected == verdict => Self::Correct,
            _ => Self::Wrong,
        }
    }
}
