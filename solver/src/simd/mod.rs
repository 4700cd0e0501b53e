//! Evaluating terms on many inputs at once, with the bits that [`fpverify_cfa::eval`] gives.
//!
//! A [`Tape`] is a term graph compiled to steps over registers. A register holds one value in each
//! lane, and a step is a tight loop over the lanes that the compiler turns into SIMD.

mod choice;
mod demand;
mod dispatch;
mod enumerator;
mod kernel;
mod lanes;
mod tape;
#[cfg(test)]
pub(crate) mod tests;

pub use enumerator::{Enumerator, Sweep};
pub(crate) use tape::Tape;

use crate::tuning::simd::STEP;
use dispatch::Simd;
use fpverify_cfa::work::{Work, charge};
use fpverify_cfa::{Id, Value};
use fpverify_encoder::VariableId;
use lanes::Registers;
use std::sync::Arc;

/// A tape with registers to run in.
#[derive(Clone)]
pub(crate) struct Evaluator {
    tape: Arc<Tape>,
    registers: Registers,
    simd: Simd,
}

impl Evaluator {
    /// A pass of at least this many lanes, in which every variable is zero.
    pub fn new(tape: Arc<Tape>, lanes: usize) -> Self {
        Self {
            registers: Registers::new(tape.columns, lanes),
            tape,
            simd: Simd::best(),
        }
    }

    pub fn tape(&self) -> &Tape {
        &self.tape
    }

    pub fn lanes(&self) -> usize {
        self.registers.lanes()
    }

    /// Gives a variable its bits in one lane. They stay until they are set again.
    #[inline]
    pub fn set(&mut self, variable: VariableId, lane: usize, bits: u128) {
        if let Some(register) = self.tape.inputs[variable.index()] {
            self.registers.set(register, lane, bits);
        }
    }

    /// Gives a variable `first`, `first + stride` and so on in some lanes.
    #[inline]
    pub fn fill(
        &mut self,
        variable: VariableId,
        lanes: std::ops::Range<usize>,
        first: u128,
        stride: u8,
    ) {
        if let Some(register) = self.tape.inputs[variable.index()] {
            self.simd.run(
                #[inline(always)]
                || self.registers.fill(register, lanes, first, stride),
            );
        }
    }

    /// Computes the roots in the first `count` lanes.
    pub fn run(&mut self, count: usize) {
        let (steps, lanes) = (self.tape.steps.len() as u64, count as f64);
        charge(STEP * steps + Work::nanos((self.tape.nanoseconds() * lanes) as u64));
        let mut frame = self.registers.frame(count);
        self.simd.run(
            #[inline(always)]
            || {
                for step in &self.tape.steps {
                    kernel::execute(step, &self.tape.fallbacks, &mut frame);
                }
            },
        );
    }

    /// The value of the root at this position, in one lane.
    #[inline]
    pub fn root(&self, position: usize, lane: usize) -> Value {
        let (sort, register) = self.tape.roots[position];
        Value::new(sort, self.registers.get(register, lane))
    }

    /// The root at this position, a truth value, as 0 or 1 in each lane.
    #[inline]
    pub fn truths(&self, position: usize) -> &[u32] {
        self.registers.column(self.tape.roots[position].1)
    }

    /// The first of `count` lanes in which the root at this position, a truth value, is true.
    pub fn first_true(&self, position: usize, count: usize) -> Option<usize> {
        let truths = &self.truths(position)[..count];
        let any = self.simd.run(
            #[inline(always)]
            || truths.iter().fold(0, |any, truth| any | truth) != 0,
        );
        any.then(|| truths.iter().position(|&truth| truth != 0))
            .flatten()
    }
}
