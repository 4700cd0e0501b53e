//! k-induction (Sheeran, Singh and Stålmarck, "Checking safety properties using induction and a
//! SAT-solver", 2000), strengthened by the invariants that are known.
//!
//! A failure is a condition on the state at the start of an iteration. At depth `k`, that state is
//! replaced by the result of `k` earlier iterations in which no check fails, each of which may instead
//! be the way into the loop. So the base case and the step are one query, which the other engines get.

use super::cases::{Inquiry, Question, Splitting};
use super::invariant::{Invariant, describe_parts, describe_state, hull, with_implied_ranges};
use super::system::{System, conditions};
use crate::describe::describe_range;
use crate::engine::{Answer, Query};
use crate::executor::Executor;
use crate::open_checks::Failure;
use crate::tableau::Tableau;
use crate::tuning::invariants::{MAX_OPEN_CASES, MAX_TERMS};
use fpverify_cfa::Sort;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Work;
use fpverify_encoder::{LoopSummary, LoopVariable, Term, Terms};
use rustc_hash::FxHashMap;

/// What came of an attempt to show that a condition never holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Attempt {
    Refuted,
    /// It holds in some state that the invariants allow.
    Possible,
    Undecided,
}

/// Asks questions about a system whose invariants are proved.
pub(super) struct Induction<'a> {
    pub(super) system: &'a mut System,
    pub(super) invariants: &'a [Invariant],
    /// The range of each pool.
    pub(super) elements: &'a [Range],
    pub(super) splitting: Splitting,
    /// How much the other engines may work on one question.
    pub(super) patience: Work,
    pub(super) executor: &'a Executor,
}

/// Puts one more iteration before `goal`. The state that `goal` speaks of becomes either the
/// initial state or the result of an iteration, by a fresh Boolean. The loop's own variables then
/// belong to that earlier iteration, so the inputs that `goal` reads get fresh ones. The result is
/// satisfiable whenever `goal` can happen.
fn step_back(terms: &mut Terms, summary: &LoopSummary, goal: Term) -> Term {
    let locals = terms
        .variables_of(goal)
        .into_iter()
        .filter(|variable| summary.locals.contains(variable));
    let mut replacements: FxHashMap<_, _> = locals
        .map(|variable| (variable, terms.variable(terms.sort(variable))))
        .collect();
    let is_first = terms.variable(Sort::BOOL);
    for &LoopVariable {
        current,
        initial,
        next,
    } in &summary.variables
    {
        replacements.insert(current, terms.select(is_first, initial, next));
    }
    let (later, follows) = (
        terms.substitute(goal, &replacements),
        terms.or(is_first, summary.repeats),
    );
    terms.and(follows, later)
}

