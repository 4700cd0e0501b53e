//! What a proof of error bounds needs of a subject.

use super::{Role, Subject, starts_call};
use fpverify_cfa::{
    Action, Block, BlockId, FunctionId, Id, Instruction, Operand, RegisterId, Span, Terminator,
    Transfer,
};

impl Subject {
    /// The register of the entry that receives each input.
    pub fn input_registers(&self) -> Vec<RegisterId> {
        let reads = self.registers(|role| match role {
            Role::Reads(at) => Some(at),
            _ => None,
        });
        reads.into_iter().map(|(_, register)| register).collect()
    }

    /// The position of each output that is measured, with the register that receives it.
    pub fn output_registers(&self) -> Vec<(usize, RegisterId)> {
        self.registers(|role| match role {
            Role::Fetches(at) => Some(at),
            _ => None,
        })
    }

    fn registers(&self, position: impl Fn(Role) -> Option<usize>) -> Vec<(usize, RegisterId)> {
        let roles = self.roles.iter();
        let mut found: Vec<_> = roles
            .filter_map(|(&register, &role)| Some((position(role)?, register)))
            .collect();
        found.sort_unstable();
        found
    }

    /// The entry that calls the reference, if there is one.
    pub fn reference_entry(&self) -> Option<FunctionId> {
        self.reference
    }

    /// Makes an entry with one call repeat it without end, with new inputs and results each time.
    /// Gives the place of that loop.
    pub fn repeat_forever(&mut self) -> Span {
        let (span, entry) = (self.span, &mut self.program.functions[self.entry]);
        let body = entry.body.as_mut().expect("an entry has a body");
        let is_new = |it: &mut Instruction| {
            let role = it.action.dest().and_then(|dest| self.roles.get(&dest));
            matches!(role, Some(&Role::Reads(at)) if self.inputs[at].call > 0)
        };
        let first = body.entry();
        let mut instructions: Vec<_> = body.blocks[first]
            .instructions
            .extract_if(.., is_new)
            .collect();
        let start = |(id, block): (_, &Block)| {
            Some((
                id,
                block
                    .instructions
                    .iter()
                    .position(|it| starts_call(&it.action))?,
            ))
        };
        let (before, at) = body
            .blocks
            .entries()
            .find_map(start)
            .expect("the entry has a call");
        let [head, call] = [0, 1].map(|nth| BlockId::new(body.blocks.len() + nth));
        let jump = |to| Terminator {
            transfer: Transfer::Jump(to),
            span,
        };
        instructions.extend(body.blocks[before].instructions.drain(at..));
        let terminator = std::mem::replace(&mut body.blocks[before].terminator, jump(head));
        body.blocks
            .push(Block::new(Vec::new(), Transfer::Jump(call), span));
        body.blocks.push(Block {
            instructions,
            terminator,
        });
        for block in body.blocks.iter_mut() {
            if matches!(block.terminator.transfer, Transfer::Return(_)) {
                block.terminator = jump(head);
            }
        }
        span
    }

    /// Stops the entries from testing that a float is in its range, which its axis says as well. The
    /// true value of an input with an error of its own need not be.
    pub fn drop_range_tests(&mut self) {
        for entry in std::iter::once(self.entry).chain(self.reference) {
            let body = self.program.functions[entry].body.iter_mut();
            for block in body.flat_map(|body| body.blocks.iter_mut()) {
                let mut is_due = false;
                block.instructions.retain(|instruction| {
                    let is_test = is_due && matches!(instruction.action, Action::Assume(_));
                    is_due = match instruction.action {
                        Action::Assign { value: Operand::Register(read), .. } => {
                            matches!(self.roles.get(&read), Some(&Role::Reads(at)) if self.inputs[at].axis.sort.format().is_some())
                        }
                        Action::Compute { .. } => is_due,
                        _ => false,
                    };
                    !is_test
                });
            }
        }
    }
}
