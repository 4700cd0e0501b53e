//! Expressions for their truth or a branch, and those that choose by it.

use super::Yield;
use super::builder::{Builder, number, truth};
use super::place::Place;
use crate::tree::{Expr, ExprId, ExprKind, Operator};
use crate::types::{Kind, Type};
use fpverify_cfa::{Action, BlockId, Op, Operand, Sort, Span};

impl Builder<'_, '_> {
    /// Whether code that a constant condition skips can be left out. It stays if it may hold a check.
    fn can_skip(&self, id: ExprId) -> bool {
        self.folding.is_some() || !self.expr(id).has_effects
    }

    #[inline(never)]
    pub fn conditional(&mut self, condition: ExprId, arms: [ExprId; 2], whole: &Expr) -> Yield {
        let Expr { ty, span, .. } = *whole;
        let is_compound =
            matches!(self.expr(condition).kind, ExprKind::Logical { .. }) && self.folding.is_none();
        let holds = (!is_compound).then(|| self.condition(condition));
        if let Some(Operand::Constant(holds)) = holds
            && self.can_skip(arms[usize::from(holds.is_true())])
        {
            return self.value(arms[usize::from(!holds.is_true())]);
        }
        self.start(span);
        let (blocks, end) = ([self.new_block(), self.new_block()], self.new_block());
        match holds {
            Some(holds) => self.branch(holds, blocks[0], blocks[1], self.expr(condition).span),
            None => self.branch_on(condition, blocks[0], blocks[1]),
        }
        let result = self.room_for(ty, span);
        for (arm, block) in arms.into_iter().zip(blocks) {
            self.enter(block, span);
            self.evaluate_into(arm, result);
            self.jump(end, span);
        }
        self.enter(end, span);
        result
    }

    /// New registers, or a new object, for a value that more than one path computes.
    pub fn room_for(&mut self, ty: Type, span: Span) -> Yield {
        let shape = self.placeholder(ty);
        let mut register =
            |like: Operand| Operand::Register(self.body.temporary(self.body.sort(&like)));
        match shape {
            Yield::Nothing => Yield::Nothing,
            Yield::Scalar(zero) => Yield::Scalar(register(zero)),
            Yield::Complex(zeros) => Yield::Complex(zeros.map(register)),
            Yield::Memory(_) => Yield::Memory(self.temporary_object(ty, span).into()),
        }
    }

    pub fn evaluate_into(&mut self, id: ExprId, room: Yield) {
        let (value, &Expr { ty, span, .. }) = (self.value(id), self.expr(id));
        if let Yield::Memory(access) = room {
            self.store(Place::at(access.address, 0, ty), value, span);
        }
        for (&dest, &value) in room.scalars().iter().zip(value.scalars()) {
            let dest = dest.register().expect("the room is in registers");
            self.emit(Action::Assign { dest, value }, span);
        }
    }

    /// The same expression without the conversions that cannot change its truth.
    pub fn without_widening(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Convert(operand) = self.expr(id).kind {
            let keeps_truth = match (
                &self.types[self.expr(operand).ty],
                &self.types[self.expr(id).ty],
            ) {
                (Kind::Int(from), Kind::Int(to)) => from.width <= to.width,
                (_, Kind::Bool) | (Kind::Bool, Kind::Int(_)) => true,
                _ => false,
            };
            if !keeps_truth {
                break;
            }
            id = operand;
        }
        id
    }

    /// Whether a scalar is not zero.
    pub fn condition(&mut self, id: ExprId) -> Operand {
        let id = self.without_widening(id);
        let Expr { ref kind, span, .. } = *self.expr(id);
        match *kind {
            ExprKind::Binary(operator, left, right) if operator.compares() => {
                let ty = self.expr(left).ty;
                let (left, right) = self.operands(operator, left, right);
                self.compare(operator, left, right, self.types.is_signed(ty), span)
            }
            ExprKind::Not(operand) => {
                let holds = self.condition(operand);
                self.compute(Op::Not, &[holds], span)
            }
            ExprKind::Logical {
                is_and,
                left,
                right,
            } => self.logical(is_and, left, right, span),
            _ => {
                let value = self.value(id);
                self.is_nonzero(value, span)
            }
        }
    }

    #[inline(never)]
    fn logical(&mut self, is_and: bool, left: ExprId, right: ExprId, span: Span) -> Operand {
        let first = self.condition(left);
        if first == truth(is_and) {
            return self.condition(right);
        }
        if first == truth(!is_and) && self.can_skip(right) {
            return first;
        }
        let dest = self.body.temporary(Sort::BOOL);
        let value = truth(!is_and);
        self.emit(Action::Assign { dest, value }, span);
        let (rest, end) = (self.new_block(), self.new_block());
        let (then, otherwise) = if is_and { (rest, end) } else { (end, rest) };
        self.branch(first, then, otherwise, self.expr(left).span);
        self.enter(rest, span);
        let value = self.condition(right);
        self.emit(Action::Assign { dest, value }, span);
        self.enter(end, span);
        Operand::Register(dest)
    }

    pub fn branch_on(&mut self, id: ExprId, then: BlockId, otherwise: BlockId) {
        let id = self.without_widening(id);
        let Expr { ref kind, span, .. } = *self.expr(id);
        match *kind {
            ExprKind::Not(operand) => self.branch_on(operand, otherwise, then),
            ExprKind::Logical {
                is_and,
                left,
                right,
            } => {
                let rest = self.new_block();
                let (yes, no) = if is_and {
                    (rest, otherwise)
                } else {
                    (then, rest)
                };
                self.branch_on(left, yes, no);
                self.enter(rest, span);
                self.branch_on(right, then, otherwise);
            }
            _ => {
                let holds = self.condition(id);
                self.branch(holds, then, otherwise, span);
            }
        }
    }

    pub fn is_nonzero(&mut self, value: Yield, span: Span) -> Operand {
        let zero = |part| number(self.body.sort(&part), 0);
        let zero = match value {
            Yield::Complex(parts) => Yield::Complex(parts.map(zero)),
            _ => Yield::Scalar(zero(value.scalar())),
        };
        self.compare(Operator::Ne, value, zero, false, span)
    }
}
