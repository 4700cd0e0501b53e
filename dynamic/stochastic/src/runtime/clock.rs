//! The time, which makes runs differ for a reason other than rounding.

use std::sync::OnceLock;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

/// The second that this run is told it started in, and when it really did.
static START: OnceLock<(libc::time_t, Instant)> = OnceLock::new();

/// Whether a function of the C library reads a clock that runs are not made to agree on.
pub fn is_stopwatch(name: &str) -> bool {
    matches!(
        name,
        "clock" | "clock_gettime" | "getrusage" | "gettimeofday" | "times" | "timespec_get"
    )
}

pub(super) fn start(shown: SystemTime) {
    let seconds = shown
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs();
    START.get_or_init(|| (seconds as libc::time_t, Instant::now()));
}

/// C's `time`. Every run starts at the same second, so `srand(time(0))` gives all the same numbers.
pub(super) extern "C" fn time(copy: Option<&mut libc::time_t>) -> libc::time_t {
    let now = START.get().map_or(-1, |(shown, since)| {
        shown + since.elapsed().as_secs() as libc::time_t
    });
    if let Some(copy) = copy {
        *copy = now;
    }
    now
}
