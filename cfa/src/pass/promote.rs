//! Moves scalar variables from memory to registers.
//!
//! A slot qualifies if it is only loaded and stored, always in one sort, and no path reads it
//! uninitialized. The others stay in memory, where each read is checked.

use crate::{
    Access, Action, BlockId, Body, Id, IdVec, Instruction, Operand, Register, RegisterId, SlotId,
    Sort, Target,
};
use rustc_hash::FxHashSet;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Load,
    Store,
    Declare,
}

/// What one block does to one slot, first and last.
#[derive(Clone, Copy)]
struct Touch {
    block: BlockId,
    first: Event,
    last: Event,
}

#[derive(Clone, Default)]
struct Usage {
    sort: Option<Sort>,
    stays: bool,
    touches: Vec<Touch>,
}

/// Promotes what it can, and returns the number of loads that became reads of registers.
pub(super) fn promote(body: &mut Body, target: Target) -> usize {
    let mut usages = usages(body, target);
    keep_uninitialized(body, &mut usages);
    let mut homes: IdVec<SlotId, Operand> = IdVec::default();
    for (slot, usage) in std::mem::take(&mut body.slots).into_iter().zip(usages) {
        homes.push(match usage.sort {
            _ if usage.stays => Operand::Slot(body.slots.push(slot)),
            Some(sort) => Operand::Register(body.registers.push(Register {
                sort,
                variable: slot.variable,
            })),
            None => Operand::Null,
        });
    }
    let mut loads = 0;
    for block in body.blocks.iter_mut() {
        let rehouse = |operand: &mut Operand| {
            if let Operand::Slot(slot) = *operand {
                *operand = homes[slot];
            }
        };
        block.instructions.retain_mut(|Instruction { action, .. }| {
            match (event(action).map(|(slot, _)| homes[slot]), &*action) {
                (Some(Operand::Slot(slot)), Action::Declare(_)) => *action = Action::Declare(slot),
                (Some(Operand::Slot(slot)), Action::Expire(_)) => *action = Action::Expire(slot),
                (_, Action::Declare(_) | Action::Expire(_)) => return false,
                (Some(value @ Operand::Register(_)), &Action::Load { dest, .. }) => {
                    *action = Action::Assign { dest, value };
                    loads += 1;
                }
                (Some(Operand::Register(dest)), &Action::Store { value, .. }) => {
                    *action = Action::Assign { dest, value };
                }
                _ => {}
            }
            action.for_each_operand_mut(rehouse);
            true
        });
        block.terminator.transfer.operand_mut().map(rehouse);
    }
    propagate_copies(body);
    loads
}

/// What an action does to the start of a slot that it names.
fn event(action: &Action) -> Option<(SlotId, Event)> {
    let whole = |access: &Access| match *access {
        Access {
            address: Operand::Slot(slot),
            bit_offset: 0,
            ..
        } => Some(slot),
        _ => None,
    };
    match action {
        Action::Load { from, .. } => Some((whole(from)?, Event::Load)),
        Action::Store { to, .. } => Some((whole(to)?, Event::Store)),
        Action::Declare(slot) | Action::Expire(slot) => Some((*slot, Event::Declare)),
        _ => None,
    }
}

fn usages(body: &Body, target: Target) -> IdVec<SlotId, Usage> {
    let mut usages: IdVec<SlotId, Usage> = vec![Usage::default(); body.slots.len()].into();
    let escape = |usages: &mut IdVec<SlotId, Usage>, operand: &Operand| {
        if let Operand::Slot(slot) = operand {
            usages[*slot].stays = true;
        }
    };
    for (block, content) in body.blocks.entries() {
        for Instruction { action, .. } in &content.instructions {
            let Some((slot, event)) = event(action) else {
                action.for_each_operand(|operand| escape(&mut usages, operand));
                continue;
            };
            let sort = match action {
                Action::Store { value, .. } => {
                    escape(&mut usages, value);
                    Some(body.sort(value))
                }
                _ => action.dest().map(|dest| body.registers[dest].sort),
            };
            let usage = &mut usages[slot];
            if let Some(sort) = sort {
                usage.stays |= *usage.sort.get_or_insert(sort) != sort
                    || u64::from(target.width(sort).div_ceil(8)) > body.slots[slot].size;
            }
            match usage.touches.last_mut() {
                Some(touch) if touch.block == block => {
                    usage.stays |= (touch.last, event) == (Event::Declare, Event::Load);
                    touch.last = event;
                }
                _ => usage.touches.push(Touch {
                    block,
                    first: event,
                    last: event,
                }),
            }
        }
        if let Some(operand) = content.terminator.transfer.operand() {
            escape(&mut usages, operand);
        }
    }
    usages
}

