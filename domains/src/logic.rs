//! The Boolean structure at the top of a goal.

use fpverify_cfa::{Op, Sort};
use fpverify_encoder::{Node, Term, Terms};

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

    /// Its outermost connective.
    pub fn shape(self, terms: &Terms) -> Shape {
        let Node::Apply {
            op: op @ (Op::And | Op::Or),
            operands: [a, b, _],
            ..
        } = *terms.node(self.term)
        else {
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
        && matches!(
            terms.node(term),
            Node::Apply {
                op: Op::And | Op::Or | Op::Not,
                ..
            }
        )
}
