//! Bounds some terms, the *targets*, on the runs where a condition holds, given the invariants of
//! the loops that they depend on.
//!
//! This is the abstract transformer of the engine. With a loop's next values as targets it gives
//! the image of an iteration, and with failures as targets it refutes them.
//!
//! Ranges and linear forms give the answer for one [`Case`], which is a subset of those runs. A
//! case whose answer is not good enough is split, on a branch or in the middle of a range, and the
//! answers of the halves are joined.

mod split;

use super::case::Case;
use super::invariant::{Invariant, Parts, State, hull, with_implied_ranges};
use super::linear::{Linearization, Response, Step};
use super::system::System;
use crate::executor::Executor;
use crate::tuning::invariants::CASE_TERM;
use crate::tuning::invariants::{MAX_COMBINATIONS, MAX_RANGES};
use fpverify_cfa::Sort;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::charge;
use fpverify_domains::{Graph, Propagator};
use fpverify_encoder::{Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// How far cases are split.
#[derive(Clone, Copy, Debug)]
pub(super) struct Splitting {
    /// The most splits for one term, or for one failure.
    pub(super) limit: usize,
    /// Whether ranges are halved once there is no branch left.
    pub(super) bisects: bool,
}

/// A condition and some targets, copied into a small graph of their own because they are evaluated
/// many times. It is unrelated to the executor's `Question`, which goes to the engines.
pub(super) struct Question {
    terms: Terms,
    graph: Arc<Graph>,
    condition: Term,
    pub(super) targets: Vec<Term>,
    loops: Vec<LoopTerms>,
    /// The variables that are elements of large arrays, with their pools.
    elements: Vec<(Term, usize)>,
}

/// The terms of a loop in the graph of a question.
struct LoopTerms {
    position: usize,
    entered: Term,
    state: Vec<Term>,
}

impl Question {
    /// `own` is a loop whose state is wanted in the graph even if nothing depends on it.
    pub(super) fn new(
        system: &System,
        condition: Term,
        targets: &[Term],
        own: Option<usize>,
    ) -> Self {
        let state_of = |position: usize| {
            system.loops[position]
                .variables
                .iter()
                .map(|variable| variable.current)
        };
        let mut roots = [&[condition, system.restriction], targets].concat();
        let wanted: Vec<_> = roots
            .iter()
            .copied()
            .chain(own.into_iter().flat_map(state_of))
            .collect();
        let positions = system.loops_behind(&wanted);
        for &position in &positions {
            roots.extend([system.loops[position].entered, system.relations[position]]);
            roots.extend(state_of(position));
        }
        let (mut terms, mut roots, origins) = system.terms.slice(&roots);
        let element = |(&variable, &origin)| {
            Some((
                variable,
                *system.pool_of.get(&system.terms.variables()[origin])?,
            ))
        };
        let elements = terms
            .variables()
            .iter()
            .zip(origins.iter())
            .filter_map(element)
            .collect();
        let mut rest = &roots[..];
        let mut take = |count: usize| rest.split_off(..count).unwrap_or_default().to_vec();
        let given = take(2);
        let mut condition = terms.and(given[0], given[1]);
        condition = with_implied_ranges(&mut terms, condition);
        let mut targets = take(targets.len());
        for target in targets.iter_mut() {
            if terms.sort(*target) == Sort::BOOL {
                *target = with_implied_ranges(&mut terms, *target);
            }
        }
        let mut loops = Vec::new();
        for position in positions {
            let (entered, relation) = (take(1)[0], take(1)[0]);
            let skipped = terms.not(entered);
            let holds = terms.or(skipped, relation);
            condition = terms.and(condition, holds);
            let state = take(system.loops[position].variables.len());
            loops.push(LoopTerms {
                position,
                entered,
                state,
            });
        }
        roots.push(condition);
        roots.extend(&targets);
        Self {
            graph: Arc::new(Graph::new(&terms, &roots, false)),
            terms,
            condition,
            targets,
            elements,
            loops,
        }
    }

    /// The case in which some variables are within these ranges, none of them empty.
    fn case(&self, known: &FxHashMap<Term, Range>) -> Case<'_> {
        let terms = &self.terms;
        let range = |variable| {
            let term = terms.variables()[variable];
            known
                .get(&term)
                .copied()
                .unwrap_or_else(|| Range::full(terms.sort(term)))
        };
        Case {
            terms,
            ranges: Propagator::within(terms, self.graph.clone(), range),
        }
    }

    /// The variables of a loop in this graph.
    pub(super) fn state(&self, position: usize) -> &[Term] {
        self.loops
            .iter()
            .find(|terms| terms.position == position)
            .map_or(&[], |terms| &terms.state)
    }
}

