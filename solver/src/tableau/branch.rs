//! One branch of a tableau: what it knows, how that rewrites its claims, and where it splits.

use super::literals::{alternatives, assume, assume_all, conjuncts};
use crate::tuning::tableau::{MAX_CONJUNCTS, VISIT};
use fpverify_cfa::work::charge;
use fpverify_cfa::{FloatClass, FloatOp, Op, Sort};
use fpverify_domains::{Literal, Shape};
use fpverify_encoder::{Facts, Node, Term, Terms, implied_range};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[derive(Clone)]
pub(super) struct Branch {
    pub facts: Facts,
    /// What holds on the branch and is being rewritten.
    pub claims: Vec<Literal>,
    /// How many conjuncts of the case have become claims.
    pub taken: usize,
    pub split_divisors: Vec<Term>,
}

impl Branch {
    /// Branches that cover this one, and know more. None if there is nothing left to try.
    pub fn children(mut self, terms: &mut Terms, conjuncts: &[Literal]) -> Option<Vec<Self>> {
        if self.rewrite_claims(terms).is_none() {
            return Some(Vec::new());
        }
        if let Some(ways) = self.split(terms, conjuncts) {
            let children = ways
                .iter()
                .filter_map(|way| self.clone().claiming(terms, way));
            return Some(children.collect());
        }
        let next = conjuncts.iter().rev().take(MAX_CONJUNCTS).nth(self.taken)?;
        self.taken += 1;
        self.claims.push(*next);
        Some(vec![self])
    }

    /// The ways in which the first claim that has several can hold.
    fn split(&mut self, terms: &Terms, conjuncts: &[Literal]) -> Option<Vec<Vec<Literal>>> {
        let on_condition = |atom| {
            let condition = outermost_condition(terms, atom)?;
            Some(
                [true, false]
                    .map(|truth| vec![Literal::new(terms, condition, truth)])
                    .into(),
            )
        };
        // All that is left of `x == x` is that `x` is no NaN. That can wait.
        let mut nan_test = None;
        for at in 0..self.claims.len() {
            let claim = self.claims[at];
            if let Some(ways) = alternatives(terms, claim) {
                self.claims.remove(at);
                return Some(ways);
            } else if terms
                .operands_of(claim.term, Op::Is(FloatClass::Nan))
                .is_some()
            {
                nan_test.get_or_insert(claim.term);
            } else if let Some(ways) = on_condition(claim.term) {
                return Some(ways);
            }
        }
        self.on_divisor(terms, nan_test?, conjuncts)
            .or_else(|| on_condition(nan_test?))
    }

    /// The ways of an assumption such as `x < -0.1 || x > 0.1`, if an atom divides by its subject.
    /// One range for both ways would allow 0 / 0.
    fn on_divisor(
        &mut self,
        terms: &Terms,
        atom: Term,
        conjuncts: &[Literal],
    ) -> Option<Vec<Vec<Literal>>> {
        let cone = terms.cone(&[atom]);
        charge(VISIT * (cone.len() + conjuncts.len()) as u64 / 4);
        let quotients = cone
            .iter()
            .filter_map(|&it| terms.operands_of(it, Op::Float(FloatOp::Div)));
        let mut divisors: FxHashSet<_> = quotients.map(|[_, divisor, _]| divisor).collect();
        divisors.retain(|it| !self.split_divisors.contains(it));
        conjuncts
            .iter()
            .filter(|_| !divisors.is_empty())
            .find_map(|&it| {
                let (subject, _) = implied_range(terms, it.term, it.truth)?;
                let ways = divisors
                    .contains(&subject)
                    .then(|| alternatives(terms, it))??;
                self.split_divisors.push(subject);
                Some(ways)
            })
    }

    pub fn claiming(mut self, terms: &Terms, literals: &[Literal]) -> Option<Self> {
        let claims = conjuncts(terms, literals);
        assume_all(terms, &mut self.facts, &claims)?;
        self.claims.extend(claims);
        Some(self)
    }

