//! A thread that works only during the turns that it is given.
//!
//! A solver that is told to stop loses its place in the search. One that merely waits inside its
//! callback does not, so taking turns with other engines costs it nothing.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Failure;
use crate::engine::Answer;
use fpverify_cfa::work::{self, Allowance, Budget, Work, charge};

/// The solvers recurse when they minimize clauses.
const STACK_BYTES: usize = 16 << 20;

pub(super) struct Worker {
    budgets: Option<Sender<Allowance>>,
    /// With each, the work of the turn.
    answers: Receiver<(Answer, Work)>,
    /// Set if the thread must have cleaned up before the worker is gone.
    thread: Option<JoinHandle<()>>,
    ending: Option<Answer>,
}

/// The working thread's side.
#[derive(Clone)]
pub(super) struct Turns(Rc<Shared>);

struct Shared {
    current: Cell<Budget>,
    /// The work of the earlier turns.
    reported: Cell<Work>,
    budgets: Receiver<Allowance>,
    answers: Sender<(Answer, Work)>,
}

impl Worker {
    /// With `wait_on_drop`, dropping the worker waits until `work` has returned.
    pub fn new(wait_on_drop: bool, work: impl FnOnce(&Turns) -> Answer + Send + 'static) -> Self {
        let (budget_sender, budgets) = channel::<Allowance>();
        let (answers, answer_receiver) = channel();
        let spawned = thread::Builder::new()
            .name("sat".into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                let Ok(first) = budgets.recv() else { return };
                let turns = Turns(Rc::new(Shared {
                    current: Cell::new(first.start()),
                    reported: Cell::default(),
                    budgets,
                    answers,
                }));
                // An error means that nobody wants the answer any more.
                let _ = turns.report(work(&turns));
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
            .and_then(|budgets| budgets.send(budget.allowance()).ok());
        let answer = sent.and_then(|()| self.answers.recv().ok());
        let crashed = || (Answer::GaveUp("the solver crashed".into()), Work::ZERO);
        let (answer, work) = answer.unwrap_or_else(crashed);
        charge(work);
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
        self.0.current.get().is_spent()
    }

    /// Returns when it is this thread's turn, or fails if there will be no other.
    pub fn proceed(&self) -> Result<(), Failure> {
        if self.is_over() {
            self.report(Answer::Paused)?;
            let next = self.0.budgets.recv().map_err(|_| Failure::Stopped)?;
            self.0.current.set(next.start());
        }
        Ok(())
    }

    fn report(&self, answer: Answer) -> Result<(), Failure> {
        let turn = work::done() - self.0.reported.replace(work::done());
        (self.0.answers.send((answer, turn))).map_err(|_| Failure::Stopped)
    }

    /// Waits a moment for a solver whose work cannot be counted, and charges the time instead.
    pub fn poll<T>(&self, wait: impl FnOnce(Duration) -> T) -> T {
        const MILLISECONDS: u64 = 2;
        charge(Work::millis(MILLISECONDS));
        wait(Duration::from_millis(MILLISECONDS))
    }
}
