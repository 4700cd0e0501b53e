//! Selections whose arms are known better under their condition, as in `x > 0 ? x : 0`.

use fpverify_cfa::range::{Range, backward, forward};
use fpverify_cfa::{IdVec, Op, RoundingMode, Sort};
use fpverify_encoder::{Node, Term, Terms};
use smallvec::SmallVec;

/// A selection on a comparison, with an arm that is a side of it, or is one operation on a side.
#[derive(Clone, Debug)]
pub struct Guarded {
    /// The comparison, the arms for true and for false, the two sides, and what the arms read.
    pub operands: SmallVec<[Term; 8]>,
    /// The operation of the condition.
    pub comparison: Op,
    /// For false and for true, the arm's operation if it reads a side.
    pub arms: [Option<Node>; 2],
}

impl Guarded {
    /// The term as such a selection, if it is one.
    pub fn of(terms: &Terms, term: Term) -> Option<Self> {
        let [mut condition, mut then, mut otherwise] = terms.operands_of(term, Op::Select)?;
        while let Some([inner, ..]) = terms.operands_of(condition, Op::Not) {
            (condition, then, otherwise) = (inner, otherwise, then);
        }
        let (comparison, [left, right, _]) = terms.operation(condition)?;
        if !comparison.is_comparison() || terms.sort(term) == Sort::BOOL {
            return None;
        }
        let is_side = |term: Term| [left, right].contains(&term) && terms.value(term).is_none();
        let arms = [otherwise, then].map(|arm| {
            let node = *terms.node(arm);
            (!is_side(arm) && node.operands().iter().any(|&operand| is_side(operand)))
                .then_some(node)
        });
        let mut operands = SmallVec::from_slice(&[condition, then, otherwise, left, right]);
        operands.extend(
            arms.iter()
                .flatten()
                .flat_map(|node| node.operands().iter().copied()),
        );
        let useful = is_side(then) || is_side(otherwise) || arms != [None; 2];
        useful.then_some(Self {
            operands,
            comparison,
            arms,
        })
    }

    /// The comparison.
    #[inline]
    pub fn condition(&self) -> Term {
        self.operands[0]
    }

    /// The result when the comparison has this outcome.
    #[inline]
    pub fn arm(&self, truth: bool) -> Term {
        self.operands[2 - usize::from(truth)]
    }

    /// The operands of the comparison.
    #[inline]
    pub fn sides(&self) -> [Term; 2] {
        [self.operands[3], self.operands[4]]
    }

    /// The sides and the result where the condition is `truth` and the result is in `wanted`.
    pub fn case(
        &self,
        ranges: &IdVec<Term, Range>,
        truth: bool,
        wanted: &Range,
    ) -> Option<([Range; 2], Range)> {
        if !ranges[self.condition()].can_be(truth) {
            return None;
        }
        let (terms, arm) = (self.sides(), self.arm(truth));
        let (mut sides, mut result) = (terms.map(|side| ranges[side]), ranges[arm].meet(wanted));
        let side_of = |term| terms.iter().position(|&side| side == term);
        if let Some(at) = side_of(arm) {
            sides[at] = result;
        }
        backward(
            self.comparison,
            RoundingMode::NearestEven,
            &Range::truth(truth),
            &mut sides,
        );
        if let Some(at) = side_of(arm) {
            result = sides[at];
        } else if let Some(Node::Apply { op, mode, operands }) = self.arms[usize::from(truth)] {
            let operands =
                operands.map(|term| side_of(term).map_or(&ranges[term], |at| &sides[at]));
            result = result.meet(&forward(op, mode, &operands[..op.arity()]));
        }
        (!result.is_empty() && !sides.iter().any(Range::is_empty)).then_some((sides, result))
    }
}
