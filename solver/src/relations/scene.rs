//! The terms of one box as real numbers: their bounds, and which of them are others in disguise.

use super::interval::{Interval, Sign};
use super::meaning::Meaning;
use super::polynomial::{Atom, Polynomial};
use fpverify_domains::Propagator;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Format, Op, Sort, Value};
use fpverify_encoder::{Node, Term, Terms};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ops::{Mul, Neg};
use std::rc::Rc;

/// The value of a finite term, or its negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Signed {
    pub term: Term,
    pub sign: Sign,
}

impl Mul<Sign> for Signed {
    type Output = Self;

    fn mul(self, sign: Sign) -> Self {
        Self {
            sign: self.sign * sign,
            ..self
        }
    }
}

impl Neg for Signed {
    type Output = Self;

    fn neg(self) -> Self {
        self * Sign::Minus
    }
}

pub(super) struct Scene<'a> {
    pub terms: &'a Terms,
    pub ranges: &'a Propagator,
    /// The products of atoms that have been bounded so far.
    pub products: Cell<u64>,
    bounds: RefCell<FxHashMap<Term, Interval>>,
    meanings: RefCell<FxHashMap<Term, Rc<Meaning>>>,
}

/// The least and greatest member, integers being signed, unless one may be a NaN.
pub(super) fn ends(range: &Range) -> Option<(Value, Value)> {
    match range {
        Range::Float(floats) => floats.bounds().filter(|_| !floats.may_be_nan()),
        Range::Int(integers) => {
            let (low, high) = integers.signed_bounds()?;
            let width = range.sort().width() as u8;
            Some((Value::int(width, low), Value::int(width, high)))
        }
    }
}

/// Whether every number of one format is one of another.
pub(super) fn is_within(narrow: Format, wide: Format) -> bool {
    narrow.precision() <= wide.precision() && narrow.exponent_bits() <= wide.exponent_bits()
}

/// Whether the largest floats are whole numbers, as in all but toy formats.
pub(super) fn has_whole_top(format: Format) -> bool {
    format.max_exponent() + 1 >= format.precision() as i32
}

/// Whether every member is a signed integer of this width, once truncated.
pub(super) fn fits(interval: Interval, width: u32) -> bool {
    interval.exponent() < width as i32 - 1
}

impl<'a> Scene<'a> {
    pub fn new(terms: &'a Terms, ranges: &'a Propagator) -> Self {
        Self {
            terms,
            ranges,
            products: Cell::new(0),
            bounds: RefCell::default(),
            meanings: RefCell::default(),
        }
    }

    pub fn is_finite(&self, term: Term) -> bool {
        match self.ranges.range(term) {
            Range::Float(floats) => floats.is_finite(),
            Range::Int(_) => true,
        }
    }

    /// The simplest term that has this one's value, if that is finite.
    pub fn signed(&self, term: Term) -> Option<Signed> {
        let mut found = self.is_finite(term).then_some(Signed {
            term,
            sign: Sign::Plus,
        })?;
        while let Some(inner) = self.disguised(found.term) {
            found = inner * found.sign;
        }
        Some(found)
    }

    fn disguised(&self, term: Term) -> Option<Signed> {
        let Node::Apply { op, operands, .. } = *self.terms.node(term) else {
            return None;
        };
        let inner = match op {
            Op::Select => operands[2 - usize::from(self.ranges.range(operands[0]).as_truth()?)],
            Op::Float(op @ (FloatOp::Min | FloatOp::Max)) => {
                let [a, b] = [0, 1].map(|at| ends(self.ranges.range(operands[at])));
                let is_below = |(_, high): (Value, Value), (low, _): (Value, Value)| {
                    high.ordinal() <= low.ordinal()
                };
                let lesser = [is_below(a?, b?), is_below(b?, a?)]
                    .iter()
                    .position(|&is_so| is_so)?;
                operands[lesser ^ usize::from(op == FloatOp::Max)]
            }
            _ => operands[0],
        };
        let bounds = || self.bounds(Atom::Value(inner));
        let sign = match (op, self.terms.sort(inner)) {
            _ if !self.is_finite(inner) => return None,
            (Op::FNeg, _) => Sign::Minus,
            (Op::FAbs, _) => bounds().sign()?,
            (Op::Select | Op::Float(FloatOp::Min | FloatOp::Max) | Op::SignExtend(_), _) => {
                Sign::Plus
            }
            (Op::ZeroExtend(_), _) if bounds().is_positive(false) => Sign::Plus,
            (Op::Extract { low: 0, width }, _) if fits(bounds(), width.into()) => Sign::Plus,
            (Op::Float(FloatOp::Convert(to)), Sort::Float(from)) if is_within(from, to) => {
                Sign::Plus
            }
            _ => return None,
        };
        Some(Signed { term: inner, sign })
    }

    /// Whether a finite term is seen to be a whole number, by looking through this many operations.
    pub fn is_whole(&self, term: Term, depth: u32) -> bool {
        use FloatOp::{Add, Fma, FromInt, Mul, RoundToIntegral, Sub};
        let node = self.terms.node(term);
        match *node {
            Node::Constant(_) => self.bounds(Atom::Value(term)).is_whole(),
            _ if !self.terms.sort(term).format().is_some_and(has_whole_top) => false,
            Node::Apply {
                op: Op::Float(FromInt { .. } | RoundToIntegral(_)),
                ..
            } => true,
            Node::Apply {
                op: Op::Float(Add | Sub | Mul | Fma) | Op::FNeg | Op::FAbs,
                ..
            } => {
                depth > 0
                    && node
                        .operands()
                        .iter()
                        .all(|&operand| self.is_whole(operand, depth - 1))
            }
            _ => false,
        }
    }

    pub fn polynomial(&self, Signed { term, sign }: Signed) -> Polynomial {
        let unsigned = match self.terms.value(term) {
            Some(constant) => Polynomial::from(Interval::between(constant, constant)),
            None => Atom::Value(term).into(),
        };
        &unsigned * sign
    }

    pub fn meaning(&self, term: Term) -> Rc<Meaning> {
        if let Some(known) = self.meanings.borrow().get(&term) {
            return known.clone();
        }
        let meaning = Rc::new(Meaning::of(self, term).unwrap_or(Meaning::Opaque));
        self.meanings.borrow_mut().insert(term, meaning.clone());
        meaning
    }

    pub fn bounds(&self, atom: Atom) -> Interval {
        let anything = || Interval::reals(f64::NEG_INFINITY, f64::INFINITY);
        match atom {
            Atom::Value(term) => *self.bounds.borrow_mut().entry(term).or_insert_with(|| {
                ends(self.ranges.range(term))
                    .map_or_else(anything, |(low, high)| Interval::between(low, high))
            }),
            Atom::Exact(term) => match &*self.meaning(term) {
                Meaning::Rounded(rounded) => rounded.bounds,
                _ => anything(),
            },
        }
    }

    /// Bounds on a product of atoms in which equal ones are neighbours.
    pub fn product(&self, atoms: &[Atom]) -> Interval {
        self.products.set(self.products.get() + 1);
        let powers = atoms.chunk_by(|a, b| a == b);
        powers
            .map(|run| self.bounds(run[0]).power(run.len()))
            .reduce(Interval::mul)
            .unwrap_or_else(Interval::one)
    }

    pub fn evaluate(&self, polynomial: &Polynomial) -> Interval {
        let summands = polynomial.summands().iter();
        summands.fold(Interval::ZERO, |sum, (monomial, coefficient)| {
            sum + *coefficient * self.product(monomial)
        })
    }
}