    /// Simplifies the atoms among the claims by the facts, and learns from them. None if they
    /// contradict the facts.
    fn rewrite_claims(&mut self, terms: &mut Terms) -> Option<()> {
        let mut copies = FxHashMap::default();
        let mut pending: Vec<_> = self.claims.drain(..).rev().collect();
        while let Some(mut claim) = pending.pop() {
            if alternatives(terms, claim).is_none() {
                let simpler = self.rewritten(terms, claim.term, &mut copies)?;
                claim = Literal::new(terms, simpler, claim.truth);
            }
            if let Shape::Both(_) = claim.shape(terms) {
                pending.extend(conjuncts(terms, &[claim]));
                continue;
            }
            assume(terms, &mut self.facts, claim)?;
            self.claims
                .extend(terms.value(claim.term).is_none().then_some(claim));
        }
        Some(())
    }

    /// An atom with its operands simplified by the facts. What they say of the atom itself is not
    /// used, or a claim would prove itself and be lost. None if they leave it no value.
    fn rewritten(
        &mut self,
        terms: &mut Terms,
        atom: Term,
        copies: &mut FxHashMap<Term, Term>,
    ) -> Option<Term> {
        let Node::Apply {
            op,
            mode,
            mut operands,
        } = *terms.node(atom)
        else {
            return Some(atom);
        };
        let operands = &mut operands[..op.arity()];
        for operand in operands.iter_mut() {
            *operand = self.simplified(terms, *operand, copies);
        }
        let new = terms.apply_rounded(op, mode, operands);
        let is_possible = terms.value(new).is_some()
            || !self
                .facts
                .record(terms, new, (op, mode, operands))
                .is_empty();
        is_possible.then_some(new)
    }

    /// A term that equals `root` wherever the facts hold.
    fn simplified(
        &mut self,
        terms: &mut Terms,
        root: Term,
        copies: &mut FxHashMap<Term, Term>,
    ) -> Term {
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            charge(VISIT);
            if copies.contains_key(&term) {
                continue;
            }
            let known = self.facts.known(terms, term);
            let node = *terms.node(term);
            let copy = match (known.and_then(|it| it.as_constant()), node) {
                (Some(value), _) => terms.constant(value),
                (None, Node::Apply { op, mode, operands }) => {
                    let truth = copies.get(&operands[0]).and_then(|&it| terms.value(it));
                    let arm = truth
                        .filter(|_| op == Op::Select)
                        .map(|it| operands[2 - usize::from(it.is_true())]);
                    let needed = if arm.is_some() {
                        arm.as_slice()
                    } else {
                        node.operands()
                    };
                    if let Some(&missing) = needed.iter().find(|it| !copies.contains_key(it)) {
                        pending.extend([term, missing]);
                        continue;
                    }
                    let operands = operands.map(|it| copies.get(&it).copied().unwrap_or(it));
                    match arm {
                        Some(arm) => copies[&arm],
                        None => self.facts.apply(terms, op, mode, &operands[..op.arity()]),
                    }
                }
                (None, _) => term,
            };
            if let Some(known) = known.filter(|_| copy != term && terms.value(copy).is_none()) {
                // A term with no range yet would be taken to have just this one.
                self.facts.range(terms, copy);
                self.facts.restrict(copy, known);
            }
            copies.insert(term, copy);
        }
        copies[&root]
    }
}

/// The condition of the last selection that an atom depends on, or the last truth value in it.
fn outermost_condition(terms: &Terms, atom: Term) -> Option<Term> {
    let mut pending = BTreeSet::from_iter(terms.node(atom).operands().iter().copied());
    while let Some(term) = pending.pop_last() {
        charge(VISIT);
        if terms.sort(term) == Sort::BOOL && terms.value(term).is_none() {
            return Some(term);
        }
        if let Some([condition, ..]) = terms.operands_of(term, Op::Select) {
            return Some(condition);
        }
        pending.extend(terms.node(term).operands());
    }
    None
}
