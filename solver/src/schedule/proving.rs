//! Looking for invariants, once a loop is seen to be long.

use super::{Shared, Step, Strand};
use crate::invariants::{Invariants, Standing};
use crate::{Budget, EngineKind, Options, Outcome, Stage, Unknown, Verdict};
use fpverify_cfa::Task;

pub(super) struct Proving<'a>(Invariants<'a>);

impl<'a> Proving<'a> {
    pub(super) fn new(task: Task<'a>, options: &Options) -> Self {
        Self(Invariants::new(task, options))
    }
}

impl Strand<'_> for Proving<'_> {
    fn run(&mut self, shared: &mut Shared, budget: &Budget) -> Step {
        let engine = EngineKind::Invariants;
        match shared
            .progress
            .timed(Stage::Engine(engine), || self.0.run(budget))
        {
            Standing::Proved => Step::Decided(Outcome {
                verdict: Verdict::Safe,
                engine,
            }),
            Standing::Paused => Step::Paused,
            Standing::GaveUp(why) => Step::Stopped(Unknown::GaveUp(why)),
        }
    }

    fn weight(&self, shared: &Shared) -> Option<f64> {
        // An invariant can be easier to find than a proof of a complete but long unwinding.
        (shared.has_long_loop && shared.doubt.is_none()).then_some(1.0)
    }
}
