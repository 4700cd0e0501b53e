//! Functions that return an input, and fill with inputs what their arguments point to.

use super::builder::Builder;
use super::error::EntryError;
use super::reach::{Stretch, Tracer};
use super::spec::InputSpec;
use super::start::is_aggregate;
use crate::pass::definitions::Definitions;
use crate::pass::emit::{Emitter, truth};
use crate::{
    Access, Action, Body, CType, Function, FunctionId, Instruction, Op, Operand, PointerOp,
    Program, Sort, Transfer, TypeId,
};
use rustc_hash::FxHashMap;

/// The most elements that are filled by straight code, and so are named by their index.
const MAX_UNROLLED: u64 = 256;

/// Makes stubs of the functions of this name. Tells whether there is one.
pub fn stub(program: &mut Program, name: &str, spec: &mut InputSpec) -> Result<bool, EntryError> {
    let functions: Vec<_> = program.functions_named(name).collect();
    for &id in &functions {
        Stubber::new(program, id, name, spec).replace()?;
    }
    Ok(!functions.is_empty())
}

/// Makes a stub of one of an entry's [callbacks](super::Entry::callbacks).
pub fn stub_callback(
    program: &mut Program,
    id: FunctionId,
    name: &str,
    spec: &mut InputSpec,
) -> Result<(), EntryError> {
    Stubber::new(program, id, name, spec).replace()
}

/// An argument that a stub may write through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Output {
    /// Its position in the call as C writes it, from 0.
    position: usize,
    stretch: Stretch,
    /// Whether it may point to a constant, as a `char *` does to a literal.
    may_be_constant: bool,
}

struct Stubber<'a> {
    program: &'a mut Program,
    id: FunctionId,
    name: &'a str,
    spec: &'a mut InputSpec,
    byte: TypeId,
    /// For each type that calls assume, the function that gives the result.
    results: FxHashMap<TypeId, FunctionId>,
    writers: FxHashMap<Output, FunctionId>,
}

impl<'a> Stubber<'a> {
    fn new(
        program: &'a mut Program,
        id: FunctionId,
        name: &'a str,
        spec: &'a mut InputSpec,
    ) -> Self {
        let (byte, (results, writers)) =
            (program.types.table.push(CType::BYTE), Default::default());
        Self {
            program,
            id,
            name,
            spec,
            byte,
            results,
            writers,
        }
    }

    /// A direct call shows what its arguments point to, and so gets code of its own. The function's
    /// own body serves the calls through pointers.
    fn replace(mut self) -> Result<(), EntryError> {
        self.program.functions[self.id].body = None;
        for caller in self.program.functions.ids() {
            self.replace_calls(caller)?;
        }
        let ty = self.program.functions[self.id].signature;
        let mut writers = Vec::new();
        for (position, at, element) in self.writable(ty) {
            let output = Output {
                position,
                stretch: Stretch {
                    element,
                    count: None,
                },
                may_be_constant: true,
            };
            writers.push((self.writer(output)?, at));
        }
        let body = self.result_body(ty, &writers)?;
        let function = &mut self.program.functions[self.id];
        (function.body, function.is_model) = (Some(body), true);
        Ok(())
    }

    /// The parameters that point to what is not `const`: the position in C and among the call's
    /// arguments, and the type pointed to.
    fn writable(&self, ty: TypeId) -> Vec<(usize, usize, TypeId)> {
        let signature = self.program.types.signature(ty).clone();
        let hidden = usize::from(is_aggregate(self.program, signature.result));
        let parameters = signature.parameters.iter().enumerate();
        let parameters =
            parameters.filter(|(position, _)| !signature.reads_only.contains(position));
        parameters
            .filter_map(|(position, &ty)| Some((position, position + hidden, self.pointee(ty)?)))
            .collect()
    }

    fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        let types = &self.program.types;
        match types[ty] {
            CType::Pointer(to) if matches!(types[to], CType::Function(_)) => None,
            CType::Pointer(to) if types[to] == CType::Void || types.size(to) == 0 => {
                Some(self.byte)
            }
            CType::Pointer(to) => Some(to),
            _ => None,
        }
    }

    fn replace_calls(&mut self, caller: FunctionId) -> Result<(), EntryError> {
        let stubbed = Operand::Function(self.id);
        let is_site =
            |action: &Action| matches!(action, Action::Call(call) if call.callee == stubbed);
        let Some(mut body) = self.program.functions[caller]
            .body
            .take_if(|body| body.actions().any(is_site))
        else {
            return Ok(());
        };
        let mut outputs = self.outputs_of_calls(&body).into_iter();
        for block in body.blocks.iter_mut() {
            for Instruction { mut action, span } in std::mem::take(&mut block.instructions) {
                if let Action::Call(call) = &mut action
                    && call.callee == stubbed
                {
                    for (pointer, output) in outputs.next().expect("each call has an entry") {
                        let writer = self.writer(output)?;
                        let action = call_of(self.program, writer, pointer);
                        block.instructions.push(Instruction { action, span });
                    }
                    call.callee = Operand::Function(self.result(call.signature)?);
                }
                block.instructions.push(Instruction { action, span });
            }
        }
        self.program.functions[caller].body = Some(body);
        Ok(())
    }

    /// For each direct call, in order, the pointers that it may write through.
    fn outputs_of_calls(&self, body: &Body) -> Vec<Vec<(Operand, Output)>> {
        let tracer = Tracer {
            program: self.program,
            body,
            definitions: Definitions::new(body),
        };
        let output = |(position, pointer, pointee)| {
            let may_be_constant = match tracer.definitions.root(pointer) {
                Operand::Global(global) if self.program.globals[global].read_only => return None,
                Operand::Slot(slot) if body.slots[slot].read_only => return None,
                Operand::Null | Operand::Function(_) => return None,
                root => matches!(root, Operand::Register(_)),
            };
            let stretch = tracer.stretch(pointer, pointee);
            Some((
                pointer,
                Output {
                    position,
                    stretch,
                    may_be_constant,
                },
            ))
        };
        // The arguments for `...` are stored in a slot just before the call.
        let (mut packed, mut all) = (FxHashMap::default(), Vec::new());
        for action in body.actions() {
            match action {
                Action::Store {
                    to:
                        Access {
                            address,
                            bit_offset,
                            ..
                        },
                    value,
                } => _ = packed.insert((*address, *bit_offset), *value),
                Action::Call(call) if call.callee == Operand::Function(self.id) => {
                    let named = self.writable(call.signature).into_iter();
                    let named = named
                        .map(|(position, at, pointee)| (position, call.arguments[at], pointee));
                    let signature = self.program.types.signature(call.signature);
                    let first = signature.parameters.len();
                    let rest =
                        call.packed
                            .iter()
                            .zip(first..)
                            .filter_map(|(&(ty, offset), position)| {
                                Some((
                                    position,
                                    *packed.get(&(*call.arguments.last()?, 8 * offset))?,
                                    self.pointee(ty)?,
                                ))
                            });
                    all.push(named.chain(rest).filter_map(output).collect());
                }
                _ => {}
            }
        }
        all
    }

    fn add(&mut self, name: String, signature: TypeId, body: Body) -> FunctionId {
        let span = self.program.functions[self.id].span;
        self.program.functions.push(Function {
            name,
            signature,
            span,
            body: Some(body),
            is_model: true,
        })
    }

    /// The stub for the calls that assume this type, which differs where there is no prototype.
    fn result(&mut self, ty: TypeId) -> Result<FunctionId, EntryError> {
        if let Some(&known) = self.results.get(&ty) {
            return Ok(known);
        }
        let body = self.result_body(ty, &[])?;
        let id = self.add(self.name.into(), ty, body);
        Ok(*self.results.entry(ty).or_insert(id))
    }

    /// Hands some parameters to their writers, and returns an input.
    fn result_body(
        &mut self,
        ty: TypeId,
        writers: &[(FunctionId, usize)],
    ) -> Result<Body, EntryError> {
        let signature = self.program.types.signature(ty).clone();
        let hidden = is_aggregate(self.program, signature.result).then_some(Sort::Pointer);
        let declared = signature
            .parameters
            .iter()
            .map(|&ty| self.program.types.sort(ty).unwrap_or(Sort::Pointer));
        let sorts: Vec<_> = hidden
            .into_iter()
            .chain(declared)
            .chain(signature.variadic.then_some(Sort::Pointer))
            .collect();
        let name = format!("{}()", self.name);
        self.body(&name, &sorts, |builder, parameters| {
            for &(writer, at) in writers {
                builder
                    .out
                    .push(call_of(builder.program, writer, parameters[at]));
            }
            match hidden {
                Some(_) => builder
                    .fill_at(parameters[0], signature.result)
                    .map(|()| None),
                None if builder.program.types[signature.result] == CType::Void => Ok(None),
                None => Ok(Some(builder.scalar(signature.result)?.0)),
            }
        })
    }

    /// The function that fills what one argument points to.
    fn writer(&mut self, output: Output) -> Result<FunctionId, EntryError> {
        if let Some(&known) = self.writers.get(&output) {
            return Ok(known);
        }
        let Stretch { element, count } = output.stretch;
        let name = format!("{}().argument{}", self.name, output.position + 1);
        let ty = match count {
            Some(length @ 2..=MAX_UNROLLED) => self.program.types.table.push(CType::Array {
                element,
                length: Some(length),
            }),
            _ => element,
        };
        let body = self.body(&name, &[Sort::Pointer], |builder, parameters| {
            let (pointer, mut tests) = (parameters[0], Vec::new());
            if output.may_be_constant {
                let is_writable = is_writable(builder.program, &mut builder.out, pointer);
                tests.push(builder.test(is_writable));
            }
            match count {
                Some(..=MAX_UNROLLED) => builder.fill_at(pointer, ty)?,
                _ => fill_rest(builder, pointer, output.stretch)?,
            }
            builder.skip_to_here(tests);
            Ok(None)
        })?;
        let takes_pointer = crate::Signature {
            result: self.program.types.table.push(CType::Void),
            parameters: vec![self.program.types.table.push(CType::Pointer(element))],
            reads_only: Vec::new(),
            variadic: false,
        };
        let signature = self
            .program
            .types
            .table
            .push(CType::Function(takes_pointer));
        let id = self.add(name, signature, body);
        Ok(*self.writers.entry(output).or_insert(id))
    }

    /// A body whose inputs are parts of a variable of this name.
    fn body(
        &mut self,
        name: &str,
        sorts: &[Sort],
        write: impl FnOnce(&mut Builder, &[Operand]) -> Result<Option<Operand>, EntryError>,
    ) -> Result<Body, EntryError> {
        let mut registers = Default::default();
        let mut builder = Builder::new(self.program, self.id, self.spec, &mut registers);
        builder.is_outside = true;
        builder.begin(name, builder.out.span);
        let parameters: Vec<_> = sorts
            .iter()
            .map(|&sort| builder.out.temporary(sort))
            .collect();
        let operands: Vec<_> = parameters.iter().copied().map(Operand::Register).collect();
        let value = write(&mut builder, &operands)?;
        let applied = builder.lookup.applied();
        let (_, body, _) = builder.finish(Transfer::Return(value));
        self.spec.applied = applied;
        Ok(Body { parameters, ..body })
    }
}

