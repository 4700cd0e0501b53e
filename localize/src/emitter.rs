//! Writes instructions that are to be added to a function.

use fpverify_cfa::{
    Access, Action, Body, Instruction, Op, Operand, RegisterId, Sort, Span, TypeId,
};

/// New instructions for a body, whose temporaries it declares. The caller puts them into a block.
pub(crate) struct Emitter<'a> {
    pub body: &'a mut Body,
    pub instructions: Vec<Instruction>,
    /// The place of the next instruction.
    pub span: Span,
}

impl<'a> Emitter<'a> {
    pub fn new(body: &'a mut Body, span: Span) -> Self {
        Self {
            body,
            instructions: Vec::new(),
            span,
        }
    }

    pub fn push(&mut self, action: Action) {
        let span = self.span;
        self.instructions.push(Instruction { action, span });
    }

    /// The result of an action that assigns a new temporary.
    pub fn define(&mut self, sort: Sort, action: impl FnOnce(RegisterId) -> Action) -> Operand {
        let dest = self.body.temporary(sort);
        self.push(action(dest));
        Operand::Register(dest)
    }

    pub fn compute(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let sort = op.result_sort(|at| self.body.sort(&operands[at]));
        self.define(sort, |dest| Action::Compute {
            dest,
            op,
            operands: operands.into(),
            signed: false,
        })
    }

    /// Reads an input that has no name.
    pub fn input(&mut self, sort: Sort) -> Operand {
        let (name, ty) = (Box::default(), TypeId::default());
        self.define(sort, |dest| Action::Input { dest, name, ty })
    }

    pub fn store(&mut self, to: Access, value: Operand) {
        self.push(Action::Store { to, value });
    }
}
