//! What is known of the states in which an iteration of a loop can start.

use super::linear::Response;
use crate::tableau::conjuncts;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatClass, Format, Op, Sort, Value};
use fpverify_domains::Literal;
use fpverify_encoder::{LoopSummary, Term, Terms, implied_range};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A range for each variable of a loop.
pub(super) type State = Vec<Range>;

/// A union of states, told apart by the values of some flags. With no flags it has at most one.
pub(super) type Parts = BTreeMap<Vec<Value>, State>;

#[derive(Clone, Default)]
pub(super) struct Invariant {
    /// Empty if the loop is never entered.
    pub(super) parts: Parts,
    /// Bounds on linear combinations of the variables.
    pub(super) responses: Vec<Rc<Response>>,
}

/// The least state that holds all parts.
pub(super) fn hull(parts: &Parts) -> Option<State> {
    let join = |all: State, one: State| all.iter().zip(&one).map(|(a, b)| a.join(b)).collect();
    parts.values().cloned().reduce(join)
}

/// Parts with one state, and no flags.
pub(super) fn whole(state: State) -> Parts {
    Parts::from([(Vec::new(), state)])
}

impl Invariant {
    /// The invariant that says nothing.
    pub(super) fn trivial(terms: &Terms, summary: &LoopSummary) -> Self {
        let full = summary
            .variables
            .iter()
            .map(|variable| Range::full(terms.sort(variable.current)));
        Self {
            parts: whole(full.collect()),
            ..Self::default()
        }
    }
}

/// A truth value that is true of every member of each part.
pub(super) fn describe_parts(terms: &mut Terms, summary: &LoopSummary, parts: &Parts) -> Term {
    let parts = parts
        .values()
        .map(|state| describe_state(terms, summary, state))
        .collect();
    terms.any(parts)
}

/// The same condition, with the ranges that its disjunctions imply spelled out. Propagation alone
/// learns nothing from a disjunction.
pub(super) fn with_implied_ranges(terms: &mut Terms, condition: Term) -> Term {
    if crate::tuning::off("implied") {
        return condition;
    }
    let literals = conjuncts(terms, &[Literal::new(terms, condition, true)]);
    literals
        .into_iter()
        .fold(condition, |all, Literal { term, truth }| {
            implied_range(terms, term, truth)
                .filter(|(_, range)| !range.is_empty())
                .map_or(all, |(subject, range)| {
                    let within = describe_range(terms, subject, &range);
                    terms.and(all, within)
                })
        })
}

/// A truth value that is true of every member of a state.
pub(super) fn describe_state(terms: &mut Terms, summary: &LoopSummary, state: &State) -> Term {
    debug_assert_eq!(summary.variables.len(), state.len());
    summary
        .variables
        .iter()
        .zip(state)
        .fold(terms.truth(true), |all, (variable, range)| {
            let within = describe_range(terms, variable.current, range);
            terms.and(all, within)
        })
}

/// A truth value that is true if a term is within a range.
pub(super) fn describe_range(terms: &mut Terms, term: Term, range: &Range) -> Term {
    let sort = range.sort();
    let mut conditions = Vec::new();
    match range {
        _ if *range == Range::full(sort) => {}
        Range::Int(ints) => {
            let signed = ints
                .signed_bounds()
                .map(|(low, high)| (Op::SLt, [low as u128, high as u128]));
            let unsigned = ints
                .unsigned_bounds()
                .map(|(low, high)| (Op::ULt, [low, high]));
            for (less, ends) in signed.into_iter().chain(unsigned) {
                let [low, high] = ends.map(|bits| terms.constant(Value::new(sort, bits)));
                for operands in [[term, low], [high, term]] {
                    let beyond = terms.apply(less, &operands);
                    conditions.push(terms.not(beyond));
                }
            }
            let (zeros, ones) = ints.known_bits();
            let low_bits = (zeros | ones).trailing_ones().min(sort.width());
            if low_bits > 0 {
                let (bits, known) = (
                    terms.extract(term, 0, low_bits),
                    terms.int(low_bits, ones as i128),
                );
                conditions.push(terms.equal(bits, known));
            }
        }
        // Its irregular encodings include pseudo-denormals: numbers that the bounds do not cover.
        Range::Float(floats) if floats.may_be_nan() && sort == Sort::Float(Format::X87) => {}
        Range::Float(floats) => match floats.bounds() {
            None => conditions.push(terms.apply(Op::Is(FloatClass::Nan), &[term])),
            Some((low, high)) => {
                let [low, high] = [low, high].map(|end| terms.constant(end));
                for [a, b] in [[low, term], [term, high]] {
                    conditions.push(if floats.may_be_nan() {
                        let beyond = terms.apply(Op::FLt, &[b, a]);
                        terms.not(beyond)
                    } else {
                        terms.apply(Op::FLe, &[a, b])
                    });
                }
            }
        },
    }
    conditions
        .into_iter()
        .fold(terms.truth(true), |all, condition| {
            terms.and(all, condition)
        })
}
