//! Ends a command that has passed a limit, or has crashed, with what it has to say.

use super::output::Output;
use fpverify::Limit;
use fpverify_system::crash::{self, Cause};
use fpverify_system::{Exceeded, Limits, memory_limit, watchdog};
use std::sync::Arc;
use std::time::Duration;

/// The time past the deadline in which the engines may still stop by themselves.
pub const GRACE: Duration = Duration::from_millis(200);
const TICKS_PER_PROGRESS: u64 = 10;

/// `give_up` ends the process with what the command has to say when a limit is reached.
pub fn enforce(
    output: Arc<Output>,
    megabytes: Option<u64>,
    give_up: impl Fn(&Output, Limit) + Clone + Send + Sync + 'static,
) {
    let (writer, last_word) = (output.clone(), give_up.clone());
    crash::set_last_word(move |cause| match cause {
        _ if writer.is_concluding() => {}
        Cause::Memory => last_word(&writer, Limit::Memory),
        // A failure that has been replayed stands, whatever goes wrong in explaining it.
        Cause::Bug => {
            if let Some(result) = writer.monitor.being_localized() {
                writer.conclude(result)
            }
        }
    });
    let limits = Limits {
        wall: output.monitor.remaining().saturating_add(GRACE),
        cpu: output.monitor.cpu_limit(),
        memory: memory_limit(megabytes),
    };
    let mut ticks = 0;
    watchdog::start(limits, move |exceeded| {
        ticks += 1;
        match exceeded {
            _ if output.is_concluding() => {}
            Some(Exceeded::Memory) => give_up(&output, Limit::Memory),
            Some(_) => give_up(&output, Limit::Time),
            None if ticks % TICKS_PER_PROGRESS == 0 => output.show_progress(),
            None => {}
        }
    });
}
