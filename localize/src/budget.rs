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
            deadline: deadline.clone(),
        }
    }

    /// Threads that work at the same time count once.
    fn used(&self) -> Duration {
        (cpu_time().saturating_sub(self.used_before)).min(self.started.elapsed())
    }

    pub fn remaining(&self) -> Duration {
        (self.time.saturating_sub(self.used())).min(self.deadline.remaining())
    }

    /// The processor's clock takes a system call, so it is read only once it can matter.
    pub fn is_spent(&self) -> bool {
        self.deadline.is_spent() || self.started.elapsed() >= self.time && self.used() >= self.time
    }

    /// A part of this budget: it ends after `time`, or when this one does.
    pub fn slice(&self, time: Duration) -> Self {
        Self::new(time.min(self.remaining()), &self.deadline)
    }

    /// The wall time in which the process gets `time`, if it gets the share that it has had so far.
    pub fn in_wall_time(&self, time: Duration) -> Budget {
        const MAX_SLOWDOWN: f64 = 100.0;
        let slowdown = self
            .started
            .elapsed()
            .div_duration_f64(self.used())
            .min(MAX_SLOWDOWN);
        let time = time.min(self.remaining()).mul_f64(slowdown);
        self.deadline.slice(time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_ends_with_its_time_or_at_the_deadline() {
        let (hour, never) = (
            Duration::from_secs(3600),
            Budget::new(Duration::from_secs(1 << 30)),
        );
        let whole = CpuBudget::new(hour, &never);
        assert!(!whole.is_spent() && whole.slice(Duration::ZERO).is_spent());
        assert!(whole.slice(2 * hour).remaining() <= hour);
        assert!(whole.in_wall_time(hour / 2).remaining() > hour / 3);
        never.cancel();
        assert!(whole.is_spent() && whole.in_wall_time(hour).is_spent());
    }
}
