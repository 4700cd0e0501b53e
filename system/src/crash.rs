//! What happens when a thread cannot go on: it has panicked, aborted, or found no memory.
//!
//! Rust and C++ both abort when an allocation fails, and a thread whose stack cannot be mapped
//! is a panic. What tells these from bugs is the `errno` that the failed call has left.

use crate::signals;
use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

/// The exit code of a bug, which is no verdict's.
const INTERNAL_ERROR: i32 = 101;
/// The exit code when the machine lacks something.
const OUT_OF_MEMORY: i32 = 2;
/// The memory that is set aside for the last word. It is never touched, and so costs none.
const RESERVE_BYTES: usize = 32 << 20;
/// How long the last word may wait for a lock that a stopped thread holds.
const PATIENCE_SECONDS: u32 = 20;

/// Why a thread cannot go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A fault of this program.
    Bug,
    /// An allocation has failed.
    Memory,
}

static LAST_WORD: OnceLock<Box<dyn Fn(Cause) + Send + Sync>> = OnceLock::new();
static RESERVE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static HAS_CRASHED: AtomicBool = AtomicBool::new(false);
static IS_BUG: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// How often this thread has crashed: it may again while it ends the process.
    static CRASHES: Cell<u32> = const { Cell::new(0) };
}

/// Makes a crash of any thread end the process, so that no verdict rests on half-done work.
pub fn catch() {
    extern "C" fn aborted(_: i32) {
        end(cause())
    }
    let (report, owner) = (std::panic::take_hook(), std::process::id());
    std::panic::set_hook(Box::new(move |panic| {
        let cause = cause();
        if cause == Cause::Bug {
            report(panic);
        }
        // A forked child has the hook too, but neither the files nor the result are its own.
        match std::process::id() == owner {
            true => end(cause),
            false => signals::exit(INTERNAL_ERROR),
        }
    }));
    signals::on_signal(libc::SIGABRT, aborted);
    // A write past `ulimit -f` then fails as one to a full disk does.
    extern "C" fn ignore(_: i32) {}
    signals::on_signal(libc::SIGXFSZ, ignore);
    if let Ok(mut reserve) = RESERVE.lock() {
        let _ = reserve.try_reserve_exact(RESERVE_BYTES);
    }
}

/// Sets what is done between a crash and the exit. It may end the process itself.
pub fn set_last_word(say: impl Fn(Cause) + Send + Sync + 'static) {
    LAST_WORD.get_or_init(|| Box::new(say));
}

/// After a bug a verdict may still be printed, but the exit code is never a verdict's.
pub fn exit_code(intended: i32) -> i32 {
    match IS_BUG.load(Ordering::Relaxed) {
        true => INTERNAL_ERROR,
        false => intended,
    }
}

fn cause() -> Cause {
    match std::io::Error::last_os_error().raw_os_error() {
        Some(libc::ENOMEM) => Cause::Memory,
        _ => Cause::Bug,
    }
}

fn end(cause: Cause) -> ! {
    IS_BUG.fetch_or(cause == Cause::Bug, Ordering::Relaxed);
    let earlier = CRASHES.replace(CRASHES.get() + 1);
    if earlier == 0 {
        // The first thread to crash speaks for all.
        while HAS_CRASHED.swap(true, Ordering::Relaxed) {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        drop(RESERVE.try_lock().map(|mut it| std::mem::take(&mut *it)));
        signals::on_signal(libc::SIGALRM, leave);
        // SAFETY: setting a timer touches no memory.
        unsafe { libc::alarm(PATIENCE_SECONDS) };
        LAST_WORD.get().inspect(|say| say(cause));
    }
    if earlier <= 1 {
        signals::leave_nothing();
    }
    leave(0);
    unreachable!("the process has ended")
}

extern "C" fn leave(_: i32) {
    let message = match IS_BUG.load(Ordering::Relaxed) {
        true => "error: this is a bug in fpverify\n",
        false => "error: out of memory\n",
    };
    let _ = std::io::stderr().write_all(message.as_bytes());
    signals::exit(exit_code(OUT_OF_MEMORY))
}
