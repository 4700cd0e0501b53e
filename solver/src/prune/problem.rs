//! A goal over a box, and what is left of it once some of its conditions are decided.
//!
//! Rebuilding the goal for a box is partial evaluation. It makes later passes cheaper, and since
//! terms are hash-consed, two computations that differed only in a decided branch become one term.

use crate::Query;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Id, IdVec, Op, RoundingMode, Sort, Value};
use fpverify_domains::propagation::image_of;
use fpverify_domains::{Literal, Shape};
use fpverify_encoder::{Node, Term, Terms, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Can the goal be true with each variable in its range?
#[derive(Clone, Debug, Default)]
pub(super) struct Problem {
    pub terms: Terms,
    pub goal: Term,
    pub bounds: IdVec<VariableId, Range>,
    /// For each variable, the variable of the query that it stands for.
    pub origins: IdVec<VariableId, VariableId>,
}

/// Whether simplifying a goal for a box, in which terms may coincide, leaves it false.
pub(crate) fn simplifies_to_false(query: &Query, bounds: &[Range]) -> bool {
    let problem = Problem::of(query, bounds.to_vec().into());
    let rest = problem.residual(&[Literal::new(&query.terms, query.goal, true)], |_| None);
    rest.goal == rest.terms.truth(false)
}

impl Problem {
    pub fn of(query: &Query, bounds: IdVec<VariableId, Range>) -> Self {
        Self {
            terms: query.terms.clone(),
            goal: query.goal,
            bounds,
            origins: query.terms.variables().ids().collect(),
        }
    }

    /// The conjunction of `claims` as a new problem, simplified by what is known.
    ///
    /// `known` gives ranges that hold in every solution. Only those of variables and of truth
    /// values are used. A truth value that is replaced by its constant is also added as a conjunct:
    /// it may be known only because the goal was assumed, and dropping it would admit new
    /// solutions.
    pub fn residual(&self, claims: &[Literal], known: impl Fn(Term) -> Option<Range>) -> Self {
        let mut builder = Builder {
            old: self,
            known,
            new: Self::default(),
            copies: FxHashMap::default(),
            facts: IdVec::default(),
            conjuncts: Vec::new(),
        };
        let (mut pending, mut seen) = (claims.to_vec(), FxHashSet::default());
        while let Some(claim) = pending.pop() {
            if seen.insert(claim) {
                builder.claim(claim, &mut pending);
            }
        }
        builder.finish()
    }
}

/// What the bounds alone imply of a new term.
#[derive(Clone, Copy)]
struct Fact {
    range: Range,
    /// Kept beside the range, because an interval from -1 to 1 always contains -0. It decides
    /// whether `x + 0` is `x`, since `-0 + 0` is `+0`.
    may_be_negative_zero: bool,
}

struct Builder<'a, K> {
    old: &'a Problem,
    known: K,
    new: Problem,
    copies: FxHashMap<Term, Term>,
    facts: IdVec<Term, Fact>,
    conjuncts: Vec<Term>,
}

