//! The steps of a recorded path, and where their operands come from.

use crate::Skip;
use crate::ball::Ball;
use fpverify_cfa::{Op, RoundingMode, Sort, Value};

/// A step of a path. It fills the slot whose number is its position along the path.
#[derive(Clone, Debug)]
pub(super) enum Node {
    Input(usize),
    /// With the number that it is, if it is a float.
    Constant(Value, Ball),
    Compute(Op, RoundingMode, [u32; 3]),
    /// The path goes on if the slot has this value. If not, a guard on another value may apply.
    Guard {
        slot: u32,
        expected: Value,
        otherwise: Option<u32>,
    },
    /// The output at this position is in this slot.
    Output(usize, u32),
    /// The function has returned, and the path of its reference follows.
    Reference,
    /// The function returns, or has no result for this reason.
    End(Option<Box<Skip>>),
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Source {
    /// It is the same at every point on this path.
    #[default]
    Fixed,
    /// The input at this position.
    Input(usize),
    /// This slot, which has this sort. The same bits may have been loaded in another.
    Slot(u32, Sort),
}

/// A value with its source.
pub(super) type Traced = (Value, Source);
