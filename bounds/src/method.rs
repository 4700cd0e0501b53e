//! The error of the method: how far a function is from its reference when neither is rounded.
//!
//! Two versions of one formula are compared as rational functions, whose difference is often exactly
//! zero or has tiny coefficients. That difference goes on the tape, where it is bounded like any other
//! expression. Operations that are not rational are unknowns, which are equal if their operands are.

use crate::build::{Builder, unrounded};
use crate::interval::Interval;
use crate::tape::{Kind, NodeId};
use crate::tuning::{MAX_PRODUCTS, MAX_SUMMANDS};
use fpverify_cfa::{Id, IdVec, Sort};
use fpverify_domains::polynomial::{Atom, Interval as Wide, Polynomial};
use fpverify_domains::reals::Sign;
use fpverify_domains::view::Exact;
use fpverify_encoder::Term;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A numerator and a denominator.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Ratio(Polynomial, Polynomial);

/// Puts the exact values of a tape's nodes in normal form.
pub(crate) struct Normalizer {
    ratios: IdVec<NodeId, Option<Rc<Ratio>>>,
    /// The first node that applies an operation to some operands.
    unknowns: FxHashMap<(String, Vec<Rc<Ratio>>), NodeId>,
    products: usize,
}

impl Ratio {
    fn of(polynomial: Polynomial) -> Self {
        Self(polynomial, Wide::one().into())
    }

    fn unknown(node: NodeId) -> Self {
        Self::of(Atom::Exact(Term::new(node.index())).into())
    }

    fn size(&self) -> usize {
        self.0.summands().len() + self.1.summands().len()
    }

    /// Whether its coefficients are points. Two ratios with equal intervals as coefficients may
    /// still be different numbers, so only sharp ones can show that two operations have the same
    /// operands.
    fn is_sharp(&self) -> bool {
        self.0
            .summands()
            .iter()
            .chain(self.1.summands())
            .all(|it| it.1.is_point())
    }

    fn plus(&self, sign: Sign, other: &Self) -> Self {
        match self.1 == other.1 && self.1.summands().iter().all(|it| it.1.is_point()) {
            true => Self(&self.0 + &(&other.0 * sign), self.1.clone()),
            false => Self(
                &(&self.0 * &other.1) + &(&(&other.0 * &self.1) * sign),
                &self.1 * &other.1,
            ),
        }
    }

    fn times(&self, other: &Self) -> Self {
        Self(&self.0 * &other.0, &self.1 * &other.1)
    }
}

impl Normalizer {
    /// Normalizes a whole tape, until that has taken too much work.
    pub fn new(builder: &Builder) -> Self {
        let mut normalizer = Self {
            ratios: IdVec::default(),
            unknowns: FxHashMap::default(),
            products: 0,
        };
        for id in builder.tape.nodes.ids() {
            let ratio = (normalizer.products < MAX_PRODUCTS).then(|| normalizer.ratio(builder, id));
            normalizer.ratios.push(ratio.flatten().map(Rc::new));
        }
        normalizer
    }

    fn ratio(&mut self, builder: &Builder, id: NodeId) -> Option<Ratio> {
        let (node, state) = (&builder.tape.nodes[id], builder.tape.priors[id]);
        if let Kind::Constant(value) = node.kind
            && state.both().is_finite()
            && node.sort != Sort::BOOL
        {
            return Some(Ratio::of(
                (Wide::between(value, value) - Wide::reals(state.error.low, state.error.high))
                    .into(),
            ));
        } else if node.arity == 0 {
            return Some(Ratio::unknown(id));
        }
        let [a, b, c] = node.operands.map(|it| self.ratios[it].clone());
        let (a, b, c) = (a?, b?, c?);
        let cost = if matches!(node.exact(), Some(Exact::Sum(_))) && a.1 == b.1 {
            a.size() + b.size()
        } else {
            a.size() * b.size() + c.size()
        };
        self.products += cost;
        let exact = match node.kind {
            _ if node.sort.format().is_none() => None,
            Kind::Real(view) if !view.rounding.is_to_integers() => Some(view.exact),
            Kind::Fusible(_) => Some(Exact::Copy(Sign::Plus)),
            _ => None,
        };
        let ratio = match exact.filter(|_| cost < MAX_PRODUCTS) {
            Some(Exact::Copy(sign)) => Ratio(&a.0 * sign, a.1.clone()),
            Some(Exact::Sum(sign)) => a.plus(sign, &b),
            Some(Exact::Product) => a.times(&b),
            Some(Exact::Fused) => a.times(&b).plus(Sign::Plus, &c),
            Some(Exact::Quotient) => a.times(&Ratio(b.1.clone(), b.0.clone())),
            _ if !(a.is_sharp() && b.is_sharp() && c.is_sharp()) => Ratio::unknown(id),
            _ => {
                // The exact run of a float operation does not depend on its format.
                let operation = match (node.kind, exact) {
                    (Kind::Compare(comparison), _) => format!("{comparison:?}"),
                    (_, Some(exact)) => format!("{exact:?}"),
                    _ => format!(
                        "{:?} {:?} {:?} {:?}",
                        node.kind, node.op, node.sort, builder.tape.nodes[node.operands[0]].sort
                    ),
                };
                Ratio::unknown(
                    *self
                        .unknowns
                        .entry((operation, vec![a, b, c]))
                        .or_insert(id),
                )
            }
        };
        Some(if ratio.size() > MAX_SUMMANDS {
            Ratio::unknown(id)
        } else {
            ratio
        })
    }

    /// A node whose exact value is that of `own` less that of `reference`, wherever all three are finite.
    pub fn difference(
        &self,
        builder: &mut Builder,
        own: NodeId,
        reference: NodeId,
    ) -> Option<NodeId> {
        let (own, reference) = (self.ratios[own].as_ref()?, self.ratios[reference].as_ref()?);
        let Ratio(above, below) = (own.size() * reference.size() < MAX_PRODUCTS
            || own.1 == reference.1)
            .then(|| own.plus(Sign::Minus, reference))?;
        let numerator = expression(builder, &above);
        if above.summands().is_empty() {
            return Some(numerator);
        }
        let denominator = expression(builder, &below);
        Some(builder.step(
            unrounded(Exact::Quotient),
            Sort::F64,
            &[numerator, denominator],
        ))
    }
}

fn expression(builder: &mut Builder, polynomial: &Polynomial) -> NodeId {
    let mut sum = builder.constant(0f64.into());
    for (monomial, coefficient) in polynomial.summands() {
        let coefficient =
            builder.inexact_constant(0f64.into(), -Interval::from(coefficient.to_reals()));
        let product = monomial.iter().fold(
            coefficient,
            |product, &(Atom::Exact(it) | Atom::Value(it))| {
                builder.step(
                    unrounded(Exact::Product),
                    Sort::F64,
                    &[product, NodeId::new(it.index())],
                )
            },
        );
        sum = builder.step(
            unrounded(Exact::Sum(Sign::Plus)),
            Sort::F64,
            &[sum, product],
        );
    }
    sum
}
