//! Assumed bounds on polynomials, such as that a vector's length is near one.
//!
//! If a premise `h >= 0` holds, a claim `p >= 0` follows from `p - k h >= 0` for any `k >= 0`. This is
//! the S-procedure (Yakubovich, 1971). With [completed squares](super::squares), it gives Cauchy-Schwarz
//! and the like. The multiplier is the largest that turns the sign of no shared coefficient.

use super::meaning::{Exact, Meaning, Rounded};
use super::scene::{Scene, ends};
use crate::tuning::relations::{LEFT_OVER, LONG, MAX_CHOICES, PREMISE_DEPTH};
use fpverify_domains::polynomial::{Atom, Interval, Polynomial};
use fpverify_domains::reals::Sign;
use fpverify_encoder::Term;

/// Polynomials that are at least zero throughout the box, for some choice of their coefficients.
pub(super) fn premises(scene: &Scene, live: &[Term]) -> Vec<Polynomial> {
    let of_term = |&term: &Term| {
        scene
            .signed(term)
            .filter(|own| own.term == term && scene.ranges.is_constraint(term))?;
        let value = expanded(scene, term, PREMISE_DEPTH).filter(|it| it.atoms().len() > 1)?;
        let bounds = scene.bounds(Atom::Value(term));
        let implied =
            ends(&scene.ranges.image(term)).map(|(low, high)| Interval::between(low, high));
        let is_news = move |&side: &Sign| implied.is_none_or(|it| it.end(side) != bounds.end(side));
        let premise = move |side: Sign| &(&Polynomial::from(bounds.end(side)) - &value) * side;
        Some(
            [Sign::Minus, Sign::Plus]
                .into_iter()
                .filter(is_news)
                .map(premise),
        )
    };
    live.iter()
        .filter_map(of_term)
        .flatten()
        .take(MAX_CHOICES)
        .collect()
}

/// A term's value as a polynomial in older ones. None if that is long.
fn expanded(scene: &Scene, term: Term, depth: u32) -> Option<Polynomial> {
    let meaning = scene.meaning(term);
    let (
        Meaning::Rounded(Rounded {
            exact: Exact::Polynomial(exact),
            errors,
            ..
        }),
        1..,
    ) = (&*meaning, depth)
    else {
        return Some(Atom::Value(term).into());
    };
    let mut value = match errors.first() {
        Some(error) => &exact.times(error.factor) + &error.offset.into(),
        None => exact.clone(),
    };
    // The oldest first, so that an operand which another is made of is replaced only once.
    for atom @ (Atom::Value(operand) | Atom::Exact(operand)) in exact.atoms().into_iter().rev() {
        value = value.substituting(atom, &expanded(scene, operand, depth - 1)?);
        scene
            .products
            .set(scene.products.get() + value.summands().len() as u64);
    }
    (value.summands().len() <= LONG).then_some(value)
}

/// A polynomial less a multiple of a premise, if they have to do with each other.
pub(super) fn weakened(polynomial: &Polynomial, premise: &Polynomial) -> Option<Polynomial> {
    let ratio = |(monomial, own): &(_, Interval)| {
        let (_, theirs) = polynomial.summands().iter().find(|it| it.0 == *monomial)?;
        let is_alike = own.excludes_zero() && theirs.excludes_zero() && own.sign() == theirs.sign();
        is_alike.then(|| theirs.abs().roughly_over(own.abs().end(Sign::Plus)))?
    };
    let atoms = polynomial.atoms();
    premise.atoms().iter().find(|it| atoms.contains(it))?;
    let ratios = premise.summands().iter().filter_map(ratio);
    let most = ratios.reduce(|a, b| if a.is_at_most(b) { a } else { b })?;
    let multiplier =
        (most * (Interval::one() - Interval::power_of_two(LEFT_OVER))).end(Sign::Minus);
    multiplier
        .is_positive(true)
        .then(|| polynomial - &premise.times(multiplier))
}
