//! How long a piece of work may go on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A deadline that any thread can also bring forward to now.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Instant,
    cancelled: Arc<AtomicBool>,
}

impl Budget {
    /// A budget that ends after `time`.
    pub fn new(time: Duration) -> Self {
        Self {
            deadline: Instant::now() + time,
            cancelled: Arc::default(),
        }
    }

    /// A part of this budget: it ends after `time`, or when this one does.
    #[must_use]
    pub fn slice(&self, time: Duration) -> Self {
        Self {
            deadline: self.deadline.min(Instant::now() + time),
            ..self.clone()
        }
    }

    /// A budget with the time that this one has left, which is cancelled on its own.
    #[must_use]
    pub fn detached(&self) -> Self {
        Self::new(self.remaining())
    }

    /// Ends this budget, the one that it is part of, and every other part.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether the work must stop. This reads the clock, which takes some 25 ns.
    pub fn is_spent(&self) -> bool {
        self.remaining().is_zero()
    }

    /// The time left.
    pub fn remaining(&self) -> Duration {
        if self.cancelled.load(Ordering::Relaxed) {
            return Duration::ZERO;
        }
        self.deadline.saturating_duration_since(Instant::now())
    }
}
