//! Formulas over the reals, as trees.

use fpverify_cfa::{FloatOp, LibmFunction, Op};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Term {
    /// The bits of a `double`.
    Number(u64),
    /// An operand that is not looked into. In a rule, it stands for any term.
    Leaf(usize),
    Apply(Operator, Rc<[Term]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Sqrt,
    Call(LibmFunction),
}

impl Operator {
    /// That of a symbol, or of the name of a function of `double`s.
    pub fn named(name: &str, arity: usize) -> Option<Self> {
        Some(match (name, arity) {
            ("+", 2) => Self::Add,
            ("-", 2) => Self::Sub,
            ("*", 2) => Self::Mul,
            ("/", 2) => Self::Div,
            ("-", 1) => Self::Neg,
            ("sqrt", 1) => Self::Sqrt,
            _ => {
                let mut all = LibmFunction::ALL.iter();
                Self::Call(*all.find(|it| it.name() == name && it.arity() == arity)?)
            }
        })
    }

    pub fn op(self) -> Op {
        Op::Float(match self {
            Self::Add => FloatOp::Add,
            Self::Sub => FloatOp::Sub,
            Self::Mul => FloatOp::Mul,
            Self::Div => FloatOp::Div,
            Self::Neg => return Op::FNeg,
            Self::Sqrt => FloatOp::Sqrt,
            Self::Call(function) => FloatOp::Libm(function),
        })
    }

    pub fn of<const N: usize>(self, operands: [Term; N]) -> Term {
        Term::Apply(self, operands.into())
    }
}

/// A term of a sum, and whether it is subtracted; or a factor, and whether it divides.
pub(super) type Part = (bool, Term);

impl Term {
    pub fn number(value: f64) -> Self {
        Self::Number(value.to_bits())
    }

    pub fn value(&self) -> Option<f64> {
        match *self {
            Self::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn applied(&self) -> Option<(Operator, &[Term])> {
        match self {
            Self::Apply(operator, operands) => Some((*operator, operands)),
            _ => None,
        }
    }

    pub fn operands(&self) -> &[Term] {
        self.applied().map_or(&[], |it| it.1)
    }

    pub fn size(&self) -> usize {
        1 + self.operands().iter().map(Self::size).sum::<usize>()
    }

    /// Itself and all within it, the outer ones first.
    pub fn subterms(&self) -> Vec<&Term> {
        let mut all = vec![self];
        for at in 0..self.size() {
            let next = all[at];
            all.extend(next.operands());
        }
        all
    }

    pub fn is_constant(&self) -> bool {
        !matches!(self, Self::Leaf(_)) && self.operands().iter().all(Self::is_constant)
    }

    pub fn map(&self, change: impl FnMut(&Term) -> Term) -> Self {
        match self.applied() {
            Some((operator, all)) => Self::Apply(operator, all.iter().map(change).collect()),
            None => self.clone(),
        }
    }

    pub fn replaced(&self, old: &Term, new: &Term) -> Self {
        match self == old {
            true => new.clone(),
            false => self.map(|it| it.replaced(old, new)),
        }
    }

    pub fn summands(&self) -> Vec<Part> {
        match self.applied() {
            Some((Operator::Add, [a, b])) => [a.summands(), b.summands()].concat(),
            Some((Operator::Sub, [a, b])) => [a.summands(), inverted(b.summands())].concat(),
            Some((Operator::Neg, [a])) => inverted(a.summands()),
            _ => vec![(false, self.clone())],
        }
    }

    pub fn factors(&self) -> Vec<Part> {
        match self.applied() {
            Some((Operator::Mul, [a, b])) => [a.factors(), b.factors()].concat(),
            Some((Operator::Div, [a, b])) => [a.factors(), inverted(b.factors())].concat(),
            Some((Operator::Neg, [a])) => [vec![(false, Self::number(-1.0))], a.factors()].concat(),
            _ => vec![(false, self.clone())],
        }
    }

    /// The sum of some terms. It starts with one that is added, if there is any.
    pub fn sum(mut parts: Vec<Part>) -> Self {
        if let Some(at) = parts.iter().position(|it| !it.0) {
            parts[..=at].rotate_right(1);
        }
        let total = parts.into_iter().fold(None, |sum, (is_subtracted, term)| {
            Some(match (sum, is_subtracted) {
                (None, false) => term,
                (None, true) => term.negated(),
                (Some(sum), false) => Operator::Add.of([sum, term]),
                (Some(sum), true) => Operator::Sub.of([sum, term]),
            })
        });
        total.unwrap_or(Self::number(0.0))
    }

    /// A number times some factors.
    pub fn product(scale: f64, factors: impl IntoIterator<Item = Term>) -> Self {
        let first = (scale.abs() != 1.0).then(|| Self::number(scale.abs()));
        let all = first.into_iter().chain(factors);
        let size = all.reduce(|a, b| Operator::Mul.of([a, b]));
        match (size.unwrap_or(Self::number(1.0)), scale < 0.0) {
            (size, true) => size.negated(),
            (size, false) => size,
        }
    }

    /// The sign goes to the first factor, where C needs no parentheses for it.
    pub fn negated(&self) -> Self {
        match (self.value(), self.applied()) {
            (Some(value), _) => Self::number(-value),
            (_, Some((Operator::Neg, [a]))) => a.clone(),
            (_, Some((operator @ (Operator::Mul | Operator::Div), [a, b]))) => {
                operator.of([a.negated(), b.clone()])
            }
            _ => Operator::Neg.of([self.clone()]),
        }
    }
}

fn inverted(parts: Vec<Part>) -> Vec<Part> {
    parts.into_iter().map(|(is, term)| (!is, term)).collect()
}
