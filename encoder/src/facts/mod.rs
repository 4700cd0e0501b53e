//! What is known of each term's value on one path.

mod disjunction;
mod progression;

pub use disjunction::implied_range;

use crate::trie::Trie;
use crate::tuning::paths::{FLOAT_NARROWING, MAX_NARROWED, REFRESHED_DEPTH};
use crate::{Node, Term, Terms};
use fpverify_cfa::range::{Range, backward, backward_repeated, forward, forward_repeated};
use fpverify_cfa::work::charge;
use fpverify_cfa::{FloatOp, Id, Op, RoundingMode, Sort};
use smallvec::SmallVec;
use std::rc::Rc;

/// How far the encoder uses ranges to decide branches and checks, and to bound indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ranges {
    /// Not at all: the encoding owes nothing to the range rules.
    Unused,
    /// Only those that hold for all inputs.
    Forward,
    /// Also those that follow from the conditions of each path.
    #[default]
    Narrowed,
}

/// A range for some terms, which holds on every run of the path that has not yet failed.
/// Ranges are large, and each branch copies a few neighbours of those that it narrows.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    ranges: Trie<Rc<Range>>,
    /// Those of exactly the inputs that some run of the path has read. The other runs do not
    /// depend on such an input, so for them it may as well be in its range too. That takes a
    /// range with a member: none is ever emptied, even on a path that turns out to have no run.
    inputs: Trie<Rc<Range>>,
    usage: Ranges,
}

fn key(term: Term) -> u64 {
    term.index() as u64
}

impl Facts {
    /// Nothing is known yet.
    pub fn new(usage: Ranges) -> Self {
        Self {
            usage,
            ..Self::default()
        }
    }

    /// The range of a term, if it has been worked out.
    #[inline]
    pub fn known(&self, terms: &Terms, term: Term) -> Option<Range> {
        match *terms.node(term) {
            Node::Constant(value) => Some(Range::constant(value)),
            _ if self.usage == Ranges::Unused => Some(Range::full(terms.sort(term))),
            Node::Variable(_) => Some(
                self.inputs
                    .get(key(term))
                    .or_else(|| self.ranges.get(key(term)))
                    .map(|range| **range)
                    .unwrap_or_else(|| Range::full(terms.sort(term))),
            ),
            Node::Apply { .. } => self.ranges.get(key(term)).map(|range| **range),
        }
    }

    /// The range of a term, worked out from those of its operands if it has none yet.
    #[inline]
    pub fn range(&mut self, terms: &Terms, term: Term) -> Range {
        self.known(terms, term)
            .unwrap_or_else(|| self.derive(terms, term))
    }

    fn derive(&mut self, terms: &Terms, root: Term) -> Range {
        let (mut pending, mut last) = (vec![root], Range::full(terms.sort(root)));
        while let Some(&term) = pending.last() {
            let node = terms.node(term);
            match node
                .operands()
                .iter()
                .find(|&&operand| self.known(terms, operand).is_none())
            {
                Some(&unknown) => pending.push(unknown),
                None => {
                    if let Node::Apply { op, mode, .. } = *node {
                        last = self.record(terms, term, (op, mode, node.operands()));
                    }
                    pending.pop();
                }
            }
        }
        last
    }

    /// Notes that a term has the value of an operation, and gives its range.
    pub fn record(
        &mut self,
        terms: &Terms,
        term: Term,
        (op, mode, operands): (Op, RoundingMode, &[Term]),
    ) -> Range {
        if self.usage == Ranges::Unused {
            return self.range(terms, term);
        }
        let ranges: SmallVec<[Range; 3]> = operands.iter().map(|&x| self.range(terms, x)).collect();
        let range = match operands {
            [a, b] if a == b => forward_repeated(op, mode, &ranges[0]),
            _ => forward(op, mode, &ranges),
        };
        self.restrict(term, range)
    }

    /// The simplest term for an operation where these facts hold: a constant if its range is one.
    pub fn apply(
        &mut self,
        terms: &mut Terms,
        op: Op,
        mode: RoundingMode,
        operands: &[Term],
    ) -> Term {
        let term = match (op, operands) {
            // The order of operands matters only between two NaNs.
            (Op::Float(FloatOp::Add | FloatOp::Mul), &[a, b])
                if a > b
                    && terms.value(b).is_none()
                    && [a, b].iter().any(|&x| !self.may_be_nan(terms, x)) =>
            {
                terms.apply_rounded(op, mode, &[b, a])
            }
            _ => terms.apply_rounded(op, mode, operands),
        };
        if terms.value(term).is_some() {
            return term;
        }
        let range = self.record(terms, term, (op, mode, operands));
        range
            .as_constant()
            .map_or(term, |value| terms.constant(value))
    }

