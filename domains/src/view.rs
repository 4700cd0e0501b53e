//! An operation as an exact expression in real numbers, followed by a rounding.
//!
//! This is the one place that translates operations to reals. Linear forms, algebra and error
//! bounds all start from it. An integer is read as signed.

use crate::reals::Sign;
use crate::rounding::{Grid, Rounding, has_whole_top, is_within};
use fpverify_cfa::{FloatOp, LibmFunction, Op, RoundingMode, Sort};
use fpverify_encoder::{Node, Term, Terms};
use std::ops::{Mul, Neg};

/// An expression in the operands `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exact {
    /// `a` or `-a`.
    Copy(Sign),
    /// `-a - 1`.
    Complement,
    /// `a + b` or `a - b`.
    Sum(Sign),
    /// `a * b`.
    Product,
    /// `a * b + c`.
    Fused,
    /// `a / b`.
    Quotient,
    /// The square root of `a`.
    Root,
    /// `a * 2^b` or `a / 2^b`, for a `b` that is not negative.
    Shift(Sign),
    /// The mathematical function of `a`, or of `a` and `b`.
    Function(LibmFunction),
    /// `|a|`.
    Magnitude,
    /// The greater of `a` and `b`, or with `Minus` the lesser.
    Extreme(Sign),
    /// `a ? b : c`.
    Choice,
}

/// What an operation computes, if its operands and its result are finite. An integer result is
/// right only if it fits its width as a signed number, which the user of a view must check.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The result before it is rounded.
    pub exact: Exact,
    /// How it is rounded.
    pub rounding: Rounding,
    /// Whether the view holds only where `a` is at least zero, as that of an unsigned operation does.
    pub is_unsigned: bool,
}

impl View {
    /// The view of a term and its operands, if it has one.
    pub fn of(terms: &Terms, term: Term) -> Option<(Self, [Term; 3])> {
        let Node::Apply { op, mode, operands } = *terms.node(term) else {
            return None;
        };
        let view = Self::new(op, mode, terms.sort(operands[0]), terms.sort(term))?;
        Some((view, operands))
    }

    /// The view of an operation with a first operand and a result of these sorts.
    #[inline]
    pub fn new(op: Op, mode: RoundingMode, from: Sort, to: Sort) -> Option<Self> {
        use FloatOp::*;
        use Sign::{Minus, Plus};
        let exact = match op {
            Op::Add | Op::Float(Add) => Exact::Sum(Plus),
            Op::Sub | Op::Float(Sub) => Exact::Sum(Minus),
            Op::Mul | Op::Float(Mul) => Exact::Product,
            Op::SDiv | Op::Float(Div) => Exact::Quotient,
            Op::Float(Fma) => Exact::Fused,
            Op::Float(Sqrt) => Exact::Root,
            Op::Float(Libm(function)) => Exact::Function(function),
            Op::Float(Max) => Exact::Extreme(Plus),
            Op::Float(Min) => Exact::Extreme(Minus),
            Op::Float(Convert(_) | RoundToIntegral(_) | FromInt { .. } | ToInt { .. })
            | Op::SignExtend(_)
            | Op::ZeroExtend(_)
            | Op::Extract { low: 0, .. } => Exact::Copy(Plus),
            Op::FNeg => Exact::Copy(Minus),
            Op::FAbs => Exact::Magnitude,
            Op::Not => Exact::Complement,
            Op::Shl => Exact::Shift(Plus),
            Op::AShr | Op::LShr => Exact::Shift(Minus),
            Op::Select => Exact::Choice,
            _ => return None,
        };
        let whole = |mode| Rounding::To(Grid::Integers, mode);
        let rounding = match (op, from, to) {
            (Op::SDiv | Op::Float(ToInt { .. }), ..) => whole(RoundingMode::TowardZero),
            (Op::AShr | Op::LShr, ..) => whole(RoundingMode::Downward),
            (Op::Float(RoundToIntegral(fixed)), _, Sort::Float(format)) => {
                has_whole_top(format).then_some(whole(fixed.unwrap_or(mode)))?
            }
            (Op::Float(Convert(to)), Sort::Float(from), _) if is_within(from, to) => {
                Rounding::Exact
            }
            (Op::Float(Libm(function)), _, Sort::Float(format)) => {
                Rounding::Library(function, format, mode)
            }
            (_, _, Sort::Float(format)) if op.rounds() => Rounding::To(Grid::Floats(format), mode),
            _ => Rounding::Exact,
        };
        let is_unsigned = matches!(
            op,
            Op::ZeroExtend(_)
                | Op::LShr
                | Op::Float(FromInt { signed: false, .. } | ToInt { signed: false, .. })
        );
        Some(Self {
            exact,
            rounding,
            is_unsigned,
        })
    }
}

/// The value of a finite term, or its negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signed {
    /// The term.
    pub term: Term,
    /// `Minus` for its negative.
    pub sign: Sign,
}

impl From<Term> for Signed {
    fn from(term: Term) -> Self {
        let sign = Sign::Plus;
        Self { term, sign }
    }
}

impl Mul<Sign> for Signed {
    type Output = Self;

    fn mul(self, sign: Sign) -> Self {
        let sign = self.sign * sign;
        Self { sign, ..self }
    }
}

impl Neg for Signed {
    type Output = Self;

    fn neg(self) -> Self {
        self * Sign::Minus
    }
}

/// Whether a selection on `less < greater`, or on `<=`, is the greater of its arms (`Plus`) or the
/// lesser (`Minus`). It is if the arms are the two sides, or if they are `x` and `-x` for an `x` that
/// is compared with zero.
pub fn extreme(
    comparison: Op,
    [less, greater]: [Signed; 2],
    [then, otherwise]: [Signed; 2],
    is_zero: impl Fn(Term) -> bool,
) -> Option<Sign> {
    let equal = |a: Signed, b: Signed| a == b || is_zero(a.term) && is_zero(b.term);
    let is_above = |a: Signed, b: Signed| {
        equal(a, greater) && equal(b, less)
            || a == -b && (b == less && is_zero(greater.term) || a == greater && is_zero(less.term))
    };
    match comparison {
        Op::FLt | Op::FLe | Op::SLt if is_above(then, otherwise) => Some(Sign::Plus),
        Op::FLt | Op::FLe | Op::SLt => is_above(otherwise, then).then_some(Sign::Minus),
        _ => None,
    }
}
