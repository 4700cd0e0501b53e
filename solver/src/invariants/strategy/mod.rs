//! The order in which methods are tried, cheapest first.
//!
//! A *track* is a fixed list of *moves*. A move either makes a new encoding, which starts a new
//! proof from nothing, or applies one method to the current proof. The track succeeds as soon as no
//! failure is left. Its later moves repeat earlier ones with more unwinding and more work.
//!
//! A move earns its place by a program that needs it, in a corpus or in `tests/loops`.

#[cfg(test)]
mod sample;
#[cfg(test)]
mod tests;

use super::cases::Splitting;
use super::fixpoint::Method;
use super::guess::{Template, transient};
use super::proof::Proof;
use super::system::{Depth, System};
use crate::executor::Executor;
use crate::outcome::LoopInvariant;
use crate::progress::Progress;
use crate::tuning::invariants::{FLAG, MAX_COMBINATIONS, MAX_TERMS, PHASE, REPORTING_PERIOD};
use fpverify_cfa::Task;
use fpverify_cfa::work::{self, Work};

/// Ranges with a few splits on branches, and widening with thresholds. The others vary this one.
const RANGES: Method = Method {
    splitting: Splitting {
        limit: 16,
        bisects: false,
    },
    delay: 3,
    is_hasty: false,
    responses: false,
    followed: 0,
};
/// Plain interval analysis, with no splits and no thresholds.
const INTERVALS: Method = Method {
    splitting: Splitting {
        limit: 0,
        bisects: false,
    },
    is_hasty: true,
    ..RANGES
};
/// Adds the bounds of linear filters, from their impulse responses.
const FILTERS: Method = Method {
    responses: true,
    ..RANGES
};
/// Adds the bounds that follow from a limited number of iterations.
const COUNTERS: Method = Method {
    is_hasty: true,
    followed: 2_000,
    ..RANGES
};
/// A quick method to repeat for each flag.
const FLAGS: Method = Method {
    is_hasty: true,
    ..RANGES
};
/// For nonlinear updates: ranges are bisected, and widened late so that they can converge.
const CURVES: Method = Method {
    splitting: Splitting {
        limit: 128,
        bisects: true,
    },
    delay: 24,
    ..RANGES
};

#[derive(Clone, Copy, Debug)]
enum Move {
    /// Starts again from a new encoding.
    Encode(Depth),
    Solve(Method),
    /// Solves with each flag in turn telling parts apart.
    SolveByEachFlag(Method),
    /// The same with integers that have more values, such as a timer or the index of a ring buffer.
    SolveByEachPhase(Method),
    /// Solves with several flags together.
    SolveByAllFlags(Method),
    /// k-induction up to this depth, with so many milliseconds of the other engines for a question.
    Induct(usize, u64),
    /// Tries guesses as invariants, with so many milliseconds for a question.
    Relate(Template, u64),
    /// Drops the cases of failures that rewriting refutes.
    Rewrite,
    /// Solves for ever narrower ranges of the inputs that coefficients come from.
    SolveByParameters(Method),
    /// Unwinds until the floats that depend on no input have settled, and solves from there.
    Settle(Method),
}

/// Moves that are made one after another. Some can take very long on a loop that they do not suit,
/// so two sequences share the work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Track {
    /// Ranges and induction, on encodings that summarize nearly every loop.
    General,
    /// Encodings in which short inner loops are unwound, and the methods for filters.
    Filters,
}

const fn encoding(bound: u64, peeled: u64) -> Move {
    Move::Encode(Depth { bound, peeled })
}

const GENERAL_MOVES: &[Move] = &[
    encoding(1, 1),
    Move::Rewrite,
    Move::Solve(INTERVALS),
    Move::Rewrite,
    Move::Solve(RANGES),
    Move::Rewrite,
    Move::Induct(1, 0),
    Move::Relate(Template::Counters, 20),
    Move::SolveByEachFlag(FLAGS),
    Move::Solve(FILTERS),
    Move::Solve(COUNTERS),
    Move::Induct(2, 20),
    Move::Relate(Template::Comparisons, 20),
    Move::Solve(CURVES),
    Move::SolveByEachPhase(FLAGS),
    encoding(16, 2),
    Move::Rewrite,
    Move::Solve(RANGES),
    Move::SolveByAllFlags(FILTERS),
    Move::Induct(4, 500),
    Move::Induct(16, 600_000),
];

