//! Which registers must be followed from block to block.

use fpverify_cfa::{Action, Body, IdVec, Instruction, Operand, RegisterId};

/// Whether each register is read in a block before that block writes it.
pub(super) fn shared_registers(body: &Body) -> IdVec<RegisterId, bool> {
    let mut shared: IdVec<RegisterId, bool> = vec![false; body.registers.len()].into();
    let mut written_in: IdVec<RegisterId, _> = vec![None; body.registers.len()].into();
    for (id, block) in body.blocks.entries() {
        let mut read = |operand: &Operand, written_in: &IdVec<RegisterId, _>| {
            if let Operand::Register(register) = *operand {
                shared[register] |= written_in[register] != Some(id);
            }
        };
        for Instruction { action, .. } in &block.instructions {
            action.for_each_operand(|operand| read(operand, &written_in));
            if let Action::Choose { dest, .. } = *action {
                read(&Operand::Register(dest), &written_in);
            }
            if let Some(dest) = action.dest() {
                written_in[dest] = Some(id);
            }
        }
        if let Some(operand) = block.terminator.transfer.operand() {
            read(operand, &written_in);
        }
    }
    shared
}
