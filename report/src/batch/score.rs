//! The results of a whole batch, with their score.

use super::compare::Comparison;
use super::run::{Grade, Outcome, Run, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The counts of some runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
    pub fn new(root: String, runs: Vec<Run>, earlier: Option<&Self>) -> Self {
        let (mut total, mut folders) = (Tally::default(), BTreeMap::<_, Tally>::new());
        for run in &runs {
            let folder = run.task.rsplit_once('/').map_or(".", |(folder, _)| folder);
            for tally in [&mut total, folders.entry(folder.into()).or_default()] {
                tally.add(&run.outcome, run.grade);
            }
        }
        Self {
            comparison: earlier
                .map(|earlier| Comparison::new((&earlier.root, &earlier.runs), &root, &runs)),
            root,
            total,
            folders,
            runs,
        }
    }

    /// How many runs have no verdict though their property is checked, and how many tasks have
    /// only properties that are not. While there is one, the batch has not shown what it was asked.
    pub fn undecided(&self) -> usize {
        let tasks = |is_wanted: fn(Grade) -> bool| -> BTreeSet<_> {
            let runs = self.runs.iter().filter(|run| is_wanted(run.grade));
            runs.map(|run| &run.task).collect()
        };
        let checked = tasks(|grade| grade != Grade::Unsupported);
        self.total.unknown + tasks(|_| true).len() - checked.len()
    }

    /// The names of the counts that are worth showing, and their values in a tally.
    pub(super) fn columns(&self, tally: &Tally) -> Vec<(&'static str, i64)> {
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
