//! Which steps of a long run are kept.

use crate::case::Case;
use fpverify_cfa::syntax::StatementId;
use rustc_hash::FxHashSet;
use std::ops::RangeInclusive;

/// This many steps are kept at the start and at the end,
const STEPS_AT_ENDS: usize = 1_000;
/// and in between, this many stretches at equal distances,
const STRETCHES: u64 = 100;
/// and up to this many where the run first takes a new way.
const MAX_NEW_WAYS: usize = 100;
const STRETCH_LENGTH: usize = 12;

/// Why a step is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    /// The result speaks of it.
    Mentioned,
    /// It is a sample of the run.
    Sampled,
}

pub(super) struct Selector {
    /// The times that the result speaks of and that are yet to come, the latest first.
    moments: Vec<u64>,
    /// The time at which the end of the run begins.
    end: u64,
    period: u64,
    next_stretch: u64,
    /// How many more steps the present stretch takes.
    left: usize,
    /// Each statement with the outcomes that its branches have had.
    ways: FxHashSet<(StatementId, u64)>,
    was_new: bool,
    new_ways: usize,
}

impl Selector {
    /// For the part of a run from the time `start` on.
    pub fn new(case: &Case, start: u64, mut moments: Vec<u64>) -> Self {
        moments.sort_unstable_by(|a, b| b.cmp(a));
        let runs = case
            .trace
            .steps
            .chunk_by(|a, b| a.occurrence == b.occurrence);
        let end = runs.rev().nth(STEPS_AT_ENDS).map_or(0, |run| run[0].time);
        Self {
            moments,
            end: end.max(case.trace.start),
            period: ((case.length - start) / STRETCHES).max(1),
            next_stretch: 0,
            left: STEPS_AT_ENDS,
            ways: FxHashSet::default(),
            was_new: false,
            new_ways: 0,
        }
    }

    /// Decides on the next step, which has taken these times and this way through its statement.
    pub fn keeps(&mut self, times: RangeInclusive<u64>, way: (StatementId, u64)) -> Option<Keep> {
        let mut is_mentioned = false;
        while self.moments.pop_if(|time| *time <= *times.end()).is_some() {
            is_mentioned = true;
        }
        let is_new = self.ways.insert(way);
        let turns_off =
            is_new && !self.was_new && self.left < STRETCH_LENGTH && self.new_ways < MAX_NEW_WAYS;
        let is_due = *times.start() >= self.next_stretch;
        self.was_new = is_new;
        self.new_ways += usize::from(turns_off);
        if is_due {
            self.next_stretch = times.start() + self.period;
        }
        if is_due || turns_off || is_mentioned {
            self.left = self.left.max(STRETCH_LENGTH);
        }
        let is_kept = self.left > 0 || *times.end() >= self.end;
        self.left = self.left.saturating_sub(1);
        is_kept.then_some(if is_mentioned {
            Keep::Mentioned
        } else {
            Keep::Sampled
        })
    }
}
