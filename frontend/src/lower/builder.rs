//! Appends instructions and blocks to a body.

use super::Linker;
use crate::tree::{ExprId, LabelId, LocalId};
use crate::types::{Type, TypeTable};
use fpverify_cfa::{
    Access, Action, Block, BlockId, Body, Check, FunctionId, Indeterminate, Instruction, Op,
    Operand, PointerOp, RegisterId, Slot, Sort, Span, Terminator, Transfer, Value,
};
use rustc_hash::FxHashMap;

/// What an expression yields.
#[derive(Clone, Copy)]
pub(super) enum Yield {
    Nothing,
    Scalar(Operand),
    Complex([Operand; 2]),
    /// A record, which stays where it is.
    Memory(Access),
}

pub(super) struct Builder<'l, 'a> {
    pub linker: &'l mut Linker<'a>,
    pub types: &'a TypeTable,
    pub body: Body,
    /// None after a jump: what follows is dead unless it has a label.
    pub current: Option<BlockId>,
    pub labels: FxHashMap<LabelId, BlockId>,
    /// The address of each local.
    pub locals: FxHashMap<LocalId, Operand>,
    pub bindings: FxHashMap<ExprId, Yield>,
    /// For an object that must not overlap another: registers for its address and size, and the other's.
    pub watches: FxHashMap<ExprId, Vec<[[RegisterId; 2]; 2]>>,
    pub frame: Frame,
    /// Present while a constant expression is evaluated.
    pub folding: Option<Folding>,
    /// The call whose result is being stored, and the name of the object that takes it.
    pub receiver: Option<(ExprId, String)>,
}

/// What the function that is being lowered was given.
#[derive(Default)]
pub(super) struct Frame {
    pub function: FunctionId,
    pub never_returns: bool,
    pub result: Type,
    pub result_address: Option<Operand>,
    pub packed_arguments: Option<Operand>,
    pub is_main: bool,
    pub wrapping: bool,
}

#[derive(Default)]
pub(super) struct Folding {
    /// The registers that stand for an address plus some bytes.
    pub addresses: FxHashMap<RegisterId, (Operand, i64)>,
    /// The first thing that only a run could do.
    pub obstacle: Option<Span>,
    /// Where a float was converted to an integer that cannot hold it.
    pub misfits: Vec<Span>,
}

pub(super) fn truth(value: bool) -> Operand {
    Operand::Constant(value.into())
}

pub(super) fn number(sort: Sort, value: i128) -> Operand {
    if sort == Sort::Pointer {
        Operand::Null
    } else {
        Operand::Constant(Value::new(sort, value as u128))
    }
}

impl<'l, 'a> Builder<'l, 'a> {
    pub fn new(linker: &'l mut Linker<'a>) -> Self {
        Self {
            types: &linker.tree.types,
            linker,
            body: Body::default(),
            current: None,
            labels: FxHashMap::default(),
            locals: FxHashMap::default(),
            bindings: FxHashMap::default(),
            watches: FxHashMap::default(),
            frame: Frame::default(),
            folding: None,
            receiver: None,
        }
    }

    pub fn new_block(&mut self) -> BlockId {
        let empty = Block::new(Vec::new(), Transfer::Exit, Span::default());
        self.body.blocks.push(empty)
    }

    /// The block to append to. In a constant expression, needing one is an obstacle.
    fn open_block(&mut self, span: Span) -> &mut Block {
        self.obstruct(span);
        let id = self.current.unwrap_or_else(|| self.new_block());
        self.current = Some(id);
        &mut self.body.blocks[id]
    }

    pub fn obstruct(&mut self, span: Span) {
        if let Some(folding) = &mut self.folding {
            folding.obstacle.get_or_insert(span);
        }
    }

    pub fn emit(&mut self, action: Action, span: Span) {
        self.open_block(span)
            .instructions
            .push(Instruction { action, span });
    }

    pub fn store_scalar(&mut self, to: Access, value: Operand, span: Span) {
        self.emit(Action::Store { to, value }, span);
    }

    /// A pointer moved by a constant number of bytes.
    pub fn offset(&mut self, pointer: Operand, bytes: u64, span: Span) -> Operand {
        self.pointer(PointerOp::Offset, &[pointer, self.word(bytes)], span)
    }

    /// Moves a pointer into a register of its own, even if it moves by nothing.
    pub fn offset_apart(&mut self, pointer: Operand, bytes: u64, span: Span) -> RegisterId {
        let dest = self.body.temporary(Sort::Pointer);
        let (op, operands) = (PointerOp::Offset, [pointer, self.word(bytes)].into());
        self.emit(Action::Pointer { dest, op, operands }, span);
        dest
    }

