//! Bounds the difference of two computations that take the same steps in different formats.
//!
//! Ranges see each side alone, and affine forms compute in binary64, which is too coarse for the error of
//! a `double`. Here the two sides are walked in step, and the distance between each pair of terms follows
//! from those of their operands, plus both roundings. This is forward error analysis (Higham, "Accuracy and
//! Stability of Numerical Algorithms", 2002, chapter 3). Its bounds tighten as the box shrinks.

use crate::tuning::prune::{MAX_TWIN_DEPTH, MAX_TWIN_PAIRS, TWIN_CONSTANTS};
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Op, Value};
use fpverify_domains::polynomial::Interval;
use fpverify_domains::reals::{Sign, power_of_two};
use fpverify_domains::rounding::Rounding;
use fpverify_domains::view::{Exact, View};
use fpverify_domains::{Conflict, Propagator};
use fpverify_encoder::{Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The position of a pair in [`Twins::pairs`].
type PairId = usize;

/// Two floats that should be close.
struct Pair {
    terms: [Term; 2],
    /// How each is rounded in this step.
    roundings: [Rounding; 2],
    link: Link,
}

/// How the distance of a pair is found, before its own roundings.
enum Link {
    /// They are one term, or two constants.
    Fixed(f64),
    /// They are the same operation on these pairs. A conversion of one side alone is a copy.
    Operation(Exact, SmallVec<[PairId; 3]>),
}

/// The subtractions of a problem whose two sides are twins.
#[derive(Default)]
pub(super) struct Twins {
    /// Each after those of its operands.
    pairs: Vec<Pair>,
    differences: Vec<(Term, Rounding, PairId)>,
}

/// Finds the pairs. Any pairing is sound; a poor one only gives a wide bound.
struct Matcher<'t> {
    terms: &'t Terms,
    pairs: Vec<Pair>,
    seen: FxHashMap<[Term; 2], Option<PairId>>,
}

fn is_conversion(terms: &Terms, term: Term) -> bool {
    let format = terms.sort(term).format();
    format.is_some_and(|to| {
        terms
            .operands_of(term, Op::Float(FloatOp::Convert(to)))
            .is_some()
    })
}

impl Matcher<'_> {
    fn pair(&mut self, both: [Term; 2], depth: u32) -> Option<PairId> {
        if let Some(&known) = self.seen.get(&both) {
            return known;
        } else if depth > MAX_TWIN_DEPTH || self.seen.len() > MAX_TWIN_PAIRS {
            return None;
        }
        let id = self.link(both, depth + 1).map(|(link, roundings)| {
            self.pairs.push(Pair {
                terms: both,
                roundings,
                link,
            });
            self.pairs.len() - 1
        });
        self.seen.insert(both, id);
        id
    }

    fn link(&mut self, both @ [a, b]: [Term; 2], depth: u32) -> Option<(Link, [Rounding; 2])> {
        let (terms, exact) = (self.terms, [Rounding::Exact; 2]);
        terms.sort(a).format().and(terms.sort(b).format())?;
        if a == b {
            return Some((Link::Fixed(0.0), exact));
        } else if let Some((a, b)) = terms.value(a).zip(terms.value(b)) {
            return Some((Link::Fixed(distance_of_constants(a, b)?), exact));
        } else if let Some(side) = both.iter().position(|&it| is_conversion(terms, it)) {
            let (view, [operand, ..]) = View::of(terms, both[side])?;
            let (mut inner, mut roundings) = (both, exact);
            (inner[side], roundings[side]) = (operand, view.rounding);
            let pair = self.pair(inner, depth)?;
            return Some((
                Link::Operation(view.exact, [pair].into_iter().collect()),
                roundings,
            ));
        }
        let ((view, own), (other_view, mut other)) = View::of(terms, a).zip(View::of(terms, b))?;
        let (operands, commutes) = match view.exact {
            _ if view.exact != other_view.exact => return None,
            Exact::Copy(Sign::Minus) | Exact::Magnitude | Exact::Root => (0..1, false),
            Exact::Sum(Sign::Minus) | Exact::Quotient => (0..2, false),
            Exact::Sum(Sign::Plus) | Exact::Product | Exact::Extreme(_) => (0..2, true),
            Exact::Fused => (0..3, true),
            Exact::Choice if own[0] == other[0] => (1..3, false),
            _ => return None,
        };
        let mut pairs = |other: [Term; 3]| -> Option<_> {
            operands
                .clone()
                .map(|at| self.pair([own[at], other[at]], depth))
                .collect()
        };
        let pairs = pairs(other).or_else(|| {
            other.swap(0, 1);
            commutes.then(|| pairs(other))?
        })?;
        Some((
            Link::Operation(view.exact, pairs),
            [view.rounding, other_view.rounding],
        ))
    }
}

