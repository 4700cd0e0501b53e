//! The one queue in which all work on a task takes turns.
//!
//! There are two kinds of job. A *strand* is a way to a verdict, such as unwinding, written as an
//! `async` function so that it can pause anywhere. A strand asks [`Question`]s, and each engine that
//! works on one is a job too. A strand's weight is divided among its open questions, and a
//! question's among its engines. Turns are measured in counted work, so their order is the same on
//! every run.

mod portfolio;
mod question;

pub(crate) use question::Question;

use crate::engine::{Answer, Query};
use crate::options::{EngineKind, Options};
use crate::progress::{Progress, Stage};
use crate::tuning::schedule::{ALONE, SHARED_SLICE_DIVISOR, SHARED_SLICES};
use fpverify_cfa::work::{Budget, Job, Scheduler, Work, measure, side_by_side};
use portfolio::Entrant;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker};

/// A way to a result. If it ends with none, the other strands go on.
pub(crate) struct Strand<'a, T> {
    pub future: Pin<Box<dyn Future<Output = Option<T>> + 'a>>,
    /// Its claim on work at this moment. With 0 it sleeps, and so do its questions.
    pub weight: Box<dyn Fn() -> f64 + 'a>,
    /// The engine that its own turns are shown as, if any.
    pub engine: Option<EngineKind>,
}

/// Runs strands, and is their handle to pause and to ask questions.
pub(crate) struct Executor {
    options: Options,
    /// The budget of the turn in progress.
    turn: Cell<Budget>,
    /// The position of the strand that is being polled.
    current: Cell<usize>,
    /// For each strand, whether it is in [`Self::until`].
    is_waiting: RefCell<Vec<bool>>,
    /// The questions whose engines are not in the queue yet.
    asked: RefCell<Vec<Weak<Question>>>,
}

/// What takes turns.
enum Runner {
    Strand(usize),
    Engine(Weak<Question>, Entrant),
}

