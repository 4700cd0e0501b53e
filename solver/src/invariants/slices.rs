//! Proves a large system in small parts, by cone-of-influence reduction (Clarke, Grumberg and Peled,
//! *Model Checking*, 1999) for each group of failures.
//!
//! The other methods cost the size of the system for each variable and for each failure. Yet in a
//! step function with thousands of signals, a check depends on a few. So the failures are halved for
//! as long as each half depends on much less than both. A *slice* keeps only the conditions that
//! are about what its failures depend on. It thus has more runs than the system, and whatever is
//! proved of it holds of the system.

use super::fixpoint::Method;
use super::invariant::hull;
use super::proof::Proof;
use super::system::{Influence, System, conditions};
use crate::open_checks::Failure;
use crate::tuning::invariants::{
    LARGE_SYSTEM, SLICE_SETBACKS, SLICE_SHRINKAGE, SLICED_TERM, SMALL_SLICE,
};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::charge;
use fpverify_cfa::{IdVec, Op, Sort};
use fpverify_encoder::{Node, Term, Terms, VariableId};
use rustc_hash::FxHashMap;

struct Slice {
    system: System,
    failures: Vec<Failure>,
    /// The position of its first failure among those of the whole.
    first: usize,
    /// The variable of the whole that each of its own is a copy of.
    origins: IdVec<VariableId, Term>,
}

impl Proof<'_> {
    /// Drops the failures that some methods refute in slices, and keeps the ranges that they find.
    /// It does nothing to a system that is small, or that does not fall apart.
    pub(super) async fn solve_in_slices(&mut self, methods: &[Method]) {
        if self.system.variable_count() <= LARGE_SYSTEM {
            return;
        }
        let origins = self.system.terms.variables().to_vec().into();
        let mut pending = halves(&self.system, &self.failures, 0, &origins);
        let mut is_open = vec![true; self.failures.len()];
        let mut ranges = FxHashMap::<Term, Range>::default();
        // Where these methods mostly fail, the whole has to be solved anyway.
        let mut credit = SLICE_SETBACKS;
        while let Some(slice) = pending.pop().filter(|_| credit > 0) {
            self.executor.pause().await;
            let smaller = halves(&slice.system, &slice.failures, slice.first, &slice.origins);
            if !smaller.is_empty() {
                pending.extend(smaller);
                continue;
            }
            let mut proof = Proof::new(slice.system, slice.failures.clone(), self.executor);
            for &method in methods {
                proof.solve(method, &[]).await;
            }
            credit += if proof.failures.is_empty() { 1 } else { -1 };
            for (is_open, failure) in is_open[slice.first..].iter_mut().zip(&slice.failures) {
                *is_open = proof.failures.contains(failure);
            }
            for (summary, invariant) in proof.system.loops.iter().zip(&proof.invariants) {
                let state = hull(&invariant.parts).unwrap_or_default();
                for (variable, range) in summary.variables.iter().zip(state) {
                    if let Node::Variable(id) = *proof.system.terms.node(variable.current) {
                        let known = ranges.entry(slice.origins[id]).or_insert(range);
                        // If two have nothing in common, the loop is never entered.
                        *known = Some(known.meet(&range))
                            .filter(|it| !it.is_empty())
                            .unwrap_or(range);
                    }
                }
            }
        }
        let mut is_open = is_open.into_iter();
        self.failures.retain(|_| is_open.next() != Some(false));
        for (summary, invariant) in self.system.loops.iter().zip(&mut self.invariants) {
            for state in invariant.parts.values_mut() {
                for (variable, range) in summary.variables.iter().zip(state) {
                    *range = *ranges.get(&variable.current).unwrap_or(range);
                }
            }
        }
    }
}

/// A slice for each half of some failures, or none if that gains little.
fn halves(
    system: &System,
    failures: &[Failure],
    first: usize,
    origins: &IdVec<VariableId, Term>,
) -> Vec<Slice> {
    if failures.len() < 2 || system.variable_count() <= SMALL_SLICE {
        return Vec::new();
    }
    let (early, late) = failures.split_at(failures.len() / 2);
    let slice = |(failures, first)| {
        let (part, failures, copied) = slice(system, failures);
        let shrinks =
            part.variable_count() as f64 <= SLICE_SHRINKAGE * system.variable_count() as f64;
        shrinks.then(|| Slice {
            system: part,
            failures,
            first,
            origins: copied.iter().map(|&variable| origins[variable]).collect(),
        })
    };
    let both = [(early, first), (late, first + early.len())].into_iter();
    Option::from_iter(both.map(slice)).unwrap_or_default()
}

/// What the causes of some failures depend on, the failures in that system, and the variable that
/// each of its own is a copy of.
fn slice(
    system: &System,
    failures: &[Failure],
) -> (System, Vec<Failure>, IdVec<VariableId, VariableId>) {
    charge(SLICED_TERM * system.terms.ids().len() as u64);
    let causes = failures.iter().map(|failure| failure.cause).collect();
    let needed = system.influence(causes, Influence::Values);
    let mut part = system.clone();
    let weaker = weakened(&mut part.terms, &needed);
    for summary in &mut part.loops {
        summary.entered = weaker[summary.entered];
        summary.repeats = part.terms.and(summary.entered, weaker[summary.repeats]);
        summary.suggestions.clear();
    }
    for deposit in &mut part.deposits {
        deposit.condition = weaker[deposit.condition];
    }
    let wanted = Vec::from_iter(conditions(failures).into_iter().map(|it| weaker[it]));
    let mut roots = wanted.clone();
    roots.extend(failures.iter().map(|failure| failure.cause));
    let (part, copies, origins) = part.reduced(&roots).compacted(&roots);
    let copy = |(failure, condition): (&Failure, Term)| Failure {
        condition: copies[&condition],
        cause: copies[&failure.cause],
        site: failure.site,
    };
    (
        part,
        failures.iter().zip(wanted).map(copy).collect(),
        origins,
    )
}

/// For each truth value, one that it implies and that has only the `kept` variables.
fn weakened(terms: &mut Terms, kept: &IdVec<Term, bool>) -> IdVec<Term, Term> {
    let mut weaker = IdVec::<Term, Term>::default();
    let mut is_within = IdVec::<Term, bool>::default();
    for term in terms.ids() {
        let node = *terms.node(term);
        is_within.push(match node {
            Node::Variable(_) => kept[term],
            _ => node.operands().iter().all(|&operand| is_within[operand]),
        });
        weaker.push(match terms.operation(term) {
            _ if is_within[term] || terms.sort(term) != Sort::BOOL => term,
            Some((op @ (Op::And | Op::Or), [a, b, _])) => terms.apply(op, &[weaker[a], weaker[b]]),
            _ => terms.truth(true),
        });
    }
    weaker
}
