//! The Boolean structure at the top of a goal.

use fpverify_cfa::{Op, Sort};
use fpverify_encoder::{Term, Terms};

/// The claim that a term has a truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Literal {
    /// A term of the Boolean sort.
    pub term: Term,
    /// The value claimed.
    pub truth: bool,
}

/// What a literal says, once negations are pushed inward.
pub enum Shape {
    /// A conjunction.
    Both([Literal; 2]),
    /// A disjunction.
    Either([Literal; 2]),
    /// Neither.
    Atom,
}

impl Literal {
    /// The literal in a form whose term is not a negation.
    pub fn new(terms: &Terms, mut term: Term, mut truth: bool) -> Self {
        while let Some([inner, ..]) = terms.operands_of(term, Op::Not) {
            (term, truth) = (inner, !truth);
        }
        Self { term, truth }
    }

    /// The term that is true when the literal holds.
    pub fn to_term(self, terms: &mut Terms) -> Term {
        if self.truth {
            self.term
        } else {
            terms.not(self.term)
        }
    }

    /// Its outermost connective.
    pub fn shape(self, terms: &Terms) -> Shape {
        let Some((op @ (Op::And | Op::Or), [a, b, _])) = terms.operation(self.term) else {
            return Shape::Atom;
        };
        let parts = [a, b].map(|part| Self::new(terms, part, self.truth));
        if (op == Op::And) == self.truth {
            Shape::Both(parts)
        } else {
            Shape::Either(parts)
        }
    }

    /// The literals of which this is the disjunction, in order of age.
    pub fn disjuncts(self, terms: &Terms) -> Vec<Self> {
        let (mut pending, mut found) = (std::collections::BTreeSet::from([self]), Vec::new());
        while let Some(literal) = pending.pop_last() {
            match literal.shape(terms) {
                Shape::Either(parts) => pending.extend(parts),
                _ => found.push(literal),
            }
        }
        found.reverse();
        found
    }
}

/// Whether a term is `And`, `Or` or `Not` of truth values.
pub fn is_connective(terms: &Terms, term: Term) -> bool {
    terms.sort(term) == Sort::BOOL
        && matches!(terms.operation(term), Some((Op::And | Op::Or | Op::Not, _)))
}
