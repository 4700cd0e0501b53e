//! The end of the failing path, as the formulas and the invariants see it.
//!
//! The branches that the failure lies within are assumptions. A branch whose arms have met again
//! is a guard instead: what was computed under it is known only while it goes the same way.

use crate::case::Case;
use crate::trace::{StepId, Trace};
use crate::tuning::MAX_PATH_STEPS;
use rustc_hash::FxHashSet;

pub(crate) struct Path<'a> {
    pub trace: &'a Trace,
    /// The last steps that the failure depends on, in order.
    pub steps: Vec<StepId>,
    open: FxHashSet<StepId>,
    /// The steps that are read from under another branch than their own.
    escaping: FxHashSet<StepId>,
    deciding: u32,
}

impl<'a> Path<'a> {
    pub fn new(case: &'a Case) -> Self {
        let trace = &case.trace;
        let mut steps: Vec<_> = case.slice.ids().rev().take(MAX_PATH_STEPS).collect();
        steps.reverse();
        let first = steps[0];
        let escaping = steps.iter().flat_map(|&user| {
            let control = trace.steps[user].control;
            trace
                .sources(user)
                .filter(move |&from| trace.steps[from].control != control)
        });
        Self {
            trace,
            open: trace
                .open_branches()
                .take_while(|&it| it >= first)
                .collect(),
            escaping: escaping.collect(),
            deciding: trace.steps[case.decision].occurrence,
            steps,
        }
    }

    /// The position of a step, if it is one of these.
    pub fn position(&self, step: StepId) -> Option<usize> {
        self.steps.binary_search(&step).ok()
    }

    /// Whether a step is a branch that the failure lies within.
    pub fn is_open(&self, step: StepId) -> bool {
        self.open.contains(&step)
    }

    /// Whether a step is one of the conditions that together are the failure.
    pub fn decides(&self, step: StepId) -> bool {
        step == self.trace.failure() || self.is_open(step) && self.is_in_decision(step)
    }

    pub fn is_in_decision(&self, step: StepId) -> bool {
        self.trace.steps[step].occurrence == self.deciding
    }

    /// The position of the branch that must go the same way for a step's value to be known.
    pub fn guard(&self, step: StepId) -> Option<usize> {
        let own = &self.trace.steps[step];
        let is_branch = own.kind == crate::trace::StepKind::Branch;
        let control = own.control.filter(|&it| !self.is_open(it))?;
        self.position(control)
            .filter(|_| is_branch || self.escaping.contains(&step))
    }
}
