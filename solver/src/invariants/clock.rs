//! Pausing. The search is written as `async` functions so that it can stop anywhere and go on.

use crate::Budget;
use std::cell::RefCell;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

/// The budget of the current turn.
#[derive(Clone)]
pub(super) struct Clock(Rc<RefCell<Budget>>);

impl Default for Clock {
    fn default() -> Self {
        Self(Rc::new(RefCell::new(Budget::new(Duration::ZERO))))
    }
}

impl Clock {
    /// Starts a turn.
    pub(super) fn wind(&self, budget: &Budget) {
        self.0.replace(budget.clone());
    }

    pub(super) fn budget(&self) -> Budget {
        self.0.borrow().clone()
    }

    /// Waits for the next turn if this one is over.
    pub(super) async fn tick(&self) {
        let mut must_wait = self.0.borrow().is_spent();
        std::future::poll_fn(|_| {
            if std::mem::take(&mut must_wait) {
                Poll::Pending
            } else {
                Poll::Ready(())
            }
        })
        .await;
    }
}
