//! An entry that calls another function in place of the one under study.

use super::code::{compute, floats_in, signature_of};
use super::misfit::Misfit;
use fpverify_cfa::{
    Action, Body, CType, Call, FloatOp, Format, FunctionId, Instruction, LibmFunction, Op, Operand,
    Program, RegisterId, Sort, TypeId, Types,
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
        for (block, content) in entry.blocks.entries() {
            let mut rewriter = Rewriter {
                body: &mut body,
                actions: Vec::new(),
            };
            let mut instructions = Vec::new();
            for instruction in &content.instructions {
                match &instruction.action {
                    Action::Call(call) if call.callee == Operand::Function(callee) => {
                        rewriter.redirect(program, call, self)?
                    }
                    other => rewriter.actions.push(other.clone()),
                }
                let (actions, span) = (rewriter.actions.drain(..), instruction.span);
                instructions.extend(actions.map(|action| Instruction { action, span }));
            }
            body.blocks[block].instructions = instructions;
        }
        Ok(body)
    }
}

struct Rewriter<'b> {
    body: &'b mut Body,
    actions: Vec<Action>,
}

impl Rewriter<'_> {
    fn redirect(&mut self, program: &Program, call: &Call, to: Reference) -> Result<(), Misfit> {
        let found = match to {
            Reference::Function(function) => self.call(program, call, function)?,
            Reference::Operation(op) => Some(self.operate(call, op)?),
        };
        if let Some((dest, found)) = call.dest.zip(found) {
            let value = self.converted(Operand::Register(found), self.body.registers[dest].sort);
            self.actions.push(Action::Assign { dest, value });
        }
        Ok(())
    }

    /// A float in another format, which leaves it as it is when operations are exact.
    fn converted(&mut self, operand: Operand, sort: Sort) -> Operand {
        let (Sort::Float(format), true) = (sort, self.body.sort(&operand) != sort) else {
            return operand;
        };
        let (dest, op) = (self.body.temporary(sort), FloatOp::Convert(format));
        self.actions.push(compute(dest, Op::Float(op), &[operand]));
        Operand::Register(dest)
    }

    fn operate(&mut self, call: &Call, op: FloatOp) -> Result<RegisterId, Misfit> {
        let result = call.dest.map(|dest| self.body.registers[dest].sort);
        let formats = call.arguments.iter().map(|it| self.body.sort(it).format());
        let formats: Option<Vec<Format>> = formats.collect();
        let (Some(sort), Some(true)) = (result, formats.map(|all| all.len() == op.arity())) else {
            return Err(Misfit::Operands(op.arity()));
        };
        let operands = call.arguments.iter().map(|&it| self.converted(it, sort));
        let operands: Vec<_> = operands.collect();
        let dest = self.body.temporary(sort);
        self.actions.push(compute(dest, Op::Float(op), &operands));
        Ok(dest)
    }

    fn call(
        &mut self,
        program: &Program,
        call: &Call,
        function: FunctionId,
    ) -> Result<Option<RegisterId>, Misfit> {
        let (types, signature) = (&program.types, program.functions[function].signature);
        let (own, other) = (
            signature_of(types, call.signature),
            signature_of(types, signature),
        );
        let mut pairs = own.parameters.iter().zip(&other.parameters);
        let is_ignored =
            |ty| types[ty] == CType::Void || matches!(types.sort(ty), Some(Sort::Int(_)));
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
            .map(|(&it, sort)| self.converted(it, sort))
            .collect();
        let result = call.dest.and(types.sort(other.result));
        let dest = result.map(|sort| self.body.temporary(sort));
        self.actions.push(Action::Call(Box::new(Call {
            dest,
            callee: Operand::Function(function),
            arguments,
            signature,
            packed: Vec::new(),
        })));
        Ok(dest)
    }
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
