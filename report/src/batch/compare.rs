//! What changed between two batches.

use super::run::{Grade, Outcome, Run, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;

/// A time has changed if it did so by this factor, and by more than noise.
const TIME_FACTOR: f64 = 2.0;
const NOISE_SECONDS: f64 = 0.2;

/// A batch against an earlier one.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    /// The runs with another verdict, another grade or a much different time.
    pub changes: Vec<Change>,
    /// How many runs are in this batch only.
    pub added: usize,
    /// How many are in the earlier one only.
    pub removed: usize,
    /// Their tasks and properties, as that batch named them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_runs: Vec<(String, String)>,
    /// The earlier times of the runs that both have, where they got a verdict then.
    #[serde(skip)]
    pub(super) earlier_seconds: Vec<f64>,
}

/// A run that changed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// The task.
    pub task: String,
    /// The property.
    pub property: String,
    /// The earlier outcome.
    pub before: Outcome,
    /// The outcome now.
    pub after: Outcome,
    /// The earlier grade and the grade now, if they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grades: Option<[Grade; 2]>,
}

impl Comparison {
    pub(super) fn new((earlier_root, earlier): (&str, &[Run]), root: &str, runs: &[Run]) -> Self {
        // Tasks are matched by their whole paths, or by their names if all of them have moved.
        let is_moved = !Path::new(root).starts_with(earlier_root)
            && !Path::new(earlier_root).starts_with(root);
        let key = |root: &str, task: &str, property: &str| {
            let root = Path::new(if is_moved { "" } else { root });
            (root.join(task), property.to_string())
        };
        let mut earlier: HashMap<_, _> = earlier
            .iter()
            .map(|run| (key(earlier_root, &run.task, &run.property), run))
            .collect();
        let mut comparison = Comparison::default();
        for run in runs {
            let Some(was) = earlier.remove(&key(root, &run.task, &run.property)) else {
                comparison.added += 1;
                continue;
            };
            let (before, is_regraded) = (&was.outcome, was.grade != run.grade);
            let is_decided = matches!(before.verdict, Status::Safe | Status::Unsafe);
            let [old, new] = [before.cpu_seconds, run.outcome.cpu_seconds];
            let is_retimed = old.max(new) > TIME_FACTOR * old.min(new) + NOISE_SECONDS;
            comparison.earlier_seconds.extend(is_decided.then_some(old));
            if before.verdict != run.outcome.verdict || is_regraded || is_decided && is_retimed {
                comparison.changes.push(Change {
                    task: run.task.clone(),
                    property: run.property.clone(),
                    before: before.clone(),
                    after: run.outcome.clone(),
                    grades: is_regraded.then_some([was.grade, run.grade]),
                });
            }
        }
        comparison.removed = earlier.len();
        let name = |run: &Run| (run.task.clone(), run.property.clone());
        comparison.removed_runs = earlier.into_values().map(name).collect();
        comparison.removed_runs.sort();
        comparison
    }

    pub(super) fn headline(&self) -> String {
        format!(
            "{} changed, {} added, {} removed",
            crate::html::count(self.changes.len(), "run"),
            self.added,
            self.removed
        )
    }
}

impl Change {
    /// What the run did before, and what it does now.
    pub(super) fn sides(&self) -> [String; 2] {
        [(0, &self.before), (1, &self.after)].map(|(side, outcome)| {
            let grade = self.grades.map(|grades| format!(" ({})", grades[side]));
            let (verdict, seconds) = (outcome.verdict, outcome.cpu_seconds);
            format!("{verdict} in {seconds:.2} s{}", grade.unwrap_or_default())
        })
    }
}
