//! Steps that lose nothing to rounding errors, because rounding keeps the order of numbers: if
//! `x >= y` then `round(x) >= round(y)`, and a number of the grid is its own rounding.

use super::claim::Claim;
use super::meaning::Exact;
use super::scene::Scene;
use super::step::Step;
use fpverify_cfa::{FloatOp, Op, RoundingMode, Sort};
use fpverify_domains::polynomial::{Atom, Interval, Monomial};
use fpverify_domains::reals::Sign;
use fpverify_domains::rounding::{Grid, is_nearest, is_within, largest, mirrored};
use fpverify_domains::view::{self, Signed};
use fpverify_encoder::{Node, Term};
use std::collections::BTreeSet;

type Summand = (Monomial, Interval);

/// A summand that is one term times one number.
#[derive(Clone, Copy)]
struct Side {
    value: Signed,
    weight: Interval,
}

impl Side {
    fn of((monomial, weight): &Summand) -> Option<Self> {
        let [Atom::Value(term)] = monomial[..] else {
            return None;
        };
        let sign = weight.sign().filter(|_| weight.is_point())?;
        Some(Self {
            value: Signed { term, sign },
            weight: *weight,
        })
    }

    /// Its operation, and how that rounds as seen with this sign.
    fn rounding(self, scene: &Scene, sign: Sign) -> Option<(view::Exact, Grid, RoundingMode)> {
        let meaning = scene.meaning(self.value.term);
        let rounded = meaning.rounded()?;
        let (grid, mode) = rounded.grid?;
        let mode = mirrored(mode, self.value.sign * sign);
        Some((rounded.operation, grid, mode))
    }

    /// If the sum of two sides is a difference of results that are rounded alike, whether they
    /// also look like the same step of two computations.
    fn is_twin_of(self, other: Self, scene: &Scene) -> Option<bool> {
        let (op, grid, mode) = self.rounding(scene, Sign::Plus)?;
        let (other_op, other_grid, other_mode) = other.rounding(scene, Sign::Minus)?;
        let is_operand = |&operand: &Term| {
            scene
                .signed(operand)
                .is_some_and(|own| own.term == other.value.term)
        };
        let is_built_on = scene
            .terms
            .node(self.value.term)
            .operands()
            .iter()
            .any(is_operand);
        ((grid, mode) == (other_grid, other_mode)).then_some(op == other_op && !is_built_on)
    }

    /// The sum of the two values, if the excess weight of one side can only help.
    fn without_weights(self, other: Self, scene: &Scene) -> Option<Step> {
        let excess = self.weight.abs() - other.weight.abs();
        let heavy = if excess.is_positive(false) {
            self
        } else {
            other
        }
        .value;
        let helps = (scene.bounds(Atom::Value(heavy.term)) * heavy.sign).is_positive(false);
        (excess.excludes_zero() && helps).then_some(Step::Compare(self.value, -other.value))
    }

    fn depends_on(self, older: Self, scene: &Scene) -> bool {
        let mut pending = BTreeSet::from([self.value.term]);
        while let Some(term) = pending.pop_last().filter(|&term| term >= older.value.term) {
            if term == older.value.term {
                return true;
            }
            pending.extend(scene.terms.node(term).operands());
        }
        false
    }

    /// Whether the other summand, divided by this one's weight, is on the grid that this rounds to.
    fn can_round_to(self, other: &Summand, scene: &Scene) -> Option<bool> {
        let (_, grid, _) = self.rounding(scene, Sign::Plus)?;
        if other.0.is_empty() {
            let doublings = self.weight.doublings_of(Interval::one())?;
            let constant = other.1 * Interval::power_of_two(-doublings);
            return Some(match grid {
                Grid::Floats(format) => constant.is_float_of(format),
                Grid::Integers => constant.is_whole(),
            });
        }
        let other = Side::of(other)?;
        let doublings = other.weight.doublings_of(self.weight)?;
        let size = scene.bounds(Atom::Value(other.value.term)).abs();
        let scaled = size * Interval::power_of_two(doublings);
        Some(match (grid, scene.terms.sort(other.value.term)) {
            (Grid::Integers, Sort::Int(_)) => doublings >= 0,
            (Grid::Integers, _) => doublings >= 0 && other.rounding(scene, Sign::Plus)?.1 == grid,
            (Grid::Floats(format), sort) => {
                let has_digits = match sort {
                    Sort::Float(own) => is_within(own, format),
                    _ => size.is_at_most(Interval::power_of_two(format.precision() as i32)),
                };
                let is_normal = Interval::power_of_two(format.min_exponent()).is_at_most(scaled);
                has_digits && scaled.is_at_most(largest(format)) && (doublings >= 0 || is_normal)
            }
        })
    }

