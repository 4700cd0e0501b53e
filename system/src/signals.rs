//! Requests to stop this process, and its end.

use crate::scratch::remove_temporaries;
use crate::usage::descendants;
use std::sync::atomic::{AtomicI32, Ordering};

static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Ends the process without running destructors, which other threads may still depend on.
pub fn exit(code: i32) -> ! {
    // SAFETY: `_exit` may be called at any time.
    unsafe { libc::_exit(code) }
}

/// Sets the handler of a signal, and tells whether it was being ignored.
pub(crate) fn on_signal(signal: i32, handler: extern "C" fn(i32)) -> bool {
    // SAFETY: each handler only stores to an atomic, or ends the process.
    unsafe { libc::signal(signal, handler as libc::sighandler_t) == libc::SIG_IGN }
}

/// Has requests to stop noted for [`pending_signal`]. Under `nohup`, a hang-up is none.
pub fn catch_signals() {
    extern "C" fn note(signal: i32) {
        SIGNAL.store(signal, Ordering::Relaxed);
    }
    on_signal(libc::SIGINT, note);
    on_signal(libc::SIGTERM, note);
    if on_signal(libc::SIGHUP, note) {
        // SAFETY: ignoring a signal touches no memory.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    }
}

/// The signal that has asked this process to stop, if one has.
pub fn pending_signal() -> Option<i32> {
    Some(SIGNAL.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
}

/// If this process was asked to stop, it cleans up and dies of that signal, so that the shell
/// sees why.
pub fn obey_signal() {
    if let Some(signal) = pending_signal() {
        leave_nothing();
        // SAFETY: this restores a signal's default action and sends it to this process.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
        exit(128 + signal)
    }
}

/// Kills the descendants of this process, and removes its temporary files.
pub fn leave_nothing() {
    for process in descendants(std::process::id()) {
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::kill(process as i32, libc::SIGKILL) };
    }
    remove_temporaries();
}
