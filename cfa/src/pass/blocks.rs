//! Removes empty blocks, and joins blocks that always follow each other.
//!
//! Code that cannot be reached is kept, so that its assertions can be reported as never reached.

use crate::{Block, BlockId, Body, Id, IdVec, Transfer};

pub(super) fn merge(body: &mut Body) {
    let shortcuts = shortcuts(body);
    retarget(body, &shortcuts);

    let entry = body.entry();
    let mut arrivals: IdVec<BlockId, u32> = vec![0; body.blocks.len()].into();
    let is_root = |id: BlockId| id == entry || !body.blocks[id].instructions.is_empty();
    let mut kept: IdVec<BlockId, bool> = body.blocks.ids().map(is_root).collect();
    let mut pending: Vec<_> = body.blocks.ids().filter(|&id| kept[id]).collect();
    while let Some(block) = pending.pop() {
        for target in body.blocks[block].terminator.transfer.successors() {
            arrivals[target] += 1;
            if !std::mem::replace(&mut kept[target], true) {
                pending.push(target);
            }
        }
    }

    let mut follows: IdVec<BlockId, bool> = vec![false; body.blocks.len()].into();
    for (id, block) in body.blocks.entries() {
        if let Transfer::Jump(target) = block.terminator.transfer {
            follows[target] |= kept[id] && target != entry && arrivals[target] == 1;
        }
    }
    for head in body.blocks.ids().filter(|&id| !follows[id]) {
        while kept[head]
            && let Transfer::Jump(next) = body.blocks[head].terminator.transfer
            && follows[next]
        {
            let mut instructions = std::mem::take(&mut body.blocks[next].instructions);
            body.blocks[head].instructions.append(&mut instructions);
            body.blocks[head].terminator = body.blocks[next].terminator.clone();
            kept[next] = false;
        }
    }

    let mut blocks = IdVec::default();
    let old = std::mem::take(&mut body.blocks).into_iter().zip(kept);
    let renamed = old
        .map(|(block, kept)| if kept { blocks.push(block) } else { entry })
        .collect();
    body.blocks = blocks;
    retarget(body, &renamed);
}

/// For each block, the first one from there that does something or that loops.
fn shortcuts(body: &Body) -> IdVec<BlockId, BlockId> {
    let mut shortcuts: IdVec<BlockId, BlockId> = body.blocks.ids().collect();
    let mut seen = vec![false; body.blocks.len()];
    let mut path = Vec::new();
    for mut block in body.blocks.ids() {
        while !std::mem::replace(&mut seen[block.index()], true)
            && body.blocks[block].instructions.is_empty()
            && let Transfer::Jump(target) = body.blocks[block].terminator.transfer
        {
            path.push(std::mem::replace(&mut block, target));
        }
        let end = shortcuts[block];
        path.drain(..).for_each(|passed| shortcuts[passed] = end);
    }
    shortcuts
}

/// Moves the first block's content to a new one, so that no edge leads to the first.
pub(super) fn free_entry(body: &mut Body) {
    let (entry, moved) = (body.entry(), BlockId::new(body.blocks.len()));
    let mut new: IdVec<BlockId, _> = body.blocks.ids().collect();
    new[entry] = moved;
    retarget(body, &new);
    let span = body.blocks[entry].terminator.span;
    let jump = Block::new(Vec::new(), Transfer::Jump(moved), span);
    let first = std::mem::replace(&mut body.blocks[entry], jump);
    body.blocks.push(first);
}

/// Whether a block leads back to the entry.
pub(super) fn is_reentered(body: &Body) -> bool {
    let mut targets = body.blocks.ids().flat_map(|block| body.successors(block));
    targets.any(|target| target == body.entry())
}

pub(super) fn retarget(body: &mut Body, new: &IdVec<BlockId, BlockId>) {
    for block in body.blocks.iter_mut() {
        match &mut block.terminator.transfer {
            Transfer::Jump(target) => *target = new[*target],
            Transfer::Branch {
                then, otherwise, ..
            } => {
                (*then, *otherwise) = (new[*then], new[*otherwise]);
            }
            _ => {}
        }
    }
}