fn call_of(program: &Program, writer: FunctionId, pointer: Operand) -> Action {
    let signature = program.functions[writer].signature;
    Action::call(None, writer, vec![pointer], signature)
}

/// Whether a pointer is tied to an object, and to no static one that is constant.
fn is_writable(program: &Program, out: &mut Emitter, pointer: Operand) -> Operand {
    let constants = program
        .globals
        .entries()
        .filter(|(_, global)| global.read_only);
    let excluded = constants
        .map(|(id, _)| Operand::Global(id))
        .chain([Operand::Null]);
    excluded.fold(truth(true), |so_far, other| {
        let is_same = out.pointer(
            PointerOp::SameObject,
            &[pointer, other],
            program.types.target,
        );
        out.and_not(so_far, is_same)
    })
}

/// Fills one element after another, to the end of the stretch or else of the object.
fn fill_rest(
    builder: &mut Builder,
    pointer: Operand,
    Stretch { element, count }: Stretch,
) -> Result<(), EntryError> {
    let (target, size) = (
        builder.program.types.target,
        builder.program.types.size(element),
    );
    let room = match count {
        Some(count) => builder.word(count * size),
        None => {
            let [whole, before] = [PointerOp::ObjectSize, PointerOp::Position]
                .map(|op| builder.out.pointer(op, &[pointer], target));
            builder.out.compute(Op::Sub, &[whole, before])
        }
    };
    let dest = builder.out.temporary(Sort::Int(target.pointer_width()));
    builder.out.assign(dest, builder.word(0));
    let (head, done) = (builder.start_block(), Operand::Register(dest));
    let value = builder.out.compute(Op::Add, &[done, builder.word(size)]);
    let is_over = builder.out.compute(Op::SLt, &[room, value]);
    let fits = builder.out.not(is_over);
    let test = builder.test(fits);
    let address = builder
        .out
        .pointer(PointerOp::Offset, &[pointer, done], target);
    builder.fill_at(address, element)?;
    builder.out.assign(dest, value);
    builder.end_block(Transfer::Jump(head));
    builder.skip_to_here(vec![test]);
    Ok(())
}
