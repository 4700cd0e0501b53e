//! Walks the blocks and instructions of a function.

use super::emitter::{Emitter, OWN_MEMORY, machine_type};
use super::inline::repeated_blocks;
use super::registers::shared_registers;
use crate::catalog::Listing;
use crate::{OperationId, runtime};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, StackSlot, Value};
use cranelift_frontend::Variable;
use fpverify_cfa::{
    Action, BlockId, Body, Check, FunctionId, Id, IdVec, Instruction, Op, Operand, PointerOp,
    RegisterId, SlotId, Sort, Span, Storage, Terminator, Transfer,
};

/// The alignment of the stack, and so the most that a slot gets for nothing.
const STACK_ALIGN: u64 = 16;
/// The most instructions of a block that is copied.
const SHORT_TEST: usize = 6;

/// Where a register's value is found.
#[derive(Clone, Copy)]
enum Home {
    /// It lives within one block, and last had this value.
    Local(Option<Value>),
    /// Cranelift follows it across blocks, at a cost in memory for each block.
    Shared(Variable),
}

pub(super) struct Translator<'t, 'a, 'i> {
    pub out: &'t mut Emitter<'a, 'i>,
    pub body: &'t Body,
    function: FunctionId,
    homes: IdVec<RegisterId, Home>,
    slots: IdVec<SlotId, StackSlot>,
    blocks: IdVec<BlockId, Option<Block>>,
    pending: std::collections::BTreeSet<BlockId>,
    /// The head of the list of variable-length arrays.
    arrays: Option<StackSlot>,
    /// The operation that counts for the present stretch of instructions.
    counter: Option<OperationId>,
    exit: Exit,
    repeated: Vec<bool>,
    /// Whether the present block may run many times.
    is_repeated: bool,
}

/// What a return does.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    /// It leaves the compiled function.
    Return,
    /// It goes on in this block of the caller, which takes the result.
    Jump(Block),
    /// The caller goes on where the only block ends, with this result.
    Fall(Option<Value>),
}

/// Writes a function's code from the present place on. Gives its exit, with the result filled in.
pub(super) fn translate(
    out: &mut Emitter,
    function: FunctionId,
    body: &Body,
    arguments: &[Value],
    exit: Exit,
) -> Exit {
    let home = |(register, shared): (&fpverify_cfa::Register, bool)| match shared {
        true => Home::Shared(out.builder.declare_var(machine_type(register.sort))),
        false => Home::Local(None),
    };
    let homes = body
        .registers
        .iter()
        .zip(shared_registers(body))
        .map(home)
        .collect();
    let padded = |slot: &fpverify_cfa::Slot| {
        slot.size
            .saturating_add(slot.align.saturating_sub(STACK_ALIGN))
    };
    let slots = body
        .slots
        .iter()
        .map(|slot| out.slot(padded(slot)))
        .collect();
    let allocates = body
        .actions()
        .any(|action| matches!(action, Action::Allocate { .. }));
    let arrays = allocates.then(|| out.slot(16));
    let mut translator = Translator {
        out,
        body,
        function,
        homes,
        slots,
        blocks: vec![None; body.blocks.len()].into(),
        pending: Default::default(),
        arrays,
        counter: None,
        exit,
        repeated: repeated_blocks(body),
        is_repeated: false,
    };
    translator.prologue(arguments);
    if let Exit::Fall(_) = exit {
        translator.content(body.entry());
        return translator.exit;
    }
    let entry = translator.target(body.entry());
    translator.out.jump(entry, None);
    while let Some(block) = translator.pending.pop_first() {
        translator.block(block);
    }
    exit
}

