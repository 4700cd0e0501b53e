//! Limits on a process and its descendants together.

use crate::cgroup;
use crate::usage::{Usage, system_value};
use std::time::Duration;

/// The most that a process and its descendants may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time from its start.
    pub wall: Duration,
    /// The CPU time.
    pub cpu: Duration,
    /// The bytes of resident memory.
    pub memory: u64,
}

/// A limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Exceeded {
    /// [`Limits::wall`].
    #[error("out of time")]
    WallTime,
    /// [`Limits::cpu`].
    #[error("out of CPU time")]
    CpuTime,
    /// [`Limits::memory`].
    #[error("out of memory")]
    Memory,
    /// That of [`Runner::capture`](crate::Runner::capture).
    #[error("too much output")]
    Output,
}

impl Limits {
    /// No limit.
    pub const NONE: Self = Self {
        wall: Duration::MAX,
        cpu: Duration::MAX,
        memory: u64::MAX,
    };

    pub(crate) fn exceeded_by(&self, usage: Usage) -> Option<Exceeded> {
        let all = [
            (usage.cpu > self.cpu, Exceeded::CpuTime),
            (usage.wall > self.wall, Exceeded::WallTime),
            (usage.memory > self.memory, Exceeded::Memory),
        ];
        all.into_iter()
            .find_map(|(is_past, limit)| is_past.then_some(limit))
    }
}

/// The bytes of so many megabytes, or else three quarters of the memory that there is.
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
        .min(cgroup::memory_limit().unwrap_or(u64::MAX))
}