    pub fn terminate(&mut self, transfer: Transfer, span: Span) {
        self.open_block(span).terminator = Terminator { transfer, span };
        self.current = None;
    }

    pub fn is_open(&self) -> bool {
        self.current.is_some() || self.body.blocks.is_empty()
    }

    pub fn start(&mut self, span: Span) {
        self.open_block(span);
    }

    pub fn jump(&mut self, target: BlockId, span: Span) {
        if self.is_open() {
            self.terminate(Transfer::Jump(target), span);
        }
    }

    /// Continues in `block`, which the current one falls into.
    pub fn enter(&mut self, block: BlockId, span: Span) {
        self.jump(block, span);
        self.current = Some(block);
    }

    pub fn branch(&mut self, condition: Operand, then: BlockId, otherwise: BlockId, span: Span) {
        let transfer = match condition.constant() {
            Some(value) => Transfer::Jump(if value.is_true() { then } else { otherwise }),
            None => Transfer::Branch {
                condition,
                then,
                otherwise,
            },
        };
        self.terminate(transfer, span);
    }

    /// Emits an action that writes a new register.
    pub fn define(
        &mut self,
        sort: Sort,
        span: Span,
        action: impl FnOnce(RegisterId) -> Action,
    ) -> Operand {
        let dest = self.body.temporary(sort);
        self.emit(action(dest), span);
        Operand::Register(dest)
    }

    pub fn compute(&mut self, op: Op, operands: &[Operand], span: Span) -> Operand {
        self.compute_signed(op, operands, false, span)
    }

    pub fn compute_signed(
        &mut self,
        op: Op,
        operands: &[Operand],
        signed: bool,
        span: Span,
    ) -> Operand {
        if let Some(value) = self.fold(op, operands, signed) {
            self.note_misfit(op, operands, span);
            return Operand::Constant(value);
        }
        let sort = op.result_sort(|position| self.body.sort(&operands[position]));
        self.define(sort, span, |dest| Action::Compute {
            dest,
            op,
            operands: operands.into(),
            signed,
        })
    }

    pub fn pointer(&mut self, op: PointerOp, operands: &[Operand], span: Span) -> Operand {
        let sort = op.result_sort(self.types.target);
        match (op, operands) {
            (PointerOp::Offset, &[pointer, bytes]) if bytes == self.word(0) => pointer,
            (PointerOp::FromInt, &[address]) if address == self.word(0) => Operand::Null,
            _ if let Some(folded) = self.fold_address(op, operands, sort) => folded,
            _ => self.define(sort, span, |dest| Action::Pointer {
                dest,
                op,
                operands: operands.into(),
            }),
        }
    }

    pub fn word_sort(&self) -> Sort {
        Sort::Int(self.types.target.pointer_width())
    }

    pub fn word(&self, value: u64) -> Operand {
        number(self.word_sort(), value.into())
    }

    pub fn check(&mut self, check: Check, holds: Operand, span: Span) {
        self.emit(Action::Check { check, holds }, span);
    }

    pub fn choose(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Operand {
        if sort == Sort::Pointer {
            let address = self.choose(self.word_sort(), reason, span);
            return self.pointer(PointerOp::FromInt, &[address], span);
        }
        self.define(sort, span, |dest| Action::Choose {
            dest,
            when: truth(true),
            reason,
        })
    }

    pub fn temporary_slot(&mut self, size: u64, align: u64, span: Span) -> Operand {
        self.obstruct(span);
        Operand::Slot(self.body.slots.push(Slot {
            size,
            align,
            variable: None,
            read_only: false,
        }))
    }

    pub fn temporary_object(&mut self, ty: Type, span: Span) -> Operand {
        self.temporary_slot(self.types.size(ty).unwrap_or(0), self.types.align(ty), span)
    }

    /// Ends the block in a construct with no meaning, and gives a value for the dead code after it.
    pub fn unsupported(&mut self, name: &str, ty: Type, span: Span) -> Yield {
        self.terminate(Transfer::Unsupported(name.into()), span);
        self.placeholder(ty)
    }

    pub fn placeholder(&self, ty: Type) -> Yield {
        match (self.types.sort(ty), self.types.format(ty)) {
            (Some(sort), _) => Yield::Scalar(number(sort, 0)),
            (_, Some(part)) => Yield::Complex([number(Sort::Float(part), 0); 2]),
            _ if self.types.is_void(ty) => Yield::Nothing,
            _ => Yield::Memory(Operand::Null.into()),
        }
    }
}
