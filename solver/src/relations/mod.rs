//! Refutes a box by algebra, where ranges cannot: `(a + b) / 2` lies between `a` and `b`, `x * t` is
//! at most `x`, a `float` formula stays close to its `double` twin.
//!
//! Something that the box assumes is denied, as a claim that a polynomial in the values of terms is
//! positive. The newest term is then replaced by its operands, again and again, until the claim is
//! evident from ranges and from the order of terms. Rounding either [costs nothing](monotone) or
//! becomes an [error](fpverify_domains::rounding) in the coefficients.
//!
//! This is a backward search for a proof, in the manner of Gappa's rewriting (Daumas and Melquiond,
//! "Certification of bounds on expressions involving rounded operators", 2010), but on polynomials in
//! normal form. [`scene`] says what each term means, [`claim`] when a claim is evident, [`step`] how one
//! claim follows from others, and [`prover`] which step to try.

mod claim;
mod error_free;
mod meaning;
mod monotone;
mod order;
mod premises;
mod prover;
mod scene;
mod split;
mod squares;
mod step;
#[cfg(test)]
mod tests;

use crate::tuning::relations::{MAX_DENIALS, MAX_DETOURS};
use claim::Claim;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Exception, FloatOp, Op, Value};
use fpverify_domains::polynomial::{Atom, Interval, Polynomial};
use fpverify_domains::reals::Sign;
use fpverify_domains::rounding::largest;
use fpverify_domains::{Conflict, Propagator};
use fpverify_encoder::{Term, Terms};
use order::{Order, comparison_facts};
use prover::Prover;
use scene::{Scene, ends};
pub(crate) use split::Split;

/// Claims that together contradict the box.
type Denial = Vec<Claim>;

/// What to try on a box.
pub(crate) struct Attempt<'a> {
    /// The terms that matter, in dependency order.
    pub live: &'a [Term],
    /// The term that was narrowed last, which may be all that is wrong with the box.
    pub latest: Term,
    /// Whether other assumptions are denied too.
    pub is_thorough: bool,
    /// About the most work.
    pub effort: u64,
}

/// Refutes a box, or else may propose how to split it.
pub(crate) fn refute(
    terms: &Terms,
    ranges: &mut Propagator,
    Attempt {
        live,
        latest,
        is_thorough,
        effort,
    }: Attempt,
) -> Result<Option<Split>, Conflict> {
    let scene = Scene::new(terms, ranges);
    let order = Order::of(&scene, live).ok_or(Conflict)?;
    let mut prover = Prover::new(&scene, &order, live);
    let suspects = [&[latest], terms.node(latest).operands()].concat();
    // The failed check is the newest term.
    let others = live
        .iter()
        .rev()
        .filter(|term| is_thorough && !suspects.contains(term));
    let assumed = suspects
        .iter()
        .chain(others)
        .filter(|&&term| ranges.is_constraint(term));
    let denials = assumed.flat_map(|&term| denials(&scene, term));
    let denials: Vec<_> = denials.take(MAX_DENIALS).collect();
    let is_refuted = (0..=MAX_DETOURS).any(|detours| {
        denials.iter().enumerate().any(|(at, claims)| {
            let sharers = if at == 0 { 2 } else { denials.len() - at + 1 };
            let limit = prover.work() + effort.saturating_sub(prover.work()) / sharers as u64;
            prover.proves(claims, detours, limit)
        })
    });
    let (work, split) = (prover.work(), split::choose(&scene, live));
    ranges.work += work + 4 * live.len() as u64;
    if is_refuted { Err(Conflict) } else { Ok(split) }
}

