//! The ways to a verdict, and how much work each gets.
//!
//! Each way is a *strand*: a coroutine that the [executor](crate::executor) runs in turns with the
//! others, giving it work in proportion to its weight. The first to reach an outcome ends the run.
//!
//! - `execution` runs the program, on random inputs if it reads any.
//! - `few_runs` runs it on every input, if there are few.
//! - `unwinding` is bounded model checking. It hands its queries to the engines, and has a second
//!   strand that keeps looking for a bug in an earlier, smaller unwinding.
//! - `by_cases` does the same for each value of the integer inputs that have few, such as a length.
//! - [`invariants`] proves loops without unwinding them, in two strands that try different methods.
//!
//! The strands write what they learn of the program on a shared [`Blackboard`]. Weights are
//! computed from it before every turn, and a strand of weight 0 sleeps. So no work goes into
//! invariants, for example, until some loop has turned out to be long.

mod blackboard;
mod by_cases;
mod execution;
mod few_runs;
mod round;
mod tester;
mod unwinding;

pub use unwinding::bounded_query;

use crate::executor::{Executor, Strand};
use crate::invariants::{self, Track};
use crate::options::{EngineKind, Options};
use crate::outcome::{Outcome, Unknown, Verdict};
use crate::progress::Progress;
use crate::tuning::schedule::{
    CASES_WEIGHT, COMPLETE_UNWINDING_WEIGHT, FEW_RUNS_WEIGHT, ONLY_RUN_WEIGHT, RANDOM_RUNS_WEIGHT,
    SECOND_TRACK_DELAY, SHALLOW_BUGS_WEIGHT,
};
use blackboard::Blackboard;
use fpverify_cfa::Task;
use fpverify_cfa::work::{self, Budget};
use std::cell::Cell;

/// Decides a task, or says why it could not. Unless the budget's deadline cuts it short, the outcome
/// depends only on the task, the options and the budget's work.
pub fn verify(task: Task, options: &Options, budget: &Budget, progress: &Progress) -> Outcome {
    progress.update(|it| (it.open_checks, it.invariants) = (None, Vec::new()));
    let executor = &Executor::new(options);
    let board = &Blackboard::new(task, options, progress, executor);
    let handover = &unwinding::Handover::default();
    let awake = |is_awake: bool, weight: f64| if is_awake { weight } else { 0.0 };
    let has_track_ended = &Cell::new(false);
    let mut strands = Vec::new();
    if options.allows(EngineKind::Execute) {
        let weight = move || match board.has_inputs.get() {
            false => ONLY_RUN_WEIGHT,
            true => awake(
                board.has_long_loop.get() && !board.is_unwound.get(),
                RANDOM_RUNS_WEIGHT,
            ),
        };
        let engine = Some(EngineKind::Execute);
        strands.push(strand(board, execution::execute(board), weight, engine));
        strands.push(strand(
            board,
            few_runs::run_each(board),
            || FEW_RUNS_WEIGHT,
            engine,
        ));
    }
    if !matches!(
        options.engine,
        Some(EngineKind::Execute | EngineKind::Invariants)
    ) {
        let weight = move || match board.is_unwound.get() {
            true => COMPLETE_UNWINDING_WEIGHT,
            false => awake(board.has_inputs.get(), 1.0),
        };
        strands.push(strand(
            board,
            unwinding::unwind(board, Vec::new(), Some(handover)),
            weight,
            None,
        ));
        let shallow = unwinding::find_shallow_bugs(board, handover);
        strands.push(strand(board, shallow, || SHALLOW_BUGS_WEIGHT, None));
    }
    if options.allows(EngineKind::Invariants) {
        let engine = EngineKind::Invariants;
        let proof = move |track| async move {
            if track == Track::Filters {
                let start = work::done() + SECOND_TRACK_DELAY;
                board
                    .executor
                    .until(|| work::done() > start || has_track_ended.get())
                    .await;
            }
            let proved = invariants::prove(task, track, executor, progress).await;
            has_track_ended.set(true);
            Ok(Outcome {
                verdict: Verdict::Safe,
                engine,
                invariants: proved.map_err(Unknown::GaveUp)?,
            })
        };
        // An invariant can be easier to find than a proof of a complete but long unwinding.
        let weight = move || {
            awake(
                board.has_long_loop.get() && board.doubt.get().is_none(),
                1.0,
            )
        };
        for track in [Track::General, Track::Filters] {
            strands.push(strand(board, proof(track), weight, Some(engine)));
        }
    }
    if options.engine.is_none() && !board.starts_long {
        let weight = move || {
            awake(
                board.has_long_loop.get() && board.doubt.get().is_none(),
                CASES_WEIGHT,
            )
        };
        strands.push(strand(board, by_cases::unwind_each(board), weight, None));
    }
    let outcome = executor.run(strands, budget, progress);
    outcome.unwrap_or_else(|| {
        let excuse = board.excuse.take().filter(|_| !budget.is_spent());
        let reason = board.doubt.get().cloned().or(excuse);
        let limit = if budget.is_overdue() {
            Unknown::OutOfTime
        } else {
            Unknown::OutOfWork
        };
        let engine = options.engine.or(progress.snapshot().engine);
        Outcome::new(
            Verdict::Unknown(reason.unwrap_or(limit)),
            engine.unwrap_or(EngineKind::Execute),
        )
    })
}

/// A strand that ends with an outcome, or else with the reason why it can do no more.
fn strand<'a>(
    board: &'a Blackboard,
    future: impl Future<Output = Result<Outcome, Unknown>> + 'a,
    weight: impl Fn() -> f64 + 'a,
    engine: Option<EngineKind>,
) -> Strand<'a, Outcome> {
    let note = |why| board.excuse.set(Some(why));
    Strand {
        future: Box::pin(async move { future.await.map_err(note).ok() }),
        weight: Box::new(weight),
        engine,
    }
}
