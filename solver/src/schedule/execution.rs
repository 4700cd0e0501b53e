//! Running the program. With no inputs that decides it. With some, it is random testing, which
//! finds the bugs that lie too many iterations deep to unwind.

use super::blackboard::Blackboard;
use super::tester::Tester;
use crate::options::EngineKind;
use crate::outcome::{Outcome, Unknown, Verdict};
use crate::progress::Cost;
use crate::tuning::execution::{LONG_RUN, SHORTEST_TRIAL, STEPS_PER_LOOK};
use fpverify_encoder::{Encoder, Settings};
use fpverify_interpreter::{Ending, Machine, Obstacle, Setup};

pub(super) async fn execute(board: &Blackboard<'_>) -> Result<Outcome, Unknown> {
    let setup = Setup {
        record: false,
        detect_repeats: true,
        ..Setup::default()
    };
    let mut machine = Machine::new(board.task, setup, Tester::default());
    let verdict = match run_without_inputs(board, &mut machine).await {
        Some(verdict) => verdict,
        None => test(board, machine).await,
    };
    Ok(Outcome::new(verdict, EngineKind::Execute))
}

/// The verdict on the only run there is, or none as soon as there turn out to be others.
async fn run_without_inputs(
    board: &Blackboard<'_>,
    machine: &mut Machine<'_, Tester>,
) -> Option<Verdict> {
    loop {
        match machine.run(STEPS_PER_LOOK) {
            Some(Ending::Violation(violation)) => {
                return Some(Verdict::Unsafe(Box::new(violation)));
            }
            _ if machine.oracle_mut().was_asked || !machine.is_determined() => return None,
            Some(Ending::Stuck(stuck)) => {
                return Some(Verdict::Unknown(Unknown::stuck(board.task.program, stuck)));
            }
            Some(Ending::Finished | Ending::Endless | Ending::AssumptionFailed(_)) => {
                return Some(Verdict::Safe);
            }
            None => {}
        }
        board.note_long_loop(machine.steps() > LONG_RUN);
        let place = machine.position().map(Cost::Loop);
        board.progress.update(|snapshot| snapshot.costliest = place);
        board.executor.pause().await;
    }
}

/// Runs the program on random inputs until it fails.
async fn test(board: &Blackboard<'_>, mut machine: Machine<'_, Tester>) -> Verdict {
    let is_alone = board.options.engine.is_some();
    board.has_inputs.set(true);
    board.has_long_loop.set(board.starts_long);
    board.executor.end_turn().await;
    if is_alone {
        // No other strand says which inputs the assumptions let through.
        let mut encoder = Encoder::new(board.task, Settings::default());
        while !encoder.run(&board.executor.turn()) {
            board.note_first_inputs(&encoder);
            board.executor.end_turn().await;
        }
        board.note_first_inputs(&encoder);
        board.likely_inputs.replace(encoder.finish().likely_inputs);
    }
    let mut trial = 0u64;
    loop {
        trial += 1;
        let seed = board.options.seed.wrapping_add(trial);
        machine
            .oracle_mut()
            .start(seed, &board.likely_inputs.borrow());
        machine.restart();
        // Half the runs are short, a quarter may be four times as long, an eighth sixteen times,
        // and so on. The depth of a bug is unknown, so every length is tried sooner or later.
        let allowed = SHORTEST_TRIAL << (2 * trial.trailing_zeros());
        let mut ending = None;
        while ending.is_none() && machine.steps() < allowed {
            board.executor.pause().await;
            ending = machine.run(STEPS_PER_LOOK);
        }
        match ending {
            Some(Ending::Violation(_)) => return run_again_recording(board, machine),
            // The interpreter's own limits say nothing against a proof.
            Some(Ending::Stuck(stuck))
                if !matches!(stuck.obstacle, Obstacle::CallDepth | Obstacle::Memory) =>
            {
                (board.doubt).get_or_init(|| Unknown::stuck(board.task.program, stuck));
            }
            _ => {}
        }
        board.executor.pause().await;
    }
}

/// Random runs record nothing, for speed. This repeats the one that failed, to list its inputs.
fn run_again_recording(board: &Blackboard, mut failed: Machine<Tester>) -> Verdict {
    let (steps, mut tester) = (failed.steps(), failed.oracle_mut().clone());
    tester.rewind();
    match Machine::new(board.task, Setup::default(), tester).run(steps + STEPS_PER_LOOK) {
        Some(Ending::Violation(violation)) => Verdict::Unsafe(Box::new(violation)),
        _ => Verdict::Unknown(Unknown::GaveUp(
            "a run fails, but it reads too many inputs to list".into(),
        )),
    }
}
