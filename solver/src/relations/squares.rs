//! Completing squares. Taking any square from a polynomial leaves a stronger claim, and the right
//! ones leave nothing of `x² - 2xy + y²` but its rounding errors.

use super::interval::Interval;
use super::polynomial::{Monomial, Polynomial, common, without};
use super::scene::Scene;

/// The monomial whose square this is.
fn root(monomial: &Monomial) -> Option<Monomial> {
    let (pairs, rest) = monomial.as_chunks::<2>();
    (rest.is_empty() && pairs.iter().all(|[a, b]| a == b))
        .then(|| pairs.iter().map(|pair| pair[0]).collect())
}

/// The polynomial without the square that takes away its largest square summand, and the products
/// of that summand's root with those of the others. `None` if there is no such product.
pub(super) fn completed(scene: &Scene, polynomial: &Polynomial) -> Option<Polynomial> {
    let summands = polynomial.summands();
    let squares = summands
        .iter()
        .filter(|(_, weight)| weight.is_point() && weight.is_positive(true));
    let mut squares: Vec<_> = squares
        .filter_map(|summand| Some((root(&summand.0)?, summand)))
        .collect();
    squares
        .sort_by_cached_key(|(_, (square, weight))| -(*weight * scene.product(square)).exponent());
    let complete = |(pivot, (_, weight)): &(Monomial, &(Monomial, Interval))| {
        let partner = |(product, coefficient): &(Monomial, Interval)| {
            let other = without(product, pivot);
            let is_partner = common(product, pivot) == *pivot
                && other != *pivot
                && coefficient.excludes_zero()
                && squares.iter().any(|(root, _)| *root == other);
            is_partner.then(|| Some((other, coefficient.roughly_over(*weight + *weight)?)))?
        };
        let partners: Polynomial = summands.iter().filter_map(partner).collect();
        (!pivot.is_empty() && !partners.summands().is_empty()).then(|| {
            let base = &partners + &Polynomial::from_iter([(pivot.clone(), Interval::one())]);
            polynomial - &(&base * &base).times(*weight)
        })
    };
    squares.iter().find_map(complete)
}
