//! Formulas that say "the failure is avoided", with a selector for each statement.
//!
//! While its selector is true a statement does what it says; otherwise its effects are arbitrary.
//! With all selectors true, no formula can hold.
//!
//! This is the trace formula of BugAssist (Jose and Majumdar, "Cause Clue Clauses: Error Localization
//! using Maximum Satisfiability", 2011).

mod both_arms;
mod one_path;
mod sets;

pub(crate) use both_arms::over_both_arms;
pub(crate) use one_path::over_one_path;
pub(crate) use sets::Sets;

use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{FloatOp, Id, IdVec, Op, Sort, Value, eval};
use fpverify_encoder::{Node, Term, Terms};

pub(crate) struct Formula {
    terms: Terms,
    goal: Term,
    selectors: Vec<(Term, StatementId)>,
}

/// Whether each term has the very bits of its value.
fn are_same(terms: &mut Terms, point: &[(Term, Value)]) -> Term {
    point.iter().fold(terms.truth(true), |all, &(term, value)| {
        let constant = terms.constant(value);
        let [a, b] = [term, constant].map(|it| terms.bits(it));
        let same = terms.equal(a, b);
        terms.and(all, same)
    })
}

/// A value that is `known` where the operands are the given values, and arbitrary elsewhere.
fn at_one_point(terms: &mut Terms, operands: &[(Term, Value)], known: Term) -> Term {
    let same = are_same(terms, operands);
    unless_free(terms, same, known)
}

/// `term` where the condition holds, and anything elsewhere.
fn unless_free(terms: &mut Terms, condition: Term, term: Term) -> Term {
    if condition == terms.truth(true) {
        return term;
    }
    let free = terms.variable(terms.sort(term));
    terms.select(condition, term, free)
}

/// About how many gates an operation takes, if that is many.
fn cost(op: Op, sort: Sort) -> Option<u64> {
    let width = u64::from(sort.width());
    Some(match op {
        Op::Float(
            FloatOp::Libm(_) | FloatOp::FlushedLibm(_) | FloatOp::Fmod | FloatOp::Remainder,
        ) => u64::MAX,
        Op::Float(FloatOp::Div | FloatOp::Sqrt) | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
            8 * width * width
        }
        Op::Float(FloatOp::Mul | FloatOp::Fma) | Op::Mul | Op::MulOverflows => 4 * width * width,
        Op::Float(_) | Op::Raises(..) => 40 * width,
        _ => return None,
    })
}

impl Formula {
    /// Keeps the circuits of the costly operations nearest to the failure, up to a number of gates.
    /// Of the others it keeps just what they give in the failing run. That makes no core wrong,
    /// but it may make one larger than it need be, and a correction set smaller.
    pub fn lighten(self, mut gates: u64) -> Self {
        let mut is_selector = vec![false; self.terms.ids().len()];
        for (selector, _) in &self.selectors {
            is_selector[selector.index()] = true;
        }
        let mut values: IdVec<Term, Value> = IdVec::default();
        for term in self.terms.ids() {
            values.push(match *self.terms.node(term) {
                Node::Constant(value) => value,
                Node::Variable(_) => {
                    Value::new(self.terms.sort(term), is_selector[term.index()].into())
                }
                Node::Apply { op, mode, operands } => {
                    eval(op, mode, &operands.map(|it| values[it])[..op.arity()])
                }
            });
        }
        let mut roots: Vec<_> = self.selectors.iter().map(|selector| selector.0).collect();
        roots.push(self.goal);
        let cone = self.terms.cone(&roots);
        let mut is_light = vec![false; values.len()];
        for &term in cone.iter().rev() {
            if let Some((op, operands)) = self.terms.operation(term)
                && let Some(cost) = cost(op, self.terms.sort(operands[0]))
            {
                is_light[term.index()] = cost > gates;
                gates -= if cost > gates { 0 } else { cost };
            }
        }
        let mut terms = Terms::default();
        let mut copies: IdVec<Term, Term> = vec![Term::default(); values.len()].into();
        for term in cone {
            let node = self.terms.node(term);
            copies[term] = if is_light[term.index()] {
                let point: Vec<_> = node
                    .operands()
                    .iter()
                    .map(|&it| (copies[it], values[it]))
                    .collect();
                let known = terms.constant(values[term]);
                at_one_point(&mut terms, &point, known)
            } else {
                copy(&mut terms, node, &copies)
                    .unwrap_or_else(|| terms.variable(self.terms.sort(term)))
            };
        }
        let selectors = self.selectors.iter().map(|&(term, id)| (copies[term], id));
        Self {
            goal: copies[self.goal],
            selectors: selectors.collect(),
            terms,
        }
    }
}

/// A node of another graph whose operands have been copied, unless it is a variable.
fn copy(terms: &mut Terms, node: &Node, copies: &IdVec<Term, Term>) -> Option<Term> {
    match *node {
        Node::Constant(value) => Some(terms.constant(value)),
        Node::Variable(_) => None,
        Node::Apply { op, mode, operands } => {
            Some(terms.apply_rounded(op, mode, &operands.map(|it| copies[it])[..op.arity()]))
        }
    }
}
