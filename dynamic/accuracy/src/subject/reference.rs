//! An entry that calls another function in place of the one under study.

use super::code::floats_in;
use super::misfit::Misfit;
use fpverify_cfa::pass::Emitter;
use fpverify_cfa::{
    Action, Body, CType, Call, FloatOp, Format, FunctionId, Instruction, LibmFunction, Op, Operand,
    Program, Sort, Span, TypeId, Types,
};

/// What gives the right results.
#[derive(Clone, Copy, Debug)]
pub enum Reference {
    /// A function of the program, with exact operations.
    Function(FunctionId),
    /// A function of mathematics.
    Operation(FloatOp),
}

impl Reference {
    /// The function of mathematics that `math.h` has under this name, in any precision.
    pub fn of_library(name: &str) -> Option<Self> {
        let libm = LibmFunction::ALL.iter();
        let libm = libm.map(|&function| (function.name(), FloatOp::Libm(function)));
        let mut all = libm.chain([("sqrt", FloatOp::Sqrt), ("fma", FloatOp::Fma)]);
        let found = all.find(|(stem, _)| matches!(name.strip_prefix(stem), Some("" | "f" | "l")));
        found.map(|(_, op)| Self::Operation(op))
    }

    /// A copy of an entry, with the same registers for its inputs and outputs, that calls this in
    /// place of `callee`.
    pub(super) fn entry(
        self,
        program: &Program,
        entry: &Body,
        callee: FunctionId,
    ) -> Result<Body, Misfit> {
        let mut body = entry.clone();
        for block in body.blocks.iter_mut() {
            let mut out = Emitter::new(&mut body.registers, Span::default());
            for Instruction { action, span } in std::mem::take(&mut block.instructions) {
                out.span = span;
                match action {
                    Action::Call(call) if call.callee == Operand::Function(callee) => {
                        redirect(&mut out, program, &call, self)?
                    }
                    other => out.push(other),
                }
            }
            block.instructions = out.instructions;
        }
        Ok(body)
    }
}

fn redirect(
    out: &mut Emitter,
    program: &Program,
    call: &Call,
    to: Reference,
) -> Result<(), Misfit> {
    let found = match to {
        Reference::Function(function) => call_instead(out, program, call, function)?,
        Reference::Operation(op) => Some(operate(out, call, op)?),
    };
    if let Some((dest, found)) = call.dest.zip(found) {
        let value = converted(out, found, out.registers[dest].sort);
        out.assign(dest, value);
    }
    Ok(())
}

/// A float in another format, which leaves it as it is when operations are exact.
fn converted(out: &mut Emitter, operand: Operand, sort: Sort) -> Operand {
    let (Sort::Float(format), true) = (sort, out.sort(operand) != sort) else {
        return operand;
    };
    out.compute(Op::Float(FloatOp::Convert(format)), &[operand])
}

fn operate(out: &mut Emitter, call: &Call, op: FloatOp) -> Result<Operand, Misfit> {
    let result = call.dest.map(|dest| out.registers[dest].sort);
    let formats = call.arguments.iter().map(|&it| out.sort(it).format());
    let formats: Option<Vec<Format>> = formats.collect();
    let (Some(sort), Some(true)) = (result, formats.map(|all| all.len() == op.arity())) else {
        return Err(Misfit::Operands(op.arity()));
    };
    let operands = call.arguments.iter().map(|&it| converted(out, it, sort));
    let operands: Vec<_> = operands.collect();
    Ok(out.define(sort, |dest| Action::compute(dest, Op::Float(op), &operands)))
}

fn call_instead(
    out: &mut Emitter,
    program: &Program,
    call: &Call,
    function: FunctionId,
) -> Result<Option<Operand>, Misfit> {
    let (types, signature) = (&program.types, program.functions[function].signature);
    let (own, other) = (types.signature(call.signature), types.signature(signature));
    let mut pairs = own.parameters.iter().zip(&other.parameters);
    let is_ignored = |ty| types[ty] == CType::Void || matches!(types.sort(ty), Some(Sort::Int(_)));
    if (own.parameters.len(), own.variadic) != (other.parameters.len(), other.variadic)
        || !pairs.all(|(&own, &other)| are_alike(types, own, other))
        || !(are_alike(types, own.result, other.result)
            || is_ignored(own.result) && is_ignored(other.result))
    {
        return Err(Misfit::Signature);
    }
    let callee = program.functions[function].body.iter();
    let sorts = callee.flat_map(|body| body.parameters.iter().map(|&p| body.registers[p].sort));
    let arguments = call.arguments.iter().zip(sorts);
    let arguments = arguments
        .map(|(&it, sort)| converted(out, it, sort))
        .collect();
    let result = call.dest.and(types.sort(other.result));
    let dest = result.map(|sort| out.temporary(sort));
    out.push(Action::call(dest, function, arguments, signature));
    Ok(dest.map(Operand::Register))
}

/// Whether both are floats, or else hold or point to the same floats in as many bytes.
fn are_alike(types: &Types, a: TypeId, b: TypeId) -> bool {
    let shape = |ty| {
        let object = match types[ty] {
            CType::Float { .. } => return None,
            CType::Pointer(target) => target,
            _ => ty,
        };
        let floats = floats_in(types, object, String::new()).into_iter();
        let floats: Vec<_> = floats.map(|(_, sort, offset)| (sort, offset)).collect();
        Some((types.sort(ty), types.size(object), floats))
    };
    shape(a) == shape(b)
}
