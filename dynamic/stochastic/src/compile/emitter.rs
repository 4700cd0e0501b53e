//! The instructions of one function, as they are being written.

use super::inline::Inlining;
use super::{Unit, signature_on};
use crate::gates::{self, Service};
use crate::{Note, runtime};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8, I64, I128};
use cranelift_codegen::ir::{
    Block, BlockArg, Endianness, InstBuilder, MemFlagsData, StackSlot, StackSlotData,
    StackSlotKind, TrapCode, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};
use fpverify_cfa::{self as cfa, Operand, Sort, Span};

/// Memory that the program may name, with no promise of alignment.
pub(super) const ANY_MEMORY: MemFlagsData = MemFlagsData::new();
/// Memory of the runtime.
pub(super) const OWN_MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();
/// Memory that does not change while compiled code runs.
pub(super) const FIXED_MEMORY: MemFlagsData = OWN_MEMORY.with_readonly().with_can_move();

/// What holds a scalar. An integer is padded with zeros, and so is a float that the processor
/// lacks. `float` and `double` are the first lane of a vector, where masks and bit operations are
/// at hand; what the other lanes hold has no meaning.
pub(super) fn machine_type(sort: Sort) -> Type {
    match sort {
        Sort::Pointer => I64,
        Sort::F32 => F32X4,
        Sort::F64 => F64X2,
        _ => integer_type(sort.width()),
    }
}

pub(super) fn integer_type(width: u32) -> Type {
    Type::int(width.next_power_of_two().max(8) as u16).expect("no scalar has over 128 bits")
}

pub(super) struct Emitter<'a, 'i> {
    pub builder: FunctionBuilder<'a>,
    pub unit: &'a mut Unit<'i>,
    /// The function's own parameters.
    pub parameters: Vec<Value>,
    /// A random place in the table of coins, and how many have been read from there.
    pub coins: Option<(Value, u32)>,
    /// The literal floats that are 1, 2, 4 and so on.
    pub whole_powers: rustc_hash::FxHashSet<Value>,
    pub inlining: Inlining,
    /// Room for the arguments of one call at a time.
    scratch: Option<StackSlot>,
    /// Whether the code being written rarely runs, and so belongs out of the way.
    is_rare: bool,
}

