//! A claim that a polynomial is positive: its normal form, and when it is evident.

use super::order::Order;
use super::scene::Scene;
use crate::tuning::relations::{LONG, MAX_DEGREE, MAX_SUMMANDS, SHORT, SLIGHT_BITS};
use fpverify_domains::polynomial::{Atom, Interval, Monomial, Polynomial, common, without};
use fpverify_domains::reals::Sign;
use fpverify_domains::view::Signed;

/// That the polynomial is at least zero throughout a box, or with `is_strict` above zero, whatever
/// its coefficients are within their intervals.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Claim {
    pub polynomial: Polynomial,
    pub is_strict: bool,
}

impl Claim {
    pub fn at_least_zero(polynomial: Polynomial) -> Self {
        Self {
            polynomial,
            is_strict: false,
        }
    }

    /// The same of another polynomial.
    pub fn of(&self, polynomial: Polynomial) -> Self {
        Self {
            polynomial,
            is_strict: self.is_strict,
        }
    }

    /// A claim that implies this one, with no common factor and the worst coefficients where
    /// signs say which those are. `None` if it is too large.
    pub fn normalized(&self, scene: &Scene) -> Option<Self> {
        let (factor, sign) = self.common_factor(scene);
        let mut summands: Vec<_> = (self.polynomial.summands().iter())
            .map(|(monomial, coefficient)| {
                let (monomial, coefficient) = (without(monomial, &factor), *coefficient * sign);
                let bounds = scene.product(&monomial);
                let worst = bounds
                    .sign()
                    .map_or(coefficient, |sign| coefficient.bound(-sign));
                (monomial, worst, bounds)
            })
            .collect();
        fold_slight(&mut summands);
        let is_manageable = summands.iter().all(|(monomial, coefficient, _)| {
            monomial.len() <= MAX_DEGREE && coefficient.is_bounded()
        });
        // One scale for all multiples of a claim lets it be recognized when it comes up again.
        let lead = summands.iter().find(|summand| summand.1 != Interval::ZERO);
        let scale = Interval::power_of_two(lead.map_or(0, |lead| -lead.1.exponent()));
        let scaled = (summands.into_iter())
            .map(|(monomial, coefficient, _)| (monomial, coefficient * scale));
        Some(self.of(scaled.collect()))
            .filter(|claim| is_manageable && claim.polynomial.summands().len() <= MAX_SUMMANDS)
    }

    /// A product of known sign that divides every summand. A lone summand keeps its atoms: it is
    /// their signs that are in doubt.
    fn common_factor(&self, scene: &Scene) -> (Monomial, Sign) {
        let monomials = self
            .polynomial
            .summands()
            .iter()
            .map(|(monomial, _)| monomial.clone());
        let shared = monomials.reduce(|shared, monomial| common(&shared, &monomial));
        let shared = shared.filter(|_| self.polynomial.summands().len() > 1);
        let (mut factor, mut sign) = (Monomial::new(), Sign::Plus);
        for run in shared.unwrap_or_default().chunk_by(|a, b| a == b) {
            let bounds = scene.product(run);
            if let Some(own) = bounds
                .sign()
                .filter(|_| !self.is_strict || bounds.excludes_zero())
            {
                factor.extend_from_slice(run);
                sign = sign * own;
            }
        }
        (factor, sign)
    }

    /// Whether it holds by the ranges and the order of its atoms.
    pub fn is_evident(&self, scene: &Scene, order: &Order) -> bool {
        scene.evaluate(&self.polynomial).is_positive(self.is_strict)
            || !order.is_empty() && self.holds_by(order, scene)
    }

    pub fn is_against_ranges(&self, scene: &Scene) -> bool {
        (-scene.evaluate(&self.polynomial)).is_positive(!self.is_strict)
    }

