//! Completing squares. Taking any square from a polynomial leaves a stronger claim, and the right
//! ones leave nothing of `x² - 2xy + y²` but its rounding errors.

use super::scene::Scene;
use fpverify_domains::polynomial::{Interval, Monomial, Polynomial, common, without};
use fpverify_domains::reals::Sign;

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
        let firm = |summand: &(Monomial, Interval)| match partner(summand) {
            Some((_, coefficient)) => (summand.0.clone(), coefficient.end(Sign::Minus)),
            None => summand.clone(),
        };
        let mut rest: Polynomial = summands.iter().map(firm).collect();
        let (h, mut weight) = (one(pivot), *weight);
        // The doubt in the coefficient of `g h` is paid by the squares, as `|g h| <= g² + h²`.
        for (other, coefficient) in &partners {
            let doubt = (*coefficient - coefficient.end(Sign::Minus)).end(Sign::Plus);
            let g = one(other);
            rest = &rest - &(&(&g * &g) + &(&h * &h)).times(doubt);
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

#[cfg(test)]
mod tests {
    use super::*;
    use fpverify_cfa::Sort;
    use fpverify_cfa::range::Range;
    use fpverify_domains::Propagator;
    use fpverify_domains::polynomial::Atom;
    use fpverify_encoder::Terms;

    /// In a quartic, one partner's square can be another's product.
    #[test]
    fn completing_a_square_never_raises_the_least_value() {
        let (mut rng, mut terms) = (fastrand::Rng::with_seed(1), Terms::default());
        let x = terms.variable(Sort::F64);
        let mut count = 0;
        for round in 0..2000 {
            let mut summand = |power: usize| {
                let low = f64::from(rng.u8(1..40)) / 4.0;
                let width = if power % 2 == 1 { rng.f64() } else { 0.0 };
                (
                    Monomial::from_elem(Atom::Value(x), power),
                    Interval::reals(low, low + width),
                )
            };
            let quartic: Polynomial = (0..=4).map(&mut summand).collect();
            let mut ranges = Propagator::new(&terms, &[x]);
            let at = Range::constant((f64::from(rng.i8(-12..=12)) / 4.0).into());
            ranges.assume(x, &at).unwrap();
            let scene = Scene::new(&terms, &ranges);
            let Some(rest) = completed(&scene, &quartic) else {
                continue;
            };
            count += 1;
            let [before, after] = [quartic, rest].map(|it| scene.evaluate(&it).end(Sign::Minus));
            assert!(after.is_at_most(before), "round {round}");
        }
        assert!(count > 1000, "{count}");
    }
}
