//! Induction on terms: earlier iterations put before a failure, and assertions tried as invariants.

use super::cases::{Inquiry, Question, Splitting};
use super::invariant::{Invariant, describe_range, describe_state, hull};
use super::system::System;
use crate::engine::{Answer, Query};
use crate::executor::Executor;
use crate::tuning::invariants::MAX_CANDIDATES;
use crate::tuning::invariants::MAX_TERMS;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Work;
use fpverify_cfa::{Op, Sort};
use fpverify_encoder::{LoopSummary, LoopVariable, Node, Term, Terms};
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
    pub(super) invariants: &'a mut [Invariant],
    /// The range of each pool.
    pub(super) elements: &'a [Range],
    pub(super) splitting: Splitting,
    /// How much the other engines may work on one question.
    pub(super) patience: Work,
    pub(super) executor: &'a Executor,
}

/// A term with some terms in it replaced, all at once.
fn substitute(terms: &mut Terms, root: Term, replacements: &FxHashMap<Term, Term>) -> Term {
    let mut copies = replacements.clone();
    for term in terms.cone(&[root]) {
        if let Node::Apply { op, mode, operands } = *terms.node(term)
            && !copies.contains_key(&term)
        {
            let new = operands.map(|operand| copies.get(&operand).copied().unwrap_or(operand));
            if new[..op.arity()] != operands[..op.arity()] {
                copies.insert(term, terms.apply_rounded(op, mode, &new[..op.arity()]));
            }
        }
    }
    copies.get(&root).copied().unwrap_or(root)
}

fn variables_of(terms: &Terms, root: Term) -> Vec<Term> {
    terms
        .cone(&[root])
        .into_iter()
        .filter(|&term| matches!(terms.node(term), Node::Variable(_)))
        .collect()
}

