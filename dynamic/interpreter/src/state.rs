//! What changes as a run goes on.

use crate::Frame;
use crate::memory::{Cell, Memory};
use fpverify_cfa::{RoundingMode, Task};

/// What a return must undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Activation {
    /// The step that made the call.
    pub call: usize,
    pub locals: usize,
    pub stack_top: u64,
}

/// All that the future of a run depends on.
#[derive(Clone)]
pub(crate) struct State {
    /// The next step.
    pub at: usize,
    pub rounding: RoundingMode,
    pub registers: Vec<Cell>,
    /// The windows that recursive calls have displaced.
    pub displaced: Vec<Cell>,
    pub stack: Vec<Frame>,
    pub activations: Vec<Activation>,
    pub memory: Memory,
}

impl State {
    pub fn new(task: Task, max_memory: u64, registers: Vec<Cell>) -> Self {
        let program = task.program;
        Self {
            at: 0,
            rounding: task.rounding,
            registers,
            displaced: Vec::new(),
            stack: Vec::new(),
            activations: Vec::new(),
            memory: Memory::new(program.types.target, program.functions.len(), max_memory),
        }
    }
}
