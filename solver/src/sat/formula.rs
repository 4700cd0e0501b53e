//! A query as conditions on bits.

use crate::tuning::sat::GATE;
use crate::tuning::sat::MAX_SIZE;
use fp2bv::BitVectors;
use fpverify_cfa::range::{Range, forward};
use fpverify_cfa::work::charge;
use fpverify_cfa::{FloatOp, IdVec, Op, RoundingMode, Sort, Value};
use fpverify_encoder::{Node, Term, Terms};

use super::Failure;
use super::abstraction::Abstraction;
use crate::Query;
use fpverify_domains::Propagator;

pub(super) type Bit<T> = <<T as Theory>::Bits as BitVectors>::Bit;
pub(super) type Word<T> = <<T as Theory>::Bits as BitVectors>::Word;

/// Bit-vectors with free words.
pub(super) trait Symbolic: BitVectors + Default {
    fn input(&self, width: u32) -> Self::Word;
    fn size(&self) -> usize;
}

macro_rules! symbolic {
    ($type:ty) => {
        impl Symbolic for $type {
            fn input(&self, width: u32) -> Self::Word {
                self.input(width)
            }

            fn size(&self) -> usize {
                self.size()
            }
        }
    };
}
symbolic!(fp2bv::gates::Gates);
symbolic!(fp2bv::smtlib::Terms);

/// A way to represent the values of terms.
pub(super) trait Theory: Default {
    type Bits: Symbolic;
    type Datum: Copy;

    fn bits(&self) -> &Self::Bits;
    /// The value with this bit pattern.
    fn decode(&self, sort: Sort, word: Word<Self>) -> Self::Datum;
    /// The bit pattern of a value.
    fn encode(&self, datum: Self::Datum) -> Word<Self>;
    /// Any operation but one of libm.
    fn apply(&self, op: Op, mode: RoundingMode, operands: &[Self::Datum]) -> Self::Datum;
    /// A condition that holds of every member of `range`, and a simpler value that equals `datum`
    /// wherever it does. The condition is exact for a constant, and for floats between two numbers.
    fn restrict(&self, datum: Self::Datum, range: &Range) -> (Bit<Self>, Self::Datum);
    /// The conditions that define the bit patterns handed out since the last call.
    fn take_definitions(&self) -> Vec<Bit<Self>> {
        Vec::new()
    }

    fn constant(&self, value: Value) -> Self::Datum {
        self.decode(
            value.sort(),
            self.bits().constant(value.sort().width(), value.bits()),
        )
    }
}

/// Conditions that hold in every model of a query. A result of libm, or of a deferred operation,
/// is free within its range.
pub(super) struct Formula<T: Theory> {
    theory: T,
    data: IdVec<Term, T::Datum>,
    /// The variables and those results, with their bits.
    free: Vec<(Term, Word<T>)>,
    conditions: Vec<Bit<T>>,
}

impl<T: Theory> Formula<T> {
    /// Translates `query`, deferring nothing.
    pub fn whole(
        query: &Query,
        ranges: Option<&Propagator>,
        proceed: impl Fn() -> Result<(), Failure>,
    ) -> Result<Self, Failure> {
        Self::new(query, ranges, &Abstraction::default(), proceed)
    }

    /// Translates `query`, asking `proceed` before each term. With its [`ranges_in_models`] the
    /// circuits are smaller. Without, the formula owes nothing to the range rules but the bounds
    /// that a function of libm has for all arguments.
    pub fn new(
        query: &Query,
        ranges: Option<&Propagator>,
        abstraction: &Abstraction,
        proceed: impl Fn() -> Result<(), Failure>,
    ) -> Result<Self, Failure> {
        let mut formula = Self {
            theory: T::default(),
            data: IdVec::default(),
            free: Vec::new(),
            conditions: Vec::new(),
        };
        for term in query.terms.ids() {
            proceed()?;
            let size = formula.bits().size();
            if size > MAX_SIZE {
                return Err(Failure::TooLarge);
            }
            let datum = match abstraction.defers(term) {
                true => formula.leave_free(term, query.terms.sort(term)),
                false => formula.translate(term, query.terms.node(term), query.terms.sort(term)),
            };
            let range = ranges
                .map(|it| *it.range(term))
                .or_else(|| codomain(&query.terms, term));
            let restricted = range.map(|range| formula.theory.restrict(datum, &range));
            restricted.inspect(|&(condition, _)| formula.require(condition));
            formula
                .data
                .push(restricted.map_or(datum, |(_, simpler)| simpler));
            charge(GATE * (1 + formula.bits().size() - size) as u64);
        }
        formula.require(formula.is_in(query.goal, &Range::truth(true)));
        Ok(formula)
    }

    fn translate(&mut self, term: Term, node: &Node, sort: Sort) -> T::Datum {
        match *node {
            Node::Constant(value) => self.theory.constant(value),
            Node::Variable(_) => self.leave_free(term, sort),
            Node::Apply { .. } if libm_call(node).is_some() => self.leave_free(term, sort),
            Node::Apply { op, mode, .. } => {
                let operands: Vec<_> = node
                    .operands()
                    .iter()
                    .map(|&operand| self.data[operand])
                    .collect();
                self.theory.apply(op, mode, &operands)
            }
        }
    }

    fn leave_free(&mut self, term: Term, sort: Sort) -> T::Datum {
        let word = self.bits().input(sort.width());
        self.free.push((term, word));
        self.theory.decode(sort, word)
    }

    pub fn bits(&self) -> &T::Bits {
        self.theory.bits()
    }

    pub fn free_terms(&self) -> &[(Term, Word<T>)] {
        &self.free
    }

    /// The bit pattern of `term`.
    pub fn word(&self, term: Term) -> Word<T> {
        self.theory.encode(self.data[term])
    }

    /// The condition of [`Theory::restrict`].
    pub fn is_in(&self, term: Term, range: &Range) -> Bit<T> {
        self.theory.restrict(self.data[term], range).0
    }

    pub fn require(&mut self, condition: Bit<T>) {
        if self.bits().known_bit(condition) != Some(true) {
            self.conditions.push(condition);
        }
    }

    /// The conditions that are new since the last call.
    pub fn take_conditions(&mut self) -> Vec<Bit<T>> {
        self.conditions.extend(self.theory.take_definitions());
        std::mem::take(&mut self.conditions)
    }
}

/// All that a call of libm can give.
fn codomain(terms: &Terms, term: Term) -> Option<Range> {
    let node = terms.node(term);
    let (op, mode) = libm_call(node)?;
    let anything = |&operand: &Term| {
        terms
            .value(operand)
            .map_or(Range::full(terms.sort(operand)), Range::constant)
    };
    Some(forward(
        op,
        mode,
        &Vec::from_iter(node.operands().iter().map(anything)),
    ))
}

/// What each term can be where the goal is true; `None` if it never is.
pub(super) fn ranges_in_models(query: &Query) -> Option<Propagator> {
    let mut ranges = Propagator::new(&query.terms, &[query.goal]);
    ranges.assume(query.goal, &Range::truth(true)).ok()?;
    ranges.propagate().ok()?;
    Some(ranges)
}

/// The operation and the rounding mode of a call of libm.
pub(super) fn libm_call(node: &Node) -> Option<(Op, RoundingMode)> {
    let &Node::Apply { op, mode, .. } = node else {
        return None;
    };
    matches!(op, Op::Float(FloatOp::Libm(_) | FloatOp::FlushedLibm(_))).then_some((op, mode))
}
