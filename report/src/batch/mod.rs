//! The results of a batch of tasks, with their score.

mod compare;
mod page;
mod text;

pub use compare::{Change, Comparison, Earlier};
pub use page::page;
pub use text::{csv, summary};

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
        }
    }
}

/// One task, checked for one property.
#[derive(Clone, Debug, Serialize)]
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

/// The counts of some runs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    /// See [`Grade::Correct`].
    pub correct: usize,
    /// See [`Grade::Wrong`].
    pub wrong: usize,
    /// See [`Grade::Unknown`].
    pub unknown: usize,
    /// See [`Grade::Error`].
    pub errors: usize,
    /// See [`Grade::Unsupported`].
    pub unsupported: usize,
    /// See [`Grade::Unlabelled`].
    pub unlabelled: usize,
    /// Their SV-COMP score.
    pub score: i64,
    /// Their CPU time.
    pub cpu_seconds: f64,
}

impl Tally {
    /// Counts one more run.
    pub fn add(&mut self, outcome: &Outcome, grade: Grade) {
        let weight = if outcome.verdict == Status::Safe {
            2
        } else {
            1
        };
        let (count, points) = match grade {
            Grade::Correct => (&mut self.correct, weight),
            Grade::Wrong => (&mut self.wrong, -16 * weight),
            Grade::Unknown => (&mut self.unknown, 0),
            Grade::Error => (&mut self.errors, 0),
            Grade::Unsupported => (&mut self.unsupported, 0),
            Grade::Unlabelled => (&mut self.unlabelled, 0),
        };
        *count += 1;
        self.score += points;
        self.cpu_seconds += outcome.cpu_seconds;
    }
}

/// All that a batch found.
#[derive(Clone, Debug, Serialize)]
pub struct Batch {
    /// The folder that holds all the tasks.
    pub root: String,
    /// The counts of all the runs.
    pub total: Tally,
    /// The counts by folder.
    pub folders: BTreeMap<String, Tally>,
    /// The runs, in the order of the tasks.
    pub runs: Vec<Run>,
    /// What changed since an earlier batch, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
}

impl Batch {
    /// Counts the runs.
    pub fn new(root: String, runs: Vec<Run>, earlier: Option<&Earlier>) -> Self {
        let (mut total, mut folders) = (Tally::default(), BTreeMap::<_, Tally>::new());
        for run in &runs {
            let folder = run.task.rsplit_once('/').map_or(".", |(folder, _)| folder);
            for tally in [&mut total, folders.entry(folder.into()).or_default()] {
                tally.add(&run.outcome, run.grade);
            }
        }
        Self {
            comparison: earlier.map(|earlier| earlier.compare(&root, &runs)),
            root,
            total,
            folders,
            runs,
        }
    }

    /// The names of the counts that are worth showing, and their values in a tally.
    fn columns(&self, tally: &Tally) -> Vec<(&'static str, i64)> {
        let counts = |tally: &Tally| {
            [
                ("correct", tally.correct),
                ("wrong", tally.wrong),
                ("unknown", tally.unknown),
                ("errors", tally.errors),
                ("unlabelled", tally.unlabelled),
                ("unsupported", tally.unsupported),
            ]
        };
        let pairs = counts(tally).into_iter().zip(counts(&self.total));
        let shown = pairs
            .enumerate()
            .filter(|&(index, (_, (_, total)))| index < 3 || total > 0);
        let shown = shown.map(|(_, ((name, count), _))| (name, count as i64));
        shown.chain([("score", tally.score)]).collect()
    }
}