/// Finds the slots that are live at the entry or just after their declaration. Liveness is
/// followed for 64 slots at a time, through only the blocks where one of them is live.
fn keep_uninitialized(body: &Body, usages: &mut [Usage]) {
    #[derive(Clone, Copy, Default)]
    struct Masks {
        touched: u64,
        live_in: u64,
        live_out: u64,
    }
    let is_open = |usage: &&mut Usage| {
        !usage.stays && usage.touches.iter().any(|touch| touch.first == Event::Load)
    };
    let mut open: Vec<_> = usages.iter_mut().filter(is_open).collect();
    let mut predecessors = vec![Vec::new(); body.blocks.len()];
    for (id, block) in body.blocks.entries() {
        for target in block.terminator.transfer.successors() {
            predecessors[target.index()].push(id.index());
        }
    }
    let mut masks = vec![Masks::default(); body.blocks.len()];
    for batch in open.chunks_mut(64) {
        let (mut pending, mut dirty) = (BinaryHeap::new(), Vec::new());
        for (bit, usage) in batch.iter().enumerate() {
            for touch in &usage.touches {
                let block = touch.block.index();
                dirty.push(block);
                masks[block].touched |= 1 << bit;
                if touch.first == Event::Load {
                    masks[block].live_in |= 1 << bit;
                    pending.push(block);
                }
            }
        }
        while let Some(block) = pending.pop() {
            let live = masks[block].live_in;
            for &before in &predecessors[block] {
                let mask = &mut masks[before];
                if live & !mask.live_out != 0 {
                    mask.live_out |= live;
                    mask.live_in |= live & !mask.touched;
                    pending.push(before);
                    dirty.push(before);
                }
            }
        }
        for (bit, usage) in batch.iter_mut().enumerate() {
            let declared = usage
                .touches
                .iter()
                .filter(|touch| touch.last == Event::Declare);
            let live = declared.map(|touch| masks[touch.block.index()].live_out);
            usage.stays = live.fold(masks[0].live_in, |all, live| all | live) >> bit & 1 == 1;
        }
        dirty
            .into_iter()
            .for_each(|block| masks[block] = Masks::default());
    }
}

/// Within each block, reads a register itself rather than a temporary copy that is still current.
/// Assignments to variables stay, with their places.
fn propagate_copies(body: &mut Body) {
    /// A temporary's source, and the time at which it was copied.
    type Copies = IdVec<RegisterId, Option<(RegisterId, u32)>>;
    let count = body.registers.len();
    let mut copies: Copies = vec![None; count].into();
    let mut written: IdVec<RegisterId, u32> = vec![0; count].into();
    let mut is_read: IdVec<RegisterId, bool> = vec![false; count].into();
    // The compiler's choices have to see where a value has passed through a volatile variable.
    let volatile: FxHashSet<_> = body.volatile_loads().collect();
    let mut now = 0;
    for block in body.blocks.iter_mut() {
        let start = now;
        let mut forward = |operand: &mut Operand, copies: &Copies, written: &[u32]| {
            if let Operand::Register(register) = operand {
                if let Some((source, time)) = copies[*register]
                    && time > start.max(written[source.index()])
                {
                    *register = source;
                }
                is_read[*register] = true;
            }
        };
        for Instruction { action, .. } in &mut block.instructions {
            now += 1;
            action.for_each_operand_mut(|operand| forward(operand, &copies, &written));
            let Some(dest) = action.dest() else { continue };
            written[dest] = now;
            copies[dest] = match *action {
                Action::Assign {
                    value: Operand::Register(source),
                    ..
                } if body.registers[dest].variable.is_none() && !volatile.contains(&dest) => {
                    Some((source, now))
                }
                _ => None,
            };
            if let Action::Choose { .. } = action {
                forward(&mut Operand::Register(dest), &copies, &written);
            }
        }
        if let Some(operand) = block.terminator.transfer.operand_mut() {
            forward(operand, &copies, &written);
        }
    }
    for block in body.blocks.iter_mut() {
        block
            .instructions
            .retain(|instruction| match instruction.action {
                Action::Assign { dest, .. } => {
                    is_read[dest] || body.registers[dest].variable.is_some()
                }
                _ => true,
            });
    }
}