impl<K: Fn(Term) -> Option<Range>> Builder<'_, K> {
    fn truth(&self, term: Term) -> Option<bool> {
        (self.old.terms.sort(term) == Sort::BOOL).then(|| (self.known)(term)?.as_truth())?
    }

    fn claim(&mut self, claim: Literal, pending: &mut Vec<Literal>) {
        match claim.shape(&self.old.terms) {
            // The older first, so that the failed check stays the newest conjunct.
            Shape::Both([a, b]) => pending.extend([a.max(b), a.min(b)]),
            Shape::Either(_) => {
                let mut open = claim.disjuncts(&self.old.terms);
                open.retain(|part| self.truth(part.term) != Some(!part.truth));
                let certain = open
                    .iter()
                    .find(|part| open.len() == 1 || self.truth(part.term).is_some());
                if let Some(&part) = certain {
                    return pending.push(part);
                }
                let parts = open.iter().map(|part| self.literal(*part)).collect();
                let any = self.new.terms.any(parts);
                self.conjuncts.push(any);
            }
            Shape::Atom => {
                let copy = self.literal(claim);
                let opposite = self.truth(claim.term) == Some(!claim.truth);
                self.conjuncts.push(if opposite {
                    self.new.terms.truth(false)
                } else {
                    copy
                });
            }
        }
    }

    fn literal(&mut self, literal: Literal) -> Term {
        let term = self.copy(literal.term);
        Literal { term, ..literal }.to_term(&mut self.new.terms)
    }

    /// The operands that still matter.
    fn needed(&self, term: Term) -> smallvec::SmallVec<[Term; 3]> {
        match self.old.terms.operation(term) {
            Some((Op::Select, operands)) if let Some(truth) = self.truth(operands[0]) => {
                [operands[0], operands[2 - usize::from(truth)]][..].into()
            }
            Some((op @ (Op::And | Op::Or), [a, b, _]))
                if let Some(decisive) = [a, b]
                    .into_iter()
                    .find(|&x| self.truth(x) == Some(op == Op::Or)) =>
            {
                [decisive][..].into()
            }
            _ => self.old.terms.node(term).operands().into(),
        }
    }

    fn copy(&mut self, root: Term) -> Term {
        let (mut pending, mut missing) = (BTreeSet::from([root]), Vec::new());
        while let Some(term) = pending.pop_last() {
            if !self.copies.contains_key(&term) {
                missing.push(term);
                pending.extend(self.needed(term));
            }
        }
        // The oldest first, which keeps the new graph in the order of the program.
        for term in missing.into_iter().rev() {
            let node = *self.old.terms.node(term);
            let mut operands = self.needed(term);
            operands
                .iter_mut()
                .for_each(|operand| *operand = self.copies[operand]);
            let mut copy = match node {
                Node::Constant(value) => self.new.terms.constant(value),
                Node::Variable(variable) => self.variable(term, variable),
                Node::Apply { op, .. } if operands.len() < op.arity() => {
                    operands[operands.len() - 1]
                }
                Node::Apply { op, mode, .. } => self.apply(op, mode, &operands),
            };
            if let Some(truth) = self.truth(term) {
                let known = Literal { term: copy, truth };
                self.conjuncts.push(known.to_term(&mut self.new.terms));
                copy = self.new.terms.truth(truth);
            }
            self.copies.insert(term, copy);
        }
        self.copies[&root]
    }

    fn variable(&mut self, term: Term, variable: VariableId) -> Term {
        let range = (self.known)(term).unwrap_or(self.old.bounds[variable]);
        if let Some(value) = range.as_constant() {
            return self.new.terms.constant(value);
        }
        self.new.bounds.push(range);
        self.new.origins.push(self.old.origins[variable]);
        self.new.terms.variable(range.sort())
    }

    fn apply(&mut self, op: Op, mode: RoundingMode, operands: &[Term]) -> Term {
        self.catch_up();
        if let &[a, b] = operands
            && let Some(kept) = [(a, b), (b, a)]
                .into_iter()
                .find(|&(kept, other)| self.is_neutral(op, mode, kept, other))
        {
            return kept.0;
        }
        let term = match (op, operands) {
            // The sides are simplified only if that makes them one term. Otherwise `a < b ? a : b`
            // would no longer be recognized as a minimum, which needs its arms to be the very terms
            // that it compares.
            (Op::FEq | Op::FLt | Op::FLe, &[a, b])
                if self.same_number(a) == self.same_number(b) =>
            {
                self.new.terms.apply(op, &[a, a])
            }
            _ => self.new.terms.apply_rounded(op, mode, operands),
        };
        self.catch_up();
        self.facts[term]
            .range
            .as_constant()
            .map_or(term, |value| self.new.terms.constant(value))
    }

    /// Strips `+ 0`, `* 1`, negations and the like from a term, and says whether the sign has
    /// flipped. The result is only good for comparisons: it may differ in the sign of a zero or in
    /// the bits of a NaN.
    fn same_number(&self, mut term: Term) -> (Term, bool) {
        use FloatOp::{Add, Div, Mul, Sub};
        let is =
            |term: Term, number| self.facts[term].range.finite_bounds() == Some((number, number));
        let mut negated = false;
        while let Some((op, [a, b, _])) = self.new.terms.operation(term) {
            (term, negated) = match op {
                Op::Float(Add | Sub) if is(b, 0.0) => (a, negated),
                Op::Float(op @ (Add | Sub)) if is(a, 0.0) => (b, negated != (op == Sub)),
                Op::Float(Mul | Div) if is(b, 1.0) || is(b, -1.0) => (a, negated != is(b, -1.0)),
                Op::Float(Mul) if is(a, 1.0) || is(a, -1.0) => (b, negated != is(a, -1.0)),
                Op::FNeg => (a, !negated),
                _ => break,
            };
        }
        (term, negated)
    }

    /// Whether adding or multiplying by `other` leaves every bit of `kept` as it is.
    fn is_neutral(&self, op: Op, mode: RoundingMode, kept: Term, other: Term) -> bool {
        let (kept, other) = (&self.facts[kept], &self.facts[other]);
        let is = |number| {
            !kept.range.float().may_be_nan()
                && other.range.finite_bounds() == Some((number, number))
        };
        match op {
            Op::Float(FloatOp::Add) => {
                (mode != RoundingMode::Downward && !kept.may_be_negative_zero && is(0.0))
                    || (mode == RoundingMode::NearestEven && absorbs(&kept.range, &other.range))
            }
            Op::Float(FloatOp::Mul) => is(1.0),
            _ => false,
        }
    }

    /// Works out the facts of the terms made since the last call.
    fn catch_up(&mut self) {
        for term in (self.facts.len()..self.new.terms.ids().len()).map(Term::new) {
            let (node, facts) = (self.new.terms.node(term), &self.facts);
            let range = match *node {
                Node::Constant(value) => Range::constant(value),
                Node::Variable(variable) => self.new.bounds[variable],
                Node::Apply { op, mode, operands } => {
                    image_of(op, mode, operands, |term| &facts[term].range)
                }
            };
            let may_be_negative_zero = match (*node, range) {
                (_, Range::Int(_)) => false,
                (
                    Node::Apply {
                        op: Op::Float(FloatOp::Add),
                        mode,
                        operands: [a, b, _],
                    },
                    _,
                ) if mode != RoundingMode::Downward => {
                    facts[a].may_be_negative_zero && facts[b].may_be_negative_zero
                }
                _ => range.contains(Value::new(range.sort(), 1 << (range.sort().width() - 1))),
            };
            self.facts.push(Fact {
                range,
                may_be_negative_zero,
            });
        }
    }

    fn finish(mut self) -> Problem {
        self.conjuncts.sort_unstable();
        self.conjuncts.dedup();
        let terms = &mut self.new.terms;
        self.new.goal = self
            .conjuncts
            .iter()
            .fold(terms.truth(true), |all, &one| terms.and(all, one));
        self.new
    }
}

/// Whether `large + small` always rounds to nearest as `large`: every member of `small` is under
/// half the gap between a member of `large` and either of its neighbours.
fn absorbs(large: &Range, small: &Range) -> bool {
    let (Some(format), Some((low, high)), Some((least, greatest))) = (
        large.sort().format(),
        large.finite_bounds(),
        small.finite_bounds(),
    ) else {
        return false;
    };
    greatest.max(-least) * 2f64.powi(format.precision() as i32 + 2) < low.max(-high)
}