    /// Takes away pairs of summands whose sum is positive, and bounds the rest.
    fn holds_by(&self, order: &Order, scene: &Scene) -> bool {
        let mut summands = self.polynomial.summands().to_vec();
        let (mut is_strict, mut has_changed) = (self.is_strict, false);
        for second in 1..summands.len().min(LONG) {
            for first in 0..second {
                let [(left, a), (right, b)] = [&summands[first], &summands[second]];
                if a.excludes_zero()
                    && b.excludes_zero()
                    && let Some((left_sign, right_sign)) = a.sign().zip(b.sign())
                    && let Some(strictly) =
                        sum_is_positive([left, right], [left_sign, right_sign], order, scene)
                {
                    let [a, b] = [a, b].map(|coefficient| coefficient.abs().end(Sign::Minus));
                    let weight = if a.is_at_most(b) { a } else { b };
                    summands[first].1 = summands[first].1 - weight * left_sign;
                    summands[second].1 = summands[second].1 - weight * right_sign;
                    (is_strict, has_changed) = (is_strict && !strictly, true);
                }
            }
        }
        has_changed
            && scene
                .evaluate(&summands.into_iter().collect())
                .is_positive(is_strict)
    }
}

/// Makes constants of slight summands. Each is a monomial, its coefficient and its own bounds.
fn fold_slight(summands: &mut [(Monomial, Interval, Interval)]) {
    let size = |(_, coefficient, bounds): &(Monomial, Interval, Interval)| {
        coefficient.exponent() + bounds.exponent()
    };
    let (length, largest) = (summands.len(), summands.iter().map(size).max());
    let constant = summands.last().filter(|last| last.0.is_empty());
    let mut allowance = constant.map_or(Interval::ZERO, |constant| constant.1);
    let is_slight =
        |summand: &&mut _| length > SHORT && Some(size(summand) + SLIGHT_BITS) < largest;
    for (monomial, coefficient, bounds) in summands.iter_mut().filter(is_slight) {
        let least = (*coefficient * *bounds).end(Sign::Minus);
        if length > LONG || coefficient.sign().is_none() && (allowance + least).is_positive(true) {
            (*monomial, *coefficient, allowance) = (Monomial::new(), least, allowance + least);
        }
    }
}

/// Whether the sum of two signed monomials is strictly positive, if it is known to be at least zero.
fn sum_is_positive(
    [left, right]: [&Monomial; 2],
    [left_sign, right_sign]: [Sign; 2],
    order: &Order,
    scene: &Scene,
) -> Option<bool> {
    if left.len() != right.len() {
        return None;
    }
    let shared = common(left, right);
    let (left, right) = (without(left, &shared), without(right, &shared));
    let cofactor = scene.product(&shared);
    let (left_sign, right_sign) = (left_sign * cofactor.sign()?, right_sign * cofactor.sign()?);
    let signed = |atom, sign| match atom {
        Atom::Value(term) => Some(Signed { term, sign }),
        Atom::Exact(_) => None,
    };
    if let ([a], [b]) = (&left[..], &right[..]) {
        let strictly = order.compare(signed(*a, left_sign)?, signed(*b, -right_sign)?)?;
        return Some(strictly && cofactor.excludes_zero());
    }
    // Otherwise each factor of the positive product must outweigh one of the other.
    let sizes = |atoms: &Monomial| -> Option<Vec<Signed>> {
        atoms
            .iter()
            .map(|&atom| signed(atom, scene.bounds(atom).sign()?))
            .collect()
    };
    let (left, right) = (sizes(&left)?, sizes(&right)?);
    let is_positive = |sizes: &[Signed], sign| {
        sizes.iter().fold(sign, |sign: Sign, size| sign * size.sign) == Sign::Plus
    };
    let (mut heavy, light) = match (
        is_positive(&left, left_sign),
        is_positive(&right, right_sign),
    ) {
        (true, false) => (left, right),
        (false, true) => (right, left),
        _ => return None,
    };
    for below in light {
        let at = heavy
            .iter()
            .position(|&above| order.compare(above, below).is_some())?;
        heavy.remove(at);
    }
    Some(false)
}
