//! The terms of one box as real numbers: their bounds, their meanings, and which of them have the
//! value of an older term, as a widening conversion or a decided selection does.

use super::meaning::{Either, Exact, Meaning, Rounded};
use crate::tuning::relations::{ISOLATION_DEPTH, WHOLE_DEPTH};
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, LibmFunction, Op, RoundingMode, Sort, Value};
use fpverify_domains::polynomial::{Atom, Interval, Polynomial};
use fpverify_domains::reals::Sign;
use fpverify_domains::rounding::{Error, Grid, Origin, Rounding, has_whole_top, relative_errors};
use fpverify_domains::view::{self, Signed, View};
use fpverify_domains::{Literal, Propagator};
use fpverify_encoder::{Term, Terms};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ops::Mul;
use std::rc::Rc;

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

/// Whether every member is a value of the sort: an integer must not wrap, once truncated.
fn fits(interval: Interval, sort: Sort) -> bool {
    sort.format().is_some() || interval.exponent() < sort.width() as i32 - 1
}

/// Bounds on the reals that round into a finite range. A sum that is subnormal is exact.
fn preimage(grid: Grid, range: &Range, is_sum: bool) -> Option<Interval> {
    let (low, high) = ends(range)?;
    let Grid::Floats(format) = grid else {
        return Some(Interval::between(low, high) + Interval::reals(-1.0, 1.0));
    };
    let beyond = |end: Value, step| match end.ordinal() {
        ordinal if is_sum && ordinal.max(!ordinal) < 1 << (format.precision() - 1) => end,
        ordinal => Value::from_ordinal(format, ordinal + step),
    };
    Some(Interval::between(beyond(low, -1), beyond(high, 1)))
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
        let mut found = self.is_finite(term).then_some(Signed::from(term))?;
        while let Some(inner) = self.equal_operand(found.term) {
            found = inner * found.sign;
        }
        Some(found)
    }

    /// The operand, or its negative, whose value a term has throughout the box.
    fn equal_operand(&self, term: Term) -> Option<Signed> {
        let (view, operands) = View::of(self.terms, term)?;
        let inner = match view.exact {
            view::Exact::Choice => {
                operands[2 - usize::from(self.ranges.range(operands[0]).as_truth()?)]
            }
            view::Exact::Extreme(sign) => {
                let [a, b] = [0, 1].map(|at| ends(self.ranges.range(operands[at])));
                let is_below = |(_, high): (Value, Value), (low, _): (Value, Value)| {
                    high.ordinal() <= low.ordinal()
                };
                let lesser = [is_below(a?, b?), is_below(b?, a?)]
                    .iter()
                    .position(|&is_so| is_so)?;
                operands[lesser ^ usize::from(sign == Sign::Plus)]
            }
            _ => operands[0],
        };
        let (bounds, sort) = (|| self.bounds(Atom::Value(inner)), self.terms.sort(term));
        let sign = match view.exact {
            _ if view.rounding != Rounding::Exact || !self.is_finite(inner) => return None,
            _ if view.is_unsigned && !bounds().is_positive(false) => return None,
            view::Exact::Choice | view::Exact::Extreme(_) => Sign::Plus,
            view::Exact::Magnitude => bounds().sign()?,
            view::Exact::Copy(sign) => (sort.width() >= self.terms.sort(inner).width()
                || fits(bounds(), sort))
            .then_some(sign)?,
            _ => return None,
        };
        Some(Signed { term: inner, sign })
    }

    /// Whether a finite term is seen to be a whole number, by looking through this many operations.
    fn is_whole(&self, term: Term, depth: u32) -> bool {
        use FloatOp::{Add, Fma, FromInt, Mul, RoundToIntegral, Sub};
        let node = self.terms.node(term);
        match self.terms.operation(term) {
            None if self.terms.value(term).is_some() => self.bounds(Atom::Value(term)).is_whole(),
            _ if !self.terms.sort(term).format().is_some_and(has_whole_top) => false,
            Some((Op::Float(FromInt { .. } | RoundToIntegral(_)), _)) => true,
            Some((Op::Float(Add | Sub | Mul | Fma) | Op::FNeg | Op::FAbs, _)) => {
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
        let meaning = (!self.is_isolated(term, ISOLATION_DEPTH)).then(|| self.interpret(term));
        let meaning = Rc::new(meaning.flatten().unwrap_or(Meaning::Opaque));
        self.meanings.borrow_mut().insert(term, meaning.clone());
        meaning
    }

    /// Whether a term is an input, or a function of one that nothing else uses, as a scaled reading is.
    /// Its range then says all that there is to know, and its rounding errors would only blur that.
    fn is_isolated(&self, term: Term, depth: u32) -> bool {
        let operands = self.terms.node(term).operands().iter();
        let mut unknowns = operands.filter(|&&it| self.terms.value(it).is_none());
        match (unknowns.next(), unknowns.next()) {
            (None, _) => true,
            (Some(&only), None) => {
                let is_test = |user| {
                    self.terms.sort(user) == Sort::BOOL
                        && self
                            .terms
                            .node(user)
                            .operands()
                            .iter()
                            .all(|&it| it == only || self.terms.value(it).is_some())
                };
                let mut users = self.ranges.graph.users(only).iter();
                depth > 0
                    && users.all(|&user| user == term || is_test(user))
                    && self.is_isolated(only, depth - 1)
            }
            _ => false,
        }
    }

    fn interpret(&self, term: Term) -> Option<Meaning> {
        let (view, operands) = View::of(self.terms, term)?;
        let arm = |at: usize| self.signed(operands[at]);
        let (arms, condition, extreme) = match view.exact {
            view::Exact::Magnitude => ([arm(0)?, -arm(0)?], term, Some(Sign::Plus)),
            view::Exact::Extreme(sign) => ([arm(0)?, arm(1)?], term, Some(sign)),
            view::Exact::Choice => {
                let arms = [arm(1)?, arm(2)?];
                (arms, operands[0], self.extreme(operands[0], arms))
            }
            _ => return self.rounded(term, view, operands).map(Meaning::Rounded),
        };
        Some(Meaning::Either(Either {
            arms,
            condition,
            extreme,
        }))
    }

    /// Whether a selection is the greater or the lesser of its arms, by comparing them.
    fn extreme(&self, condition: Term, arms: [Signed; 2]) -> Option<Sign> {
        let literal = Literal::new(self.terms, condition, true);
        let (op, operands) = self.terms.operation(literal.term)?;
        let sides = [self.signed(operands[0])?, self.signed(operands[1])?];
        let is_zero = |term| self.terms.is_zero(term);
        view::extreme(op, sides, arms, is_zero).map(|sign| if literal.truth { sign } else { -sign })
    }

    fn rounded(&self, term: Term, view: View, operands: [Term; 3]) -> Option<Rounded> {
        use view::Exact::{Copy, Function, Fused, Product, Quotient, Root, Sum};
        let operand = |at: usize| Some(self.polynomial(self.signed(operands[at])?));
        let (a, sort, operation) = (operand(0)?, self.terms.sort(term), view.exact);
        let exact = match operation {
            _ if view.is_unsigned && !self.evaluate(&a).is_positive(false) => return None,
            Sum(sign) => Exact::Polynomial(&a + &(&operand(1)? * sign)),
            Product => Exact::Polynomial(&a * &operand(1)?),
            Fused => Exact::Polynomial(&(&a * &operand(1)?) + &operand(2)?),
            Copy(sign) => Exact::Polynomial(&a * sign),
            // The quotient of integers by a positive one cannot wrap.
            Quotient
                if sort.format().is_some() || self.evaluate(&operand(1)?).is_positive(true) =>
            {
                Exact::Quotient(a, operand(1)?)
            }
            Root => Exact::Root(a),
            Function(LibmFunction::Sin | LibmFunction::Cos) => Exact::Wave(operands[0]),
            _ => return None,
        };
        let mut bounds = match &exact {
            Exact::Polynomial(polynomial) => {
                Some(self.evaluate(polynomial)).filter(|&it| fits(it, sort))?
            }
            Exact::Quotient(a, b) => match (self.evaluate(a) * self.evaluate(b)).sign() {
                Some(sign) => Interval::reals(0.0, f64::INFINITY) * sign,
                None => Interval::reals(f64::NEG_INFINITY, f64::INFINITY),
            },
            Exact::Root(_) => Interval::reals(0.0, f64::INFINITY),
            Exact::Wave(_) => Interval::reals(-1.0, 1.0),
        };
        let grid = match (view.rounding, sort) {
            (Rounding::To(grid, mode), _) => Some((grid, mode)),
            (Rounding::Exact, Sort::Int(_)) => Some((Grid::Integers, RoundingMode::TowardZero)),
            _ => None,
        };
        if let Some((grid, _)) = grid {
            let is_sum = matches!(operation, Sum(_));
            bounds = bounds.meet(preimage(grid, self.ranges.range(term), is_sum)?);
        }
        let errors = match view.rounding {
            Rounding::Exact => Vec::new(),
            _ if super::error_free::is_exact(self, term) => Vec::new(),
            Rounding::To(Grid::Floats(format), mode) => {
                let scale = match operation {
                    Product => (0..2).find_map(|at| operand(at)?.as_constant()),
                    Quotient => operand(1)?.as_constant(),
                    _ => None,
                };
                let origin = match scale.and_then(|scale| scale.doublings_of(Interval::one())) {
                    _ if self.is_whole(term, WHOLE_DEPTH) => Origin::Multiple(0),
                    Some(count) => {
                        Origin::Scaling(if operation == Product { count } else { -count })
                    }
                    None if matches!(operation, Sum(_)) => {
                        Origin::Multiple(format.min_subnormal_exponent())
                    }
                    None => Origin::Other,
                };
                relative_errors(origin, format, mode, bounds)?
            }
            // The other roundings need only the signs of the result, which a sine cannot exceed.
            rounding => {
                let reach = |side: Sign| f64::from(!(bounds * -side).is_positive(false));
                let [low, high] = rounding.error(-reach(Sign::Minus), reach(Sign::Plus))?;
                let (factor, offset) = (Interval::one(), Interval::reals(low, high));
                if grid.is_none() {
                    bounds = bounds.meet(self.bounds(Atom::Value(term)) - offset);
                }
                vec![Error { factor, offset }]
            }
        };
        Some(Rounded {
            operation,
            exact,
            bounds,
            grid,
            errors,
        })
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
