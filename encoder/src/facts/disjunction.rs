//! Constructive disjunction (Van Hentenryck, Saraswat and Deville, 1998): what holds in each arm of
//! a disjunction holds outright. So `x >= -2 && x <= -1 || x >= 1 && x <= 2` bounds `x`.

use crate::tuning::paths::MAX_CONNECTIVES;
use crate::{Node, Term, Terms};
use fpverify_cfa::range::{Range, backward};
use fpverify_cfa::{Op, Sort};

/// If a disjunction compares one term with constants in all its arms: that term, and a range that
/// holds it wherever the condition has this truth.
pub fn implied_range(terms: &Terms, condition: Term, truth: bool) -> Option<(Term, Range)> {
    match (connective(terms, condition)?.0, truth) {
        (Op::Or, true) | (Op::And, false) | (Op::Select, _) => {}
        _ => return None,
    }
    let mut atom = condition;
    for _ in 0..MAX_CONNECTIVES {
        atom = connective(terms, atom).map_or(atom, |(_, [first, ..])| first);
    }
    let subject = match *terms.node(atom).operands() {
        [x, constant] | [constant, x] if terms.value(constant).is_some() => x,
        _ => return None,
    };
    let mut walk = Walk {
        terms,
        subject,
        fuel: MAX_CONNECTIVES,
    };
    let range = walk.allowed(condition, truth);
    (range != Range::full(range.sort())).then_some((subject, range))
}

fn connective(terms: &Terms, term: Term) -> Option<(Op, [Term; 3])> {
    let (op, operands) = terms.operation(term)?;
    let connects = matches!(op, Op::Not | Op::And | Op::Or | Op::Select);
    (connects && terms.sort(term) == Sort::BOOL).then_some((op, operands))
}

struct Walk<'a> {
    terms: &'a Terms,
    subject: Term,
    /// How many more connectives may be looked into.
    fuel: u32,
}

impl Walk<'_> {
    /// A range with every value of the subject for which a condition can have this truth.
    fn allowed(&mut self, condition: Term, truth: bool) -> Range {
        let Some((op, [a, b, c])) = connective(self.terms, condition).filter(|_| self.fuel > 0)
        else {
            return self.allowed_by_atom(condition, truth);
        };
        self.fuel -= 1;
        match (op, truth) {
            (Op::Not, _) => self.allowed(a, !truth),
            (Op::And, true) | (Op::Or, false) => self.both([(a, truth), (b, truth)]),
            (Op::Select, _) => self
                .both([(a, true), (b, truth)])
                .join(&self.both([(a, false), (c, truth)])),
            _ => self.allowed(a, truth).join(&self.allowed(b, truth)),
        }
    }

    fn both(&mut self, literals: [(Term, bool); 2]) -> Range {
        let [first, second] = literals.map(|(term, truth)| self.allowed(term, truth));
        first.meet(&second)
    }

    fn allowed_by_atom(&self, atom: Term, truth: bool) -> Range {
        let anything = Range::full(self.terms.sort(self.subject));
        let node = self.terms.node(atom);
        let (&Node::Apply { op, mode, .. }, &[a, b]) = (node, node.operands()) else {
            return anything;
        };
        let (side, constant) = match (self.terms.value(a), self.terms.value(b)) {
            (None, Some(constant)) if a == self.subject => (0, constant),
            (Some(constant), None) if b == self.subject => (1, constant),
            _ => return anything,
        };
        let mut sides = [Range::constant(constant); 2];
        sides[side] = anything;
        backward(op, mode, &Range::truth(truth), &mut sides);
        sides[side]
    }
}
