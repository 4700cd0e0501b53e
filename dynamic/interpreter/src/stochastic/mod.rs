//! Stochastic rounding, and the other ways of perturbing arithmetic.
//!
//! [`round`] defines every [`Rounding`] once, over a [`Calculator`]. On [`Numbers`] it computes,
//! which is what [`Stochastic`] gives the interpreter; a compiler's calculator emits instructions.

mod calculator;
mod definition;
mod mode;
mod numbers;
#[cfg(test)]
mod tests;

pub use calculator::{Bitwise, Calculator, Key, Lot};
pub use definition::round;
pub use mode::{Draw, Odds, Rounding, UnknownRounding};
pub use numbers::{Numbers, Random, is_perturbable};

use crate::{Arithmetic, Context};
use fpverify_cfa::{FloatOp, Op, RoundingMode, Value, eval};

/// An arithmetic that perturbs the operations that `chosen` accepts, and is IEEE elsewhere.
///
/// `chosen` is asked only about operations that [can be perturbed](is_perturbable).
#[derive(Clone, Debug)]
pub struct Stochastic<F> {
    rounding: Rounding,
    numbers: Numbers,
    chosen: F,
}

impl<F: FnMut(FloatOp, Context) -> bool> Stochastic<F> {
    /// The arithmetic of one sample. Equal seeds give equal runs.
    pub fn new(rounding: Rounding, seed: u64, chosen: F) -> Self {
        Self {
            rounding,
            numbers: Numbers::new(seed),
            chosen,
        }
    }
}

impl<F: FnMut(FloatOp, Context) -> bool> Arithmetic for Stochastic<F> {
    fn compute(
        &mut self,
        op: Op,
        mode: RoundingMode,
        operands: &[Value],
        context: Context,
    ) -> Value {
        match op {
            Op::Float(op) if is_perturbable(op) && (self.chosen)(op, context) => {
                self.numbers.perturb(self.rounding, op, operands)
            }
            _ => eval(op, mode, operands),
        }
    }
}