/// A condition that can hold if `goal` can. In it, the loop's own variables are those of the
/// iteration before the one that `goal` speaks of, unless that one is the first.
fn step_back(terms: &mut Terms, summary: &LoopSummary, goal: Term) -> Term {
    let locals = variables_of(terms, goal)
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
        substitute(terms, goal, &replacements),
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

    /// A goal together with the invariants of some of the loops behind it.
    fn described(&mut self, goal: Term, is_wanted: impl Fn(usize) -> bool) -> Term {
        self.system
            .loops_behind(&[goal])
            .into_iter()
            .filter(|&position| is_wanted(position))
            .fold(goal, |goal, position| {
                let holds = self.invariants[position]
                    .describe(&mut self.system.terms, &self.system.loops[position]);
                self.system.terms.and(holds, goal)
            })
    }

    /// A goal together with the ranges of the elements of large arrays in it.
    fn with_elements(&mut self, mut goal: Term) -> Term {
        let System { terms, pool_of, .. } = self.system;
        for variable in variables_of(terms, goal) {
            if let Some(&pool) = pool_of.get(&variable) {
                let within = describe_range(terms, variable, &self.elements[pool]);
                goal = terms.and(within, goal);
            }
        }
        goal
    }

    async fn decide(&mut self, goal: Term) -> Attempt {
        let related: Vec<_> = self
            .invariants
            .iter()
            .map(|invariant| !invariant.relations.is_empty())
            .collect();
        let goal = self.described(goal, |position| related[position]);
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
        let question = self.executor.ask(self.query(goal));
        let is_over = || !question.is_open() || question.spent() >= self.patience;
        self.executor.until(is_over).await;
        match question.answer() {
            Some((Answer::Unsatisfiable, _)) => Attempt::Refuted,
            Some((Answer::Satisfiable(_), _)) => Attempt::Possible,
            _ => Attempt::Undecided,
        }
    }

    fn query(&mut self, goal: Term) -> Query {
        let mut goal = self.described(goal, |_| true);
        // The state of a loop that is not entered has no effect, so its ranges hold outright.
        for position in self.system.loops_behind(&[goal]) {
            if let Some(state) = hull(&self.invariants[position].parts) {
                let within =
                    describe_state(&mut self.system.terms, &self.system.loops[position], &state);
                goal = self.system.terms.and(within, goal);
            }
        }
        let goal = self.with_elements(goal);
        let (terms, roots, _) = self.system.terms.slice(&[goal]);
        Query {
            terms,
            goal: roots[0],
        }
    }

    /// Adds to the invariants the comparisons in some failures, or their negations, that are
    /// inductive together. Says whether there are any.
    pub(super) async fn relate(&mut self, failures: &[Term]) -> bool {
        let mut has_found = false;
        for position in 0..self.system.loops.len() {
            let (summary, mut candidates) = (self.system.loops[position].clone(), Vec::new());
            for candidate in self.candidates(position, failures) {
                if self
                    .holds_of(
                        candidate,
                        &summary,
                        |variable| variable.initial,
                        summary.entered,
                    )
                    .await
                {
                    candidates.push(candidate);
                }
            }
            // Only a round that drops nothing has checked every candidate against the others alone.
            let mut assumed = Vec::new();
            while assumed != candidates {
                assumed = std::mem::take(&mut candidates);
                let given = assumed
                    .iter()
                    .fold(summary.repeats, |all, &one| self.system.terms.and(all, one));
                for &candidate in &assumed {
                    if self
                        .holds_of(candidate, &summary, |variable| variable.next, given)
                        .await
                    {
                        candidates.push(candidate);
                    }
                }
            }
            has_found |= !candidates.is_empty();
            self.invariants[position].relations.extend(candidates);
        }
        has_found
    }

    /// Whether a relation is proved of other values of a loop's variables, where `given` holds.
    async fn holds_of(
        &mut self,
        relation: Term,
        summary: &LoopSummary,
        value: fn(&LoopVariable) -> Term,
        given: Term,
    ) -> bool {
        let terms = &mut self.system.terms;
        let replacements = summary
            .variables
            .iter()
            .map(|variable| (variable.current, value(variable)))
            .collect();
        let holds = substitute(terms, relation, &replacements);
        let fails = terms.not(holds);
        let goal = terms.and(given, fails);
        self.decide(goal).await == Attempt::Refuted
    }

    /// The last comparisons in some failures that are about the state of a loop and earlier values,
    /// and their negations. One about the next state is taken to be about the current one.
    fn candidates(&mut self, position: usize, failures: &[Term]) -> Vec<Term> {
        let (terms, summary) = (&mut self.system.terms, &self.system.loops[position]);
        let is_state = |term: &Term| {
            summary
                .variables
                .iter()
                .any(|variable| variable.current == *term)
        };
        let changing = summary.variables.iter().filter(|variable| {
            summary.locals.contains(&variable.next) && !is_state(&variable.next)
        });
        let shift = changing
            .map(|variable| (variable.next, variable.current))
            .collect();
        let is_comparison = |&term: &Term| {
            term >= summary.locals.start
                && matches!(
                    terms.node(term),
                    Node::Apply {
                        op: Op::FLt | Op::FLe | Op::FEq | Op::SLt | Op::ULt | Op::Eq,
                        ..
                    }
                )
        };
        let comparisons: Vec<_> = terms
            .cone(failures)
            .into_iter()
            .rev()
            .filter(is_comparison)
            .take(8 * MAX_CANDIDATES)
            .collect();
        let mut candidates = Vec::new();
        for comparison in comparisons {
            let shifted = substitute(terms, comparison, &shift);
            let variables = variables_of(terms, shifted);
            let is_known = |variable| is_state(variable) || *variable < summary.locals.start;
            if variables.iter().any(is_state)
                && variables.iter().all(is_known)
                && !candidates.contains(&shifted)
            {
                candidates.extend([shifted, terms.not(shifted)]);
            }
        }
        candidates.retain(|candidate| !self.invariants[position].relations.contains(candidate));
        candidates.truncate(2 * MAX_CANDIDATES);
        candidates
    }
}
