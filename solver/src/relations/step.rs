//! Steps from a claim to others that imply it, and that speak of older terms.

use super::claim::Claim;
use super::meaning::{Exact, Meaning, Rounded};
use super::scene::Scene;
use crate::tuning::relations::RESERVE;
use fpverify_cfa::{FloatOp, LibmFunction, Op};
use fpverify_domains::polynomial::{Atom, Interval, Polynomial};
use fpverify_domains::reals::Sign;
use fpverify_domains::rounding::Error;
use fpverify_domains::view::Signed;
use fpverify_encoder::Term;

pub(super) enum Step {
    /// Takes terms for their exact results. [`super::monotone`] says when that is enough.
    Unround(Term, Option<Term>),
    /// Takes a term for its exact result with an error.
    Perturb(Term, Error),
    /// Takes a sum for exact, and claims that its operands cancel within a factor of two, as
    /// Sterbenz's lemma needs.
    Cancel(Term),
    /// Puts its definition in place of an exact result.
    Expand(Term),
    /// Claims it of the same polynomial, [written](folded) with an exact result in place of its parts.
    Fold(Polynomial),
    /// Claims it of both arms of a choice.
    Branch(Term),
    /// Claims it of two summands, and of the others.
    Separate(usize, usize),
    /// Claims instead that the first value is at least the second.
    Compare(Signed, Signed),
    /// Claims it of what is left once a [square](super::squares) or a [premise](super::premises) is
    /// taken away.
    TakeAway(Polynomial),
    /// Puts its range in place of an atom.
    Forget(Atom),
    /// Claims it at both ends of the range of an atom in which it is linear.
    Corners(Atom),
    /// Puts a value that is below it in place of one with which the polynomial rises.
    Descend {
        from: Signed,
        to: Signed,
        is_strict: bool,
    },
}

/// The factor of an atom, if the polynomial is linear in it.
pub(super) fn slope(scene: &Scene, polynomial: &Polynomial, atom: Atom) -> Option<Interval> {
    match &polynomial.by_powers_of(atom)[..] {
        [_, slope] => Some(scene.evaluate(slope)),
        _ => None,
    }
}

impl Step {
    /// Claims that together imply `claim`. `None` if the step turns out not to apply.
    pub fn take(&self, scene: &Scene, claim: &Claim) -> Option<Vec<Claim>> {
        let polynomial = &claim.polynomial;
        let with =
            |atom, replacement: Polynomial| claim.of(polynomial.substituting(atom, &replacement));
        let unrounded = |polynomial: &Polynomial, term| {
            polynomial.substituting(Atom::Value(term), &Atom::Exact(term).into())
        };
        Some(match *self {
            Self::Unround(first, second) => {
                let once = unrounded(polynomial, first);
                vec![
                    claim.of(second
                        .iter()
                        .fold(once, |once, &second| unrounded(&once, second))),
                ]
            }
            Self::Perturb(term, error) => {
                vec![with(
                    Atom::Value(term),
                    perturbed(scene, polynomial, term, error),
                )]
            }
            Self::Cancel(term) => {
                let mut claims = cancellation(scene, term)?;
                claims.push(claim.of(unrounded(polynomial, term)));
                claims
            }
            Self::Expand(term) => expand(scene, claim, term, scene.meaning(term).rounded()?)?,
            Self::Branch(term) => branches(scene, polynomial, term)?
                .map(|arm| claim.of(arm))
                .into(),
            Self::Separate(first, second) => {
                let part = |is_pair: bool| {
                    let summands = polynomial.summands().iter().enumerate();
                    let own = summands.filter(|&(at, _)| (at == first || at == second) == is_pair);
                    own.map(|(_, summand)| summand.clone()).collect()
                };
                let mut parts = vec![Claim::at_least_zero(part(true)), claim.of(part(false))];
                // The last premise is followed without nesting, so it should be the longer story.
                parts.sort_by_key(|part| part.polynomial.summands().len());
                parts
            }
            Self::Compare(above, below) => {
                vec![Claim::at_least_zero(
                    &scene.polynomial(above) - &scene.polynomial(below),
                )]
            }
            Self::TakeAway(ref rest) | Self::Fold(ref rest) => vec![claim.of(rest.clone())],
            Self::Forget(atom) => {
                let bounds = scene.bounds(atom);
                let worst = match trend(scene, polynomial, atom, bounds) {
                    Some(sign) => bounds.end(-sign),
                    None => bounds,
                };
                vec![with(
                    atom,
                    Some(worst).filter(|worst| worst.is_bounded())?.into(),
                )]
            }
            Self::Corners(atom) => {
                let bounds = Some(scene.bounds(atom)).filter(|bounds| bounds.is_bounded())?;
                [Sign::Minus, Sign::Plus]
                    .map(|side| with(atom, bounds.end(side).into()))
                    .into()
            }
            Self::Descend {
                from,
                to,
                is_strict,
            } => {
                let lower = with(Atom::Value(from.term), scene.polynomial(to * from.sign));
                vec![Claim {
                    is_strict: claim.is_strict && !is_strict,
                    ..lower
                }]
            }
        })
    }
}

