//! The values that the leaves of some formulas have in runs of the program.

use super::formula::{Formula, Operation};
use crate::runs::{rerun, unrecorded};
use crate::tuning::{MAX_WATCHED_STEPS, POINTS_PER_RUN};
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Op, Program, RoundingMode, Task, Value};
use fpverify_interpreter::{Arithmetic, Context, Ieee, Machine, Script, user_span};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The value of each leaf.
type Point = Vec<Value>;

struct Watcher<'a> {
    program: &'a Program,
    formulas: &'a [Formula<'a>],
    /// The operands that each operation of interest had last.
    latest: FxHashMap<Operation, Vec<Value>>,
    /// For each formula, the first and the last few points of this run.
    seen: &'a RefCell<Vec<Vec<Point>>>,
}

impl Watcher<'_> {
    /// None if a leaf has had two values, so that the formula was misread.
    fn point(&self, formula: &Formula) -> Option<Point> {
        let value = |readers: &[(Operation, usize)]| {
            let mut values = readers.iter().map(|(it, at)| self.latest[it].get(*at));
            let first = values.next()?;
            first.filter(|_| values.all(|it| it == first)).copied()
        };
        formula.leaves.iter().map(|it| value(&it.readers)).collect()
    }
}

impl Arithmetic for Watcher<'_> {
    fn compute(&mut self, op: Op, mode: RoundingMode, operands: &[Value], at: Context) -> Value {
        if matches!(op, Op::Float(_) | Op::FNeg)
            && let span = user_span(self.program, at.stack, at.span)
            && let operation = (span.file, span.focus, op)
            && let Some(latest) = self.latest.get_mut(&operation)
        {
            operands.clone_into(latest);
            for (formula, seen) in self.formulas.iter().zip(&mut *self.seen.borrow_mut()) {
                if formula.last == operation {
                    seen.extend(self.point(formula));
                }
                if seen.len() > POINTS_PER_RUN {
                    seen.remove(POINTS_PER_RUN / 2);
                }
            }
        }
        Ieee.compute(op, mode, operands, at)
    }
}

/// For each formula, its points, without repeats.
pub(super) fn points(
    task: Task,
    formulas: &[Formula],
    runs: &[Script],
    budget: &Budget,
) -> Vec<Vec<Point>> {
    let leaves = formulas.iter().flat_map(|it| &it.leaves);
    let readers = leaves.flat_map(|it| &it.readers).map(|it| it.0);
    let watched = readers.chain(formulas.iter().map(|it| it.last));
    let mut all = vec![Vec::new(); formulas.len()];
    let seen = RefCell::new(all.clone());
    let watcher = Watcher {
        program: task.program,
        formulas,
        latest: watched.map(|it| (it, Vec::new())).collect(),
        seen: &seen,
    };
    let oracle = Script::default().into_oracle();
    let mut machine = Machine::with_arithmetic(task, unrecorded(), oracle, watcher);
    for script in runs
        .iter()
        .take_while(|_| !formulas.is_empty() && !budget.is_spent())
    {
        rerun(&mut machine, script.clone(), MAX_WATCHED_STEPS, budget);
        for (all, seen) in all.iter_mut().zip(&mut *seen.borrow_mut()) {
            for point in seen.drain(..) {
                if !all.contains(&point) {
                    all.push(point);
                }
            }
        }
    }
    all
}