const FILTER_MOVES: &[Move] = &[
    encoding(64, 4),
    Move::Rewrite,
    Move::Solve(RANGES),
    Move::Relate(Template::Suggestions, 3_000),
    Move::Solve(FILTERS),
    Move::Solve(COUNTERS),
    Move::Induct(2, 20),
    Move::Settle(FILTERS),
    Move::SolveByParameters(FILTERS),
    encoding(64, 1),
    Move::Solve(RANGES),
    Move::Relate(Template::Norms, 3_000),
    Move::Relate(Template::Ellipsoid, 3_000),
    encoding(64, 64),
    Move::Solve(RANGES),
];

/// Tries each move of a track until every failure of one encoding is refuted.
pub(crate) async fn prove(
    task: Task<'_>,
    track: Track,
    executor: &Executor,
    progress: &Progress,
) -> Result<Vec<LoopInvariant>, String> {
    let moves = match track {
        Track::General => GENERAL_MOVES,
        Track::Filters => FILTER_MOVES,
    };
    let mut reported = work::done();
    let (mut proof, mut depth) = (
        None,
        Depth {
            bound: 1,
            peeled: 1,
        },
    );
    for &next in moves {
        match (next, &mut proof) {
            (Move::Encode(new), _) => (proof, depth) = (encode(task, new, executor).await, new),
            (Move::Settle(method), Some(proof)) => {
                if let Some(settled) = settle(proof, method, task, depth, executor).await {
                    *proof = settled;
                }
            }
            (_, Some(proof)) => make(proof, next).await,
            (_, None) => {}
        }
        match &mut proof {
            Some(proof) if proof.failures.is_empty() => return Ok(proof.as_c()),
            Some(proof)
                if track == Track::General && work::done() - reported > REPORTING_PERIOD =>
            {
                proof.report(progress);
                reported = work::done();
            }
            _ => {}
        }
    }
    Err(match proof {
        Some(_) => "no invariant was found that rules out every failure".into(),
        None => "the program is too long to look for invariants".into(),
    })
}

async fn encode<'a>(task: Task<'_>, depth: Depth, executor: &'a Executor) -> Option<Proof<'a>> {
    let (system, failures) = System::encode(task, depth, executor).await?;
    let mut proof = Proof::new(system, failures, executor);
    proof.solve_in_slices(&[RANGES, FILTERS]).await;
    (proof.failures.is_empty() || proof.system.terms.ids().len() <= MAX_TERMS).then_some(proof)
}

/// Makes a move that needs no other encoding.
async fn make(proof: &mut Proof<'_>, next: Move) {
    match next {
        Move::Encode(_) | Move::Settle(_) => unreachable!("these need the task"),
        Move::Rewrite => proof.rewrite().await,
        Move::Solve(method) => proof.solve(method, &[]).await,
        Move::SolveByEachFlag(method) => proof.solve_by_each(method, FLAG).await,
        Move::SolveByEachPhase(method) => proof.solve_by_each(method, PHASE).await,
        Move::SolveByAllFlags(method) => proof.solve_by_all_flags(method).await,
        Move::SolveByParameters(method) => proof.solve_by_parameters(method).await,
        Move::Induct(depth, patience) => proof.induct(depth, Work::millis(patience)).await,
        Move::Relate(template, patience) => {
            // Comparisons are many, and most are dropped, so the ranges are not solved for them.
            let method = (!matches!(template, Template::Comparisons)).then_some(FILTERS);
            if proof.relate(template, method, Work::millis(patience)).await {
                proof.induct(1, Work::millis(patience)).await;
            }
        }
    }
}

/// A whole proof that starts after the transient of the first loop that has one. What is left of a
/// Kalman filter then is a linear filter with fixed gains, or with a short cycle of them.
async fn settle<'a>(
    proof: &Proof<'a>,
    method: Method,
    task: Task<'_>,
    depth: Depth,
    executor: &'a Executor,
) -> Option<Proof<'a>> {
    let System { terms, loops, .. } = &proof.system;
    let first = loops
        .iter()
        .filter_map(|it| transient(terms, it))
        .find(|it| it.length > 0)?;
    let peeled = depth.peeled + first.length;
    let mut settled = encode(task, Depth { peeled, ..depth }, executor).await?;
    let System { terms, loops, .. } = &settled.system;
    let cycling =
        |summary| transient(terms, summary).filter(|it| it.period <= MAX_COMBINATIONS as u64);
    let flags: Vec<_> = loops
        .iter()
        .map(|it| cycling(it).map(|it| it.variables).unwrap_or_default())
        .collect();
    settled.solve(method, &flags).await;
    settled.failures.is_empty().then_some(settled)
}
