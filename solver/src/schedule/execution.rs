//! Running the program. With no inputs that decides it; with some, it finds the bugs that lie too
//! many iterations deep to unwind.

use super::tester::Tester;
use super::{Shared, Step, Strand};
use crate::{Budget, Cost, EngineKind, Outcome, Stage, Unknown, Verdict};
use fpverify_cfa::Task;
use fpverify_encoder::{Encoder, Settings};
use fpverify_interpreter::{Ending, Machine, Obstacle, Setup};

/// The instructions between two looks at the clock.
const STEPS_PER_LOOK: u64 = 20_000;
/// A run with no inputs that has lasted this long may never end.
const LONG_RUN: u64 = 1_000_000;
/// The steps allowed to the shortest random runs.
const SHORTEST_TRIAL: u64 = 20_000;

pub(super) struct Execution<'a> {
    machine: Machine<'a, Tester>,
    seed: u64,
    /// The number of the random run in progress, from 1; 0 until an input is asked for.
    trial: u64,
    /// An encoding that is to give the likely inputs, before the trials go on.
    survey: Option<Encoder<'a>>,
}

impl<'a> Execution<'a> {
    pub(super) fn new(task: Task<'a>, seed: u64) -> Self {
        let setup = Setup {
            record: false,
            detect_repeats: true,
            ..Setup::default()
        };
        Self {
            machine: Machine::new(task, setup, Tester::default()),
            seed,
            trial: 0,
            survey: None,
        }
    }

    fn run_alone(&mut self, shared: &mut Shared<'a>) -> Option<Step> {
        let ending = self.machine.run(STEPS_PER_LOOK);
        let verdict = match ending {
            Some(Ending::Violation(violation)) => Verdict::Unsafe(Box::new(violation)),
            _ if self.machine.oracle_mut().was_asked || !self.machine.is_determined() => {
                shared.has_inputs = true;
                shared.has_long_loop = shared.options.engine.is_some();
                // Alone, it has no other strand to say which inputs the assumptions let through.
                self.survey =
                    (shared.options.engine).map(|_| Encoder::new(shared.task, Settings::default()));
                self.next_trial(shared);
                return Some(Step::Paused);
            }
            Some(Ending::Stuck(stuck)) => {
                Verdict::Unknown(Unknown::stuck(shared.task.program, stuck))
            }
            Some(Ending::Finished | Ending::Endless | Ending::AssumptionFailed(_)) => Verdict::Safe,
            None => {
                shared.has_long_loop |= self.machine.steps() > LONG_RUN;
                let place = self.machine.position().map(Cost::Loop);
                shared
                    .progress
                    .update(|snapshot| snapshot.costliest = place);
                return None;
            }
        };
        Some(Step::Decided(Outcome {
            verdict,
            engine: EngineKind::Execute,
        }))
    }

    fn run_trial(&mut self, shared: &mut Shared) -> Option<Step> {
        // Half the runs are short, a quarter four times as long, and so on: long ones get the most.
        let allowed = SHORTEST_TRIAL << (2 * self.trial.trailing_zeros());
        match self.machine.run(STEPS_PER_LOOK) {
            None if self.machine.steps() < allowed => return None,
            Some(Ending::Violation(_)) => return Some(self.run_again_recording(shared)),
            // The interpreter's own limits say nothing against a proof.
            Some(Ending::Stuck(stuck))
                if !matches!(stuck.obstacle, Obstacle::CallDepth | Obstacle::Memory) =>
            {
                shared
                    .doubt
                    .get_or_insert_with(|| Unknown::stuck(shared.task.program, stuck));
            }
            _ => {}
        }
        self.next_trial(shared);
        None
    }

    fn next_trial(&mut self, shared: &Shared) {
        self.trial += 1;
        let seed = self.seed.wrapping_add(self.trial);
        self.machine.oracle_mut().start(seed, &shared.likely_inputs);
        self.machine.restart();
    }

    fn run_again_recording(&mut self, shared: &Shared) -> Step {
        let (steps, mut tester) = (self.machine.steps(), self.machine.oracle_mut().clone());
        tester.rewind();
        let verdict =
            match Machine::new(shared.task, Setup::default(), tester).run(steps + STEPS_PER_LOOK) {
                Some(Ending::Violation(violation)) => Verdict::Unsafe(Box::new(violation)),
                _ => Verdict::Unknown(Unknown::GaveUp(
                    "a run fails, but it reads too many inputs to list".into(),
                )),
            };
        Step::Decided(Outcome {
            verdict,
            engine: EngineKind::Execute,
        })
    }
}

impl<'a> Strand<'a> for Execution<'a> {
    fn run(&mut self, shared: &mut Shared<'a>, budget: &Budget) -> Step {
        if let Some(survey) = self
            .survey
            .take_if(|survey| survey.run(|| budget.is_spent()))
        {
            shared.likely_inputs = survey.finish().likely_inputs;
            self.next_trial(shared);
        }
        if self.survey.is_some() {
            return Step::Paused;
        }
        shared
            .progress
            .timed(Stage::Engine(EngineKind::Execute), || {
                loop {
                    let step = if self.trial == 0 {
                        self.run_alone(shared)
                    } else {
                        self.run_trial(shared)
                    };
                    if let Some(step) = step.or(budget.is_spent().then_some(Step::Paused)) {
                        return step;
                    }
                }
            })
    }

    fn weight(&self, shared: &Shared) -> Option<f64> {
        if self.trial == 0 {
            Some(2.0)
        } else {
            (shared.has_long_loop && !shared.is_unwound).then_some(0.5)
        }
    }
}
