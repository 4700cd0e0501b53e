//! Which calls are replaced by the callee's code. A call costs more than it does in C, since every
//! float and mask that is live must be saved around it.

use crate::image::calls_setjmp;
use fpverify_cfa::{Body, Id, Program};

/// The most instructions, and bytes of objects, of a function that is copied.
const SMALL: usize = 100;
const SMALL_FRAME: u64 = 512;
/// The most instructions that are copied into one function.
const MAX_GROWTH: usize = 2000;
/// The most calls within one another that are replaced.
const MAX_DEPTH: u32 = 4;

/// What has been copied into the function that is being written.
#[derive(Default)]
pub(super) struct Inlining {
    growth: usize,
    pub depth: u32,
}

impl Inlining {
    /// Whether to copy a function. If so, that is counted.
    pub fn admits(&mut self, program: &Program, callee: &Body) -> bool {
        let size = callee.actions().take(SMALL + 1).count() + callee.blocks.len();
        let mut slots = callee.slots.iter();
        let admits = size <= SMALL
            && self.depth < MAX_DEPTH
            && self.growth + size <= MAX_GROWTH
            && slots
                .try_fold(SMALL_FRAME, |room, slot| room.checked_sub(slot.size))
                .is_some()
            && !calls_setjmp(program, callee);
        self.growth += if admits { size } else { 0 };
        admits
    }
}

/// For each block, whether it may run many times in a call: whether it lies between the ends of a
/// jump backward.
pub(super) fn repeated_blocks(body: &Body) -> Vec<bool> {
    let (mut repeated, mut reach) = (vec![false; body.blocks.len()], usize::MAX);
    for (index, block) in body.blocks.iter().enumerate().rev() {
        let targets = block.terminator.transfer.successors();
        reach = targets.map(|target| target.index()).fold(reach, usize::min);
        repeated[index] = reach <= index;
    }
    repeated
}
