//! The part of a goal that is still open in a box.
//!
//! A smaller box decides branches and makes terms constant. The goal then no longer depends on the
//! arm that is not taken, or on the operands of a constant, so splitting those would be wasted.

use fpverify_cfa::{Op, Sort};
use fpverify_domains::propagation::{Propagator, Rule, TermSet};
use fpverify_encoder::Term;

/// This only guides the search: no verdict relies on what it leaves out.
#[derive(Default)]
pub(super) struct Survey {
    /// The terms that the goal still depends on, in dependency order.
    pub live: Vec<Term>,
    /// The number of their operands, as a measure of what a pass over them costs.
    pub weight: u64,
}

impl Survey {
    pub fn of(ranges: &mut Propagator, roots: &[Term]) -> Self {
        let (mut survey, mut pending) = (Self::default(), TermSet::new(ranges.graph.rules.len()));
        roots.iter().for_each(|&root| pending.insert(root));
        let mut term = roots.iter().copied().max().unwrap_or_default();
        while let Some(next) = pending.pop_last(term) {
            term = next;
            let truth = |term| {
                (ranges.range(term).sort() == Sort::BOOL).then(|| ranges.range(term).as_truth())?
            };
            let step = &ranges.graph.rules[term];
            let operands = step.operands();
            survey.live.push(term);
            survey.weight += operands.len() as u64;
            let chosen = match step {
                _ if ranges.is_settled(term) => continue,
                Rule::Guarded(_) | Rule::Apply { op: Op::Select, .. } => {
                    truth(operands[0]).map(|truth| [operands[0], operands[2 - usize::from(truth)]])
                }
                &Rule::Apply {
                    op: op @ (Op::And | Op::Or),
                    ..
                } => operands
                    .iter()
                    .find(|&&operand| truth(operand) == Some(op == Op::Or))
                    .map(|&one| [one; 2]),
                _ => None,
            };
            chosen
                .as_ref()
                .map_or(operands, |chosen| chosen)
                .iter()
                .for_each(|&operand| pending.insert(operand));
        }
        survey.live.reverse();
        ranges.work += survey.weight / 8;
        survey
    }

    /// The variables that have more than one value left.
    pub fn inputs<'a>(&'a self, ranges: &'a Propagator) -> impl Iterator<Item = Term> + 'a {
        let is_open = |&term: &Term| {
            matches!(ranges.graph.rules[term], Rule::Variable)
                && ranges.range(term).as_constant().is_none()
        };
        self.live.iter().copied().filter(is_open)
    }

    /// The tests that can still go either way, oldest first.
    pub fn conditions<'a>(&'a self, ranges: &'a Propagator) -> impl Iterator<Item = Term> + 'a {
        let is_open = |&term: &Term| {
            !matches!(
                ranges.graph.rules[term],
                Rule::Apply {
                    op: Op::And | Op::Or | Op::Not,
                    ..
                }
            ) && ranges.range(term).sort() == Sort::BOOL
                && ranges.range(term).as_truth().is_none()
        };
        self.live.iter().copied().filter(is_open)
    }
}
