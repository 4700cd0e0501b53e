//! How far loops are unwound.

use super::Encoder;
use super::path::Path;
use super::summary::Attempt;
use crate::FailureKind;
use crate::layout::{Position, Stop};
use crate::tuning::loops::{MANY_PLACES, READING_COST, STEPS_WORTH_KEEPING, UNDECIDED_COST};
use fpverify_cfa::Span;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many iterations of each loop, or levels of each recursion, are encoded.
///
/// A bound is a number of iterations that can leave the loop or fail. Filling an array with inputs
/// is 64 times cheaper, and plain computation 1024 times.
#[derive(Clone, Debug)]
pub struct Bounds {
    usual: u64,
    raised: FxHashMap<Span, u64>,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::uniform(4)
    }
}

impl Bounds {
    /// The same bound everywhere.
    pub fn uniform(bound: u64) -> Self {
        Self {
            usual: bound,
            raised: FxHashMap::default(),
        }
    }

    /// The bound of the loop or recursive call at a place.
    pub fn of(&self, place: Span) -> u64 {
        self.raised.get(&place).copied().unwrap_or(self.usual)
    }

    /// Multiplies the bound at a place. What many places have needed becomes the bound of all, or
    /// a program would be encoded again for each of its loops.
    pub fn raise(&mut self, place: Span, factor: u64) {
        self.raised
            .insert(place, self.of(place).saturating_mul(factor));
        if self.raised.len() >= MANY_PLACES {
            self.usual = self.raised.values().copied().min().unwrap_or(self.usual);
            self.raised.retain(|_, bound| *bound > self.usual);
        }
    }

    pub(super) fn allows(&self, place: Span, cost: u64) -> bool {
        cost <= self.of(place).saturating_mul(UNDECIDED_COST)
    }
}

/// What becomes of a loop that goes beyond its bound.
#[derive(Clone, Debug, Default)]
pub enum Beyond {
    /// The run fails as [`FailureKind::Unwound`].
    #[default]
    Cut,
    /// The same, but iterations count only once there is a failure or another path. Until then, a
    /// cut could only lead to the same encoding again with a higher bound. It may never finish.
    Extend,
    /// The rest of it is a [`LoopSummary`](crate::LoopSummary). A recursion is still cut.
    Summarize {
        /// Loops that are summarized after `peeled` iterations, whatever their bound.
        early: FxHashSet<Span>,
        /// At least one.
        peeled: u64,
    },
}

/// A loop that has repeated.
#[derive(Clone)]
pub(super) struct LoopRun {
    pub(super) span: Span,
    /// The position at which its paths wait to repeat.
    pub(super) end: Position,
    /// Whether a path has left it in this iteration.
    pub(super) was_left: bool,
    pub(super) iterations: u64,
    cost: u64,
    /// The part of the cost that does not count.
    waived: u64,
    /// How many failures and readings there were when this iteration began.
    events: (usize, usize),
    pub(super) attempt: Option<Box<Attempt>>,
}

impl Encoder<'_> {
    /// Takes the paths that have reached the end of a loop's body back to its head.
    pub(super) fn repeat(&mut self, path: Path, head: Position, end: Position) {
        self.enter(self.frame.layout.loop_span(self.frame.body, head));
        let (span, events) = (
            self.shown(),
            (self.out.failures.len(), self.out.readings.len()),
        );
        let first = || LoopRun {
            span,
            end,
            was_left: false,
            iterations: 0,
            cost: 0,
            waived: 0,
            events,
            attempt: None,
        };
        let mut run = self
            .frame
            .loops
            .pop_if(|run| run.end == end)
            .unwrap_or_else(first);
        run.iterations += 1;
        self.out.has_varying_loop |= run.was_left;
        run.cost += if std::mem::take(&mut run.was_left) || run.events.0 != events.0 {
            UNDECIDED_COST
        } else if run.events.1 != events.1 {
            READING_COST
        } else {
            1
        };
        run.events = events;
        if matches!(self.settings.beyond, Beyond::Extend)
            && self.out.failures.is_empty()
            && self.is_only_path()
        {
            run.waived = run.cost;
            self.is_extended |= !self.settings.bounds.allows(span, run.cost);
        }
        let within = self.settings.bounds.allows(span, run.cost - run.waived);
        run.attempt = match (&self.settings.beyond, run.attempt.take()) {
            (_, Some(attempt)) => match self.judge(attempt, &path) {
                None => return,
                again => again,
            },
            (Beyond::Summarize { early, peeled }, _)
                if (if early.contains(&span) {
                    run.iterations >= *peeled
                } else {
                    !within
                }) =>
            {
                let Stop::Block(block) = self.frame.layout.stops[head] else {
                    unreachable!("the head of a loop is a block");
                };
                Some(self.attempt(path.clone(), block, run.iterations))
            }
            (Beyond::Summarize { .. }, _) => None,
            _ if within => None,
            (Beyond::Extend, _) if !self.is_cut && self.out.steps > STEPS_WORTH_KEEPING => {
                let mut checkpoint = Box::new(self.clone());
                checkpoint.frame.loops.push(run);
                checkpoint.send(path.clone(), head);
                self.checkpoint = Some(checkpoint);
                return self.cut(&path);
            }
            _ => return self.cut(&path),
        };
        let start = run
            .attempt
            .as_ref()
            .map_or(path, |attempt| attempt.start.clone());
        self.frame.loops.push(run);
        self.send(start, head);
    }

    /// Ends a path that has reached a bound.
    pub(super) fn cut(&mut self, path: &Path) {
        self.is_cut = true;
        self.fail(path.guard, FailureKind::Unwound);
    }

    pub(super) fn is_summarizing(&self) -> bool {
        matches!(self.settings.beyond, Beyond::Summarize { .. })
    }

    /// Forgets the loops in which no path is left.
    pub(super) fn leave_loops_before(&mut self, position: Position) {
        while let Some(run) = self.frame.loops.pop_if(|run| run.end < position) {
            if let Some(attempt) = run.attempt {
                self.conclude(&attempt, None);
            }
        }
    }
}
