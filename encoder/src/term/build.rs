//! Shorthands for making and matching common terms.

use super::{Node, Term, Terms};
use fpverify_cfa::{Op, Sort, Value};

impl Terms {
    /// The integer constant `number` modulo 2^`width`.
    pub fn int(&mut self, width: u32, number: impl Into<i128>) -> Term {
        self.constant(Value::int(width as u8, number.into()))
    }

    /// The complement.
    pub fn not(&mut self, a: Term) -> Term {
        self.apply(Op::Not, &[a])
    }

    /// The conjunction.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.apply(Op::And, &[a, b])
    }

    /// The disjunction.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.apply(Op::Or, &[a, b])
    }

    /// The disjunction of any number of truth values, as a balanced tree.
    pub fn any(&mut self, mut truths: Vec<Term>) -> Term {
        while truths.len() > 1 {
            truths = truths
                .chunks(2)
                .map(|pair| self.or(pair[0], pair[pair.len() - 1]))
                .collect();
        }
        truths.pop().unwrap_or(self.truth(false))
    }

    /// Whether two integers are equal.
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.apply(Op::Eq, &[a, b])
    }

    /// `condition ? then : otherwise`.
    #[inline]
    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if then == otherwise {
            return then;
        }
        self.apply(Op::Select, &[condition, then, otherwise])
    }

    /// `width` bits of an integer, from bit `low` up.
    pub fn extract(&mut self, a: Term, low: u32, width: u32) -> Term {
        self.apply(
            Op::Extract {
                low: low as u8,
                width: width as u8,
            },
            &[a],
        )
    }

    /// An integer cut, or padded with zeros, to `width` bits.
    pub fn resize(&mut self, a: Term, width: u32) -> Term {
        if width < self.sort(a).width() {
            self.extract(a, 0, width)
        } else {
            self.apply(Op::ZeroExtend(width as u8), &[a])
        }
    }

    /// The same bits as another sort of the same width.
    pub fn reinterpret(&mut self, a: Term, sort: Sort) -> Term {
        let bits = match self.sort(a) {
            same if same == sort => return a,
            Sort::Float(_) => self.apply(Op::ToBits, &[a]),
            _ => a,
        };
        sort.format()
            .map_or(bits, |format| self.apply(Op::FromBits(format), &[bits]))
    }

    /// The bits of an integer or float.
    pub fn bits(&mut self, a: Term) -> Term {
        self.reinterpret(a, Sort::Int(self.sort(a).width() as u8))
    }

    /// The operands of a term, if it applies `wanted`.
    #[inline]
    pub fn operands_of(&self, term: Term, wanted: Op) -> Option<[Term; 3]> {
        match *self.node(term) {
            Node::Apply { op, operands, .. } if op == wanted => Some(operands),
            _ => None,
        }
    }

    /// The operation and the operands of a term that is neither a constant nor a variable.
    #[inline]
    pub fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        match *self.node(term) {
            Node::Apply { op, operands, .. } => Some((op, operands)),
            _ => None,
        }
    }

    /// Whether a term is a constant with no bit set.
    #[inline]
    pub fn is_zero(&self, term: Term) -> bool {
        self.value(term).is_some_and(|value| !value.is_true())
    }

    /// Whether one term is visibly the complement of the other.
    pub fn are_opposite(&self, a: Term, b: Term) -> bool {
        self.operands_of(a.max(b), Op::Not)
            .is_some_and(|[inner, ..]| inner == a.min(b))
    }
}
