//! Completing squares. Taking any square from a polynomial leaves a stronger claim, and the right
//! ones leave nothing of `x² - 2xy + y²` but its rounding errors.

use super::interval::{Interval, Sign};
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
            is_partner.then_some((other, *coefficient))
        };
        let partners: Vec<_> = summands.iter().filter_map(partner).collect();
        let one =
            |monomial: &Monomial| Polynomial::from_iter([(monomial.clone(), Interval::one())]);
        let (h, mut weight, mut rest) = (one(pivot), *weight, polynomial.clone());
        // The doubt in the coefficient of `g h` is paid by the squares, as `|g h| <= g² + h²`.
        for (other, coefficient) in &partners {
            let (g, least) = (one(other), coefficient.end(Sign::Minus));
            let doubt = (*coefficient - least).end(Sign::Plus);
            let product = &g * &h;
            let others = rest
                .summands()
                .iter()
                .filter(|summand| summand.0 != product.summands()[0].0);
            let firm = &others.cloned().collect::<Polynomial>() + &product.times(least);
            rest = &firm - &(&(&g * &g) + &(&h * &h)).times(doubt);
            weight = (weight - doubt).end(Sign::Minus);
        }
        let share = |(other, coefficient): (Monomial, Interval)| {
            Some((other, coefficient.roughly_over(weight + weight)?))
        };
        let shares: Polynomial = partners.into_iter().map(share).collect::<Option<_>>()?;
        (!pivot.is_empty() && !shares.summands().is_empty() && weight.is_positive(true)).then(
            || {
                let base = &shares + &h;
                &rest - &(&base * &base).times(weight)
            },
        )
    };
    squares.iter().find_map(complete)
}