/// A question, and what may be assumed in answering it.
#[derive(Clone, Copy)]
pub(super) struct Inquiry<'a> {
    pub(super) question: &'a Question,
    pub(super) invariants: &'a [Invariant],
    /// The range of the elements of each large array.
    pub(super) elements: &'a [Range],
    pub(super) splitting: Splitting,
    pub(super) executor: &'a Executor,
}

impl<'a> Inquiry<'a> {
    /// Cases that cover all runs on which the condition holds.
    ///
    /// On a run that does not enter a loop, its variables have no effect, and so may be taken to
    /// be in any part.
    async fn roots(&self) -> Vec<Case<'a>> {
        let elements = self
            .question
            .elements
            .iter()
            .map(|&(variable, pool)| (variable, self.elements[pool]));
        let (mut combinations, mut skipped) = (vec![Vec::from_iter(elements)], Vec::new());
        for terms in self.question.loops.iter().rev() {
            let parts = &self.invariants[terms.position].parts;
            let Some(all) = hull(parts) else {
                skipped.push(terms.entered);
                continue;
            };
            let is_room = combinations.len() * parts.len() <= MAX_COMBINATIONS.min(self.room());
            let states = if is_room {
                parts.values().collect()
            } else {
                vec![&all]
            };
            let with = |others: &Vec<_>, state: &State| {
                others
                    .iter()
                    .copied()
                    .chain(terms.state.iter().copied().zip(state.iter().copied()))
                    .collect()
            };
            combinations = combinations
                .iter()
                .flat_map(|others| states.iter().map(|state| with(others, state)))
                .collect();
        }
        let mut roots = Vec::new();
        for variables in combinations {
            self.executor.pause().await;
            let case = self
                .question
                .case(&FxHashMap::from_iter(variables))
                .assuming(self.question.condition, &Range::truth(true));
            roots.extend(skipped.iter().fold(case, |case, &entered| {
                case?.assuming(entered, &Range::truth(false))
            }));
        }
        roots
    }

    /// How many cases fit in memory.
    fn room(&self) -> usize {
        MAX_RANGES / self.question.terms.ids().len()
    }

    fn split_limit(&self) -> usize {
        self.splitting.limit.min(self.room())
    }

    fn linearize<'c>(&'c self, case: &'c Case) -> Linearization<'c> {
        charge(CASE_TERM * case.terms.ids().len() as u64);
        let entered = self
            .question
            .loops
            .iter()
            .filter(|terms| case.range(terms.entered).as_truth() == Some(true));
        let responses = entered.flat_map(|terms| {
            self.invariants[terms.position]
                .responses
                .iter()
                .map(|response| (&**response as &Response, &terms.state[..]))
        });
        Linearization::new(case, responses.collect())
    }

    /// For each target, which is a truth value, whether it is seen to be false.
    pub(super) async fn refute(&self) -> Vec<bool> {
        let mut refuted = vec![true; self.question.targets.len()];
        for root in self.roots().await {
            for (&target, refuted) in self.question.targets.iter().zip(&mut refuted) {
                if *refuted && root.range(target).can_be(true) {
                    *refuted = match root.clone().assuming(target, &Range::truth(true)) {
                        Some(case) => self.is_impossible(case).await,
                        None => true,
                    };
                }
            }
        }
        refuted
    }

    async fn is_impossible(&self, whole: Case<'_>) -> bool {
        let (mut open, mut splits) = (vec![whole.clone()], 0);
        while let Some(case) = open.pop() {
            self.executor.pause().await;
            if self.linearize(&case).is_contradictory() {
                continue;
            }
            let constraints: Vec<_> = case.constraints().collect();
            let bisection = || {
                self.splitting
                    .bisects
                    .then(|| case.bisection(&constraints, &whole))?
            };
            match case.branch_of(&constraints).or_else(bisection) {
                Some(split) if splits < self.split_limit() => open.extend(case.split(split)),
                _ => return false,
            }
            splits += 1;
        }
        true
    }

    /// The step whose new values are the targets of this question about the loop at `position`.
    pub(super) async fn step(&self, position: usize) -> Step {
        let (targets, mut step) = (
            &self.question.targets,
            Step::new(self.question.state(position)),
        );
        for case in self.paths(targets).await {
            self.executor.pause().await;
            step.add_path(&case, targets);
        }
        step
    }

    /// Cases that cover the condition, in which the given targets have few branches left.
    pub(super) async fn paths(&self, targets: &[Term]) -> Vec<Case<'a>> {
        let (mut open, mut done) = (VecDeque::from(self.roots().await), Vec::new());
        let mut splits = (self.splitting.limit * open.len()).min(self.room());
        while let Some(case) = open.pop_front() {
            self.executor.pause().await;
            match (splits > 0 && !targets.is_empty())
                .then(|| case.branch_of(targets))
                .flatten()
            {
                Some(split) => {
                    open.extend(case.split(split));
                    splits -= 1;
                }
                None => done.push(case),
            }
        }
        done
    }

    /// Adds to `parts` every state that the targets can form and that is within `limits`. The
    /// `flags` are the positions of the targets that tell parts apart.
    pub(super) async fn enclose(&self, flags: &[usize], limits: &State, parts: &mut Parts) {
        let targets = &self.question.targets;
        let flag_terms: Vec<_> = flags.iter().map(|&flag| targets[flag]).collect();
        let limited = |case| {
            flags.iter().try_fold(case, |case: Case<'a>, &flag| {
                case.assuming(targets[flag], &limits[flag])
            })
        };
        let mut open: Vec<_> = self
            .paths(&flag_terms)
            .await
            .into_iter()
            .filter_map(limited)
            .collect();
        while let Some(case) = open.pop() {
            if let Some(split) = flag_terms.iter().find_map(|&flag| case.halve(flag)) {
                open.extend(case.split(split));
                continue;
            }
            let key: Vec<_> = flag_terms
                .iter()
                .filter_map(|&flag| case.range(flag).as_constant())
                .collect();
            let nothing = || {
                limits
                    .iter()
                    .map(|limit| Range::empty(limit.sort()))
                    .collect()
            };
            let mut state = parts.remove(&key).unwrap_or_else(nothing);
            for ((&target, limit), range) in targets.iter().zip(limits).zip(&mut state) {
                *range = self.extend(&case, target, limit, *range).await;
            }
            if !state.iter().any(Range::is_empty) {
                parts.insert(key, state);
            }
        }
    }

    /// A range that holds `covered`, and all values within `limit` that a target has in a case.
    ///
    /// This is branch and bound on both ends of the range. A case whose values are all covered
    /// already cannot change the result, so only the others are split, the one that reaches
    /// farthest first.
    async fn extend(
        &self,
        whole: &Case<'_>,
        target: Term,
        limit: &Range,
        mut covered: Range,
    ) -> Range {
        let sticking_out = |case: &Case, covered: &Range| {
            let range =
                Some(case.range(target).meet(limit)).filter(|range| !range.is_subset(covered))?;
            Some(range.meet(&self.linearize(case).range(target)))
                .filter(|range| !range.is_subset(covered))
        };
        let mut open: Vec<_> = sticking_out(whole, &covered)
            .map(|range| (whole.clone(), range))
            .into_iter()
            .collect();
        let mut splits = 0;
        while let Some(farthest) = farthest(&open, splits % 2 == 0) {
            self.executor.pause().await;
            let (case, range) = open.remove(farthest);
            let bisection = || {
                self.splitting
                    .bisects
                    .then(|| case.bisection(&[target], whole))?
            };
            match (splits < self.split_limit())
                .then(|| case.branch_around(target).or_else(bisection))
                .flatten()
            {
                Some(split) => {
                    let halves = case.split(split);
                    open.extend(halves.filter_map(|half| {
                        sticking_out(&half, &covered).map(|part| (half, part.meet(&range)))
                    }));
                    splits += 1;
                }
                None => covered = covered.join(&range),
            }
            open.retain(|(_, range)| !range.is_subset(&covered));
        }
        covered
    }
}

/// The position of the first range that reaches highest, or lowest.
fn farthest(open: &[(Case, Range)], upward: bool) -> Option<usize> {
    let shortfall = |position: usize| match open[position].1.finite_bounds() {
        Some((_, high)) if upward => -high,
        Some((low, _)) => low,
        None => f64::NEG_INFINITY,
    };
    (0..open.len()).min_by(|&a, &b| shortfall(a).total_cmp(&shortfall(b)))
}