/// `None` unless they look like one number in two formats.
fn distance_of_constants(a: Value, b: Value) -> Option<f64> {
    let (low, high) = Range::constant(a).finite_bounds()?;
    Range::constant(b).finite_bounds()?;
    let (_, distance) = (Interval::between(a, a) - Interval::between(b, b))
        .abs()
        .to_reals();
    (distance <= TWIN_CONSTANTS * high.max(-low)).then_some(distance)
}

/// The least and the greatest size of a term, if it is finite.
fn sizes(ranges: &Propagator, term: Term) -> Option<(f64, f64)> {
    let (low, high) = ranges.range(term).finite_bounds()?;
    Some((0f64.clamp(low, high).abs(), high.max(-low)))
}

/// A size that is beyond the float after `size` in the format of a term.
fn widened(ranges: &Propagator, term: Term, size: f64) -> Option<f64> {
    let format = ranges.range(term).sort().format()?;
    let spacing = product(size, power_of_two(1 - format.precision() as i32));
    Some(sum(
        size,
        spacing.max(power_of_two(format.min_subnormal_exponent())),
    ))
}

fn sum(a: f64, b: f64) -> f64 {
    (a + b).next_up()
}

fn product(a: f64, b: f64) -> f64 {
    (a * b).next_up()
}

fn quotient(a: f64, b: f64) -> f64 {
    (a / b).next_up()
}

impl Twins {
    /// Looks among the terms that `ranges` follows.
    pub fn of(terms: &Terms, ranges: &Propagator) -> Self {
        let order = || ranges.graph.order.iter().copied();
        if !order().any(|term| is_conversion(terms, term)) {
            return Self::default();
        }
        let mut matcher = Matcher {
            terms,
            pairs: Vec::new(),
            seen: FxHashMap::default(),
        };
        let difference = |term| {
            let [a, b, _] = terms.operands_of(term, Op::Float(FloatOp::Sub))?;
            let rounding = View::of(terms, term)?.0.rounding;
            Some((term, rounding, matcher.pair([a, b], 0)?))
        };
        // A check on twins comes after both, so the newest are tried first.
        let differences: Vec<_> = order().rev().filter_map(difference).collect();
        let count = differences.iter().map(|it| it.2 + 1).max().unwrap_or(0);
        matcher.pairs.truncate(count);
        Self {
            pairs: matcher.pairs,
            differences,
        }
    }

    /// Narrows each difference, and says whether there is any.
    pub fn tighten(&self, ranges: &mut Propagator) -> Result<bool, Conflict> {
        let mut distances = Vec::with_capacity(self.pairs.len());
        for pair in &self.pairs {
            let distance = self.distance(pair, ranges, &distances);
            distances.push(distance.filter(|it| it.is_finite()));
        }
        ranges.work += self.pairs.len() as u64;
        for &(term, rounding, pair) in &self.differences {
            if let Some(most) = distances[pair].and_then(|it| widened(ranges, term, it))
                && let Some(format) = ranges.range(term).sort().format()
                && rounding.error(-most, most).is_some()
            {
                ranges.conclude(term, &Range::reals(format, -most, most))?;
            }
        }
        Ok(!self.differences.is_empty())
    }

