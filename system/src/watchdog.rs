//! A thread that holds this process to its limits whatever the others do, and answers Ctrl-C.

use crate::limits::{Exceeded, Limits};
use crate::signals;
use crate::usage::Usage;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(20);

/// Calls `on_tick` fifty times a second, with the limit that has been passed, if any. It is for
/// `on_tick` to end the process then.
pub fn start(limits: Limits, mut on_tick: impl FnMut(Option<Exceeded>) + Send + 'static) {
    let started = Instant::now();
    repeat(move || on_tick(limits.exceeded_by(Usage::of(std::process::id(), started.elapsed()))));
}

/// Only answers Ctrl-C, for a command whose runs have limits of their own.
pub fn answer_signals() {
    repeat(|| {});
}

fn repeat(mut work: impl FnMut() + Send + 'static) {
    signals::catch_signals();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(TICK);
            signals::obey_signal();
            work();
        }
    });
}
