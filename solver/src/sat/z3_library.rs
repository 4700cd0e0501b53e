//! Z3 as a linked library. It cannot be paused, so it runs on through the turns of other engines.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use z3::ast::BV;
use z3::{Context, SatResult, Solver};

use super::worker::Turns;
use super::{Backend, Failure};

const POLL: Duration = Duration::from_millis(2);

type Reply = Result<Option<Vec<u128>>, String>;

/// Checks `script`, and gives the values of the bit-vectors with these names and widths.
pub(super) fn solve(
    script: String,
    inputs: Vec<(String, u32)>,
    turns: &Turns,
) -> Result<Option<Vec<u128>>, Failure> {
    let failure = |message| Failure::Solver {
        solver: Backend::Z3.name(),
        message,
    };
    let (sender, replies) = channel();
    let unwanted = &AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(move || sender.send(interruptibly(unwanted, || check(script, &inputs))));
        loop {
            match turns.poll(|time| replies.recv_timeout(time)) {
                Ok(reply) => return reply.map_err(failure),
                Err(RecvTimeoutError::Disconnected) => return Err(failure("it crashed".into())),
                Err(RecvTimeoutError::Timeout) => turns
                    .proceed()
                    .inspect_err(|_| unwanted.store(true, Ordering::Relaxed))?,
            }
        }
    })
}

/// Runs `work`, and keeps interrupting this thread's context once it is `unwanted`.
fn interruptibly(unwanted: &AtomicBool, work: impl FnOnce() -> Reply) -> Reply {
    let context = Context::thread_local();
    let handle = &context.handle();
    thread::scope(|scope| {
        let (_working, done) = channel::<()>();
        scope.spawn(move || {
            while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if unwanted.load(Ordering::Relaxed) {
                    handle.interrupt();
                }
            }
        });
        work()
    })
}

fn check(script: String, inputs: &[(String, u32)]) -> Reply {
    let solver = Solver::new();
    solver.from_string(script);
    match solver.check() {
        SatResult::Unsat => Ok(None),
        SatResult::Unknown => Err(solver.get_reason_unknown().unwrap_or_default()),
        SatResult::Sat => {
            let model = solver.get_model();
            let value = |(name, width): &(String, u32)| {
                let word = BV::new_const(name.as_str(), *width).zero_ext(u128::BITS);
                let half = |low| {
                    Some(u128::from(
                        model
                            .as_ref()?
                            .eval(&word.extract(low + 63, low), true)?
                            .as_u64()?,
                    ))
                };
                Some(half(64)? << 64 | half(0)?)
            };
            inputs
                .iter()
                .map(value)
                .collect::<Option<_>>()
                .map(Some)
                .ok_or_else(|| "its model is incomplete".into())
        }
    }
}
