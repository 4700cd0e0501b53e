//! Bounded model checking: unwind, ask, and unwind further the loops that need it.

use super::round::{Question, Round, query};
use super::{Shared, Step, Strand};
use crate::{Budget, Cost, EngineKind, Options, Outcome, Query, Stage, Unknown, Verdict};
use fpverify_cfa::{Span, Task};
use fpverify_encoder::{Beyond, Bounds, Encoder, Settings};
use std::time::{Duration, Instant};

/// No unwinding is made larger than this many terms, which keeps it within about a gigabyte.
const MAX_TERMS: usize = 2_000_000;
/// Bounds grow fourfold until an unwinding has this many terms, and then twofold.
const SMALL: usize = 20_000;
/// The least time to wait for an answer on whether the bounds suffice.
const PATIENCE: Duration = Duration::from_secs(2);
/// A question that has had this long is worth explaining.
const SLOW: Duration = Duration::from_millis(20);

pub(super) struct Unwinding<'a> {
    settings: Settings,
    front: Front<'a>,
    /// What the next round has in common with the last, already encoded.
    sequel: Option<Box<Encoder<'a>>>,
    /// An earlier round whose failures are still being looked for: a shallow bug that is hard to
    /// find only gets harder in a deeper unwinding.
    rear: Option<Round>,
    front_time: Duration,
    rear_time: Duration,
    /// The loop that went beyond its bound last.
    longest: Option<Span>,
    is_explained: bool,
}

enum Front<'a> {
    Unstarted,
    Encoding(Box<Encoder<'a>>),
    Asking(Box<Round>),
    /// It goes no further, for this reason.
    Ended(Unknown),
}

fn settings(options: &Options, bounds: Bounds) -> Settings {
    // The back end alone must not owe its answer to ranges.
    Settings {
        bounds,
        narrow: options.engine != Some(EngineKind::Sat),
        ..Settings::default()
    }
}

/// The question whether a task can fail, or can go beyond `bound` iterations of a loop. If the
/// answer is no, the task is safe. The second result says whether any loop was cut.
pub fn bounded_query(task: Task, bound: u64) -> (Query, bool) {
    let options = Options {
        engine: Some(EngineKind::Sat),
        ..Options::default()
    };
    let mut encoding = Encoder::new(task, settings(&options, Bounds::uniform(bound))).finish();
    let is_cut = encoding
        .failures
        .iter()
        .any(|failure| failure.kind == fpverify_encoder::FailureKind::Unwound);
    (query(&mut encoding, |_| true).0, is_cut)
}

