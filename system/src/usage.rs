//! What a tree of processes uses, as /proc tells it.

use std::time::Duration;

/// The cost of a process and its descendants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The time since its start.
    pub wall: Duration,
    /// The CPU time of all their threads.
    pub cpu: Duration,
    /// The bytes that they occupy; of a process that has ended, the most that it did.
    pub memory: u64,
}

impl Usage {
    /// What a running process, which is so old, uses now.
    pub fn of(root: u32, wall: Duration) -> Self {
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
        Self {
            wall,
            cpu: Duration::from_millis(ticks * 1000 / system_value(libc::_SC_CLK_TCK)),
            memory: pages * system_value(libc::_SC_PAGESIZE),
        }
    }
}

/// The processes that `root` has started, and theirs.
pub(crate) fn descendants(root: u32) -> Vec<u32> {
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
            all.extend(list.split_whitespace().flat_map(str::parse::<u32>));
        }
        next += 1;
    }
    all.split_off(1)
}

/// The CPU time so far of this process, and of those of its children that have ended.
pub fn cpu_time() -> Duration {
    let of = |who| {
        // SAFETY: zeros are a valid `rusage`, and the pointer is to a live one.
        unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(who, &mut usage);
            cpu_of(&usage)
        }
    };
    of(libc::RUSAGE_SELF) + of(libc::RUSAGE_CHILDREN)
}

pub(crate) fn cpu_of(usage: &libc::rusage) -> Duration {
    let time = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    time(usage.ru_utime) + time(usage.ru_stime)
}

pub(crate) fn system_value(name: i32) -> u64 {
    // SAFETY: `sysconf` only reads a setting.
    unsafe { libc::sysconf(name) as u64 }
}
