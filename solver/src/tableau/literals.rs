//! Conjunctions and disjunctions as lists of literals.

use crate::tuning::tableau::VISIT;
use fpverify_cfa::Op;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::charge;
use fpverify_domains::{Literal, Shape};
use fpverify_encoder::{Facts, Term, Terms, implied_range};
use std::collections::BTreeSet;

/// The literals of which some are the conjunction, oldest first. None of them is a conjunction.
pub(crate) fn conjuncts(terms: &Terms, literals: &[Literal]) -> Vec<Literal> {
    let (mut pending, mut found) = (BTreeSet::from_iter(literals.iter().copied()), Vec::new());
    while let Some(literal) = pending.pop_last() {
        charge(VISIT);
        match literal.shape(terms) {
            Shape::Both(parts) => pending.extend(parts),
            _ => found.push(literal),
        }
    }
    found.reverse();
    found
}

/// The [`conjuncts`] of the claim that a term is true.
pub(crate) fn conjuncts_of(terms: &Terms, term: Term) -> Vec<Literal> {
    conjuncts(terms, &[Literal::new(terms, term, true)])
}

pub(crate) fn conjunction(terms: &mut Terms, literals: &[Literal]) -> Term {
    literals.iter().fold(terms.truth(true), |all, literal| {
        let one = literal.to_term(terms);
        terms.and(all, one)
    })
}

/// If a literal is a disjunction, the ways in which it can hold. Each is some literals together.
pub(super) fn alternatives(terms: &Terms, literal: Literal) -> Option<Vec<Vec<Literal>>> {
    if let Some([condition, then, otherwise]) = terms.operands_of(literal.term, Op::Select) {
        let way = |(truth, arm)| {
            vec![
                Literal::new(terms, condition, truth),
                Literal::new(terms, arm, literal.truth),
            ]
        };
        return Some([(true, then), (false, otherwise)].map(way).into());
    }
    let is_disjunction = matches!(literal.shape(terms), Shape::Either(_));
    is_disjunction.then(|| {
        literal
            .disjuncts(terms)
            .into_iter()
            .map(|it| vec![it])
            .collect()
    })
}

pub(super) fn assume_all(terms: &Terms, facts: &mut Facts, literals: &[Literal]) -> Option<()> {
    literals
        .iter()
        .try_for_each(|&literal| assume(terms, facts, literal))
}

/// Narrows the facts by a literal that is no conjunction. None if it contradicts them.
pub(super) fn assume(terms: &Terms, facts: &mut Facts, literal: Literal) -> Option<()> {
    let is_disjunction = matches!(literal.shape(terms), Shape::Either(_))
        || terms.operands_of(literal.term, Op::Select).is_some();
    if !is_disjunction {
        return facts
            .learn_range(terms, literal.term, Range::truth(literal.truth))
            .map(drop);
    }
    // Working out the range of a disjunction would take a pass over all that is below it.
    if facts
        .restrict(literal.term, Range::truth(literal.truth))
        .is_empty()
    {
        return None;
    }
    match implied_range(terms, literal.term, literal.truth) {
        Some((subject, range)) => facts.learn_range(terms, subject, range).map(drop),
        None => Some(()),
    }
}