impl<'a> Unwinding<'a> {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            settings: Settings {
                beyond: Beyond::Extend,
                ..settings(options, Bounds::default())
            },
            front: Front::Unstarted,
            sequel: None,
            rear: None,
            front_time: Duration::ZERO,
            rear_time: Duration::ZERO,
            longest: None,
            is_explained: false,
        }
    }

    fn advance_front(&mut self, shared: &mut Shared<'a>, budget: &Budget) -> Option<Outcome> {
        self.front = match std::mem::replace(&mut self.front, Front::Unstarted) {
            Front::Unstarted => {
                let fresh = || Box::new(Encoder::new(shared.task, self.settings.clone()));
                let mut encoder = self.sequel.take().unwrap_or_else(fresh);
                encoder.rebound(self.settings.bounds.clone());
                Front::Encoding(encoder)
            }
            Front::Encoding(encoder) => shared
                .progress
                .timed(Stage::Encoding, || self.encode(encoder, shared, budget)),
            Front::Asking(mut round) => {
                let asks_for_failures = match (round.failing.spent(), round.overrunning.spent()) {
                    (Some(failing), Some(overrunning)) => failing <= overrunning,
                    (failing, _) => failing.is_some(),
                };
                if !asks_for_failures {
                    round.work_on_overrunning(shared, budget);
                } else if let Some(unsafe_run) = round.work_on_failing(shared, budget) {
                    return Some(unsafe_run);
                }
                match (&round.failing, &round.overrunning) {
                    (&Question::Refuted(engine), Question::Refuted(_)) => {
                        let verdict = shared.doubt.clone().map_or(Verdict::Safe, Verdict::Unknown);
                        return Some(Outcome { verdict, engine });
                    }
                    _ => self.review(round, shared),
                }
            }
            ended => ended,
        };
        None
    }

    fn encode(
        &mut self,
        mut encoder: Box<Encoder<'a>>,
        shared: &mut Shared,
        budget: &Budget,
    ) -> Front<'a> {
        if encoder.run(|| budget.is_spent()) {
            self.sequel = encoder.take_sequel();
            let mut encoding = encoder.finish();
            shared.likely_inputs = std::mem::take(&mut encoding.likely_inputs);
            self.is_explained = false;
            return Front::Asking(Box::new(Round::new(encoding, shared)));
        }
        let busiest = self.longest.or(encoder.busiest_loop());
        self.blame_loop(busiest, shared);
        if encoder.is_extended() {
            shared.has_long_loop = true;
            shared.likely_inputs.clone_from(encoder.likely_inputs());
        }
        if encoder.size() <= MAX_TERMS {
            return Front::Encoding(encoder);
        }
        shared.has_long_loop = true;
        if encoder.is_extended() {
            // An engine may yet show that no run goes this far.
            self.settings.beyond = Beyond::Cut;
            return Front::Unstarted;
        }
        Front::Ended(busiest.map_or(
            Unknown::GaveUp(format!(
                "the program is more than {MAX_TERMS} operations long"
            )),
            Unknown::Unbounded,
        ))
    }

    fn blame_loop(&self, place: Option<Span>, shared: &Shared) {
        let bound = place.map(|place| self.settings.bounds.of(place));
        shared.progress.update(|snapshot| {
            (snapshot.costliest, snapshot.bound) = (place.map(Cost::Loop), bound)
        });
    }

    /// Keeps at a round, or leaves it for a deeper one.
    fn review(&mut self, round: Box<Round>, shared: &mut Shared) -> Front<'a> {
        // Where no run has yet come as far as a check, the bounds are all but sure to be too low.
        let least = if round.reaches_checks() {
            PATIENCE
        } else {
            Duration::ZERO
        };
        let patience = least.max(self.front_time / 4);
        let too_short: Vec<Span> = match &round.overrunning {
            Question::Refuted(_) => return self.complete(round, shared),
            Question::Dropped(_) if !round.overrun.is_empty() => {
                // Looking for failures here takes a fixed share of the time until the next round.
                if round
                    .failing
                    .spent()
                    .is_some_and(|spent| spent < self.front_time / 4)
                {
                    return Front::Asking(round);
                }
                round.overrun.clone()
            }
            Question::Dropped(Some(why)) if round.failing.spent().is_none() => {
                return Front::Ended(Unknown::GaveUp(why.clone()));
            }
            question if question.spent().is_some_and(|spent| spent < patience) => {
                shared.has_long_loop |= question.spent() > Some(SLOW);
                self.blame_loop(self.longest.or(round.cut_loops().into_iter().min()), shared);
                return Front::Asking(round);
            }
            _ => round.cut_loops().into_iter().collect(),
        };
        for &place in &too_short {
            self.settings.bounds.raise(
                place,
                if round.size() < SMALL || !round.reaches_checks() {
                    4
                } else {
                    2
                },
            );
        }
        self.longest = too_short
            .into_iter()
            .max_by_key(|&place| (self.settings.bounds.of(place), place));
        self.blame_loop(self.longest, shared);
        shared.has_long_loop = true;
        if self.rear.is_none() && round.failing.spent().is_some() {
            self.rear = Some(*round);
        }
        Front::Unstarted
    }

    /// Every run is in this round, so nothing else is worth unwinding.
    fn complete(&mut self, round: Box<Round>, shared: &mut Shared) -> Front<'a> {
        (self.rear, self.sequel) = (None, None);
        let Some(spent) = round.failing.spent() else {
            let why = match round.failing {
                Question::Dropped(Some(why)) => why,
                _ => "no counterexample could be replayed".into(),
            };
            return Front::Ended(Unknown::GaveUp(why));
        };
        shared.is_unwound = true;
        // Even a short loop can be easier to bound than to follow on all its paths.
        shared.has_long_loop |= spent > SLOW && round.has_varying_loop();
        if spent > SLOW && !std::mem::replace(&mut self.is_explained, true) {
            let costliest = round.costliest_operation();
            shared
                .progress
                .update(|snapshot| (snapshot.costliest, snapshot.bound) = (costliest, None));
        }
        Front::Asking(round)
    }
}

impl<'a> Strand<'a> for Unwinding<'a> {
    fn run(&mut self, shared: &mut Shared<'a>, budget: &Budget) -> Step {
        loop {
            let started = Instant::now();
            let rear_is_due =
                2 * self.rear_time < self.front_time || matches!(self.front, Front::Ended(_));
            let outcome = match (&mut self.rear, &self.front) {
                (Some(rear), _) if rear_is_due => {
                    let outcome = rear.work_on_failing(shared, budget);
                    self.rear.take_if(|rear| rear.failing.spent().is_none());
                    self.rear_time += started.elapsed();
                    outcome
                }
                (None, Front::Ended(why)) => return Step::Stopped(why.clone()),
                _ => {
                    let outcome = self.advance_front(shared, budget);
                    self.front_time += started.elapsed();
                    if self.rear.is_none() {
                        self.rear_time = self.front_time / 2;
                    }
                    outcome
                }
            };
            match outcome {
                Some(outcome) => return Step::Decided(outcome),
                None if budget.is_spent() => return Step::Paused,
                None => {}
            }
        }
    }

    fn weight(&self, shared: &Shared) -> Option<f64> {
        shared
            .has_inputs
            .then_some(if shared.is_unwound { 8.0 } else { 1.0 })
    }
}
