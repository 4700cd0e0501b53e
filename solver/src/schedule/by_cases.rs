//! Case splitting on the integer inputs that have few values, such as the length of an array.
//!
//! While a length is unknown, so is each index that is computed from it, and each loop can end in
//! any iteration. For one length at a time all that is constant, and the unwindings of all cases
//! together can be far easier than the one that holds them all.

use super::blackboard::Blackboard;
use super::unwinding::unwind;
use crate::options::EngineKind;
use crate::outcome::{Outcome, Unknown, Verdict};
use crate::progress::Progress;
use crate::tuning::schedule::{CASES_DELAY, MAX_CASES};
use fpverify_cfa::range::Range;
use fpverify_cfa::{Value, work};

/// Unwinds each case to its end, one after another.
pub(super) async fn unwind_each(board: &Blackboard<'_>) -> Result<Outcome, Unknown> {
    let start = work::done() + CASES_DELAY;
    let is_split = |range: &Range| is_few_integers(range, 1);
    let is_due = || work::done() > start && board.common_inputs.borrow().iter().any(is_split);
    board.executor.until(is_due).await;
    let cases = cases(&board.common_inputs.borrow());
    let mut engine = EngineKind::Prune;
    for fixed_inputs in cases {
        // What is proved of one case must not be reported of the task.
        let progress = Progress::default();
        let own = Blackboard::new(board.task, board.options, &progress, board.executor);
        let outcome = unwind(&own, fixed_inputs, None).await?;
        match outcome.verdict {
            Verdict::Safe => engine = outcome.engine,
            Verdict::Unsafe(_) => return Ok(outcome),
            Verdict::Unknown(why) => return Err(why),
        }
    }
    Ok(Outcome::new(Verdict::Safe, engine))
}

/// Whether each of so many cases can be split by the members of a range.
fn is_few_integers(range: &Range, cases: usize) -> bool {
    matches!(range, Range::Int(_)) && (2..=MAX_CASES / cases as u128).contains(&range.count())
}

/// Each combination of values, for as many of these inputs as [`MAX_CASES`] allows.
fn cases(ranges: &[Range]) -> Vec<Vec<Option<Value>>> {
    ranges.iter().fold(vec![Vec::new()], |cases, range| {
        let values = match is_few_integers(range, cases.len()) {
            true => members(range).into_iter().map(Some).collect(),
            false => vec![None],
        };
        let longer =
            |case: &Vec<_>| Vec::from_iter(values.iter().map(|&it| [case, &[it][..]].concat()));
        cases.iter().flat_map(longer).collect()
    })
}

fn members(range: &Range) -> Vec<Value> {
    match range.split() {
        Some(halves) => halves.iter().flat_map(members).collect(),
        None => Vec::from_iter(range.as_constant()),
    }
}
