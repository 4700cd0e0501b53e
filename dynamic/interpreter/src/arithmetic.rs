//! What gives operations their results.

use crate::Frame;
use fpverify_cfa::{Op, RoundingMode, Span, Value};

/// Where an operation is being done.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The expression.
    pub span: Span,
    /// The calls in progress, the outermost first.
    pub stack: &'a [Frame],
}

/// Gives each computation of a run its result.
pub trait Arithmetic {
    /// Whether [`Arithmetic::compute`] is just [`fpverify_cfa::eval`]. If so, the machine does
    /// common operations itself.
    const IS_IEEE: bool = false;

    /// The result of `op`.
    fn compute(
        &mut self,
        op: Op,
        mode: RoundingMode,
        operands: &[Value],
        context: Context,
    ) -> Value;
}

/// The arithmetic of the target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ieee;

impl Arithmetic for Ieee {
    const IS_IEEE: bool = true;

    fn compute(&mut self, op: Op, mode: RoundingMode, operands: &[Value], _: Context) -> Value {
        fpverify_cfa::eval(op, mode, operands)
    }
}
