//! A failing run as the steps that a reader goes through, as in a debugger.
//!
//! The run is played once more. A step is one run of a statement, or the part of that before or
//! after a call. At the end of each step that is kept, the variables in scope are read from the
//! run's memory by their types. So they are right however they were written.

mod calls;
mod expressions;
mod keep;
mod player;
mod selection;
mod variables;
mod writer;

use crate::case::Case;
use crate::drift::Tracker;
use crate::runs::start;
use crate::tuning::MAX_FOLLOWED;
use fpverify_cfa::work::Budget;
use fpverify_interpreter::{Ending, Observed};
use fpverify_report::Trace;
use player::Player;
use selection::Selector;

/// The steps to show, among them those at these times. There are none if the deadline passes.
pub(crate) fn play_back(case: &Case, moments: Vec<u64>, deadline: &Budget) -> Trace {
    const SLICE: u64 = 1 << 14;
    let mut machine = start(case.subject.task, &case.script);
    let (skipped, tracker) = match case.length > MAX_FOLLOWED {
        true => (case.trace.start, Tracker::lost()),
        false => (0, Tracker::default()),
    };
    machine.run(skipped);
    let selector = Selector::new(case, skipped, moments);
    let mut run = Observed::new(machine, Player::new(case, selector, tracker));
    while !deadline.is_overdue() {
        match run.run(SLICE) {
            None => {}
            Some(Ending::Violation(failure)) => {
                let (player, memory) = run.inspect();
                player.fail(failure.site.span, &memory);
                return run.observer.into_trace(skipped);
            }
            Some(_) => break,
        }
    }
    Trace::default()
}