/// The ways to show that a term cannot be in its range.
fn denials(scene: &Scene, term: Term) -> Vec<Denial> {
    let Some((op, operands)) = scene.terms.operation(term) else {
        return Vec::new();
    };
    let range = scene.ranges.range(term);
    let is_relation = || {
        operands[..2]
            .iter()
            .all(|&side| scene.terms.value(side).is_none())
    };
    if let Some(facts) = comparison_facts(scene, term) {
        let deny = |fact: order::Fact| {
            vec![Claim {
                polynomial: &scene.polynomial(fact.below) - &scene.polynomial(fact.above),
                is_strict: !fact.is_strict,
            }]
        };
        // A comparison with a constant has become a range of its other side.
        return facts
            .into_iter()
            .filter(|_| is_relation())
            .map(deny)
            .collect();
    }
    let single = match op {
        Op::FEq | Op::Eq if range.as_truth() == Some(false) => equality(scene, operands),
        Op::Raises(FloatOp::Div, Exception::Overflow) if range.as_truth() == Some(true) => {
            let format = scene.terms.sort(operands[0]).format();
            format.and_then(|format| small_quotient(scene, operands, largest(format)))
        }
        Op::Float(FloatOp::Div) if !scene.is_finite(term) => {
            least_size(range).and_then(|least| small_quotient(scene, operands, least))
        }
        _ => return beyond_range(scene, term).unwrap_or_default(),
    };
    Vec::from_iter(single)
}

fn equality(scene: &Scene, [a, b, _]: [Term; 3]) -> Option<Denial> {
    let difference = &scene.polynomial(scene.signed(a)?) - &scene.polynomial(scene.signed(b)?);
    Some(
        [Sign::Plus, Sign::Minus]
            .map(|sign| Claim::at_least_zero(&difference * sign))
            .into(),
    )
}

/// The size of the float next below those of a range that is all on one side of zero.
fn least_size(range: &Range) -> Option<Interval> {
    let (low, high) = ends(range)?;
    let ordinal = Some(low.ordinal().max(!high.ordinal())).filter(|&ordinal| ordinal > 0)?;
    let below = Value::from_ordinal(range.sort().format()?, ordinal - 1);
    Some(Interval::between(below, below))
}

/// That `|a| <= limit |b|`. The quotient is then at most `limit` in size, or else a NaN.
fn small_quotient(scene: &Scene, [a, b, _]: [Term; 3], limit: Interval) -> Option<Denial> {
    let [a, b] = [scene.signed(a)?, scene.signed(b)?].map(|side| scene.polynomial(side));
    let most = b.times(limit * scene.evaluate(&b).sign()?);
    Some([&most - &a, &most + &a].map(Claim::at_least_zero).into())
}

/// That a finite term is beyond an end of its range, for each end that its operands do not imply.
fn beyond_range(scene: &Scene, term: Term) -> Option<Vec<Denial>> {
    scene.signed(term).filter(|own| own.term == term)?;
    let sort = scene.terms.sort(term);
    let (low, high) = ends(scene.ranges.range(term)).filter(|_| sort.width() > 1)?;
    let implied = ends(&scene.ranges.image(term)).map(|(low, high)| Interval::between(low, high));
    let beyond = |(end, side): (Value, Sign)| {
        let own = Interval::between(end, end);
        if implied.is_some_and(|implied| implied.end(side) == own) {
            return None;
        }
        // Rounding is only seen through by a claim that is not strict, and so of the next number.
        let next = match sort.format() {
            None => own + Interval::one() * side,
            Some(_) if own == Interval::ZERO => own,
            Some(format) => {
                let step = if side == Sign::Plus { 1 } else { -1 };
                let next = Value::from_ordinal(format, end.ordinal() + step);
                Interval::between(next, next)
            }
        };
        next.is_bounded().then(|| {
            vec![Claim {
                polynomial: &(&Polynomial::from(Atom::Value(term)) - &next.into()) * side,
                is_strict: next == own,
            }]
        })
    };
    Some(
        [(low, Sign::Minus), (high, Sign::Plus)]
            .into_iter()
            .filter_map(beyond)
            .collect(),
    )
}
