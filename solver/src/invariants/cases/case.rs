//! A range for every term of a graph, kept consistent with what has been assumed.

use fpverify_cfa::range::{Range, backward, backward_repeated, forward, forward_repeated};
use fpverify_cfa::{Id, IdVec, Op};
use fpverify_encoder::{Node, Term, Terms};
use smallvec::SmallVec;

/// How often narrowing goes down the graph and up again.
const ROUNDS: usize = 4;

/// Some of the values that the variables of a graph can have.
#[derive(Clone)]
pub(in crate::invariants) struct Case<'a> {
    pub(in crate::invariants) terms: &'a Terms,
    pub(in crate::invariants) ranges: IdVec<Term, Range>,
    /// Whether a term's range is narrower than those of its operands imply.
    constrained: IdVec<Term, bool>,
}

impl<'a> Case<'a> {
    /// The case in which some variables are within these ranges, none of them empty.
    pub(super) fn new(
        terms: &'a Terms,
        variables: impl IntoIterator<Item = (Term, Range)>,
    ) -> Self {
        let ranges = terms.ids().map(|term| {
            terms
                .value(term)
                .map_or_else(|| Range::full(terms.sort(term)), Range::constant)
        });
        let mut case = Self {
            terms,
            ranges: ranges.collect(),
            constrained: vec![false; terms.ids().len()].into(),
        };
        for (variable, range) in variables {
            case.ranges[variable] = range;
        }
        for term in terms.ids() {
            case.ranges[term] = case.implied(term);
        }
        case
    }

    /// The part of this case in which a term is within a range, unless that is seen to be empty.
    pub(super) fn assuming(mut self, term: Term, range: &Range) -> Option<Self> {
        let mut changed: IdVec<Term, bool> = vec![false; self.ranges.len()].into();
        let mut unsettled = changed.clone();
        self.narrow(term, range, &mut changed, &mut unsettled)?;
        for _ in 0..ROUNDS {
            for term in self.terms.ids().rev() {
                if std::mem::take(&mut unsettled[term]) {
                    for (&operand, range) in self
                        .terms
                        .node(term)
                        .operands()
                        .iter()
                        .zip(self.required(term))
                    {
                        self.narrow(operand, &range, &mut changed, &mut unsettled)?;
                    }
                }
            }
            let Some(first) = changed.iter().position(|&changed| changed) else {
                break;
            };
            for term in (first..changed.len()).map(Term::new) {
                if self
                    .terms
                    .node(term)
                    .operands()
                    .iter()
                    .any(|&operand| changed[operand])
                {
                    let implied = self.implied(term);
                    self.narrow(term, &implied, &mut changed, &mut unsettled)?;
                    self.constrained[term] = self.ranges[term] != implied;
                    unsettled[term] = self.constrained[term];
                }
            }
            changed.fill(false);
        }
        Some(self)
    }

    fn narrow(
        &mut self,
        term: Term,
        range: &Range,
        changed: &mut IdVec<Term, bool>,
        unsettled: &mut IdVec<Term, bool>,
    ) -> Option<()> {
        let narrowed = self.ranges[term].meet(range);
        if narrowed != self.ranges[term] {
            self.ranges[term] = narrowed;
            (changed[term], unsettled[term], self.constrained[term]) = (true, true, true);
        }
        (!narrowed.is_empty()).then_some(())
    }

    /// The range of a term as its operands give it.
    fn implied(&self, term: Term) -> Range {
        let node = self.terms.node(term);
        match (*node, node.operands()) {
            (Node::Apply { op, mode, .. }, &[a, b]) if a == b => {
                forward_repeated(op, mode, &self.ranges[a])
            }
            (Node::Apply { op, mode, operands }, _) => forward(
                op,
                mode,
                &operands.map(|operand| &self.ranges[operand])[..op.arity()],
            ),
            _ => self.ranges[term],
        }
    }

    /// The ranges of a term's operands as its own range gives them.
    fn required(&self, term: Term) -> SmallVec<[Range; 3]> {
        let node = self.terms.node(term);
        let mut operands: SmallVec<[Range; 3]> = node
            .operands()
            .iter()
            .map(|&operand| self.ranges[operand])
            .collect();
        match (*node, node.operands()) {
            (Node::Apply { op, mode, .. }, &[a, b]) if a == b => {
                operands[0] = backward_repeated(op, mode, &self.ranges[term], &operands[0]);
            }
            (Node::Apply { op, mode, .. }, _) => {
                backward(op, mode, &self.ranges[term], &mut operands)
            }
            _ => {}
        }
        operands
    }

    /// The operations whose ranges say something that those of their operands do not, last first.
    pub(in crate::invariants) fn constraints(&self) -> impl Iterator<Item = Term> {
        let is_operation = |term| matches!(self.terms.node(term), Node::Apply { .. });
        self.terms
            .ids()
            .rev()
            .filter(move |&term| self.constrained[term] && is_operation(term))
    }

    /// The term that this one equals, past every selection that is decided.
    pub(in crate::invariants) fn resolve(&self, mut term: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.terms.operands_of(term, Op::Select)
            && let Some(truth) = self.ranges[condition].as_truth()
        {
            term = if truth { then } else { otherwise };
        }
        term
    }
}
