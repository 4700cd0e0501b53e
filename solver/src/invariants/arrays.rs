//! Array smashing (Blanchet et al., 2002): one range for all elements of each large array.
//!
//! The ranges of the arrays and the invariants of the loops depend on each other, so they are
//! proved by one induction. Assume that every value read from an array is within its range, and
//! solve the loops. If every value written is then within the range too, the assumption always
//! holds. If not, the range is widened and the loops are solved again.

use super::cases::Question;
use super::fixpoint::Solver;
use super::invariant::{Invariant, State, hull, is_subset, join, whole};
use super::system::System;
use super::widening::Widening;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Id, Value};
use std::collections::{BTreeMap, BTreeSet};

/// What is written to large arrays.
pub(super) struct Writes {
    /// For each array and each condition, the values written where that holds.
    questions: Vec<(usize, Question)>,
    /// The ranges that the iteration starts from, of one value each. Empty ranges would not do,
    /// because a variable must have some value.
    seeds: State,
}

impl Writes {
    pub(super) fn new(system: &System) -> Self {
        let mut seeds: State = system
            .pools
            .iter()
            .map(|pool| Value::new(pool.sort, 0).into())
            .collect();
        let mut values = BTreeMap::<_, BTreeSet<_>>::new();
        for deposit in &system.deposits {
            values
                .entry((deposit.pool.index(), deposit.condition))
                .or_default()
                .insert(deposit.value);
            if let Some(value) = system.terms.value(deposit.value) {
                seeds[deposit.pool.index()] = value.into();
            }
        }
        let question = |((pool, condition), values)| {
            (
                pool,
                Question::new(system, condition, &Vec::from_iter(values), None),
            )
        };
        Self {
            questions: values.into_iter().map(question).collect(),
            seeds,
        }
    }
}

impl Solver<'_> {
    /// Invariants of the loops and ranges of the arrays, no wider than the known ones.
    pub(super) async fn solve_with_arrays(&self, writes: &Writes) -> (Vec<Invariant>, State) {
        let mut widening = Widening::new(self.thresholds(), self.method.delay, self.elements);
        let mut assumed = writes.seeds.clone();
        loop {
            let solver = Solver {
                elements: &assumed,
                ..*self
            };
            let invariants = solver.solve_all().await;
            let written = solver.written(writes, &invariants, self.elements).await;
            if is_subset(&written, &assumed) {
                return (invariants, written);
            }
            let mut grown = whole(join(&written, &assumed));
            widening.widen(&whole(assumed), &mut grown);
            assumed = hull(&grown).unwrap_or_default();
        }
    }

    /// The seeds, and all that can be written to each array and is within `limits`.
    async fn written(&self, writes: &Writes, invariants: &[Invariant], limits: &[Range]) -> State {
        let mut written = writes.seeds.clone();
        for &(pool, ref question) in &writes.questions {
            let [limits, so_far] =
                [limits[pool], written[pool]].map(|range| vec![range; question.targets.len()]);
            let mut values = whole(so_far);
            self.inquiry(question, invariants)
                .enclose(&[], &limits, &mut values)
                .await;
            written[pool] = values
                .values()
                .flatten()
                .fold(written[pool], |all, one| all.join(one));
        }
        written
    }
}
