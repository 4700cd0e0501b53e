//! Bounded model checking with unwinding assertions (Clarke, Kroening and Lerda, 2004).
//!
//! Each loop is unwound up to a bound of its own. If no run fails within the bounds, and none goes
//! beyond one, the task is safe. A run that does go beyond a bound raises that bound, and the next
//! round begins.

use super::blackboard::Blackboard;
use super::round::{Round, Status, query};
use crate::engine::Query;
use crate::options::EngineKind;
use crate::outcome::{Outcome, Unknown, Verdict};
use crate::progress::{Cost, Stage};
use crate::tuning::unwinding::{MAX_TERMS, PATIENCE, PATIENCE_DIVISOR, SLOW, SMALL};
use fpverify_cfa::work::{Work, measure};
use fpverify_cfa::{Span, Task, Value};
use fpverify_encoder::{Beyond, Bounds, Encoder, Encoding, FailureKind, Ranges, Settings};
use std::cell::{Cell, RefCell};

/// The question whether a task can fail, or can go beyond `bound` iterations of a loop. If the
/// answer is no, the task is safe, whether or not the range rules are right. The second result says
/// whether any loop was cut.
pub fn bounded_query(task: Task, bound: u64) -> (Query, bool) {
    let settings = Settings {
        bounds: Bounds::uniform(bound),
        ranges: Ranges::Unused,
        ..Settings::default()
    };
    let mut encoding = Encoder::new(task, settings).finish();
    let is_cut = (encoding.failures.iter()).any(|failure| failure.kind == FailureKind::Unwound);
    (query(&mut encoding, |_| true).0, is_cut)
}

/// Passes a round from [`unwind`], which has moved on to higher bounds, to [`find_shallow_bugs`],
/// which goes on with its question whether a run can fail. It holds one round at a time.
#[derive(Default)]
pub(super) struct Handover {
    round: RefCell<Option<Round>>,
    /// Whether there is such a round, here or at work.
    is_taken: Cell<bool>,
}

/// Keeps looking for a failure in the oldest round that is unanswered: a shallow bug that is hard to
/// find only gets harder in a deeper unwinding.
pub(super) async fn find_shallow_bugs(
    board: &Blackboard<'_>,
    handover: &Handover,
) -> Result<Outcome, Unknown> {
    loop {
        board.executor.until(|| handover.is_taken.get()).await;
        let mut round = handover.round.take().expect("a round is handed over");
        while let Some(question) = round.failing.open().filter(|_| !board.is_unwound.get()) {
            board.executor.take_over(question);
            let has_news = || !question.is_open() || board.is_unwound.get();
            board.executor.until(has_news).await;
            if let Some(unsafe_run) = round.take_answers(board) {
                return Ok(unsafe_run);
            }
        }
        handover.is_taken.set(false);
    }
}

/// Unwinds ever further, until a round is decided. If some inputs are
/// [fixed](Settings::fixed_inputs), the outcome and the blackboard are about those runs alone.
pub(super) async fn unwind(
    board: &Blackboard<'_>,
    fixed_inputs: Vec<Option<Value>>,
    handover: Option<&Handover>,
) -> Result<Outcome, Unknown> {
    let mut unwinding = Unwinding {
        board,
        settings: Settings {
            beyond: Beyond::Extend,
            ranges: if board.options.uses_ranges() {
                Ranges::Narrowed
            } else {
                Ranges::Unused
            },
            fixed_inputs,
            ..Settings::default()
        },
        checkpoint: None,
        spent: Work::ZERO,
        longest: None,
    };
    loop {
        let mut round = Round::new(unwinding.encode().await?, board);
        let mut is_explained = false;
        let too_short = loop {
            if let Some(unsafe_run) = round.take_answers(board) {
                return Ok(unsafe_run);
            }
            match (&round.failing, &round.overrunning) {
                (&Status::Refuted(engine), Status::Refuted(_)) => return Ok(proved(board, engine)),
                (_, Status::Refuted(_)) => unwinding.note_complete(&round, &mut is_explained)?,
                _ if let Some(places) = unwinding.loops_to_deepen(&round)? => break places,
                _ => {}
            }
            let before = round.spent();
            let has_news = || round.has_answer() || round.spent() != before;
            board.executor.until(has_news).await;
        };
        unwinding.deepen(&round, too_short);
        if let Some(handover) = handover
            && round.failing.open().is_some()
            && !handover.is_taken.replace(true)
        {
            round.overrunning = Status::Dropped(None);
            handover.round.replace(Some(round));
        }
    }
}

fn proved(board: &Blackboard, engine: EngineKind) -> Outcome {
    let doubt = board.doubt.get().cloned();
    let verdict = doubt.map_or(Verdict::Safe, Verdict::Unknown);
    Outcome::new(verdict, engine)
}