impl Translator<'_, '_, '_> {
    fn prologue(&mut self, arguments: &[Value]) {
        for (&register, &value) in self.body.parameters.iter().zip(arguments) {
            self.write(register, value);
        }
        if let Some(list) = self.array_list() {
            let null = self.out.word(0);
            self.out.ins().store(OWN_MEMORY, null, list, 0);
        }
    }

    fn target(&mut self, id: BlockId) -> Block {
        *self.blocks[id].get_or_insert_with(|| {
            self.pending.insert(id);
            self.out.builder.create_block()
        })
    }

    fn block(&mut self, id: BlockId) {
        let block = self.target(id);
        self.out.enter(block);
        self.content(id);
    }

    /// Whether a block is a short test. Jumps to one are replaced by copies of it, which leaves a
    /// loop with one branch instead of two.
    fn is_short_test(&self, id: BlockId) -> bool {
        let block = &self.body.blocks[id];
        block.instructions.len() <= SHORT_TEST
            && matches!(block.terminator.transfer, Transfer::Branch { .. })
    }

    fn content(&mut self, id: BlockId) {
        self.counter = None;
        self.is_repeated = self.repeated[id.index()] || self.out.inlining.depth > 0;
        let content = &self.body.blocks[id];
        for (position, instruction) in content.instructions.iter().enumerate() {
            let listings = &self.out.unit.image.catalog.listings;
            let listing = listings.get(&(self.function, id, position)).copied();
            let result = self.instruction(instruction, listing);
            if let Some(dest) = instruction.action.dest() {
                let ty = machine_type(self.body.registers[dest].sort);
                let result = result.unwrap_or_else(|| self.out.bits(ty, 0));
                self.write(dest, result);
            }
        }
        self.terminator(&content.terminator);
    }

    fn write(&mut self, register: RegisterId, value: Value) {
        match &mut self.homes[register] {
            Home::Local(last) => *last = Some(value),
            Home::Shared(variable) => self.out.builder.def_var(*variable, value),
        }
    }

    pub fn read(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => match self.homes[register] {
                Home::Local(last) => last.expect("its block has written it"),
                Home::Shared(variable) => self.out.builder.use_var(variable),
            },
            Operand::Constant(value) => self.out.literal(value),
            Operand::Slot(slot) => {
                let start = self.out.ins().stack_addr(I64, self.slots[slot], 0);
                let align = self.body.slots[slot].align as i64;
                if align <= STACK_ALIGN as i64 {
                    return start;
                }
                let beyond = self.out.ins().iadd_imm_s(start, align - 1);
                self.out.ins().band_imm_s(beyond, -align)
            }
            _ => self.out.address_of(operand),
        }
    }

    pub fn read_all(&mut self, operands: &[Operand]) -> Vec<Value> {
        operands.iter().map(|&operand| self.read(operand)).collect()
    }

    /// The result of an instruction. One that is arbitrary is left out, and becomes zero.
    fn instruction(
        &mut self,
        instruction: &Instruction,
        listing: Option<Listing>,
    ) -> Option<Value> {
        let span = instruction.span;
        match instruction.action {
            Action::Assign { value, .. } => return Some(self.read(value)),
            Action::Compute {
                op, ref operands, ..
            } => return Some(self.compute(op, operands, listing)),
            Action::Pointer {
                op, ref operands, ..
            } => return self.pointer(op, operands, span),
            Action::Load { dest, from } => {
                let address = self.read(from.address);
                let sort = self.body.registers[dest].sort;
                return Some(self.out.load(sort, address, from.bit_offset));
            }
            Action::Store { to, value } => {
                let (address, sort) = (self.read(to.address), self.body.sort(&value));
                let value = self.read(value);
                self.out.store(sort, value, address, to.bit_offset);
            }
            Action::Copy {
                to,
                from,
                size: Operand::Constant(size),
            } => {
                let (to, from) = (self.read(to), self.read(from));
                self.out.copy(to, from, size.bits() as u64);
            }
            Action::Copy { to, from, size } => {
                let arguments = self.read_all(&[to, from, size]);
                self.out.call_own(libc::memmove as _, &arguments, None);
            }
            Action::Fill { to, byte, size } => {
                let mut arguments = self.read_all(&[to, byte, size]);
                arguments[1] = self.out.ins().uextend(I64, arguments[1]);
                self.out.call_own(libc::memset as _, &arguments, None);
            }
            Action::Allocate {
                size,
                storage: Storage::Stack,
                ..
            } => {
                let arguments = [self.array_list()?, self.read(size)];
                return self
                    .out
                    .call_own(runtime::allocate as _, &arguments, Some(I64));
            }
            Action::Free {
                pointer,
                storage: Storage::Stack,
            } => {
                let arguments = [self.array_list()?, self.read(pointer)];
                self.out.call_own(runtime::free as _, &arguments, None);
            }
            Action::Call(ref call) => {
                self.counter = None;
                return self.call(call, listing, self.is_repeated);
            }
            Action::Choose { dest, .. } => return Some(self.read(Operand::Register(dest))),
            Action::Check {
                check: Check::Assertion | Check::ErrorCall | Check::Unreachable,
                holds,
            } => self.require(holds, |out| out.abort()),
            Action::Assume(holds) => {
                self.require(holds, |out| {
                    out.give_up("an assumption that is false", span)
                });
            }
            Action::Declare(_)
            | Action::Expire(_)
            | Action::Protect { .. }
            | Action::Check { .. } => {}
            Action::Input { .. } => self.out.give_up("a nondeterministic input", span),
            Action::Allocate { .. }
            | Action::Free { .. }
            | Action::GetRounding { .. }
            | Action::IsKnown { .. }
            | Action::SetRounding(_) => self.out.give_up("a model of the C library", span),
        }
        None
    }

    fn require(&mut self, holds: Operand, otherwise: impl FnOnce(&mut Emitter)) {
        let holds = self.read(holds);
        let fails = self.out.not(holds);
        self.out.unless(&[fails], None, |out| {
            otherwise(out);
            None
        });
    }

    fn array_list(&mut self) -> Option<Value> {
        let slot = self.arrays?;
        Some(self.out.ins().stack_addr(I64, slot, 0))
    }

    fn compute(&mut self, op: Op, operands: &[Operand], listing: Option<Listing>) -> Value {
        if let (Op::Float(float), &[Operand::Constant(value)], None) = (op, operands, listing)
            && !(op.rounds() && self.out.unit.uses_environment && !self.out.unit.rounds_upward)
            && !matches!(float, fpverify_cfa::FloatOp::RoundToIntegral(None))
        {
            let result = fpverify_cfa::eval(op, Default::default(), &[value]);
            return self.out.literal(result);
        }
        let values = self.read_all(operands);
        let sorts: Vec<Sort> = operands.iter().map(|own| self.body.sort(own)).collect();
        if let (Some(Listing::Operation(id)), Op::Float(op)) = (listing, op) {
            let result = self.out.operation(id, op, &values, &sorts);
            if self.out.unit.variant.watches {
                self.out.count(id, &mut self.counter);
                self.out.watch(id, operands, &values, &sorts, result);
            }
            return result;
        }
        let result = self.out.compute(op, &values, &sorts);
        if let Some(Listing::Decision(id)) = listing {
            self.out.record(id, result);
        }
        result
    }

    fn pointer(&mut self, op: PointerOp, operands: &[Operand], span: Span) -> Option<Value> {
        let values = self.read_all(operands);
        let (a, b) = (values[0], values[values.len() - 1]);
        Some(match op {
            PointerOp::Offset => self.out.ins().iadd(a, b),
            PointerOp::Difference => self.out.ins().isub(a, b),
            PointerOp::Eq => self.out.ins().icmp(IntCC::Equal, a, b),
            PointerOp::Lt => self.out.ins().icmp(IntCC::UnsignedLessThan, a, b),
            // Natively, all memory is one object.
            PointerOp::ToInt | PointerOp::FromInt | PointerOp::Position => a,
            PointerOp::SameObject => self.out.ins().icmp(IntCC::Equal, a, a),
            PointerOp::Shadow | PointerOp::IsAligned => {
                unreachable!("only a verified program has these")
            }
            PointerOp::ObjectSize => {
                self.out.give_up("the size of an object", span);
                return None;
            }
        })
    }

    fn terminator(&mut self, terminator: &Terminator) {
        match terminator.transfer {
            Transfer::Jump(target) if self.is_short_test(target) => self.content(target),
            Transfer::Jump(target) => {
                let target = self.target(target);
                self.out.ins().jump(target, &[]);
            }
            Transfer::Branch {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.read(condition);
                let (then, otherwise) = (self.target(then), self.target(otherwise));
                self.out.ins().brif(condition, then, &[], otherwise, &[]);
            }
            Transfer::Return(value) => {
                let result = self
                    .out
                    .unit
                    .result_sort(self.function)
                    .map(|sort| match value {
                        Some(value) => self.read(value),
                        None => self.out.bits(machine_type(sort), 0),
                    });
                if let Some(list) = self.array_list() {
                    self.out.call_own(runtime::release as _, &[list], None);
                }
                match self.exit {
                    Exit::Return => _ = self.out.ins().return_(result.as_slice()),
                    Exit::Jump(caller) => self.out.jump(caller, result),
                    Exit::Fall(_) => self.exit = Exit::Fall(result),
                }
            }
            Transfer::Exit => {
                self.out.abort();
                self.out.trap();
            }
            Transfer::Unsupported(ref what) => {
                self.out.give_up(what, terminator.span);
                self.out.trap();
            }
        }
    }
}

impl Emitter<'_, '_> {
    fn abort(&mut self) {
        self.call_own(libc::abort as _, &[], None);
    }
}
