//! Holds every stage to the limits of time and memory, and answers Ctrl-C.

use super::crash::{self, Cause};
use super::output::Output;
use super::process;
use fpverify::{Limit, Monitor};
use std::sync::Arc;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(20);
/// The ticks past the deadline in which the engines may still stop by themselves.
const GRACE_TICKS: u32 = 10;
const TICKS_PER_PROGRESS: u64 = 10;

/// `give_up` ends the process with what the command has to say when a limit is reached.
pub fn start(
    monitor: Arc<Monitor>,
    output: Arc<Output>,
    megabytes: Option<u64>,
    give_up: impl Fn(&Monitor, &Output, Limit) + Clone + Send + Sync + 'static,
) {
    process::catch_signals();
    let (watched, writer, last_word) = (monitor.clone(), output.clone(), give_up.clone());
    crash::set_last_word(move |cause| match cause {
        _ if writer.is_concluding() => {}
        Cause::Memory => last_word(&watched, &writer, Limit::Memory),
        // A failure that has been replayed stands, whatever goes wrong in explaining it.
        Cause::Bug => {
            if let Some(result) = watched.being_localized() {
                writer.conclude(result)
            }
        }
    });
    std::thread::spawn(move || {
        let limit = process::memory_limit(megabytes);
        let mut late_ticks = 0;
        for tick in 1u64.. {
            std::thread::sleep(TICK);
            process::obey_signal();
            late_ticks += u32::from(monitor.remaining().is_zero());
            if output.is_concluding() {
                continue;
            } else if late_ticks > GRACE_TICKS {
                give_up(&monitor, &output, Limit::Time);
            } else if process::resident_memory() > limit {
                give_up(&monitor, &output, Limit::Memory);
            } else if tick % TICKS_PER_PROGRESS == 0 {
                output.show_progress();
            }
        }
    });
}

/// Only answers Ctrl-C, for a command whose runs have limits of their own.
pub fn answer_signals() {
    process::catch_signals();
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(TICK);
            process::obey_signal();
        }
    });
}
