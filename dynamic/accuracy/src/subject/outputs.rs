//! Makes an entry fetch the floats that its call leaves.

use super::code::floats_in;
use super::{Kind, Misfit, Output, Role, Subject, starts_call};
use fpverify_cfa::pass::{Entry, Footprints};
use fpverify_cfa::{
    Access, Action, Block, BlockId, Body, FunctionId, Id, Instruction, Operand, Program,
    RegisterId, Sort, Transfer,
};

/// The most outputs that a refusal names.
const MAX_EXAMPLES: usize = 8;

/// Whether an output is the one that is wanted, or a part of it.
fn is_within(name: &str, wanted: &str) -> bool {
    let rest = name.strip_prefix(wanted.trim().trim_start_matches('*'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '[', '.', '-']))
}

/// Where an action of the entry stores a float for the function, and which.
fn stored_float(body: &Body, action: &Action) -> Option<(Access, Operand)> {
    match *action {
        // A slot holds a record that is passed by value.
        Action::Store { to, value } if !matches!(to.address, Operand::Slot(_)) => {
            body.sort(&value).format().map(|_| (to, value))
        }
        _ => None,
    }
}

/// Whether the function that an entry calls may write any of the floats that it is given in memory.
pub(super) fn writes_floats(program: &Program, entry: &Entry) -> bool {
    let body = program.functions[entry.function].body.as_ref();
    let body = body.expect("an entry has a body");
    let floats = body.actions().filter_map(|it| stored_float(body, it));
    let floats: Vec<_> = floats.map(|(to, _)| to).collect();
    if floats.is_empty() {
        return false;
    }
    let mut footprints = Footprints::new(program);
    let is_call = |it: &&Action| matches!(it, Action::Call(call) if call.callee == Operand::Function(entry.callee));
    let call = body
        .actions()
        .find(is_call)
        .expect("an entry calls its function");
    let call = footprints.of_action(entry.function, call);
    floats.into_iter().any(|at| {
        footprints
            .of_access(entry.function, at, false)
            .conflicts(&call)
    })
}

impl Subject {
    pub(super) fn fetch_outputs(
        &mut self,
        body: &mut Body,
        callee: FunctionId,
        wanted: &[String],
        writes_floats: bool,
    ) -> Result<(), Misfit> {
        self.fetch_result(body, callee);
        match (wanted, self.outputs.is_empty()) {
            ([], false) => self.has_unmeasured_outputs = writes_floats,
            // The error of an input that is only read says nothing about the function.
            ([], true) if !writes_floats => {}
            _ => self.fetch_memory(body),
        }
        let names = || self.outputs.iter().map(|output| output.name.as_str());
        if self.outputs.is_empty() {
            return Err(Misfit::NoFloat(self.program.functions[callee].name.clone()));
        } else if let Some(stray) = wanted
            .iter()
            .find(|it| !names().any(|own| is_within(own, it)))
        {
            let examples: Vec<_> = names().take(MAX_EXAMPLES).collect();
            return Err(Misfit::NoSuchOutput(stray.clone(), examples.join(", ")));
        }
        self.roles.retain(|_, role| match *role {
            Role::Fetches(at) if !wanted.is_empty() => wanted
                .iter()
                .any(|it| is_within(&self.outputs[at].name, it)),
            _ => true,
        });
        Ok(())
    }

    fn output(&mut self, body: &mut Body, sort: Sort, output: Output) -> RegisterId {
        let dest = body.temporary(sort);
        self.roles.insert(dest, Role::Fetches(self.outputs.len()));
        self.outputs.push(output);
        dest
    }

    fn fetch_result(&mut self, body: &mut Body, callee: FunctionId) {
        let is_callee = |it: &&mut Instruction| matches!(&it.action, Action::Call(call) if call.callee == Operand::Function(callee));
        let (types, callee) = (&self.program.types, &self.program.functions[callee]);
        let signature = types.signature(callee.signature);
        let is_scalar = types.sort(signature.result).is_some();
        let floats = floats_in(types, signature.result, format!("{}()", callee.name));
        let last = BlockId::new(body.blocks.len() - 1);
        let mut instructions = std::mem::take(&mut body.blocks[last].instructions);
        let Some(Instruction {
            action: Action::Call(call),
            span,
        }) = instructions.iter_mut().rfind(is_callee)
        else {
            unreachable!("the last block has the last call");
        };
        let mut fetches = Vec::new();
        for (name, sort, bit_offset) in floats {
            let dest = self.output(body, sort, Output { name, filler: None });
            let action = if is_scalar {
                let value =
                    Operand::Register(*call.dest.get_or_insert_with(|| body.temporary(sort)));
                Action::Assign { dest, value }
            } else {
                let from = Access::at(call.arguments[0], bit_offset);
                Action::Load { dest, from }
            };
            let span = *span;
            fetches.push(Instruction { action, span });
        }
        instructions.extend(fetches);
        body.blocks[last].instructions = instructions;
    }

    /// Goes the entry's way a second time after the call, and loads each float that it stored.
    fn fetch_memory(&mut self, body: &mut Body) {
        let blocks: Vec<Block> = body.blocks.iter().cloned().collect();
        let count = blocks.len();
        let again = |block: &mut BlockId| *block = BlockId::new(block.index() + count);
        let last = &mut body.blocks[BlockId::new(count - 1)];
        last.terminator.transfer = Transfer::Jump(BlockId::new(count));
        let mut is_first = true;
        for mut block in blocks {
            for Instruction { action, span } in std::mem::take(&mut block.instructions) {
                // What is stored again, after the init or for a call, has been seen.
                is_first &= !starts_call(&action) && !matches!(action, Action::Call(_));
                if is_first
                    && let Some((from, Operand::Register(stored))) = stored_float(body, &action)
                    && let Some(&Role::Passes(input)) = self.roles.get(&stored)
                {
                    let output = Output {
                        name: self.inputs[input].name.to_string(),
                        filler: Some(input).filter(|_| self.inputs[input].kind != Kind::Named),
                    };
                    let sort = body.registers[stored].sort;
                    let dest = self.output(body, sort, output);
                    let action = Action::Load { dest, from };
                    block.instructions.push(Instruction { action, span });
                }
            }
            match &mut block.terminator.transfer {
                Transfer::Jump(target) => again(target),
                Transfer::Branch {
                    then, otherwise, ..
                } => [then, otherwise].into_iter().for_each(again),
                _ => {}
            }
            body.blocks.push(block);
        }
    }
}
