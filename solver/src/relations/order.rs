//! Which terms are known to be above which others in a box.

use super::meaning::{Either, Meaning};
use super::scene::Scene;
use crate::tuning::relations::MAX_FACTS;
use fpverify_cfa::{FloatOp, Op};
use fpverify_domains::polynomial::Atom;
use fpverify_domains::reals::Sign;
use fpverify_domains::view::Signed;
use fpverify_encoder::Term;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// That one value is at least another, or with `is_strict` above it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fact {
    pub above: Signed,
    pub below: Signed,
    pub is_strict: bool,
}

/// The values below one, nearest first, each with whether it is strictly so.
type Descent = Rc<[(Signed, bool)]>;

#[derive(Default)]
pub(super) struct Order {
    next_below: FxHashMap<Signed, Vec<(Signed, bool)>>,
    descents: RefCell<FxHashMap<Signed, Descent>>,
}

/// What a comparison of finite terms says, if it is decided and is no `!=`.
pub(super) fn comparison_facts(scene: &Scene, term: Term) -> Option<Vec<Fact>> {
    let operation = scene.terms.operation(term);
    let (op, [left, right, _]) = operation.filter(|&(op, _)| op.is_comparison())?;
    let truth = scene.ranges.range(term).as_truth()?;
    let (a, b) = (scene.signed(left)?, scene.signed(right)?);
    let is_natural = |term| scene.bounds(Atom::Value(term)).is_positive(false);
    let fact = |above, below, is_strict| Fact {
        above,
        below,
        is_strict,
    };
    match (op, truth) {
        (Op::ULt, _) if !is_natural(left) || !is_natural(right) => None,
        (Op::FEq | Op::Eq, _) => truth.then(|| vec![fact(a, b, false), fact(b, a, false)]),
        (_, true) => Some(vec![fact(b, a, op != Op::FLe)]),
        (_, false) => Some(vec![fact(a, b, op == Op::FLe)]),
    }
}

/// What the sign of a sum says of its operands, and that an extreme is beyond its arms.
fn operation_facts(scene: &Scene, term: Term) -> Option<Vec<Fact>> {
    let (op, operands) = scene.terms.operation(term)?;
    let fact = |a: Signed, b: Signed, sign, is_strict| Fact {
        above: a * sign,
        below: b * sign,
        is_strict,
    };
    match op {
        Op::Float(op @ (FloatOp::Add | FloatOp::Sub))
            if scene.ranges.is_assumed(term) && scene.is_finite(term) =>
        {
            let (a, b) = (scene.signed(operands[0])?, scene.signed(operands[1])?);
            let b = if op == FloatOp::Add { -b } else { b };
            let bounds = scene.bounds(Atom::Value(term));
            let signs = [Sign::Plus, Sign::Minus].into_iter();
            let signs = signs.filter(|&sign| (bounds * sign).is_positive(false));
            Some(
                signs
                    .map(|sign| fact(a, b, sign, bounds.excludes_zero()))
                    .collect(),
            )
        }
        _ => {
            let (own, arms) = extreme_and_arms(scene, term)?;
            Some(arms.map(|arm| fact(own, arm, Sign::Plus, false)).into())
        }
    }
}

/// A maximum and its arms, or the negatives of a minimum and its arms.
fn extreme_and_arms(scene: &Scene, term: Term) -> Option<(Signed, [Signed; 2])> {
    let (op, _) = scene.terms.operation(term)?;
    let is_choice = matches!(
        op,
        Op::Select | Op::FAbs | Op::Float(FloatOp::Min | FloatOp::Max)
    );
    let own = is_choice
        .then(|| scene.signed(term))?
        .filter(|own| own.term == term)?;
    let Meaning::Either(Either { arms, extreme, .. }) = *scene.meaning(term) else {
        return None;
    };
    let sign = extreme?;
    Some((own * sign, arms.map(|arm| arm * sign)))
}

impl Order {
    /// The order that the `live` terms give. `None` if it puts a value above itself.
    pub fn of(scene: &Scene, live: &[Term]) -> Option<Self> {
        let facts =
            |&term: &Term| comparison_facts(scene, term).or_else(|| operation_facts(scene, term));
        // Ranges already have what is known of a constant.
        let is_relation = |fact: &Fact| {
            [fact.above, fact.below]
                .iter()
                .all(|side| scene.terms.value(side.term).is_none())
        };
        let facts = live
            .iter()
            .rev()
            .filter_map(facts)
            .flatten()
            .filter(is_relation);
        let mut facts: Vec<_> = facts.take(MAX_FACTS).collect();
        let mut order = Self::new(&facts);
        let known = facts.len();
        facts.extend(
            live.iter()
                .filter_map(|&term| order.taken_arm(scene, term))
                .take(MAX_FACTS),
        );
        if facts.len() > known {
            order = Self::new(&facts);
        }
        let is_absurd =
            |fact: &Fact| fact.is_strict && order.compare(fact.below, fact.above).is_some();
        (!facts.iter().any(is_absurd)).then_some(order)
    }

    fn new(facts: &[Fact]) -> Self {
        let mut order = Self::default();
        for fact in facts {
            for (above, below) in [(fact.above, fact.below), (-fact.below, -fact.above)] {
                let next = order.next_below.entry(above).or_default();
                next.push((below, fact.is_strict));
            }
        }
        order
    }

    /// An extreme that is strictly beyond one arm is not beyond the other.
    fn taken_arm(&self, scene: &Scene, term: Term) -> Option<Fact> {
        let (own, [a, b]) = extreme_and_arms(scene, term)?;
        let is_beyond = |&(arm, _): &(Signed, Signed)| self.compare(own, arm) == Some(true);
        let (_, taken) = [(a, b), (b, a)].into_iter().find(is_beyond)?;
        Some(Fact {
            above: taken,
            below: own,
            is_strict: false,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.next_below.is_empty()
    }

    /// Whether `above` is strictly above `below`, if it is known to be at least that.
    pub fn compare(&self, above: Signed, below: Signed) -> Option<bool> {
        let descent = self.below(above);
        let ways = descent.iter().filter(|&&(value, _)| value == below);
        ways.map(|&(_, is_strict)| is_strict)
            .chain((above == below).then_some(false))
            .max()
    }

    pub fn below(&self, top: Signed) -> Descent {
        let descend = || {
            let (mut found, mut done) = (vec![(top, false)], 0);
            while let Some(&(value, is_strict)) = found.get(done) {
                for &(next, step_is_strict) in self.next_below.get(&value).into_iter().flatten() {
                    let step = (next, is_strict || step_is_strict);
                    if !found.contains(&step) && !found.contains(&(next, true)) {
                        found.push(step);
                    }
                }
                done += 1;
            }
            found[1..].into()
        };
        self.descents
            .borrow_mut()
            .entry(top)
            .or_insert_with(descend)
            .clone()
    }
}
