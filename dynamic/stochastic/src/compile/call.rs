//! Calls: within the program, out to C, and in from C.

use super::body::{Exit, Translator, translate};
use super::emitter::{Emitter, OWN_MEMORY, machine_type};
use crate::abi::{self, INTEGERS, Layout, Piece, STACK, STACK_BYTES, VECTORS, X87_COUNT};
use crate::catalog::Listing;
use crate::gates::{self, STUB_BYTES};
use crate::image::returns_twice;
use crate::runtime;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use cranelift_module::Module;
use fpverify_cfa::{Body, CType, Call, FunctionId, Operand, Sort, Transfer, TypeId, Types};

impl Translator<'_, '_, '_> {
    pub fn call(
        &mut self,
        call: &Call,
        listing: Option<Listing>,
        is_repeated: bool,
    ) -> Option<Value> {
        let arguments = self.read_all(&call.arguments);
        let callee = self.read(call.callee);
        let out = &mut *self.out;
        let caller = match listing {
            Some(Listing::Call(id)) if out.unit.variant.follows_calls => {
                let words = out.serve(&[], move |words| {
                    words[0] = runtime::with(|state| state.tracker.call(id)) as u128;
                });
                Some(out.ins().load(I64, OWN_MEMORY, words, 0))
            }
            _ => None,
        };
        let result = out.transfer(call, callee, &arguments, is_repeated);
        if let Some(caller) = caller {
            out.serve(&[caller], |words| {
                runtime::with(|state| state.tracker.enter(words[0] as usize));
            });
        }
        result
    }
}

