//! Proofs about loops that cannot be unwound.
//!
//! The encoder turns each such loop into one iteration from a free state. This engine finds out
//! which states can occur, and shows that no check fails in any of them. It never finds a bug: a
//! state that it cannot rule out need not be reachable.

mod arrays;
mod cases;
mod clock;
mod fixpoint;
mod induction;
mod invariant;
mod linear;
mod strategy;
mod system;
mod widening;

use crate::{Budget, Options};
use clock::Clock;
use fpverify_cfa::Task;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// Where a search for a proof stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// No run of the task fails, or reaches anything that rules out a proof.
    Proved,
    /// Nothing yet: the budget ended.
    Paused,
    /// Nothing, and for this reason more time would not help.
    GaveUp(String),
}

/// The search for a proof that one task is safe.
pub struct Invariants<'a> {
    clock: Clock,
    search: Pin<Box<dyn Future<Output = Standing> + 'a>>,
    standing: Standing,
}

impl<'a> Invariants<'a> {
    /// Prepares the search: the work is all in [`Self::run`].
    pub fn new(task: Task<'a>, options: &Options) -> Self {
        let clock = Clock::default();
        let search = Box::pin(strategy::prove(task, options.clone(), clock.clone()));
        Self {
            clock,
            search,
            standing: Standing::Paused,
        }
    }

    /// Goes on from where the last call stopped, and returns soon after the budget is spent.
    pub fn run(&mut self, budget: &Budget) -> Standing {
        if self.standing == Standing::Paused {
            self.clock.wind(budget);
            let mut context = Context::from_waker(Waker::noop());
            if let Poll::Ready(standing) = self.search.as_mut().poll(&mut context) {
                self.standing = standing;
            }
        }
        self.standing.clone()
    }
}