/// A shorter form of a polynomial that has both the exact sum of a term and its summands. Expanding
/// the sum instead would spread its uncertain coefficient over them, and lose that they cancel.
pub(super) fn folded(polynomial: &Polynomial, term: Term, exact: &Exact) -> Option<Polynomial> {
    let Exact::Polynomial(sum) = exact else {
        return None;
    };
    let [(first, weight), (second, _)] = sum.summands() else {
        return None;
    };
    let (&[atom], [_], Some(sign)) = (&first[..], &second[..], weight.sign()) else {
        return None;
    };
    let rest = sum - &(&Polynomial::from(atom) * sign);
    let value = &(&Polynomial::from(Atom::Exact(term)) - &rest) * sign;
    let is_unit = weight.abs() == Interval::one() && polynomial.atoms().contains(&atom);
    let folded = is_unit.then(|| polynomial.substituting(atom, &value))?;
    (folded.summands().len() + 1 < polynomial.summands().len()).then_some(folded)
}

/// The sign of the derivative, if that is the same throughout the box while the atom has these `values`.
pub(super) fn trend(
    scene: &Scene,
    polynomial: &Polynomial,
    atom: Atom,
    values: Interval,
) -> Option<Sign> {
    let parts = polynomial.by_powers_of(atom);
    let slopes = parts.iter().enumerate().skip(1);
    let slope = slopes.rfold(Interval::ZERO, |slope, (power, part)| {
        let power = Interval::reals(power as f64, power as f64);
        slope * values + power * scene.evaluate(part)
    });
    slope.sign()
}

fn perturbed(scene: &Scene, polynomial: &Polynomial, term: Term, error: Error) -> Polynomial {
    let exact = Polynomial::from(Atom::Exact(term));
    let value = &exact.times(error.factor) + &error.offset.into();
    // An assumption that keeps the term from zero would be lost with the term.
    let bounds = scene.bounds(Atom::Value(term));
    if scene.ranges.is_assumed(term)
        && let Some(sign) = slope(scene, polynomial, Atom::Value(term)).and_then(Interval::sign)
        && let Some(side) = bounds.sign().filter(|_| bounds.excludes_zero())
    {
        let share = Interval::power_of_two(RESERVE) * sign * side;
        return &value.times(Interval::one() - share) + &(bounds.end(-side) * share).into();
    }
    value
}

