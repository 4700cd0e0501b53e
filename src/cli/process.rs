//! This process as the system sees it: signals, memory, children, and its end.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

/// The exit code of a panic, which is no verdict's.
const INTERNAL_ERROR: i32 = 101;

static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// What is done between a panic and the exit. It may end the process itself.
pub static LAST_WORD: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Makes a panic on any thread end the process, so that no verdict rests on half-done work.
pub fn exit_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        LAST_WORD.get().inspect(|say| say());
        leave_nothing(None);
        exit(INTERNAL_ERROR)
    }));
}

/// Ends the process without running destructors, which other threads may still depend on.
/// After a panic a verdict may still be printed, but the exit code is never a verdict's.
pub fn exit(code: i32) -> ! {
    let code = if std::thread::panicking() {
        INTERNAL_ERROR
    } else {
        code
    };
    // SAFETY: `_exit` may be called at any time.
    unsafe { libc::_exit(code) }
}

/// Has requests to stop noted for [`pending_signal`], unless they were being ignored.
pub fn catch_signals() {
    extern "C" fn note(signal: i32) {
        SIGNAL.store(signal, Ordering::Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only stores to an atomic.
        unsafe {
            let before = libc::signal(signal, note as *const () as libc::sighandler_t);
            if before == libc::SIG_IGN && signal == libc::SIGHUP {
                libc::signal(signal, before);
            }
        }
    }
}

pub fn pending_signal() -> Option<i32> {
    Some(SIGNAL.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
}

/// Dies of a signal, so that the shell sees why.
pub fn die_of(signal: i32) -> ! {
    // SAFETY: this restores a signal's default action and sends it to this process.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    exit(128 + signal)
}

/// The processes that `root` has started, and theirs.
fn descendants(root: i32) -> Vec<i32> {
    let mut all = vec![root];
    let mut next = 0;
    while let Some(process) = all.get(next) {
        let threads = std::fs::read_dir(format!("/proc/{process}/task"))
            .into_iter()
            .flatten()
            .flatten();
        for list in
            threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children")))
        {
            all.extend(list.split_whitespace().flat_map(str::parse::<i32>));
        }
        next += 1;
    }
    all.split_off(1)
}

/// Kills the descendants of this process, and removes its temporary folder.
pub fn leave_nothing(scratch: Option<PathBuf>) {
    for process in descendants(std::process::id() as i32) {
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::kill(process, libc::SIGKILL) };
    }
    if let Some(folder) = scratch {
        let _ = std::fs::remove_dir_all(folder);
    }
}

fn system_value(name: i32) -> u64 {
    // SAFETY: `sysconf` only reads a setting.
    unsafe { libc::sysconf(name) as u64 }
}

/// The bytes of memory that this process and its descendants occupy.
pub fn resident_memory() -> u64 {
    usage(std::process::id() as i32).1
}

/// The CPU time so far and the bytes of memory of a process and its descendants.
pub fn usage(root: i32) -> (Duration, u64) {
    let (mut ticks, mut pages) = (0, 0);
    for process in descendants(root).into_iter().chain([root]) {
        let stat = std::fs::read(format!("/proc/{process}/stat")).unwrap_or_default();
        let stat = String::from_utf8_lossy(&stat);
        // The fields after the name, which may hold anything. See proc_pid_stat(5).
        let fields = stat.rsplit(')').take(1).flat_map(str::split_whitespace);
        let fields = fields.map(|field| field.parse::<u64>().unwrap_or(0));
        ticks += fields.clone().skip(11).take(4).sum::<u64>();
        pages += fields.skip(21).take(1).sum::<u64>();
    }
    let time = Duration::from_millis(ticks * 1000 / system_value(libc::_SC_CLK_TCK));
    (time, pages * system_value(libc::_SC_PAGESIZE))
}

/// The bytes that `--memory` allows.
pub fn memory_limit(megabytes: Option<u64>) -> u64 {
    megabytes.map_or(available_memory() / 4 * 3, |limit| {
        limit.saturating_mul(1 << 20)
    })
}

/// The bytes of memory that the machine has, or that this process is limited to.
pub fn available_memory() -> u64 {
    let limit = |resource| {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: the pointer is to a live `rlimit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    };
    let physical =
        system_value(libc::_SC_PHYS_PAGES).saturating_mul(system_value(libc::_SC_PAGESIZE));
    physical
        .min(limit(libc::RLIMIT_DATA))
        .min(limit(libc::RLIMIT_AS))
}