impl Executor {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            turn: Cell::new(Budget::new(Work::ZERO)),
            current: Cell::new(0),
            is_waiting: RefCell::default(),
            asked: RefCell::default(),
        }
    }

    /// The budget of the current turn. It is void after the next `await`.
    pub fn turn(&self) -> Budget {
        self.turn.get()
    }

    /// Waits for the next turn if this one is over.
    pub async fn pause(&self) {
        if self.turn().is_spent() {
            self.end_turn().await;
        }
    }

    /// Waits for the next turn.
    pub async fn end_turn(&self) {
        let mut has_waited = false;
        poll_fn(|_| match std::mem::replace(&mut has_waited, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        })
        .await;
    }

    /// Leaves the turns to the other jobs until they have made a condition true.
    pub async fn until(&self, condition: impl Fn() -> bool) {
        poll_fn(|_| {
            let holds = condition();
            self.is_waiting.borrow_mut()[self.current.get()] = !holds;
            if holds {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
        self.pause().await;
    }

    /// Sets the engines to work on a query, until it is answered or the question is dropped.
    pub fn ask(&self, query: Query) -> Rc<Question> {
        debug_assert_eq!(query.terms.sort(query.goal), fpverify_cfa::Sort::BOOL);
        let question = Rc::new(Question::new(query, self.current.get()));
        self.asked.borrow_mut().push(Rc::downgrade(&question));
        question
    }

    /// The answer to a query, if the engines find one within so much work.
    pub async fn answer(&self, query: Query, patience: Work) -> Option<Answer> {
        let question = self.ask(query);
        self.until(|| !question.is_open() || question.spent() >= patience)
            .await;
        question.answer().map(|(answer, _)| answer.clone())
    }

    /// Pays for another strand's question from now on.
    pub fn take_over(&self, question: &Question) {
        question.strand.set(self.current.get());
    }

    /// Runs strands until one has a result, the budget is spent, or none can go on.
    pub fn run<T>(
        &self,
        strands: Vec<Strand<T>>,
        budget: &Budget,
        progress: &Progress,
    ) -> Option<T> {
        self.is_waiting.replace(vec![false; strands.len()]);
        let mut run = Run {
            executor: self,
            progress,
            strands: strands.into_iter().map(Some).collect(),
            engine_work: Work::ZERO,
        };
        let mut queue = Scheduler::default();
        (0..run.strands.len()).for_each(|at| queue.add(Runner::Strand(at), Work::ZERO));
        while !budget.is_spent() {
            run.update(&mut queue);
            let mut weights = run.weights(&queue).into_iter();
            let mut due = queue.queue(|_| weights.next().unwrap_or(0.0));
            if let Runner::Strand(at) = due.first()?.state {
                if let Some(result) = due[0].run(budget, |_, turn| run.poll(at, turn)) {
                    return Some(result);
                }
            } else {
                run.run_engines(due, budget);
            }
        }
        None
    }

    /// Runs one strand to its end.
    #[cfg(test)]
    pub fn finish<T>(&self, future: impl Future<Output = T>) -> T {
        let strand = Strand {
            future: Box::pin(async { Some(future.await) }),
            weight: Box::new(|| 1.0),
            engine: None,
        };
        self.run(vec![strand], &Budget::new(Work::MAX), &Progress::default())
            .expect("the strand waits for what never comes")
    }
}

/// One call of [`Executor::run`].
struct Run<'r, 'a, T> {
    executor: &'r Executor,
    progress: &'r Progress,
    /// Those that have ended are gone.
    strands: Vec<Option<Strand<'a, T>>>,
    /// What all engines have done together.
    engine_work: Work,
}

impl<T> Run<'_, '_, T> {
    fn poll(&mut self, at: usize, turn: &Budget) -> Option<T> {
        self.executor.current.set(at);
        self.executor.turn.set(*turn);
        let Strand { future, engine, .. } = self.strands[at].as_mut()?;
        let mut poll = || (future.as_mut()).poll(&mut Context::from_waker(Waker::noop()));
        let polled = match *engine {
            Some(engine) if turn.remaining() > Work::ZERO => {
                self.progress.update(|it| it.engine = Some(engine));
                self.progress.timed(Stage::Engine(engine), poll)
            }
            _ => poll(),
        };
        let Poll::Ready(result) = polled else {
            return None;
        };
        self.strands[at] = None;
        result
    }

    /// Wakes the strands whose conditions have come true, and brings the engines up to date.
    fn update(&mut self, queue: &mut Scheduler<Runner>) {
        for at in 0..self.strands.len() {
            if self.executor.is_waiting.borrow()[at] {
                let result = self.poll(at, &Budget::new(Work::ZERO));
                debug_assert!(result.is_none(), "without work, a strand only looks");
            }
        }
        for handle in self.executor.asked.take() {
            let Some(question) = handle.upgrade() else {
                continue;
            };
            for entrant in portfolio::entrants(&question.query, &self.executor.options) {
                question.engines.update(|count| count + 1);
                queue.add(Runner::Engine(handle.clone(), entrant), Work::ZERO);
            }
        }
        queue.retain(|runner| match runner {
            Runner::Strand(at) => self.strands[*at].is_some(),
            Runner::Engine(question, entrant) => {
                !entrant.has_given_up && question.upgrade().is_some_and(|it| it.is_open())
            }
        });
    }

    /// The weight of each job, in order.
    fn weights(&self, queue: &Scheduler<Runner>) -> Vec<f64> {
        let of_strand = |at: usize| self.strands[at].as_ref().map_or(0.0, |it| (it.weight)());
        let question_of = |job: &Job<Runner>| match &job.state {
            Runner::Engine(question, _) => question.upgrade(),
            Runner::Strand(_) => None,
        };
        // The engines of a question are neighbours in the queue.
        let is_same = |a: &Job<Runner>, b: &Job<Runner>| {
            question_of(a)
                .zip(question_of(b))
                .is_some_and(|(a, b)| Rc::ptr_eq(&a, &b))
        };
        let groups: Vec<_> = queue.jobs().chunk_by(is_same).collect();
        let mut open = vec![0.0; self.strands.len()];
        for question in groups.iter().filter_map(|jobs| question_of(&jobs[0])) {
            open[question.strand.get()] += 1.0;
        }
        let mut weights = Vec::new();
        for jobs in groups {
            if let Runner::Strand(at) = jobs[0].state {
                let is_waiting = self.executor.is_waiting.borrow()[at];
                weights.push(if is_waiting { 0.0 } else { of_strand(at) });
            } else if let Some(question) = question_of(&jobs[0]) {
                let entrants = jobs.iter().filter_map(|job| match &job.state {
                    Runner::Engine(_, entrant) => Some((entrant, job.spent())),
                    Runner::Strand(_) => None,
                });
                let at = question.strand.get();
                let shares = portfolio::shares(entrants, question.spent());
                weights.extend(shares.iter().map(|it| it * of_strand(at) / open[at]));
            }
        }
        debug_assert_eq!(weights.len(), queue.jobs().len());
        weights
    }

    /// Gives the first job, an engine, its turn. Once the engines have had much work, the next ones
    /// run beside it. All run to the end of their slices, and their answers count in the order of
    /// the queue, so it does not matter which thread is quicker.
    fn run_engines(&mut self, mut due: Vec<&mut Job<Runner>>, budget: &Budget) {
        let is_narrow = |job: &&mut Job<Runner>| matches!(&job.state, Runner::Engine(_, entrant) if !entrant.has_own_threads());
        if self.engine_work >= ALONE && is_narrow(&due[0]) {
            due.retain(is_narrow);
            due.truncate(self.executor.options.jobs.max(1));
        } else {
            due.truncate(1);
        }
        let slice = match &due[..] {
            [only] => only.slice(),
            _ => (self.engine_work / SHARED_SLICE_DIVISOR).clamp(SHARED_SLICES.0, SHARED_SLICES.1),
        };
        let mut entrants: Vec<_> = (due.iter_mut())
            .filter_map(|job| match &mut job.state {
                Runner::Engine(_, entrant) => Some(entrant),
                Runner::Strand(_) => None,
            })
            .collect();
        let (options, progress) = (&self.executor.options, self.progress);
        let turns = side_by_side(&mut entrants, &budget.slice(slice), |entrant, turn| {
            let stage = Stage::Engine(entrant.kind);
            progress.timed(stage, || measure(|| entrant.run(options, turn)))
        });
        for (job, (answer, work)) in due.into_iter().zip(turns) {
            job.account(work);
            self.engine_work += work;
            if let Runner::Engine(question, entrant) = &job.state
                && let Some(question) = question.upgrade()
            {
                question.note_turn(entrant.kind, answer, work);
                let shown = (Some(entrant.kind), entrant.coverage());
                progress.update(|it| (it.engine, it.coverage) = (shown.0, shown.1.or(it.coverage)));
            }
        }
    }
}