struct Unwinding<'b, 'a> {
    board: &'b Blackboard<'a>,
    settings: Settings,
    /// The last encoder as it was just before it first cut a loop. The next round starts from there.
    checkpoint: Option<Box<Encoder<'a>>>,
    /// The work on encodings, and on the rounds before the current one.
    spent: Work,
    /// The loop that went beyond its bound last.
    longest: Option<Span>,
}

impl Unwinding<'_, '_> {
    async fn encode(&mut self) -> Result<Encoding, Unknown> {
        let board = self.board;
        let fresh = |settings: &Settings| Box::new(Encoder::new(board.task, settings.clone()));
        let mut encoder = (self.checkpoint.take()).unwrap_or_else(|| fresh(&self.settings));
        encoder.rebound(self.settings.bounds.clone());
        loop {
            let run = || measure(|| encoder.run(&board.executor.turn()));
            let (is_done, work) = board.progress.timed(Stage::Encoding, run);
            self.spent += work;
            board.note_first_inputs(&encoder);
            board.note_long_loop(encoder.is_cut());
            if is_done || encoder.is_extended() {
                (board.likely_inputs.borrow_mut()).clone_from(encoder.likely_inputs());
            }
            if is_done {
                self.checkpoint = encoder.take_checkpoint();
                return Ok(encoder.finish());
            }
            let busiest = self.longest.or(encoder.busiest_loop());
            self.blame_loop(busiest);
            let is_too_large = encoder.size() > MAX_TERMS;
            board.note_long_loop(encoder.is_extended() || is_too_large);
            if is_too_large && encoder.is_extended() {
                // An engine may yet show that no run goes this far.
                self.settings.beyond = Beyond::Cut;
                encoder = fresh(&self.settings);
            } else if is_too_large {
                let why = format!("the program is more than {MAX_TERMS} operations long");
                return Err(busiest.map_or(Unknown::GaveUp(why), Unknown::Unbounded));
            }
            board.executor.end_turn().await;
        }
    }

    fn blame_loop(&self, place: Option<Span>) {
        let bound = place.map(|place| self.settings.bounds.of(place));
        self.board.progress.update(|snapshot| {
            (snapshot.costliest, snapshot.bound) = (place.map(Cost::Loop), bound)
        });
    }

    /// The loops whose bounds should be raised, or `None` to keep working on this round.
    ///
    /// If a run is known to go beyond some bounds, those are raised once the search for a failure
    /// has had its share of work. If it stays unknown for too long whether one can, all cut loops
    /// are.
    fn loops_to_deepen(&self, round: &Round) -> Result<Option<Vec<Span>>, Unknown> {
        let share = (self.spent + round.spent()) / PATIENCE_DIVISOR;
        // Where no run has yet come as far as a check, the bounds are all but sure to be too low.
        let patience = if round.reaches_checks() {
            share.max(PATIENCE)
        } else {
            share
        };
        Ok(match &round.overrunning {
            Status::Dropped(_) if !round.overrun.is_empty() => {
                let failing = round.failing.open();
                (failing.is_none_or(|it| it.spent() >= share)).then(|| round.overrun.clone())
            }
            Status::Dropped(Some(why)) if round.failing.open().is_none() => {
                return Err(Unknown::GaveUp(why.clone()));
            }
            Status::Open(question, _) if question.spent() <= patience => {
                self.board.note_long_loop(question.spent() > SLOW);
                self.blame_loop(self.longest.or(round.cut_loops().first().copied()));
                None
            }
            _ => Some(round.cut_loops().into_iter().collect()),
        })
    }

    fn deepen(&mut self, round: &Round, too_short: Vec<Span>) {
        let is_cheap = round.size() < SMALL || !round.reaches_checks();
        let bounds = &mut self.settings.bounds;
        for &place in &too_short {
            bounds.raise(place, if is_cheap { 4 } else { 2 });
        }
        self.longest = (too_short.into_iter()).max_by_key(|&place| (bounds.of(place), place));
        self.spent += round.spent();
        self.blame_loop(self.longest);
        self.board.has_long_loop.set(true);
    }

    /// No run goes beyond the bounds, so only this round's failures are left to decide. If that is
    /// slow, this reports once which checks are open. It fails if the question is no longer asked.
    fn note_complete(&mut self, round: &Round, is_explained: &mut bool) -> Result<(), Unknown> {
        self.checkpoint = None;
        let is_slow = match &round.failing {
            Status::Open(question, _) => question.spent() > SLOW,
            Status::Dropped(Some(why)) => return Err(Unknown::GaveUp(why.clone())),
            _ => {
                return Err(Unknown::GaveUp(
                    "no counterexample could be replayed".into(),
                ));
            }
        };
        self.board.is_unwound.set(true);
        // Even a short loop can be easier to bound than to follow on all its paths.
        self.board
            .note_long_loop(is_slow && round.has_varying_loop());
        if is_slow && !std::mem::replace(is_explained, true) {
            round.report_open_checks(self.board);
            let costliest = round.costliest_operation();
            (self.board.progress).update(|it| (it.costliest, it.bound) = (costliest, None));
        }
        Ok(())
    }
}
