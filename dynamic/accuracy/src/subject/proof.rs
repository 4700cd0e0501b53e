//! What a proof of error bounds needs of a subject.

use super::{Role, Subject};
use fpverify_cfa::{Action, FunctionId, Operand, RegisterId};

impl Subject {
    /// The register of the entry that receives each input.
    pub fn input_registers(&self) -> Vec<RegisterId> {
        let reads = self.registers(|role| {
            if let Role::Reads(at) = role {
                Some(at)
            } else {
                None
            }
        });
        reads.into_iter().map(|(_, register)| register).collect()
    }

    /// The position of each output that is measured, with the register that receives it.
    pub fn output_registers(&self) -> Vec<(usize, RegisterId)> {
        self.registers(|role| {
            if let Role::Fetches(at) = role {
                Some(at)
            } else {
                None
            }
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