fn cancellation(scene: &Scene, term: Term) -> Option<Vec<Claim>> {
    let meaning = scene.meaning(term);
    let Exact::Polynomial(sum) = &meaning.rounded()?.exact else {
        return None;
    };
    let [first, second] = sum.summands() else {
        return None;
    };
    let [a, b] = [first, second].map(|summand| Polynomial::from_iter([summand.clone()]));
    let sign = scene
        .evaluate(&a)
        .sign()
        .filter(|&sign| scene.evaluate(&b).sign() == Some(-sign))?;
    let (a, b) = (&a * sign, &b * -sign);
    Some(
        [&(&a + &a) - &b, &(&b + &b) - &a]
            .map(Claim::at_least_zero)
            .into(),
    )
}

/// The polynomial for either arm of a choice, and of all others in it with the same condition.
fn branches(scene: &Scene, polynomial: &Polynomial, term: Term) -> Option<[Polynomial; 2]> {
    let Meaning::Either(choice) = &*scene.meaning(term) else {
        return None;
    };
    let mut branches = [polynomial.clone(), polynomial.clone()];
    for atom in polynomial.atoms() {
        if let Atom::Value(other) = atom
            && let Meaning::Either(other) = &*scene.meaning(other)
            && other.condition == choice.condition
        {
            for (branch, arm) in branches.iter_mut().zip(other.arms) {
                *branch = branch.substituting(atom, &scene.polynomial(arm));
            }
        }
    }
    Some(branches)
}

fn expand(scene: &Scene, claim: &Claim, term: Term, rounded: &Rounded) -> Option<Vec<Claim>> {
    let atom = Atom::Exact(term);
    let mut parts = claim.polynomial.by_powers_of(atom);
    let by_squares = |square: &Polynomial| {
        [0, 1].map(|odd| Polynomial::horner(parts[odd..].iter().step_by(2), square))
    };
    let expanded = match &rounded.exact {
        Exact::Polynomial(definition) => Polynomial::horner(parts.iter(), definition),
        Exact::Quotient(a, b) => {
            // Multiplies through by a positive power of the divisor.
            let sign = scene.evaluate(b).sign();
            if sign.is_none() && parts.len().is_multiple_of(2) {
                parts.push(Polynomial::default());
            }
            let [a, b] = [a, b].map(|side| side * sign.unwrap_or(Sign::Plus));
            let mut power = Polynomial::from(Interval::one());
            for part in parts.iter_mut().rev() {
                (*part, power) = (&*part * &power, &power * &b);
            }
            Polynomial::horner(parts.iter(), &a)
        }
        Exact::Root(square) => {
            let [even, odd] = by_squares(square);
            let excess = || &(&(&odd * &odd) * square) - &(&even * &even);
            match scene.evaluate(&odd).sign() {
                _ if odd.summands().is_empty() => even,
                Some(sign) => {
                    let squared = claim.of(&excess() * sign);
                    let is_needed =
                        (sign == Sign::Minus).then(|| Claim::at_least_zero(even.clone()));
                    return Some(is_needed.into_iter().chain([squared]).collect());
                }
                _ => &even + &odd.times(rounded.bounds),
            }
        }
        Exact::Wave(angle) => {
            let other = Polynomial::from(Atom::Exact(cofunction(scene, claim, term, *angle)?));
            let [even, odd] =
                by_squares(&(&Polynomial::from(Interval::one()) - &(&other * &other)));
            &even + &odd.times(rounded.bounds)
        }
    };
    Some(vec![claim.of(expanded)])
}

/// The cosine in a claim that goes with a sine of the same angle, or the other way round.
pub(super) fn cofunction(scene: &Scene, claim: &Claim, wave: Term, angle: Term) -> Option<Term> {
    let sine = Op::Float(FloatOp::Libm(LibmFunction::Sin));
    let is_sine = |term| scene.terms.operands_of(term, sine).is_some();
    claim.polynomial.atoms().into_iter().find_map(|atom| {
        let Atom::Exact(other) = atom else {
            return None;
        };
        let is_partner =
            matches!(scene.meaning(other).rounded()?.exact, Exact::Wave(own) if own == angle);
        (is_partner && is_sine(other) != is_sine(wave)).then_some(other)
    })
}
