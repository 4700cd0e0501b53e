//! Which operations get circuits. The result of any other is free within its range.
//!
//! Much of the arithmetic in a query is often on paths that have no bearing on the answer.

use crate::tuning::sat::{MAX_REFINEMENTS, WORTHWHILE_GATES};
use fpverify_cfa::{FloatOp, IdVec, Op, Sort, Value, eval};
use fpverify_encoder::{Node, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

/// Values for all variables, and perhaps for other terms.
pub(super) type Assignment = FxHashMap<Term, Value>;

/// The operations that have a circuit, but are left without it for now.
#[derive(Default)]
pub(super) struct Abstraction {
    deferred: FxHashSet<Term>,
    refinements: usize,
}

/// Roughly how many gates a term takes, if it is arithmetic that can be deferred.
fn cost(terms: &Terms, term: Term) -> u64 {
    let Some((op, _)) = terms.operation(term) else {
        return 0;
    };
    let sort = terms.sort(term);
    let digits = u64::from(
        sort.format()
            .map_or(sort.width(), |format| format.precision()),
    );
    match op {
        Op::Float(FloatOp::Add | FloatOp::Sub) => 30 * digits,
        Op::Float(FloatOp::Mul | FloatOp::Div | FloatOp::Fma | FloatOp::Sqrt) => {
            3 * digits * digits
        }
        Op::Float(FloatOp::Fmod | FloatOp::Remainder) => 40 * digits * digits,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => digits * digits,
        _ => 0,
    }
}

impl Abstraction {
    /// Defers all costly arithmetic, unless there is little.
    pub fn coarsest(terms: &Terms) -> Self {
        let mut abstraction = Self {
            deferred: terms.ids().filter(|&term| cost(terms, term) > 0).collect(),
            refinements: 0,
        };
        if abstraction.savings(terms) < WORTHWHILE_GATES {
            abstraction.deferred.clear();
        }
        abstraction
    }

    fn savings(&self, terms: &Terms) -> u64 {
        self.deferred.iter().map(|&term| cost(terms, term)).sum()
    }

    pub fn defers(&self, term: Term) -> bool {
        self.deferred.contains(&term)
    }

    /// Gives circuits to `relevant` terms. False if they all have them.
    pub fn refine(&mut self, terms: &Terms, relevant: &[Term]) -> bool {
        if !relevant.iter().any(|&term| self.defers(term)) {
            return false;
        }
        for term in relevant {
            self.deferred.remove(term);
        }
        self.refinements += 1;
        let total: u64 = terms.ids().map(|term| cost(terms, term)).sum();
        if self.refinements == MAX_REFINEMENTS || 2 * self.savings(terms) < total {
            self.deferred.clear();
        }
        true
    }
}

/// The value of every term, where those in `assignment` are taken as given.
pub(super) fn evaluate(terms: &Terms, assignment: &Assignment) -> IdVec<Term, Value> {
    let mut values: IdVec<Term, Value> = IdVec::default();
    for term in terms.ids() {
        let value = match *terms.node(term) {
            Node::Constant(value) => value,
            Node::Apply { op, mode, operands } if !assignment.contains_key(&term) => eval(
                op,
                mode,
                &operands.map(|operand| values[operand])[..op.arity()],
            ),
            _ => assignment[&term],
        };
        values.push(value);
    }
    values
}

/// Terms whose `values` alone give `goal` its value, users before their operands.
pub(super) fn relevant(terms: &Terms, goal: Term, values: &IdVec<Term, Value>) -> Vec<Term> {
    let mut needed: IdVec<Term, bool> = terms.ids().map(|term| term == goal).collect();
    let mut relevant = Vec::new();
    for term in terms.ids().rev() {
        if !needed[term] {
            continue;
        }
        relevant.push(term);
        let deciding: &[Term] = match terms.operation(term) {
            Some((Op::Select, [condition, x, y])) => {
                &[condition, if values[condition].is_true() { x } else { y }]
            }
            Some((op @ (Op::And | Op::Or), [x, y, _]))
                if terms.sort(term) == Sort::BOOL && values[term].is_true() == (op == Op::Or) =>
            {
                &[if values[x] == values[term] { x } else { y }]
            }
            _ => terms.node(term).operands(),
        };
        for &operand in deciding {
            needed[operand] = true;
        }
    }
    relevant
}
