//! Notices when a run comes back to an earlier state, by Brent's method: remember the state at
//! doubling intervals, and compare with it whenever the run is at the same step.

use crate::code::Code;
use crate::memory::{Object, Role};
use crate::sprint::Kind;
use crate::state::State;

const FIRST_INTERVAL: u64 = 1 << 10;
/// The bytes that may be copied or compared for each step run, which keeps the watch cheap.
const BYTES_PER_STEP: u64 = 4;

pub(crate) struct Watch {
    /// The count of steps at which to remember the state again.
    pub due: u64,
    memo: Option<Memo>,
}

struct Memo {
    state: State,
    /// The inputs and choices until then.
    answers: u64,
    /// The kind of the step there, which is replaced so that the quick path stops at it.
    kind: Kind,
    /// Where the states differed last time, which is where they most likely differ next.
    difference: Difference,
    /// The bytes that may still be compared.
    allowance: u64,
    /// The steps until then.
    steps: u64,
}

#[derive(Clone, Copy)]
enum Difference {
    Register(usize),
    Byte { object: usize, offset: usize },
    Other,
}

impl Watch {
    pub fn new(enabled: bool) -> Self {
        Self {
            due: if enabled { FIRST_INTERVAL } else { u64::MAX },
            memo: None,
        }
    }

    pub fn remember(&mut self, state: &State, code: &mut Code, steps: u64, answers: u64) {
        self.forget(code);
        self.due = steps.saturating_mul(2);
        let allowance = steps.saturating_mul(BYTES_PER_STEP);
        if size(state) <= allowance {
            let kind = std::mem::take(&mut code.steps[state.at].kind);
            let (state, difference) = (state.clone(), Difference::Other);
            self.memo = Some(Memo {
                state,
                answers,
                kind,
                difference,
                allowance,
                steps,
            });
        }
    }

    pub fn forget(&mut self, code: &mut Code) {
        if let Some(memo) = self.memo.take() {
            code.steps[memo.state.at].kind = memo.kind;
        }
    }

    /// The steps since the state was remembered.
    pub fn age(&self, steps: u64) -> u64 {
        self.memo.as_ref().map_or(0, |memo| steps - memo.steps)
    }

    /// Whether the run has been in this state before, and has asked for nothing since.
    #[inline]
    pub fn recognizes(&mut self, state: &State, code: &mut Code, steps: u64, answers: u64) -> bool {
        let Some(memo) = self.memo.as_mut().filter(|memo| memo.state.at == state.at) else {
            return false;
        };
        if memo.steps == steps {
            return false;
        }
        if memo.answers != answers || memo.allowance == 0 {
            self.forget(code);
            return false;
        }
        if memo.difference.persists(&memo.state, state) {
            return false;
        }
        memo.allowance = memo.allowance.saturating_sub(size(state));
        let difference = first_difference(&memo.state, state, code);
        memo.difference = difference.unwrap_or(Difference::Other);
        difference.is_none()
    }
}

fn size(state: &State) -> u64 {
    state.memory.used + size_of_val(&state.registers[..]) as u64
}

impl Difference {
    fn persists(self, old: &State, new: &State) -> bool {
        match self {
            Self::Register(register) => old.registers[register] != new.registers[register],
            Self::Byte { object, offset } => {
                let byte = |state: &State| state.memory.objects[object].bytes.get(offset).copied();
                byte(old) != byte(new)
            }
            Self::Other => old.activations != new.activations,
        }
    }
}

/// Dead objects and the registers of functions that are not running do not count.
fn first_difference(old: &State, new: &State, code: &Code) -> Option<Difference> {
    if old.activations != new.activations || old.stack != new.stack {
        return Some(Difference::Other);
    }
    let layouts = new
        .stack
        .iter()
        .filter_map(|frame| code.layouts[frame.function]);
    let mut registers = layouts.flat_map(|layout| layout.window());
    if let Some(register) = registers.find(|&at| old.registers[at] != new.registers[at]) {
        return Some(Difference::Register(register));
    }
    let (before, after) = (&old.memory, &new.memory);
    let is_dead = |object: &Object| object.role == Role::Dead;
    for (object, (was, is)) in before.objects.iter().zip(&after.objects).enumerate() {
        if was != is && !(is_dead(was) && is_dead(is)) {
            let offset = was
                .bytes
                .iter()
                .zip(&is.bytes)
                .position(|(was, is)| was != is);
            return Some(offset.map_or(Difference::Other, |offset| Difference::Byte {
                object,
                offset,
            }));
        }
    }
    let same = old.rounding == new.rounding
        && old.displaced == new.displaced
        && before.locals == after.locals
        && (before.heap_top, before.stack_top) == (after.heap_top, after.stack_top)
        && after.objects[before.objects.len()..].iter().all(is_dead);
    (!same).then_some(Difference::Other)
}
