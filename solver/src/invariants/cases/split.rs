//! Where to split a case so as to know some terms better.
//!
//! Branches come first, because a decided branch leaves a single path, on which linear forms are
//! precise. The sign of a divisor or of the operand of `fabs` counts as a branch. Halving a range
//! comes last, and only for variables that enter a nonlinear (*curved*) operation.

use crate::invariants::case::Case;
use crate::tuning::invariants::FEW_VALUES;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, IdVec, Op, Sort};
use fpverify_encoder::{Node, Term};

/// A term, and two ranges that share out its values.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub(super) term: Term,
    pub(super) halves: [Range; 2],
}

impl Case<'_> {
    /// Which terms the values of `roots` still depend on.
    fn live(&self, roots: impl IntoIterator<Item = Term>) -> IdVec<Term, bool> {
        let mut live: IdVec<Term, bool> = vec![false; self.terms.ids().len()].into();
        roots.into_iter().for_each(|root| live[root] = true);
        for term in self.terms.ids().rev() {
            if !live[term] {
                continue;
            }
            let resolved = [self.resolve(term)];
            let operands = if resolved == [term] {
                self.terms.node(term).operands()
            } else {
                &resolved
            };
            for &operand in operands {
                live[operand] |= self.range(operand).as_constant().is_none();
            }
        }
        live
    }

    /// The last branch that the targets depend on.
    pub(super) fn branch_of(&self, targets: &[Term]) -> Option<Split> {
        self.last_branch(&self.live(targets.iter().copied()))
    }

    /// A branch of the target, or else of an assumption about what it depends on.
    pub(super) fn branch_around(&self, target: Term) -> Option<Split> {
        let mut related = self.live([target]);
        self.last_branch(&related).or_else(|| {
            for term in self.terms.ids() {
                related[term] |= self
                    .terms
                    .node(term)
                    .operands()
                    .iter()
                    .any(|&operand| related[operand]);
            }
            let mut live = self.live(self.constraints().filter(|&term| related[term]));
            live.iter_mut()
                .zip(related)
                .for_each(|(live, related)| *live &= related);
            self.last_branch(&live)
        })
    }

    fn last_branch(&self, live: &IdVec<Term, bool>) -> Option<Split> {
        let terms = || self.terms.ids().rev().filter(|&term| live[term]);
        let sign = terms().find_map(|term| self.sign_of_divisor(term));
        sign.or_else(|| terms().find_map(|term| self.branch_at(term)))
    }

    /// An input that is a divisor is often assumed to keep away from zero on both sides.
    fn sign_of_divisor(&self, quotient: Term) -> Option<Split> {
        let [_, divisor, _] = self.terms.operands_of(quotient, Op::Float(FloatOp::Div))?;
        matches!(self.terms.node(divisor), Node::Variable(_)).then(|| self.sign(divisor))?
    }

    fn sign(&self, float: Term) -> Option<Split> {
        let (low, high) = self.range(float).finite_bounds()?;
        (low < 0.0 && high > 0.0).then(|| self.cut(float, 0.0))?
    }

    fn branch_at(&self, term: Term) -> Option<Split> {
        let (op, [a, b, _]) = self.terms.operation(term)?;
        let is_open = |term| self.range(term).as_constant().is_none();
        match op {
            Op::Select => self.halve(a),
            Op::And | Op::Or
                if self.terms.sort(term) == Sort::BOOL
                    && !is_open(term)
                    && is_open(a)
                    && is_open(b) =>
            {
                self.halve(a.max(b))
            }
            Op::FAbs => self.sign(a),
            Op::Mul if is_open(a) && is_open(b) => self.halve(
                [a, b]
                    .into_iter()
                    .find(|&factor| self.range(factor).count() <= FEW_VALUES)?,
            ),
            _ => None,
        }
    }

    /// Of the variables that the targets depend on other than linearly, the one that has kept the
    /// largest share of its range in `whole`.
    pub(super) fn bisection(&self, targets: &[Term], whole: &Self) -> Option<Split> {
        let live = self.live(targets.iter().copied());
        let curved = self.live(
            self.terms
                .ids()
                .filter(|&term| live[term] && self.is_curved(term)),
        );
        let share = |term: Term| {
            let (low, high) = self.range(term).finite_bounds()?;
            let (least, most) = whole.range(term).finite_bounds().unwrap_or((low, high));
            let middle = low / 2.0 + high / 2.0;
            let split = if self.terms.sort(term).format().is_some() {
                self.cut(term, middle)
            } else {
                self.halve(term)
            };
            Some(((high - low) / (most - least), split.filter(|_| low < high)?))
        };
        let variables = self
            .terms
            .variables()
            .iter()
            .filter(|&&variable| curved[variable]);
        let widest = variables
            .filter_map(|&variable| share(variable))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        widest.map(|(_, split)| split)
    }

    fn is_curved(&self, term: Term) -> bool {
        let Some((op, [a, b, _])) = self.terms.operation(term) else {
            return false;
        };
        let is_open = |term| self.range(term).as_constant().is_none();
        match op {
            Op::Mul | Op::Float(FloatOp::Mul | FloatOp::Fma) => is_open(a) && is_open(b),
            Op::Float(FloatOp::Div) => is_open(b),
            Op::Float(FloatOp::Sqrt | FloatOp::Libm(_)) => true,
            _ => false,
        }
    }

    pub(super) fn halve(&self, term: Term) -> Option<Split> {
        self.range(term)
            .split()
            .map(|halves| Split { term, halves })
    }

    /// Splits the range of a float after the last member that is at most `at`.
    fn cut(&self, term: Term, at: f64) -> Option<Split> {
        let below = Range::reals(self.terms.sort(term).format()?, f64::NEG_INFINITY, at);
        let halves = self.range(term).split_after(below.float().bounds()?.1);
        halves
            .iter()
            .all(|half| !half.is_empty())
            .then_some(Split { term, halves })
    }

    /// The halves of this case that are not seen to be empty.
    pub(super) fn split(
        self,
        Split {
            term,
            halves: [low, high],
        }: Split,
    ) -> impl Iterator<Item = Self> {
        [
            self.clone().assuming(term, &low),
            self.assuming(term, &high),
        ]
        .into_iter()
        .flatten()
    }
}