impl Induction<'_> {
    /// Tries to refute a failure, given the `depth` iterations of each loop that lead up to it.
    pub(super) async fn refute(&mut self, failure: Term, depth: usize) -> Attempt {
        let mut goal = failure;
        // Stepping back in a loop brings in the terms of earlier ones, so those must come after.
        for position in (0..self.system.loops.len()).rev() {
            for _ in 0..depth {
                self.executor.pause().await;
                let terms = &self.system.terms;
                if terms.ids().len() > 8 * MAX_TERMS || terms.cone(&[goal]).len() > MAX_TERMS {
                    return Attempt::Undecided;
                }
                if self.system.loops_behind(&[goal]).contains(&position) {
                    goal = self.described(goal, |other| other <= position);
                    goal = self.with_elements(goal);
                    goal = step_back(&mut self.system.terms, &self.system.loops[position], goal);
                }
            }
        }
        self.decide(goal).await
    }

    /// A goal conjoined with the invariants of the wanted loops among those that it depends on.
    fn described(&mut self, goal: Term, is_wanted: impl Fn(usize) -> bool) -> Term {
        let positions = self.system.loops_behind(&[goal]);
        let System {
            terms,
            loops,
            relations,
            ..
        } = self.system;
        positions
            .into_iter()
            .filter(|&it| is_wanted(it))
            .fold(goal, |goal, position| {
                let in_a_part =
                    describe_parts(terms, &loops[position], &self.invariants[position].parts);
                let holds = terms.and(in_a_part, relations[position]);
                let skipped = terms.not(loops[position].entered);
                let known = terms.or(skipped, holds);
                terms.and(known, goal)
            })
    }

    /// A goal together with the ranges of the elements of large arrays in it.
    fn with_elements(&mut self, mut goal: Term) -> Term {
        let System { terms, pool_of, .. } = self.system;
        for variable in terms.variables_of(goal) {
            if let Some(&pool) = pool_of.get(&variable) {
                let within = describe_range(terms, variable, &self.elements[pool]);
                goal = terms.and(within, goal);
            }
        }
        goal
    }

    /// The ranges of the loops behind some goals. The state of a loop that is not entered has no
    /// effect, so they may be taken to hold outright.
    pub(super) fn ranges_behind(&mut self, goals: &[Term]) -> Term {
        let positions = self.system.loops_behind(goals);
        let System {
            terms,
            loops,
            restriction,
            ..
        } = self.system;
        positions.into_iter().fold(*restriction, |all, position| {
            hull(&self.invariants[position].parts).map_or(all, |state| {
                let within = describe_state(terms, &loops[position], &state);
                terms.and(all, within)
            })
        })
    }

    /// Replaces each failure by those of its cases that rewriting does not refute.
    pub(super) async fn rewrite(&mut self, failures: Vec<Failure>) -> Vec<Failure> {
        let context = self.ranges_behind(&conditions(&failures));
        let terms = &mut self.system.terms;
        let (mut tableau, mut open) = (Tableau::new(terms, context), Vec::new());
        for failure in failures {
            tableau.begin(terms, failure.condition);
            self.executor.pause().await;
            while tableau.advance(terms) {
                self.executor.pause().await;
            }
            let cases = match tableau.open_cases(terms) {
                Some(cases) if cases.len() <= MAX_OPEN_CASES => cases,
                _ => vec![tableau.residue(terms).unwrap_or(failure.condition)],
            };
            open.extend(cases.into_iter().map(|condition| Failure {
                condition,
                ..failure
            }));
        }
        open
    }

    /// Tries to refute a goal by ranges and linear forms, and then by the other engines.
    async fn decide(&mut self, goal: Term) -> Attempt {
        let question = Question::new(self.system, self.system.terms.truth(true), &[goal], None);
        let inquiry = Inquiry {
            question: &question,
            invariants: self.invariants,
            elements: self.elements,
            splitting: self.splitting,
            executor: self.executor,
        };
        if inquiry.refute().await == [true] {
            return Attempt::Refuted;
        }
        if self.patience == Work::ZERO {
            return Attempt::Undecided;
        }
        match self.executor.answer(self.query(goal), self.patience).await {
            Some(Answer::Unsatisfiable) => Attempt::Refuted,
            Some(Answer::Satisfiable(_)) => Attempt::Possible,
            _ => Attempt::Undecided,
        }
    }

    fn query(&mut self, goal: Term) -> Query {
        let goal = self.described(goal, |_| true);
        let ranges = self.ranges_behind(&[goal]);
        let goal = self.system.terms.and(ranges, goal);
        let goal = self.with_elements(goal);
        let goal = with_implied_ranges(&mut self.system.terms, goal);
        Query::slice(&self.system.terms, goal).0
    }

    /// Whether a relation is proved of the state in which its loop is entered.
    pub(super) async fn holds_at_first(&mut self, position: usize, relation: Term) -> bool {
        let entered = self.system.loops[position].entered;
        self.holds_of(position, relation, |it| it.initial, entered)
            .await
    }

    /// Whether it is proved of the state that an iteration leads to.
    pub(super) async fn holds_next(&mut self, position: usize, relation: Term) -> bool {
        let repeats = self.system.loops[position].repeats;
        let given = self
            .system
            .terms
            .and(repeats, self.system.relations[position]);
        self.holds_of(position, relation, |it| it.next, given).await
    }

    async fn holds_of(
        &mut self,
        position: usize,
        relation: Term,
        value: fn(&LoopVariable) -> Term,
        given: Term,
    ) -> bool {
        let System { terms, loops, .. } = self.system;
        let variables = loops[position].variables.iter();
        let replacements = variables.map(|it| (it.current, value(it))).collect();
        let holds = terms.substitute(relation, &replacements);
        let fails = terms.not(holds);
        let goal = terms.and(given, fails);
        self.decide(goal).await == Attempt::Refuted
    }
}
