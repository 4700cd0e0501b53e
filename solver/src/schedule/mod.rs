//! The one schedule: running the program, unwinding it and looking for invariants take turns.

mod execution;
mod proving;
mod round;
mod tester;
mod unwinding;

pub use unwinding::bounded_query;

use crate::rota::{Account, next_turn};
use crate::{Budget, EngineKind, Options, Outcome, Progress, Unknown, Verdict};
use execution::Execution;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Span, Task};
use proving::Proving;
use rustc_hash::FxHashMap;
use std::time::Duration;
use unwinding::Unwinding;

/// A way to a verdict that can pause and go on.
trait Strand<'a> {
    fn run(&mut self, shared: &mut Shared<'a>, budget: &Budget) -> Step;

    /// Its share of the time, given what the others have learnt; none while it is of no use.
    fn weight(&self, shared: &Shared) -> Option<f64>;
}

/// How a strand's turn ended.
enum Step {
    Decided(Outcome),
    Paused,
    /// It can do no more, for this reason.
    Stopped(Unknown),
}

/// What all strands know.
struct Shared<'a> {
    task: Task<'a>,
    options: &'a Options,
    progress: &'a Progress,
    /// Whether the program has been seen to have more than one run.
    has_inputs: bool,
    /// Whether some loop is being run or unwound with no end in sight.
    has_long_loop: bool,
    /// Whether every loop has been unwound to its end.
    is_unwound: bool,
    /// What has been found that rules out a proof.
    doubt: Option<Unknown>,
    likely_inputs: FxHashMap<Span, Range>,
}

/// Decides a task, or says why it could not.
pub fn verify(task: Task, options: &Options, budget: &Budget, progress: &Progress) -> Outcome {
    let alone = options.engine.is_some();
    let mut shared = Shared {
        task,
        options,
        progress,
        has_inputs: alone,
        has_long_loop: alone,
        is_unwound: false,
        doubt: None,
        likely_inputs: FxHashMap::default(),
    };
    let mut strands: Vec<(Box<dyn Strand>, Account)> = Vec::new();
    if options.allows(EngineKind::Execute) {
        strands.push((
            Box::new(Execution::new(task, options.seed)),
            Account::default(),
        ));
    }
    if !matches!(
        options.engine,
        Some(EngineKind::Execute | EngineKind::Invariants)
    ) {
        strands.push((Box::new(Unwinding::new(options)), Account::default()));
    }
    if options.allows(EngineKind::Invariants) {
        strands.push((Box::new(Proving::new(task, options)), Account::default()));
    }
    let mut reason = Unknown::OutOfTime;
    let mut now = Duration::ZERO;
    while !budget.is_spent() {
        let mut awake = Vec::new();
        for (position, (strand, account)) in strands.iter_mut().enumerate() {
            // Time spent asleep is not owed.
            account.charged = account.charged.max(now);
            awake.extend(
                strand
                    .weight(&shared)
                    .map(|weight| (position, weight, *account)),
            );
        }
        let Some(turn) = next_turn(awake.iter().map(|(_, _, account)| account)) else {
            return unknown(shared, reason);
        };
        let (position, weight, _) = awake[turn];
        let (strand, account) = &mut strands[position];
        now = account.charged;
        match account.run(weight, budget, |slice| strand.run(&mut shared, slice)) {
            Step::Decided(outcome) => return outcome,
            Step::Paused => {}
            Step::Stopped(why) => {
                strands.remove(position);
                reason = why;
            }
        }
    }
    unknown(shared, Unknown::OutOfTime)
}

fn unknown(shared: Shared, reason: Unknown) -> Outcome {
    let engine = shared.options.engine.or(shared.progress.snapshot().engine);
    Outcome {
        verdict: Verdict::Unknown(shared.doubt.unwrap_or(reason)),
        engine: engine.unwrap_or(EngineKind::Execute),
    }
}
