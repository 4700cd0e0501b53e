//! Where the registers of a body get their values.

use crate::{Action, Body, IdVec, Operand, PointerOp, RegisterId};

/// For each register that is written in one place only, the action there.
pub(super) struct Definitions<'b>(IdVec<RegisterId, Option<&'b Action>>);

impl<'b> Definitions<'b> {
    pub fn new(body: &'b Body) -> Self {
        let mut writes: IdVec<RegisterId, u32> = vec![0; body.registers.len()].into();
        let mut only: IdVec<RegisterId, _> = vec![None; body.registers.len()].into();
        body.parameters
            .iter()
            .for_each(|&parameter| writes[parameter] = 1);
        for action in body.actions() {
            if let Some(dest) = action.dest() {
                writes[dest] += 1;
                only[dest] = (writes[dest] == 1).then_some(action);
            }
        }
        Self(only)
    }

    pub fn of(&self, operand: Operand) -> Option<&'b Action> {
        self.0[operand.register()?]
    }

    /// The pointer that this one is a copy of, perhaps moved: a local or global, if that is certain.
    pub fn root(&self, mut pointer: Operand) -> Operand {
        // Dead code can define registers in a circle.
        for _ in 0..self.0.len() {
            match self.of(pointer).and_then(derived_from) {
                Some(source) => pointer = source,
                None => break,
            }
        }
        pointer
    }
}

/// The operand that an action copies, or moves by an offset.
pub(super) fn derived_from(action: &Action) -> Option<Operand> {
    match action {
        Action::Assign { value, .. } => Some(*value),
        _ => Some(action.operands_of(PointerOp::Offset)?[0]),
    }
}
