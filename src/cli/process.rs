//! This process as the system sees it: signals, memory, children, and its end.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Ends the process without running destructors, which other threads may still depend on.
pub fn exit(code: i32) -> ! {
    // SAFETY: `_exit` may be called at any time.
    unsafe { libc::_exit(code) }
}

/// Sets the handler of a signal, and tells whether it was being ignored.
pub fn on_signal(signal: i32, handler: extern "C" fn(i32)) -> bool {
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

/// Kills the descendants of this process, and removes its temporary files.
pub fn leave_nothing() {
    for process in descendants(std::process::id() as i32) {
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::kill(process, libc::SIGKILL) };
    }
    fpverify_system::remove_temporaries();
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
    let given = megabytes.map(|limit| limit.saturating_mul(1 << 20));
    given.unwrap_or_else(|| available_memory() / 4 * 3)
}

/// The bytes of memory that the machine has, or that this process is limited to.
fn available_memory() -> u64 {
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
        .min(super::cgroup::memory_limit().unwrap_or(u64::MAX))
}
