//! The loops of a body: its strongly connected components and, without their heads, theirs in turn
//! (Bourdoncle, "Efficient chaotic iteration strategies with widenings", 1993).

use crate::{Action, Block, BlockId, Body, IdVec, Operand, Transfer};
use rustc_hash::FxHashSet;

pub(super) struct Loop {
    /// The block with which an iteration starts.
    pub head: BlockId,
    /// Its blocks, in reverse postorder.
    pub blocks: Vec<BlockId>,
    pub members: FxHashSet<BlockId>,
    /// Whether a run can leave it other than by failing or being discarded.
    pub has_exit: bool,
}

impl Loop {
    pub fn actions<'b>(&self, body: &'b Body) -> impl Iterator<Item = &'b Action> {
        let blocks = self.blocks.iter().map(|&block| &body.blocks[block]);
        blocks.flat_map(|block| block.instructions.iter().map(|it| &it.action))
    }
}

/// Every loop, each before those that it contains.
pub(super) fn loops(body: &Body) -> Vec<Loop> {
    let goes_back = |block| body.successors(block).any(|target| target <= block);
    if !body.blocks.ids().any(goes_back) {
        return Vec::new();
    }
    let order = body.reverse_postorder();
    let mut is_doomed: IdVec<BlockId, bool> = vec![false; body.blocks.len()].into();
    for &block in order.iter().rev() {
        let mut next = body.successors(block).peekable();
        is_doomed[block] = ends_badly(&body.blocks[block])
            || next.peek().is_some() && next.all(|target| is_doomed[target]);
    }
    let (mut found, mut pending) = (Vec::new(), cycles(body, &order));
    while let Some(blocks) = pending.pop() {
        pending.extend(cycles(body, &blocks[1..]));
        let members: FxHashSet<_> = blocks.iter().copied().collect();
        let mut targets = blocks.iter().flat_map(|&block| body.successors(block));
        let has_exit = targets.any(|target| !members.contains(&target) && !is_doomed[target]);
        found.push(Loop {
            head: blocks[0],
            blocks,
            members,
            has_exit,
        });
    }
    found
}

/// Whether every run through a block fails in it, or is discarded.
pub(in crate::pass) fn ends_badly(block: &Block) -> bool {
    let never = Operand::Constant(false.into());
    let stops = |action: &Action| match *action {
        Action::Check { check, holds } => check.ends_run() && holds == never,
        Action::Assume(holds) => holds == never,
        _ => false,
    };
    matches!(block.terminator.transfer, Transfer::Unsupported(_))
        || block.instructions.iter().any(|it| stops(&it.action))
}

/// The components among some blocks that contain a cycle, each in the order of those blocks.
fn cycles(body: &Body, blocks: &[BlockId]) -> Vec<Vec<BlockId>> {
    let mut components = body.components(blocks);
    components.retain(|component| body.is_cycle(component));
    components
}