    /// A bound on how far apart the two terms are, which are then both finite.
    fn distance(&self, pair: &Pair, ranges: &Propagator, known: &[Option<f64>]) -> Option<f64> {
        let mut distance = match pair.link {
            Link::Fixed(distance) => distance,
            Link::Operation(exact, ref operands) => {
                let apart = |at: usize| known[operands[at]];
                let size =
                    |at: usize, side: usize| sizes(ranges, self.pairs[operands[at]].terms[side]);
                // xy - uv = x (y - v) + v (x - u)
                let products = || {
                    Some(sum(
                        product(size(0, 0)?.1, apart(1)?),
                        product(size(1, 1)?.1, apart(0)?),
                    ))
                };
                match exact {
                    Exact::Copy(_) | Exact::Magnitude => apart(0)?,
                    Exact::Extreme(_) | Exact::Choice => apart(0)?.max(apart(1)?),
                    Exact::Sum(_) => sum(apart(0)?, apart(1)?),
                    Exact::Product => products()?,
                    Exact::Fused => sum(products()?, apart(2)?),
                    // x / y - u / v = (x - u + u / v (v - y)) / y
                    Exact::Quotient => {
                        let ratio = quotient(size(0, 1)?.1, size(1, 1)?.0);
                        quotient(sum(apart(0)?, product(ratio, apart(1)?)), size(1, 0)?.0)
                    }
                    // sqrt(x) - sqrt(u) = (x - u) / (sqrt(x) + sqrt(u)), and is at most sqrt(x - u).
                    Exact::Root => {
                        let least = size(0, 0)?.0.min(size(0, 1)?.0).sqrt().next_down().max(0.0);
                        quotient(apart(0)?, 2.0 * least).min(apart(0)?.sqrt().next_up())
                    }
                    _ => return None,
                }
            }
        };
        for (term, rounding) in pair.terms.into_iter().zip(pair.roundings) {
            let unrounded = widened(ranges, term, sizes(ranges, term)?.1)?;
            let [fall, rise] = rounding.error(-unrounded, unrounded)?;
            distance = sum(distance, rise.max(-fall));
        }
        Some(distance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fpverify_cfa::{Format, Id, IdVec, Sort, convert};
    use fpverify_encoder::Node;
    use fpverify_encoder::random::Generator;

    /// The same steps as all terms so far, in a wider format.
    fn widen(graph: &mut Generator, wide: Format) -> IdVec<Term, Term> {
        let (mut twins, mode, terms) =
            (IdVec::<Term, Term>::default(), graph.mode, &mut graph.terms);
        for term in Vec::from_iter(terms.ids()) {
            let twin = match (*terms.node(term), terms.value(term)) {
                _ if terms.sort(term).format().is_none() => term,
                (_, Some(value)) => terms.constant(convert(value, wide, mode)),
                (Node::Apply { op, operands, .. }, _)
                    if !matches!(op, Op::Float(FloatOp::FromInt { .. })) =>
                {
                    terms.apply_rounded(op, mode, &operands.map(|it| twins[it])[..op.arity()])
                }
                _ => terms.apply(Op::Float(FloatOp::Convert(wide)), &[term]),
            };
            twins.push(twin);
        }
        twins
    }

    /// Whether the rule narrowed the difference of a random computation and its twin.
    fn check(seed: u64) -> bool {
        let tiny =
            [(3, 4), (4, 5)].map(|(exponent, digits)| Format::new(exponent, digits).unwrap());
        let mut graph = Generator::new(
            seed,
            &[tiny[0], tiny[1], Format::BINARY32, Format::BINARY64],
        );
        let format = graph.format;
        let wide = match format {
            Format::BINARY64 => Format::X87,
            _ => graph.pick(&[Format::new(8, 25).unwrap(), Format::BINARY64]),
        };
        let domains = [(); 2].map(|()| {
            graph.variable(Sort::Float(format));
            let first = graph.number().ordinal().clamp(
                !Value::infinity(format).ordinal(),
                Value::infinity(format).ordinal() - 16,
            );
            Vec::from_iter((first..first + 16).map(|at| Value::from_ordinal(format, at)))
        });
        for _ in 0..graph.rng.usize(1..8) {
            let term = graph.arithmetic();
            graph.made.push(term);
        }
        let result = *graph.made.last().unwrap();
        let twin = widen(&mut graph, wide)[result];
        let widened = graph.float(FloatOp::Convert(wide), &[result]);
        let (difference, terms) = (graph.float(FloatOp::Sub, &[widened, twin]), graph.terms);
        let mut ranges = Propagator::new(&terms, &[&graph.made[..2], &[difference]].concat());
        for (&input, values) in terms.variables().iter().zip(&domains) {
            ranges
                .assume(input, &Range::between(values[0], values[15]))
                .unwrap();
        }
        ranges.propagate().unwrap();
        let before = *ranges.range(difference);
        Twins::of(&terms, &ranges).tighten(&mut ranges).unwrap();
        for point in 0..256 {
            let values = terms.evaluate(|it| domains[it.index()][point >> (4 * it.index()) & 15]);
            assert!(
                ranges.range(difference).contains(values[difference]),
                "seed {seed}"
            );
        }
        before != *ranges.range(difference)
    }

    #[test]
    fn no_difference_is_beyond_its_bound() {
        let narrowed = (0..4000).filter(|&seed| check(seed)).count();
        assert!(narrowed > 1000, "{narrowed}");
    }
}
