//! Shares of processor time, so that other work on the machine does not change a ranking.

use fpverify_solver::Budget;
use std::time::{Duration, Instant};

/// Processor time that may be used, until a deadline in wall time.
#[derive(Clone, Debug)]
pub(crate) struct CpuBudget {
    time: Duration,
    started: Instant,
    used_before: Duration,
    deadline: Budget,
}

/// The time that this process has had, with the children that it has waited for.
fn cpu_time() -> Duration {
    let of = |whom| {
        // SAFETY: zeros are a valid `rusage`, and the call only fills it in.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(whom, &mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime]
    };
    let times = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN]
        .into_iter()
        .flat_map(of);
    times
        .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
        .sum()
}

impl CpuBudget {
    pub fn new(time: Duration, deadline: &Budget) -> Self {
        Self {
            time,
            started: Instant::now(),
            used_before: cpu_time(),
            deadline: *deadline,
        }
    }

    /// Threads that work at the same time count once.
    fn used(&self) -> Duration {
        (cpu_time().saturating_sub(self.used_before)).min(self.started.elapsed())
    }

    pub fn remaining(&self) -> Duration {
        self.time.saturating_sub(self.used())
    }

    /// The processor's clock takes a system call, so it is read only once it can matter.
    pub fn is_spent(&self) -> bool {
        self.deadline.is_spent() || self.started.elapsed() >= self.time && self.used() >= self.time
    }

    /// A part of this budget: it ends after `time`, or when this one does.
    pub fn slice(&self, time: Duration) -> Self {
        Self::new(time.min(self.remaining()), &self.deadline)
    }

    /// The work of about so much time.
    pub fn in_wall_time(&self, time: Duration) -> Budget {
        let seconds = time.min(self.remaining()).as_secs_f64();
        self.deadline
            .slice(fpverify_cfa::work::Work::seconds(seconds))
    }
}
