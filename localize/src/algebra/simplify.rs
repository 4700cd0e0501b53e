//! Cancels terms and factors on paper, so that the machine need not.

use super::term::{Operator, Term};
use crate::tuning::MAX_MONOMIALS;
use std::collections::BTreeMap;

/// An equal term that is no larger.
pub(super) fn simplified(term: &Term) -> Term {
    let term = term.map(simplified);
    let other = match term.applied() {
        Some((Operator::Add | Operator::Sub, _)) => expanded(&term).map(collected),
        Some((Operator::Mul | Operator::Div | Operator::Neg, _)) => reduced(&term),
        _ => None,
    };
    other.filter(|it| it.size() < term.size()).unwrap_or(term)
}

/// For each sorted list of factors, its coefficient. None is zero.
type Polynomial = BTreeMap<Vec<Term>, f64>;

/// None if a coefficient would be rounded, or there would be too many.
fn expanded(term: &Term) -> Option<Polynomial> {
    let constant = |value: f64| Polynomial::from_iter((value != 0.0).then_some((vec![], value)));
    let negated = |a| times(&constant(-1.0), &expanded(a)?);
    match (term.value(), term.applied()) {
        (Some(value), _) => Some(constant(value)),
        (_, Some((Operator::Add, [a, b]))) => plus(expanded(a)?, expanded(b)?),
        (_, Some((Operator::Sub, [a, b]))) => plus(expanded(a)?, negated(b)?),
        (_, Some((Operator::Neg, [a]))) => negated(a),
        (_, Some((Operator::Mul, [a, b]))) => times(&expanded(a)?, &expanded(b)?),
        (_, Some((Operator::Div, [a, b])))
            if let Some(inverse) = b.value().and_then(|it| quotient(1.0, it)) =>
        {
            times(&constant(inverse), &expanded(a)?)
        }
        _ => Some([(vec![term.clone()], 1.0)].into()),
    }
}

fn plus(mut sum: Polynomial, other: Polynomial) -> Option<Polynomial> {
    for (factors, b) in other {
        let a = sum.remove(&factors).unwrap_or(0.0);
        let total = Some(a + b).filter(|total| total - a == b && total - b == a)?;
        sum.extend((total != 0.0).then_some((factors, total)));
    }
    (sum.len() <= MAX_MONOMIALS).then_some(sum)
}

fn times(first: &Polynomial, second: &Polynomial) -> Option<Polynomial> {
    let mut sum = Polynomial::new();
    for (own, &a) in first {
        for (other, &b) in second {
            let mut factors = [&own[..], other].concat();
            factors.sort();
            let is_root = |it: &Term| matches!(it.applied(), Some((Operator::Sqrt, _)));
            let square = factors
                .array_windows()
                .position(|[a, b]| a == b && is_root(a));
            let root = square.and_then(|at| factors.drain(at..at + 2).next());
            let mut monomial = [(factors, product(a, b)?)].into();
            if let Some(root) = root {
                monomial = times(&monomial, &expanded(&root.operands()[0])?)?;
            }
            sum = plus(sum, monomial)?;
        }
    }
    Some(sum)
}

fn product(a: f64, b: f64) -> Option<f64> {
    Some(a * b).filter(|&it| it.is_normal() && a.mul_add(b, -it) == 0.0)
}

fn quotient(a: f64, b: f64) -> Option<f64> {
    Some(a / b).filter(|&it| product(it, b) == Some(a))
}

fn collected(polynomial: Polynomial) -> Term {
    let part = |(factors, scale): (_, f64)| (scale < 0.0, Term::product(scale.abs(), factors));
    let mut parts: Vec<_> = polynomial.into_iter().map(part).collect();
    parts.sort_by_key(|it| it.1.is_constant());
    Term::sum(parts)
}

/// A product as one fraction in its lowest terms.
fn reduced(term: &Term) -> Option<Term> {
    let (mut scales, mut sides) = ([1.0; 2], [Vec::new(), Vec::new()]);
    for (divides, factor) in term.factors() {
        let (own, other) = (usize::from(divides), usize::from(!divides));
        if let Some(value) = factor.value() {
            scales[own] = product(scales[own], value)?;
        } else if let Some(at) = sides[other].iter().position(|it| *it == factor) {
            sides[other].remove(at);
        } else {
            sides[own].push(factor);
        }
    }
    if let Some(scale) = quotient(scales[0], scales[1]) {
        scales = [scale, 1.0];
    }
    let [above, below] = sides;
    let (above, below) = (
        Term::product(scales[0], above),
        Term::product(scales[1], below),
    );
    Some(match below.value() {
        Some(1.0) => above,
        _ => Operator::Div.of([above, below]),
    })
}
