//! The order in which a function's blocks are executed symbolically.
//!
//! It is a weak topological order (Bourdoncle, "Efficient chaotic iteration strategies with widenings",
//! 1993): every edge goes forward, except those to the head of a loop that contains them. Any graph
//! has one, so loops made of `goto` need nothing special.

use fpverify_cfa::{Action, BlockId, Body, IdVec, Operand, RegisterId, Span};

/// An index into [`Layout::stops`].
pub(crate) type Position = usize;

/// A place where paths wait to be merged and continued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Block(BlockId),
    /// After the body of the loop whose head is at this position.
    Repeat {
        head: Position,
    },
    Return,
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) stops: Vec<Stop>,
    positions: IdVec<BlockId, Position>,
    /// For the head of a loop, the position of its [`Stop::Repeat`].
    repeats: IdVec<BlockId, Position>,
    /// Whether a register can carry a value from one block to another.
    pub(crate) crosses_blocks: IdVec<RegisterId, bool>,
}

enum Work {
    Place(Vec<BlockId>),
    Close { head: Position },
}

impl Layout {
    pub(crate) fn new(body: &Body) -> Self {
        let mut layout = Self {
            stops: Vec::new(),
            positions: vec![0; body.blocks.len()].into(),
            repeats: vec![0; body.blocks.len()].into(),
            crosses_blocks: crosses_blocks(body),
        };
        let mut work = components(body, &body.reverse_postorder());
        while let Some(next) = work.pop() {
            let here = layout.stops.len();
            match next {
                Work::Place(blocks) => {
                    let head = blocks[0];
                    layout.positions[head] = here;
                    layout.stops.push(Stop::Block(head));
                    if body.is_cycle(&blocks) {
                        work.push(Work::Close { head: here });
                        work.extend(components(body, &blocks[1..]));
                    }
                }
                Work::Close { head } => {
                    if let Stop::Block(block) = layout.stops[head] {
                        layout.repeats[block] = here;
                    }
                    layout.stops.push(Stop::Repeat { head });
                }
            }
        }
        layout.stops.push(Stop::Return);
        layout
    }

    /// Where a path waits that jumps from a position to a block.
    pub(crate) fn destination(&self, from: Position, to: BlockId) -> Position {
        if self.positions[to] > from {
            self.positions[to]
        } else {
            self.repeats[to]
        }
    }

    /// If a block is the head of a loop, where paths wait to go back to it.
    pub(crate) fn repeat_of(&self, block: BlockId) -> Option<Position> {
        Some(self.repeats[block]).filter(|&position| position > 0)
    }

    /// The first jump in the source that goes back to the head of a loop.
    pub(crate) fn back_jump(&self, body: &Body, head: BlockId) -> Option<Span> {
        let jump = |stop: &Stop| match *stop {
            Stop::Block(block) if body.successors(block).eq([head]) => {
                Some(body.blocks[block].terminator.span)
            }
            _ => None,
        };
        self.stops[self.positions[head]..self.repeats[head]]
            .iter()
            .filter_map(jump)
            .min()
    }

    /// Where a path waits that returns.
    pub(crate) fn end(&self) -> Position {
        self.stops.len() - 1
    }

    /// The place to show for the loop whose head is at a position.
    pub(crate) fn loop_span(&self, body: &Body, head: Position) -> Span {
        match self.stops[head] {
            Stop::Block(block) => body.blocks[block].terminator.span,
            _ => Span::default(),
        }
    }
}

/// The strongly connected components among `blocks`, last first, each in the order of `blocks`.
fn components(body: &Body, blocks: &[BlockId]) -> Vec<Work> {
    let components = body.components(blocks);
    components.into_iter().map(Work::Place).collect()
}

/// A register that each block writes before reading it is dead between blocks.
fn crosses_blocks(body: &Body) -> IdVec<RegisterId, bool> {
    let mut crosses = IdVec::from(vec![false; body.registers.len()]);
    let mut written_in = IdVec::<RegisterId, _>::from(vec![None; body.registers.len()]);
    for (id, block) in body.blocks.entries() {
        let mut read = |operand: &Operand, written_in: &IdVec<RegisterId, _>| {
            if let Operand::Register(register) = *operand {
                crosses[register] |= written_in[register] != Some(id);
            }
        };
        for instruction in &block.instructions {
            instruction
                .action
                .for_each_operand(|operand| read(operand, &written_in));
            if let Action::Choose { dest, when, .. } = instruction.action
                && when != Operand::Constant(true.into())
            {
                read(&Operand::Register(dest), &written_in);
            }
            if let Some(dest) = instruction.action.dest() {
                written_in[dest] = Some(id);
            }
        }
        block
            .terminator
            .transfer
            .operand()
            .inspect(|operand| read(operand, &written_in));
    }
    crosses
}
