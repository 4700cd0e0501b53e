//! Writes the instructions that stand for a compiler's choices.

use crate::pass::emit::{Emitter, truth};
use crate::{
    Action, Block, BlockId, Body, BuildChoice, FloatOp, Id, Op, Operand, RegisterId, Target,
    Terminator, Transfer,
};
use rustc_hash::FxHashMap;
use std::ops::{Deref, DerefMut, Range};

/// Tells the arithmetic that a function does from the bookkeeping that was added to it.
#[derive(Clone, Debug)]
pub(in crate::pass) struct Additions {
    /// The first register that the function did not have.
    first_register: usize,
    /// The operations that happen only if a choice goes one way, by their result.
    conditions: FxHashMap<RegisterId, Operand>,
    /// See [`Self::fused_product`].
    fused_products: FxHashMap<RegisterId, Operand>,
}

impl Additions {
    /// None yet, to this body.
    pub fn new(body: &Body) -> Self {
        Self {
            first_register: body.registers.len(),
            conditions: FxHashMap::default(),
            fused_products: FxHashMap::default(),
        }
    }

    /// If `dest` is the result of a sum that was fused with a product: the product as written.
    pub fn fused_product(&self, dest: RegisterId) -> Option<Operand> {
        self.fused_products.get(&dest).copied()
    }

    /// When the processor does the operation that gives `dest`, so that its checks and flags count.
    /// None for bookkeeping.
    pub fn happens(&self, dest: RegisterId) -> Option<Operand> {
        let own = (dest.index() < self.first_register).then_some(truth(true));
        self.conditions.get(&dest).copied().or(own)
    }
}

/// The new content of one block.
pub(super) struct Code<'a> {
    out: Emitter<'a>,
    pub target: Target,
    additions: &'a mut Additions,
    /// The runs of instructions that are skipped unless a condition holds.
    conditionals: Vec<(Range<usize>, Operand)>,
}

impl<'a> Deref for Code<'a> {
    type Target = Emitter<'a>;

    fn deref(&self) -> &Self::Target {
        &self.out
    }
}

impl DerefMut for Code<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.out
    }
}

impl<'a> Code<'a> {
    pub fn new(out: Emitter<'a>, target: Target, additions: &'a mut Additions) -> Self {
        Self {
            out,
            target,
            additions,
            conditionals: Vec::new(),
        }
    }

    /// Writes instructions that run only if `condition` holds. These do not nest.
    pub fn only_if(&mut self, condition: Operand, write: impl FnOnce(&mut Self)) {
        if condition == truth(false) {
            return;
        }
        let (start, earlier) = (self.instructions.len(), self.conditionals.len());
        write(self);
        debug_assert_eq!(earlier, self.conditionals.len());
        if condition != truth(true) {
            self.conditionals
                .push((start..self.instructions.len(), condition));
        }
    }

    /// Says that the operation which gives `result` happens only if `condition` holds.
    pub fn happens_if(&mut self, result: RegisterId, condition: Operand) {
        self.additions.conditions.insert(result, condition);
    }

    /// An operation that the processor does if `condition` holds.
    pub fn alternative(
        &mut self,
        op: FloatOp,
        operands: &[Operand],
        condition: Operand,
    ) -> Operand {
        let result = self.float(op, operands);
        if let Operand::Register(result) = result {
            self.happens_if(result, condition);
        }
        result
    }

    /// A multiply-add that the processor does if `condition` holds, in place of a sum with `product`.
    pub fn fusion(
        &mut self,
        operands: &[Operand],
        condition: Operand,
        product: Operand,
    ) -> Operand {
        let result = self.alternative(FloatOp::Fma, operands, condition);
        if let Operand::Register(result) = result {
            self.additions.fused_products.insert(result, product);
        }
        result
    }

    /// Replaces what `dest` holds by `value` if `condition` holds.
    pub fn replace(&mut self, dest: RegisterId, condition: Operand, value: Operand) {
        let value = self.select(condition, value, Operand::Register(dest));
        self.push(Action::Assign { dest, value });
    }

    /// Lets the compiler replace what `dest` holds by `value`, if `allowed` and if that changes it.
    pub fn offer(&mut self, dest: RegisterId, value: Operand, allowed: Operand, why: BuildChoice) {
        let [old, new] = [Operand::Register(dest), value].map(|it| self.compute(Op::ToBits, &[it]));
        let is_same = self.compute(Op::Eq, &[old, new]);
        let is_nan = self.is(crate::FloatClass::Nan, value);
        let is_idle = self.or(is_same, is_nan);
        let matters = self.and_not(allowed, is_idle);
        let chosen = self.decide(matters, why);
        self.replace(dest, chosen, value);
    }

    /// The blocks that hold the instructions. The first replaces the old one, and the others are
    /// to be numbered from `next`.
    pub fn into_blocks(self, next: usize, terminator: Terminator) -> Vec<Block> {
        let mut instructions = self.out.instructions;
        let (mut blocks, mut terminator) = (Vec::new(), terminator);
        for (position, (skipped, condition)) in self.conditionals.into_iter().enumerate().rev() {
            let [then, otherwise] = [0, 1].map(|at| BlockId::new(next + 2 * position + at));
            let span = instructions[skipped.start].span;
            let rest = instructions.split_off(skipped.end);
            blocks.push(Block {
                instructions: rest,
                terminator,
            });
            let inner = instructions.split_off(skipped.start);
            blocks.push(Block::new(inner, Transfer::Jump(otherwise), span));
            let transfer = Transfer::Branch {
                condition,
                then,
                otherwise,
            };
            terminator = Terminator { transfer, span };
        }
        blocks.push(Block {
            instructions,
            terminator,
        });
        blocks.reverse();
        blocks
    }
}