impl<'a, 'i> Emitter<'a, 'i> {
    pub fn new(mut builder: FunctionBuilder<'a>, unit: &'a mut Unit<'i>) -> Self {
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        Self {
            parameters: builder.block_params(entry).into(),
            builder,
            unit,
            coins: None,
            whole_powers: Default::default(),
            inlining: Inlining::default(),
            scratch: None,
            is_rare: false,
        }
    }

    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'a> {
        self.builder.ins()
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    /// The value of any machine type with these bits.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        if ty.is_vector() {
            let pool = &mut self.builder.func.dfg.constants;
            let constant = pool.insert(bits.to_le_bytes()[..].into());
            return self.ins().vconst(ty, constant);
        }
        if ty == I128 {
            let [low, high] = [bits, bits >> 64].map(|half| self.word(half as u64));
            return self.ins().iconcat(low, high);
        }
        let kept = bits as u64 & u64::MAX >> (64 - ty.bits());
        self.ins().iconst(ty, kept as i64)
    }

    pub fn word(&mut self, number: u64) -> Value {
        self.ins().iconst(I64, number as i64)
    }

    pub fn pointer_to<T>(&mut self, pointer: *const T) -> Value {
        self.word(pointer as u64)
    }

    pub fn literal(&mut self, value: cfa::Value) -> Value {
        let literal = self.bits(machine_type(value.sort()), value.bits());
        let number = match value.sort() {
            Sort::F32 => value.to_f32().into(),
            Sort::F64 => value.to_f64(),
            _ => return literal,
        };
        if (1.0..f64::INFINITY).contains(&number) && number.to_bits() << 12 == 0 {
            self.whole_powers.insert(literal);
        }
        literal
    }

    /// The same bits as another type.
    pub fn recast(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        let order = MemFlagsData::new().with_endianness(Endianness::Little);
        self.ins().bitcast(ty, order, value)
    }

    /// The address of a static object or function.
    pub fn address_of(&mut self, operand: Operand) -> Value {
        match self.unit.image.locate(operand) {
            Ok(address) => self.word(address),
            Err(name) => self.import(name),
        }
    }

    pub fn import(&mut self, name: &str) -> Value {
        let word = self.word(self.unit.image.import(name));
        self.ins().load(I64, FIXED_MEMORY, word, 0)
    }

    /// A new object on the stack. Cranelift refuses a function whose frame is too large.
    pub fn slot(&mut self, bytes: u64) -> StackSlot {
        let bytes = bytes.min(1 << 31) as u32;
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 4);
        self.builder.create_sized_stack_slot(data)
    }

    /// The address of this many bytes, which are good until the next call of this.
    pub fn scratch(&mut self, bytes: u64) -> Value {
        let slot = self.scratch.unwrap_or_else(|| self.slot(0));
        self.scratch = Some(slot);
        let size = &mut self.builder.func.sized_stack_slots[slot].size;
        *size = bytes.clamp((*size).into(), 1 << 31) as u32;
        self.ins().stack_addr(I64, slot, 0)
    }

    /// Calls code that expects the rounding mode of compiled code, or does not care.
    pub fn call_directly(
        &mut self,
        target: Value,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let parameters: Vec<_> = arguments.iter().map(|&value| self.type_of(value)).collect();
        let signature = signature_on(&parameters, result);
        let signature = self.builder.import_signature(signature);
        let call = self.ins().call_indirect(signature, target, arguments);
        self.builder.inst_results(call).first().copied()
    }

    /// As [`Self::call_directly`], for a function of this process.
    pub fn call_own(
        &mut self,
        function: *const (),
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let target = self.pointer_to(function);
        self.call_directly(target, arguments, result)
    }

    /// Has `service` run on up to four values, and gives the address of what it leaves.
    pub fn serve(
        &mut self,
        arguments: &[Value],
        service: impl Fn(&mut [u128; 4]) + Send + Sync + 'static,
    ) -> Value {
        let words = self.scratch(size_of::<[u128; 4]>() as u64);
        for (&argument, offset) in arguments.iter().zip((0..).step_by(16)) {
            self.ins().store(OWN_MEMORY, argument, words, offset);
        }
        let address = self.pointer_to(Box::into_raw(Box::<Service>::new(Box::new(service))));
        let mut signature = signature_on(&[I64, I64], None);
        signature.call_conv = CallConv::PreserveAll;
        let signature = self.builder.import_signature(signature);
        let gate = self.pointer_to(gates::call_service as *const ());
        self.ins().call_indirect(signature, gate, &[address, words]);
        words
    }

    /// The result of a Rust function of values of these sorts.
    pub fn evaluate(
        &mut self,
        arguments: &[Value],
        sorts: &[Sort],
        result: Sort,
        function: impl Fn(&[cfa::Value]) -> cfa::Value + Send + Sync + 'static,
    ) -> Value {
        let sorts = sorts.to_vec();
        let words = self.serve(arguments, move |words| {
            let mut values = [cfa::Value::from(false); 4];
            for ((value, &sort), &bits) in values.iter_mut().zip(&sorts).zip(&*words) {
                *value = cfa::Value::new(sort, bits);
            }
            words[0] = function(&values[..sorts.len()]).bits();
        });
        self.ins().load(machine_type(result), OWN_MEMORY, words, 0)
    }

    /// Ends the run, which has reached something that cannot be run.
    pub fn give_up(&mut self, what: &str, span: Span) {
        let note = Note::Unsupported(what.into(), span);
        self.serve(&[], move |_| runtime::give_up(&note));
    }

    pub fn trap(&mut self) {
        self.ins().trap(TrapCode::unwrap_user(1));
    }

    /// Continues in a block that the present one need not come before.
    pub fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.coins = None;
    }

    /// Runs `then` or `otherwise`, which give results of one type or none.
    pub fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Option<Value>,
        otherwise: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let [yes, no, join] = [(); 3].map(|()| self.builder.create_block());
        self.ins().brif(condition, yes, &[], no, &[]);
        self.enter(yes);
        let first = then(self);
        self.jump(join, first);
        self.enter(no);
        let second = otherwise(self);
        self.jump(join, second);
        self.enter(join);
        first.map(|value| self.builder.append_block_param(join, self.type_of(value)))
    }

    /// Gives `usual`, unless one of `conditions` holds: then runs `rare`, which draws no coin.
    pub fn unless(
        &mut self,
        conditions: &[Value],
        usual: Option<Value>,
        rare: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let [aside, join] = [(); 2].map(|()| self.new_block());
        self.builder.set_cold_block(aside);
        for &condition in conditions {
            let next = self.new_block();
            self.ins().brif(condition, aside, &[], next, &[]);
            self.builder.switch_to_block(next);
        }
        self.jump(join, usual);
        let coins = self.coins;
        self.builder.switch_to_block(aside);
        let was_rare = std::mem::replace(&mut self.is_rare, true);
        let result = rare(self);
        self.is_rare = was_rare;
        self.jump(join, result);
        self.builder.switch_to_block(join);
        self.coins = coins;
        usual.map(|value| self.builder.append_block_param(join, self.type_of(value)))
    }

    fn new_block(&mut self) -> Block {
        let block = self.builder.create_block();
        if self.is_rare {
            self.builder.set_cold_block(block);
        }
        block
    }

    pub fn jump(&mut self, block: Block, argument: Option<Value>) {
        self.ins().jump(block, &argument.map(BlockArg::Value));
    }

    /// The truth value that is not this one.
    pub fn not(&mut self, truth: Value) -> Value {
        let zero = self.bits(I8, 0);
        self.ins()
            .icmp(cranelift_codegen::ir::condcodes::IntCC::Equal, truth, zero)
    }
}
