//! Which globals a program can change.
//!
//! A pointer is followed through copies, offsets and direct calls. Once it is stored, returned or
//! given to an unknown function, it may be written through.

use crate::{Action, FunctionId, GlobalId, Operand, PointerOp, Program, RegisterId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Something that can hold a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Global(GlobalId),
    Register(FunctionId, RegisterId),
    /// Whatever may be written through.
    Writer,
}

pub(super) fn changeable(program: &Program) -> FxHashSet<GlobalId> {
    let mut sources = FxHashMap::<Holder, Vec<Holder>>::default();
    let mut flow = |function: FunctionId, from: &Operand, to: Holder| {
        let from = match *from {
            Operand::Global(global) => Holder::Global(global),
            Operand::Register(register) => Holder::Register(function, register),
            _ => return,
        };
        sources.entry(to).or_default().push(from);
    };
    for initializer in program
        .globals
        .iter()
        .flat_map(|global| global.initializers.iter().flatten())
    {
        flow(FunctionId::default(), &initializer.value, Holder::Writer);
    }
    for (id, function) in program.functions.entries() {
        let Some(body) = &function.body else { continue };
        for action in body.actions() {
            match action {
                Action::Assign { dest, value } => flow(id, value, Holder::Register(id, *dest)),
                Action::Pointer {
                    dest,
                    op: PointerOp::Offset,
                    operands,
                } => {
                    flow(id, &operands[0], Holder::Register(id, *dest));
                }
                Action::Copy { to, .. } | Action::Fill { to, .. } => flow(id, to, Holder::Writer),
                Action::Store { .. }
                | Action::Pointer {
                    op: PointerOp::ToInt,
                    ..
                } => {
                    action.for_each_operand(|operand| flow(id, operand, Holder::Writer));
                }
                Action::Call(call) => {
                    let parameter = |position: usize| {
                        let Operand::Function(callee) = call.callee else {
                            return None;
                        };
                        let parameters = &program.functions[callee].body.as_ref()?.parameters;
                        Some(Holder::Register(callee, *parameters.get(position)?))
                    };
                    for (position, argument) in call.arguments.iter().enumerate() {
                        flow(id, argument, parameter(position).unwrap_or(Holder::Writer));
                    }
                }
                _ => {}
            }
        }
        let results = body
            .blocks
            .iter()
            .filter_map(|block| block.terminator.transfer.operand());
        results.for_each(|result| flow(id, result, Holder::Writer));
    }

    let (mut pending, mut globals) = (vec![Holder::Writer], FxHashSet::default());
    while let Some(holder) = pending.pop() {
        if let Holder::Global(global) = holder {
            globals.insert(global);
        }
        pending.extend(sources.remove(&holder).unwrap_or_default());
    }
    globals
}
