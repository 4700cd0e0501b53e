//! One failure of a page, with its faults and its trace.

use super::loops::{self, Loop};
use crate::{Cause, Counterexample, Fault, Localization, Stretch};

const MAX_FAULTS: usize = 25;

pub(super) struct Failure<'a> {
    pub run: &'a Counterexample,
    pub found: &'a Localization,
    pub faults: &'a [Fault],
    pub loops: Vec<Loop>,
}

impl<'a> Failure<'a> {
    pub fn new(run: &'a Counterexample, found: &'a Localization) -> Self {
        Self {
            run,
            found,
            faults: &found.faults[..found.faults.len().min(MAX_FAULTS)],
            loops: loops::find(&found.trace, &found.faults),
        }
    }

    /// The position of the step in which a fault happens.
    pub fn step_of(&self, fault: &Fault) -> Option<usize> {
        self.found.trace.step_at(fault.moment?)
    }

    /// That of the step after which an invariant holds.
    pub fn step_after(&self, stretch: &Stretch) -> Option<usize> {
        self.found.trace.step_at(stretch.moment)
    }

    pub fn has_story(&self) -> bool {
        !self.found.abstract_trace.is_empty() || !self.loops.is_empty()
    }

    /// The loop that shows the likeliest fault at work.
    pub fn loop_of(&self, fault: &Fault) -> Option<&Loop> {
        let extent = fault.extents.first().filter(|_| fault.rank == 1)?;
        let shows = |it: &&Loop| it.lines.contains(&(extent.file, extent.line));
        let is_about_numbers = fault.cause != Cause::Logic;
        self.loops.iter().rfind(shows).filter(|_| is_about_numbers)
    }

    /// The parts of an invariant, each with whether the one before it had that part too.
    pub fn conjuncts(&self, at: &usize) -> Vec<(&str, bool)> {
        let parts = |at: usize| self.found.abstract_trace[at].invariant.split(" && ");
        let is_old = |part| *at > 0 && parts(at - 1).any(|earlier| earlier == part);
        parts(*at).map(|part| (part, is_old(part))).collect()
    }
}
