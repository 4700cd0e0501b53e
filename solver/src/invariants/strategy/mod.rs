//! The order in which methods are tried, cheapest first.

#[cfg(test)]
mod sample;
#[cfg(test)]
mod tests;

use super::arrays::Writes;
use super::cases::{Inquiry, Question, Splitting};
use super::fixpoint::{Method, Solver, Transitions};
use super::induction::{Attempt, Induction};
use super::invariant::{Invariant, State, hull};
use super::system::{Depth, System};
use crate::executor::Executor;
use crate::tuning::invariants::{FLAG, MAX_FLAGS, MAX_PARTS, PHASE};
use fpverify_cfa::Task;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Work;
use fpverify_encoder::Term;
use std::ops::RangeInclusive;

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
const FILTERS: Method = Method {
    responses: true,
    ..RANGES
};
const COUNTERS: Method = Method {
    is_hasty: true,
    followed: 2_000,
    ..RANGES
};
const FLAGS: Method = Method {
    is_hasty: true,
    ..RANGES
};
const CURVES: Method = Method {
    splitting: Splitting {
        limit: 128,
        bisects: true,
    },
    delay: 24,
    ..RANGES
};
const THOROUGH: Method = Method {
    splitting: Splitting {
        limit: 1024,
        bisects: true,
    },
    delay: 200,
    followed: 200_000,
    ..FILTERS
};

#[derive(Clone, Copy, Debug)]
enum Move {
    /// Starts again from a new encoding.
    Encode(Depth),
    Solve(Method),
    /// Solves with each flag in turn telling parts apart.
    SolveByEachFlag(Method),
    SolveByEachPhase(Method),
    SolveByAllFlags(Method),
    /// k-induction up to this depth, with so many milliseconds of the other engines for a question.
    Induct(usize, u64),
    /// Tries comparisons as invariants, with so many milliseconds for a question.
    Relate(u64),
}

const MOVES: &[Move] = &[
    Move::Encode(Depth {
        bound: 1,
        peeled: 1,
    }),
    Move::Solve(RANGES),
    Move::Induct(1, 0),
    Move::SolveByEachFlag(FLAGS),
    Move::Solve(FILTERS),
    Move::Solve(COUNTERS),
    Move::Induct(2, 20),
    Move::Relate(20),
    Move::Solve(CURVES),
    Move::SolveByEachPhase(FLAGS),
    Move::Encode(Depth {
        bound: 64,
        peeled: 4,
    }),
    Move::Solve(RANGES),
    Move::Solve(FILTERS),
    Move::Solve(COUNTERS),
    Move::Induct(2, 20),
    Move::Encode(Depth {
        bound: 64,
        peeled: 64,
    }),
    Move::Solve(RANGES),
    Move::Induct(1, 0),
    Move::Encode(Depth {
        bound: 16,
        peeled: 2,
    }),
    Move::Solve(RANGES),
    Move::Solve(FILTERS),
    Move::SolveByAllFlags(FILTERS),
    Move::Induct(4, 500),
    Move::Relate(500),
    Move::Solve(THOROUGH),
    Move::Relate(10_000),
    Move::Induct(16, 600_000),
];

/// Tries each move until every failure of one encoding is refuted.
pub(crate) async fn prove(task: Task<'_>, executor: &Executor) -> Result<(), String> {
    let mut proof = None;
    for &next in MOVES {
        match (next, &mut proof) {
            (Move::Encode(depth), _) => {
                proof = match System::encode(task, depth, executor).await {
                    Some((system, failures)) => Some(Proof::new(system, failures, executor).await),
                    None => None,
                };
            }
            (_, Some(proof)) => proof.make(next).await,
            (_, None) => {}
        }
        if proof
            .as_ref()
            .is_some_and(|proof| proof.failures.is_empty())
        {
            return Ok(());
        }
    }
    Err(match proof {
        Some(_) => "no invariant was found that rules out every failure".into(),
        None => "the program is too long to look for invariants".into(),
    })
}

/// What has been proved about one encoding.
struct Proof<'a> {
    system: System,
    transitions: Transitions,
    writes: Writes,
    invariants: Vec<Invariant>,
    /// The range of each pool.
    elements: State,
    /// The failures that have not been refuted.
    failures: Vec<Term>,
    executor: &'a Executor,
}

impl<'a> Proof<'a> {
    async fn new(system: System, failures: Vec<Term>, executor: &'a Executor) -> Self {
        let transitions = Transitions::new(&system, executor).await;
        let invariants = system
            .loops
            .iter()
            .map(|summary| Invariant::trivial(&system.terms, summary))
            .collect();
        Self {
            writes: Writes::new(&system),
            elements: system
                .pools
                .iter()
                .map(|pool| Range::full(pool.sort))
                .collect(),
            system,
            transitions,
            invariants,
            failures,
            executor,
        }
    }

