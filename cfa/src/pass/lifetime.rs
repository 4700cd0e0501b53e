//! Ends the life of a local with its block, where a pointer to it could live on.
//!
//! Such a local becomes an allocation, which is a new object each time that the block runs. A jump
//! can pass its declaration, so it is made wherever it is first named.

use super::emit::{Emitter, constant};
use super::flow::Flow;
use crate::{
    Action, Block, BlockId, Body, Instruction, Operand, PointerOp, Program, RegisterId, SlotId,
    Sort, Span, Storage, Target, Terminator, Transfer,
};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The alignment of an allocation.
const MAX_ALIGN: u64 = 16;

/// The register that points to each local while it lives, and is null otherwise.
type Homes = BTreeMap<SlotId, RegisterId>;

/// Makes a pointer dangle once the block of its local is left.
pub fn end_lifetimes(program: &mut Program) {
    let expiring = |action: &Action| match *action {
        Action::Expire(slot) => Some(slot),
        _ => None,
    };
    if program.actions().find_map(expiring).is_none() {
        return;
    }
    let remembered = Flow::new(program).remembered();
    for id in program.functions.ids() {
        let Some(body) = &mut program.functions[id].body else {
            continue;
        };
        let mut homes = Homes::new();
        for slot in body.actions().filter_map(expiring).collect::<Vec<_>>() {
            if remembered.contains(&(id, slot)) && body.slots[slot].align <= MAX_ALIGN {
                homes
                    .entry(slot)
                    .or_insert_with(|| body.temporary(Sort::Pointer));
            }
        }
        if !homes.is_empty() {
            for block in body.blocks.ids() {
                rehouse(body, block, &homes, program.types.target);
            }
            start_with_none(body, &homes);
        }
    }
}

fn vacate(dest: RegisterId) -> Action {
    let value = Operand::Null;
    Action::Assign { dest, value }
}

/// Sets the homes to null in a new first block, since the old one may be the head of a loop.
fn start_with_none(body: &mut Body, homes: &Homes) {
    super::blocks::free_entry(body);
    let entry = body.entry();
    let first = &mut body.blocks[entry];
    let span = first.terminator.span;
    let vacated = homes.values().map(|&home| vacate(home));
    first.instructions = vacated.map(|action| Instruction { action, span }).collect();
}

fn jump(actions: Vec<Action>, target: BlockId, span: Span) -> Block {
    let instructions = actions
        .into_iter()
        .map(|action| Instruction { action, span });
    Block::new(instructions.collect(), Transfer::Jump(target), span)
}

/// Makes a block use the homes. It is split wherever a local may have to be made.
fn rehouse(body: &mut Body, mut block: BlockId, homes: &Homes, target: Target) {
    let mut terminator = body.blocks[block].terminator.clone();
    let mut living = FxHashSet::default();
    let replace = |operand: &mut Operand| match *operand {
        Operand::Slot(slot) => {
            *operand = Operand::Register(*homes.get(&slot)?);
            Some(slot)
        }
        _ => None,
    };
    for Instruction { mut action, span } in std::mem::take(&mut body.blocks[block].instructions) {
        let mut named = Vec::new();
        action.for_each_operand_mut(|operand| named.extend(replace(operand)));
        let actions = match action {
            Action::Expire(slot) if let Some(&home) = homes.get(&slot) => {
                living.remove(&slot);
                let (pointer, storage) = (Operand::Register(home), Storage::Stack);
                vec![Action::Free { pointer, storage }, vacate(home)]
            }
            Action::Declare(slot) if homes.contains_key(&slot) => {
                living.insert(slot);
                block = make(body, block, (slot, homes[&slot]), true, target, span);
                Vec::new()
            }
            action => vec![action],
        };
        for slot in named.into_iter().filter(|&slot| living.insert(slot)) {
            block = make(body, block, (slot, homes[&slot]), false, target, span);
        }
        let instructions = actions
            .into_iter()
            .map(|action| Instruction { action, span });
        body.blocks[block].instructions.extend(instructions);
    }
    terminator.transfer.operand_mut().map(replace);
    body.blocks[block].terminator = terminator;
}

/// Ends a block by making a local unless it lives, and returns the block that follows. A local
/// that `is_declared` again loses its value.
fn make(
    body: &mut Body,
    block: BlockId,
    (slot, dest): (SlotId, RegisterId),
    is_declared: bool,
    target: Target,
    span: Span,
) -> BlockId {
    let home = Operand::Register(dest);
    let size = constant(
        Sort::Int(target.pointer_width()),
        body.slots[slot].size.into(),
    );
    let mut out = Emitter::new(&mut body.registers, span);
    let condition = out.pointer(PointerOp::Eq, &[home, Operand::Null], target);
    body.blocks[block].instructions.extend(out.instructions);

    let rest = body.blocks.push(jump(Vec::new(), block, span));
    let storage = Storage::Stack;
    let then = body.blocks.push(jump(
        vec![Action::Allocate {
            dest,
            size,
            storage,
            placement: None,
        }],
        rest,
        span,
    ));
    // The slot itself is never written now, so a copy of it is uninitialized.
    let forget = Action::Copy {
        to: home,
        from: Operand::Slot(slot),
        size,
    };
    let otherwise = match is_declared {
        true => body.blocks.push(jump(vec![forget], rest, span)),
        false => rest,
    };
    let transfer = Transfer::Branch {
        condition,
        then,
        otherwise,
    };
    body.blocks[block].terminator = Terminator { transfer, span };
    rest
}