    /// The range of a term, with what has been learnt of its operands since it was worked out.
    pub(crate) fn refreshed(&mut self, terms: &Terms, term: Term) -> Range {
        self.refresh(terms, term, REFRESHED_DEPTH);
        self.range(terms, term)
    }

    fn refresh(&mut self, terms: &Terms, term: Term, depth: u8) {
        let node = terms.node(term);
        if let (&Node::Apply { op, mode, .. }, Some(depth)) = (node, depth.checked_sub(1)) {
            for &operand in node.operands() {
                self.refresh(terms, operand, depth);
            }
            self.record(terms, term, (op, mode, node.operands()));
        }
    }

    /// Notes that every run of the path reads a new variable as an input.
    pub(crate) fn read_input(&mut self, terms: &Terms, input: Term) {
        let anything = Range::full(terms.sort(input));
        self.inputs.insert(key(input), Rc::new(anything));
    }

    /// Notes that two terms are equal on the path, for the sake of the first.
    pub(crate) fn equate(&mut self, terms: &Terms, term: Term, other: Term) {
        let both = self.range(terms, term).meet(&self.range(terms, other));
        if terms.value(term).is_none() {
            self.restrict(term, both);
        }
    }

    #[inline]
    fn entry(&mut self, term: Term) -> &mut Option<Rc<Range>> {
        match self.inputs.get(key(term)) {
            Some(_) => self.inputs.entry(key(term)),
            None => self.ranges.entry(key(term)),
        }
    }

    /// Notes that a term is within a range, and gives all that is then known.
    pub fn restrict(&mut self, term: Term, range: Range) -> Range {
        match self.entry(term) {
            Some(old) if old.is_subset(&range) => **old,
            Some(old) => {
                let both = old.meet(&range);
                if !both.is_empty() {
                    *old = Rc::new(both);
                }
                both
            }
            empty => **empty.insert(Rc::new(range)),
        }
    }

    pub(crate) fn may_be_nan(&mut self, terms: &Terms, float: Term) -> bool {
        self.range(terms, float).float().may_be_nan()
    }

    /// Narrows the ranges by a true condition. Gives the terms that shrank, or nothing if the
    /// condition cannot hold.
    pub(crate) fn learn(&mut self, terms: &Terms, condition: Term) -> Option<Vec<Term>> {
        self.learn_range(terms, condition, Range::truth(true))
    }

    /// The same for the condition that a term is within a range.
    pub fn learn_range(&mut self, terms: &Terms, term: Term, range: Range) -> Option<Vec<Term>> {
        if self.usage != Ranges::Narrowed {
            return Some(Vec::new());
        }
        let (mut narrowed, mut pending) = (Vec::new(), vec![(term, range)]);
        while let Some((term, wanted)) = pending.pop().filter(|_| narrowed.len() < MAX_NARROWED) {
            let old = self.range(terms, term);
            let new = old.meet(&wanted);
            if new.is_empty() {
                return None;
            }
            if new == old {
                continue;
            }
            *self.entry(term) = Some(Rc::new(new));
            narrowed.push(term);
            let node = terms.node(term);
            let Node::Apply { op, mode, .. } = *node else {
                continue;
            };
            if new.sort() == Sort::BOOL
                && let Some(truth) = new.as_truth()
            {
                pending.extend(implied_range(terms, term, truth));
            }
            let mut ranges: SmallVec<[Range; 3]> = node
                .operands()
                .iter()
                .map(|&operand| self.range(terms, operand))
                .collect();
            match *node.operands() {
                [a, b] if a == b => {
                    pending.push((a, backward_repeated(op, mode, &new, &ranges[0])))
                }
                _ => {
                    if let Op::Float(_) = op {
                        charge(FLOAT_NARROWING);
                    }
                    backward(op, mode, &new, &mut ranges);
                    pending.extend(node.operands().iter().copied().zip(ranges).rev());
                }
            }
        }
        Some(narrowed)
    }

    /// What holds on either of two paths. Each of `selects` is a term that equals the next on
    /// this path and the last on the other, and so is known better than its operands tell.
    pub(crate) fn merge(mut self, terms: &Terms, mut other: Self, selects: &[[Term; 3]]) -> Self {
        let mut known = Vec::with_capacity(selects.len());
        for &[merged, ours, theirs] in selects {
            let one_sort = [ours, theirs]
                .iter()
                .all(|&arm| terms.sort(arm) == terms.sort(merged));
            if one_sort && terms.value(merged).is_none() {
                known.push((
                    merged,
                    self.range(terms, ours).join(&other.range(terms, theirs)),
                ));
            }
        }
        let join = |a: &Rc<Range>, b: &Rc<Range>| Rc::new(a.join(b));
        let mut common = Self {
            ranges: self.ranges.intersect(&other.ranges, join),
            inputs: self.inputs.union(&other.inputs, join),
            usage: self.usage,
        };
        for (term, range) in known {
            common.restrict(term, range);
        }
        common
    }
}
