//! A thread that works only during the turns that it is given.
//!
//! A solver that is told to stop loses its place in the search. One that merely waits inside its
//! callback does not, so taking turns with other engines costs it nothing.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use super::Failure;
use crate::{Answer, Budget};

/// The solvers recurse when they minimize clauses.
const STACK_BYTES: usize = 16 << 20;

pub(super) struct Worker {
    budgets: Option<Sender<Budget>>,
    answers: Receiver<Answer>,
    /// Set if the thread must have cleaned up before the worker is gone.
    thread: Option<JoinHandle<()>>,
    ending: Option<Answer>,
}

/// The working thread's side.
#[derive(Clone)]
pub(super) struct Turns(Rc<Shared>);

struct Shared {
    current: RefCell<Budget>,
    budgets: Receiver<Budget>,
    answers: Sender<Answer>,
}

impl Worker {
    /// With `wait_on_drop`, dropping the worker waits until `work` has returned.
    pub fn new(wait_on_drop: bool, work: impl FnOnce(&Turns) -> Answer + Send + 'static) -> Self {
        let (budget_sender, budgets) = channel();
        let (answers, answer_receiver) = channel();
        let spawned = thread::Builder::new()
            .name("sat".into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                let Ok(first) = budgets.recv() else { return };
                let turns = Turns(Rc::new(Shared {
                    current: RefCell::new(first),
                    budgets,
                    answers,
                }));
                // An error means that nobody wants the answer any more.
                let _ = turns.0.answers.send(work(&turns));
            });
        let ending = spawned
            .as_ref()
            .err()
            .map(|error| Answer::GaveUp(format!("cannot start the solver's thread: {error}")));
        Self {
            budgets: Some(budget_sender),
            answers: answer_receiver,
            thread: spawned.ok().filter(|_| wait_on_drop),
            ending,
        }
    }

    pub fn run(&mut self, budget: &Budget) -> Answer {
        if let Some(ending) = &self.ending {
            return ending.clone();
        }
        let sent = self
            .budgets
            .as_ref()
            .and_then(|budgets| budgets.send(budget.clone()).ok());
        let answer = sent.and_then(|()| self.answers.recv().ok());
        let answer = answer.unwrap_or_else(|| Answer::GaveUp("the solver crashed".into()));
        self.ending = (answer != Answer::Paused).then(|| answer.clone());
        answer
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.budgets = None;
        if let Some(thread) = self.thread.take() {
            // A panic has been reported already.
            let _ = thread.join();
        }
    }
}

impl Turns {
    /// Whether [`Self::proceed`] would have to wait.
    pub fn is_over(&self) -> bool {
        self.0.current.borrow().is_spent()
    }

    /// Returns when it is this thread's turn, or fails if there will be no other.
    pub fn proceed(&self) -> Result<(), Failure> {
        if self.is_over() {
            self.0
                .answers
                .send(Answer::Paused)
                .map_err(|_| Failure::Stopped)?;
            self.0
                .current
                .replace(self.0.budgets.recv().map_err(|_| Failure::Stopped)?);
        }
        Ok(())
    }
}