    /// In a binary format, the rounded root of a rounded square is the number's size again, short of
    /// underflow (Boldo, 2015). So a root is at least a term if its operand is at least the square.
    fn as_squares(self, other: Self, scene: &Scene) -> Option<Step> {
        let (_, Grid::Floats(format), mode) = self.rounding(scene, Sign::Plus)? else {
            return None;
        };
        let is_root = matches!(
            scene.meaning(self.value.term).rounded()?.exact,
            Exact::Root(_)
        );
        if !is_root
            || !is_nearest(mode)
            || self.value.sign == Sign::Minus
            || self.weight.abs() != other.weight.abs()
        {
            return None;
        }
        let is_square = |&user: &Term| {
            matches!(
                *scene.terms.node(user),
                Node::Apply { op: Op::Float(FloatOp::Mul), mode: own, operands: [a, b, _] }
                    if a == b && a == other.value.term && own == mode
            ) && scene.terms.sort(user) == Sort::Float(format)
                && Interval::power_of_two(format.min_exponent() + 1)
                    .is_at_most(scene.bounds(Atom::Value(user)))
        };
        let square = scene
            .ranges
            .graph
            .users(other.value.term)
            .iter()
            .copied()
            .find(is_square)?;
        let operand = scene.terms.node(self.value.term).operands()[0];
        Some(Step::Compare(scene.signed(operand)?, scene.signed(square)?))
    }
}

/// The steps that apply to a claim, the most promising first.
pub(super) fn steps(scene: &Scene, claim: &Claim) -> Vec<Step> {
    let summands = claim.polynomial.summands();
    let Some(newest) = summands
        .first()
        .and_then(Side::of)
        .filter(|_| !claim.is_strict)
    else {
        return Vec::new();
    };
    let twin = |summand: &Summand| newest.is_twin_of(Side::of(summand)?, scene);
    let even_twin =
        |summand: &Summand| twin(summand).filter(|_| summand.1.abs() == newest.weight.abs());
    match summands {
        // Zero is on every grid.
        [_] => Vec::from_iter(
            newest
                .rounding(scene, Sign::Plus)
                .map(|_| Step::Unround(newest.value.term, None)),
        ),
        [_, second] => {
            let older = Side::of(second);
            let alone = |side: Side, other| {
                (side.can_round_to(other, scene) == Some(true))
                    .then_some(Step::Unround(side.value.term, None))
            };
            let together = |is_twin| {
                (even_twin(second) == Some(is_twin))
                    .then(|| Step::Unround(newest.value.term, older.map(|older| older.value.term)))
            };
            let plainly = older.and_then(|older| newest.without_weights(older, scene));
            let is_related = older
                .is_some_and(|older| twin(second) == Some(true) || newest.depends_on(older, scene));
            let steps = [
                together(true),
                older.and_then(|older| newest.as_squares(older, scene)),
                alone(newest, second),
                together(false),
                plainly.filter(|_| is_related),
                older.and_then(|older| alone(older, &summands[0])),
            ];
            steps.into_iter().flatten().collect()
        }
        // A sum against one of its parts, where the other summand can only help.
        [_, _, last] if Side::of(last).is_some() => {
            let helps =
                |at: usize| (summands[at].1 * scene.product(&summands[at].0)).is_positive(false);
            let contains = |whole: usize, part: usize| {
                let sides = Side::of(&summands[whole]).zip(Side::of(&summands[part]));
                sides.is_some_and(|(whole, part)| whole.depends_on(part, scene))
            };
            [(0, 1, 2), (0, 2, 1), (1, 2, 0)]
                .into_iter()
                .filter(|&(whole, part, other)| {
                    helps(other) && !helps(part) && contains(whole, part)
                })
                .map(|(whole, part, _)| Step::Separate(whole, part))
                .collect()
        }
        // The difference of two sums, which may be in order summand by summand.
        [_, _, _, last] if Side::of(last).is_some() => (1..summands.len())
            .filter(|&at| even_twin(&summands[at]) == Some(true))
            .map(|at| Step::Separate(0, at))
            .collect(),
        _ => Vec::new(),
    }
}