    async fn make(&mut self, next: Move) {
        match next {
            Move::Encode(_) => {}
            Move::Solve(method) => {
                self.solve(method, &vec![Vec::new(); self.invariants.len()])
                    .await
            }
            Move::SolveByEachFlag(method) => self.solve_by_each(method, FLAG).await,
            Move::SolveByEachPhase(method) => self.solve_by_each(method, PHASE).await,
            Move::SolveByAllFlags(method) => {
                let fitting = |flags: Vec<(u128, usize)>| {
                    let fits = |parts: &mut u128, (values, flag)| {
                        *parts *= values;
                        (*parts <= MAX_PARTS).then_some(flag)
                    };
                    flags.into_iter().scan(1, fits).collect()
                };
                self.solve(
                    method,
                    &self
                        .flags(FLAG)
                        .into_iter()
                        .map(fitting)
                        .collect::<Vec<_>>(),
                )
                .await;
            }
            Move::Induct(depth, patience) => self.induct(depth, patience).await,
            Move::Relate(patience) => {
                let failures = self.failures.clone();
                if self.induction(patience).relate(&failures).await {
                    self.induct(1, patience).await;
                }
            }
        }
    }

    async fn solve_by_each(&mut self, method: Method, values: RangeInclusive<u128>) {
        let flags = self.flags(values);
        for turn in 0..flags.iter().map(Vec::len).max().unwrap_or(0).min(MAX_FLAGS) {
            let one = |flags: &Vec<(u128, usize)>| {
                flags.get(turn).map(|&(_, flag)| flag).into_iter().collect()
            };
            self.solve(method, &flags.iter().map(one).collect::<Vec<_>>())
                .await;
        }
    }

    /// The integers of each loop that have so many values, each after their number, fewest first.
    fn flags(&self, values: RangeInclusive<u128>) -> Vec<Vec<(u128, usize)>> {
        let of_loop = |invariant: &Invariant| {
            let state = hull(&invariant.parts).unwrap_or_default();
            let integers = state
                .iter()
                .enumerate()
                .filter(|(_, range)| range.sort().format().is_none());
            let mut flags: Vec<_> = integers
                .map(|(variable, range)| (range.count(), variable))
                .collect();
            flags.retain(|(count, _)| values.contains(count));
            flags.sort_unstable();
            flags
        };
        self.invariants.iter().map(of_loop).collect()
    }

    /// Improves the invariants, and drops the failures that they rule out.
    async fn solve(&mut self, method: Method, flags: &[Vec<usize>]) {
        if self.failures.is_empty() {
            return;
        }
        let Self {
            system,
            transitions,
            executor,
            ..
        } = &*self;
        (self.invariants, self.elements) = Solver {
            system,
            transitions,
            known: &self.invariants,
            elements: &self.elements,
            flags,
            method,
            executor,
        }
        .solve_with_arrays(&self.writes)
        .await;
        let question = Question::new(
            &self.system,
            self.system.terms.truth(true),
            &self.failures,
            None,
        );
        let splitting = Splitting {
            limit: 8 * method.splitting.limit,
            ..method.splitting
        };
        let inquiry = Inquiry {
            question: &question,
            invariants: &self.invariants,
            elements: &self.elements,
            splitting,
            executor: self.executor,
        };
        let mut refuted = inquiry.refute().await.into_iter();
        self.failures.retain(|_| refuted.next() != Some(true));
    }

    fn induction(&mut self, patience: u64) -> Induction<'_> {
        Induction {
            system: &mut self.system,
            invariants: &mut self.invariants,
            elements: &self.elements,
            splitting: Splitting {
                limit: 64,
                bisects: false,
            },
            patience: Work::millis(patience),
            executor: self.executor,
        }
    }

    /// Refutes failures by k-induction, until one resists.
    async fn induct(&mut self, max_depth: usize, patience: u64) {
        while let Some(&failure) = self.failures.last() {
            let mut depth = 0;
            loop {
                match self.induction(patience).refute(failure, depth).await {
                    Attempt::Refuted => break,
                    _ if depth >= max_depth || self.system.loops.is_empty() => return,
                    // A question that is too hard only gets harder with more iterations.
                    Attempt::Undecided if patience > 0 && depth > 0 => return,
                    _ => depth = (2 * depth).max(1),
                }
            }
            self.failures.pop();
        }
    }
}
