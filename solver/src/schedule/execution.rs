//! Running the program. With no inputs that decides it; with some, it finds the bugs that lie too
//! many iterations deep to unwind.

use super::{Shared, Step, Strand};
use crate::{Budget, Cost, EngineKind, Outcome, Stage, Unknown, Verdict};
use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Indeterminate, Op, RoundingMode, Sort, Span, Task, Value, eval};
use fpverify_dynamic::{Ending, Machine, Obstacle, Oracle, Setup};
use fpverify_encoder::{Encoder, Settings};
use rustc_hash::FxHashMap;
use std::hash::BuildHasher;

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
        }
    }

    fn run_alone(&mut self, shared: &mut Shared) -> Option<Step> {
        let ending = self.machine.run(STEPS_PER_LOOK);
        let verdict = match ending {
            Some(Ending::Violation(violation)) => Verdict::Unsafe(Box::new(violation)),
            _ if self.machine.oracle_mut().was_asked || !self.machine.is_determined() => {
                shared.has_inputs = true;
                shared.has_long_loop = shared.options.engine.is_some();
                if shared.options.engine.is_some() {
                    // No other strand is there to say which inputs the assumptions let through.
                    shared.likely_inputs = Encoder::new(shared.task, Settings::default())
                        .finish()
                        .likely_inputs;
                }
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

impl Strand<'_> for Execution<'_> {
    fn run(&mut self, shared: &mut Shared, budget: &Budget) -> Step {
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

/// Random inputs. A slow drift needs the same push again and again, so in each run every place
/// that reads an input has one habit, which it keeps or seldom breaks.
#[derive(Clone, Default)]
struct Tester {
    /// None until testing starts: a question then pauses the run.
    seed: Option<u64>,
    was_asked: bool,
    random: Option<Rng>,
    likely: FxHashMap<Span, Range>,
    habits: FxHashMap<Span, Habit>,
}

#[derive(Clone)]
struct Habit {
    range: Range,
    /// The values to give in turn.
    values: [Value; 2],
    /// One value in 2^this is drawn afresh instead.
    steadiness: u32,
}

impl Tester {
    fn start(&mut self, seed: u64, likely: &FxHashMap<Span, Range>) {
        self.seed = Some(seed);
        self.likely.clone_from(likely);
        self.rewind();
    }

    fn rewind(&mut self) {
        self.random = self
            .seed
            .map(|seed| Rng::with_seed(rustc_hash::FxBuildHasher.hash_one(seed)));
        self.habits.clear();
    }
}

impl Oracle for Tester {
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value> {
        self.was_asked = true;
        let random = self.random.as_mut()?;
        let habit = self.habits.entry(span).or_insert_with(|| {
            let likely = self.likely.get(&span).filter(|range| range.sort() == sort);
            let range = likely.copied().unwrap_or(Range::full(sort));
            let first = draw(random, &range);
            let second = if random.u8(..4) == 0 {
                draw(random, &range)
            } else {
                first
            };
            Habit {
                range,
                values: [first, second],
                steadiness: [0, 0, 2, 5, 10, 63, 63, 63][random.usize(..8)],
            }
        });
        habit.values.swap(0, 1);
        let keeps_habit = random.u64(..).trailing_zeros() < habit.steadiness;
        Some(if keeps_habit {
            habit.values[1]
        } else {
            draw(random, &habit.range)
        })
    }

    fn choice(&mut self, sort: Sort, _: Indeterminate, _: Span) -> Option<Value> {
        // Garbage that is read twice must be the same twice, and zero always is.
        self.was_asked = true;
        self.random.is_some().then(|| Value::new(sort, 0))
    }
}

/// A member of a range: an end, a small whole number, or any, by value or by position.
fn draw(random: &mut Rng, range: &Range) -> Value {
    let sort = range.sort();
    let from_real = |real: f64| match sort {
        Sort::Float(format) => eval(
            Op::Float(FloatOp::Convert(format)),
            RoundingMode::NearestEven,
            &[real.into()],
        ),
        _ => Value::new(sort, real as i128 as u128),
    };
    let (low, high) = range.finite_bounds().unwrap_or((-1000.0, 1000.0));
    let wanted = match random.u8(..8) {
        0 => Some(from_real(low)),
        1 => Some(from_real(high)),
        2 | 3 => Some(from_real(0.0)),
        4 => Some(from_real(random.i8(-2..=3).into())),
        5 => None,
        _ => {
            let share = random.f64();
            Some(from_real(low * (1.0 - share) + high * share))
        }
    };
    let member = wanted
        .filter(|&value| range.contains(value))
        .or_else(|| range.member(random.f64()));
    member.unwrap_or(Value::new(sort, 0))
}