impl<'i> Emitter<'_, 'i> {
    fn types(&self) -> &'i Types {
        &self.unit.image.program.types
    }

    fn transfer(
        &mut self,
        call: &Call,
        callee: Value,
        arguments: &[Value],
        is_repeated: bool,
    ) -> Option<Value> {
        let (image, types) = (self.unit.image, self.types());
        let result = types.sort(abi::signature(types, call.signature).result);
        let result = result.map(machine_type);
        if let Operand::Function(id) = call.callee {
            let function = &image.program.functions[id];
            let given: Vec<_> = arguments.iter().map(|&value| self.type_of(value)).collect();
            let Some(body) = &function.body else {
                return match returns_twice(&function.name) {
                    true => self.call_directly(callee, arguments, result),
                    false => self.call_c(call, callee, arguments),
                };
            };
            if self.unit.signature_of(id) == super::signature_on(&given, result) {
                return match is_repeated && self.inlining.admits(image.program, body) {
                    true => self.inline(id, body, arguments, result),
                    false => self.call_compiled(id, arguments),
                };
            }
            let function = self.reference_to(id);
            let address = self.ins().func_addr(I64, function);
            return self.call_directly(address, arguments, result);
        }
        // A pointer to one of the program's own stubs needs no trip through C.
        let first = self.word(image.stubs.address());
        let distance = self.ins().isub(callee, first);
        let span = STUB_BYTES as i64 * image.program.functions.len() as i64;
        let is_own = self
            .ins()
            .icmp_imm_u(IntCC::UnsignedLessThan, distance, span);
        let own = |out: &mut Self| {
            let table = out.pointer_to(out.unit.bodies.as_ptr());
            let offset = out.ins().udiv_imm_u(distance, STUB_BYTES as i64 / 8);
            let entry = out.ins().iadd(table, offset);
            let body = out.ins().load(I64, OWN_MEMORY, entry, 0);
            out.call_directly(body, arguments, result)
        };
        self.either(is_own, own, |out| out.call_c(call, callee, arguments))
    }

    fn inline(
        &mut self,
        id: FunctionId,
        body: &Body,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let exit = match body.blocks[body.entry()].terminator.transfer {
            Transfer::Return(_) => Exit::Fall(None),
            _ => Exit::Jump(self.builder.create_block()),
        };
        self.inlining.depth += 1;
        let exit = translate(self, id, body, arguments, exit);
        self.inlining.depth -= 1;
        match exit {
            Exit::Fall(result) => result,
            Exit::Jump(after) => {
                self.enter(after);
                result.map(|ty| self.builder.append_block_param(after, ty))
            }
            Exit::Return => unreachable!("the exit keeps its kind"),
        }
    }

    fn reference_to(&mut self, id: FunctionId) -> cranelift_codegen::ir::FuncRef {
        let function = self.unit.functions[&id];
        let module = &mut self.unit.module;
        module.declare_func_in_func(function, self.builder.func)
    }

    fn call_compiled(&mut self, id: FunctionId, arguments: &[Value]) -> Option<Value> {
        let function = self.reference_to(id);
        let call = self.ins().call(function, arguments);
        self.builder.inst_results(call).first().copied()
    }

    fn call_c(&mut self, call: &Call, callee: Value, mut arguments: &[Value]) -> Option<Value> {
        let types = self.types();
        let signature = abi::signature(types, call.signature);
        let layout = Layout::new(types, signature, call.packed.iter().map(|&(ty, _)| ty));
        let frame = self.scratch(STACK + layout.stack_bytes);
        let returns_aggregate = abi::is_aggregate(types, signature.result);
        let destination = returns_aggregate
            .then(|| arguments.split_off_first())
            .flatten();
        if let Some(&destination) = destination.filter(|_| layout.result_in_memory) {
            self.store(Sort::Pointer, destination, frame, 8 * INTEGERS);
        }
        let (named, rest) = layout.arguments.split_at(signature.parameters.len());
        for ((&ty, &value), pieces) in signature.parameters.iter().zip(arguments).zip(named) {
            self.put(ty, value, pieces, frame);
        }
        for (&(ty, offset), pieces) in call.packed.iter().zip(rest) {
            let mut value = self.offset(arguments[arguments.len() - 1], offset);
            if let Some(sort) = types.sort(ty) {
                value = self.load(sort, value, 0);
            }
            self.put(ty, value, pieces, frame);
        }
        self.call_out(frame, callee, layout.stack_bytes, layout.x87_results);
        if let Some(&destination) = destination {
            self.gather(destination, &layout.result, frame);
        }
        let sort = types.sort(signature.result)?;
        Some(self.load(sort, frame, 8 * layout.result[0].at))
    }

    fn call_out(&mut self, frame: Value, callee: Value, stack_bytes: u64, x87_results: u64) {
        for (offset, number) in [(STACK_BYTES, stack_bytes), (X87_COUNT, x87_results)] {
            let number = self.word(number);
            self.store(Sort::Pointer, number, frame, 8 * offset);
        }
        self.call_own(gates::call_out as _, &[frame, callee], None);
    }

    /// Writes a scalar, or the aggregate that `value` points to, into a frame.
    fn put(&mut self, ty: TypeId, value: Value, pieces: &[Piece], frame: Value) {
        let Some(sort) = self.types().sort(ty) else {
            for piece in pieces {
                let (to, from) = (
                    self.offset(frame, piece.at),
                    self.offset(value, piece.within),
                );
                self.copy(to, from, piece.bytes);
            }
            return;
        };
        let at = pieces[0].at;
        match sort {
            // A whole register is read back, which is quick only if as much was written.
            Sort::F32 | Sort::F64 if at < STACK => {
                self.ins().store(OWN_MEMORY, value, frame, at as i32);
            }
            Sort::Int(..64) => {
                let signed = matches!(self.types()[ty], CType::Int { signed: true, .. });
                let widened = self.resize_integer(value, I64, signed);
                self.store(Sort::Int(64), widened, frame, 8 * at);
            }
            _ => self.store(sort, value, frame, 8 * at),
        }
    }

    /// Copies an aggregate out of a frame.
    fn gather(&mut self, destination: Value, pieces: &[Piece], frame: Value) {
        for piece in pieces {
            let to = self.offset(destination, piece.within);
            let from = self.offset(frame, piece.at);
            self.copy(to, from, piece.bytes);
        }
    }

    /// Calls the version of a libm function for the type of the first operand.
    pub fn call_libm(&mut self, name: &str, operands: &[Value]) -> Value {
        let suffix = if self.type_of(operands[0]) == F32X4 {
            "f"
        } else {
            ""
        };
        let function = self.import(&format!("{name}{suffix}"));
        self.call_on_floats(function, operands)[0]
    }

    /// Calls C with floats and at most one integer, and gives both of its result registers.
    pub fn call_on_floats(&mut self, callee: Value, arguments: &[Value]) -> [Value; 2] {
        let frame = self.scratch(STACK);
        for (&argument, vector) in arguments.iter().zip((VECTORS..).step_by(16)) {
            let is_float = self.type_of(argument).is_vector();
            let at = if is_float { vector } else { INTEGERS };
            self.ins().store(OWN_MEMORY, argument, frame, at as i32);
        }
        self.call_out(frame, callee, 0, 0);
        let sort = if self.type_of(arguments[0]) == F32X4 {
            Sort::F32
        } else {
            Sort::F64
        };
        [VECTORS, VECTORS + 16].map(|at| self.load(sort, frame, 8 * at))
    }

    /// The body of the function that calls `id` on the frame of a call from C.
    pub fn adapt(&mut self, id: FunctionId) {
        let (types, function) = (self.types(), &self.unit.image.program.functions[id]);
        let signature = abi::signature(types, function.signature);
        if signature.variadic {
            self.give_up("a variadic function that a library calls", function.span);
            return self.trap();
        }
        let layout = Layout::new(types, signature, std::iter::empty());
        let frame = self.parameters[0];
        let object = |out: &mut Self, ty| {
            let slot = out.slot(types.size(ty));
            out.ins().stack_addr(I64, slot, 0)
        };
        let destination =
            abi::is_aggregate(types, signature.result).then(|| match layout.result_in_memory {
                true => self.load(Sort::Pointer, frame, 8 * INTEGERS),
                false => object(self, signature.result),
            });
        let mut arguments = Vec::from_iter(destination);
        for (&ty, pieces) in signature.parameters.iter().zip(&layout.arguments) {
            arguments.push(match types.sort(ty) {
                Some(sort) => self.load(sort, frame, 8 * pieces[0].at),
                None => {
                    let copy = object(self, ty);
                    self.gather(copy, pieces, frame);
                    copy
                }
            });
        }
        if let Some(result) = self.call_compiled(id, &arguments).or(destination) {
            self.put(signature.result, result, &layout.result, frame);
        }
        let count = self.word(layout.x87_results);
        self.store(Sort::Pointer, count, frame, 8 * X87_COUNT);
        self.ins().return_(&[]);
    }
}
