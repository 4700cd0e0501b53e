//! What is proved of a result, or why nothing is.

use crate::interval::Interval;
use crate::search::Objective;
use crate::tape::{Kind, Node};
use fpverify_cfa::{Check, FloatOp, LibmFunction, Op, Span};

/// What holds of one float in every run. A figure that could not be bounded is infinite.
#[derive(Clone, Debug)]
pub struct Bound {
    /// Its computed values. If these are finite, it is never a NaN.
    pub range: Interval,
    /// The size of its error.
    pub absolute: f64,
    /// The size of its error divided by that of the exact result.
    pub relative: f64,
    /// The size of its error in ULPs of the exact result.
    pub ulps: f64,
    /// Whether some run is known to exist, so that the bounds are about something.
    pub has_run: bool,
    /// What each place adds where the bound on the error is largest, the most first.
    pub shares: Vec<Share>,
    /// The comparisons and conversions whose outcome may differ between the computed and the exact
    /// run.
    pub turns: Vec<Span>,
    /// Why the error has no bound, if it has none.
    pub obstacle: Option<Obstacle>,
    /// An assertion that may fail. The bounds hold all the same, but such a run gives no result.
    pub doubt: Option<Obstacle>,
}

/// What one place adds to a bound.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// The place.
    pub span: Span,
    /// What happens there.
    pub source: Source,
    /// Its part of the whole.
    pub fraction: f64,
}

/// Where an error comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The rounding of an operation.
    Rounding(FloatOp),
    /// The roundings in an expression of constants.
    Constant,
    /// The stated error of an input.
    Input,
    /// A comparison or conversion whose outcome differs between the computed and the exact run.
    Decision,
    /// The distance to the reference that is left with exact operations.
    Method,
}

/// What keeps a bound from being proved, and where.
#[derive(Clone, Debug)]
pub struct Obstacle {
    /// What it is.
    pub cause: Cause,
    /// The place, if it has one.
    pub span: Option<Span>,
}

/// What could not be ruled out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An input or an arbitrary value is infinite or NaN.
    Input,
    /// A constant is.
    NotFinite,
    /// A divisor is zero.
    Divisor,
    /// The root of a negative number is taken.
    Root,
    /// A function of the library gets an argument outside its domain, or overflows.
    Function(LibmFunction),
    /// A result is too large.
    Overflow,
    /// A float that is made from bits is infinite or NaN.
    Bits,
    /// A check fails after which the result means nothing.
    Failure(Check),
    /// The named construct is reached, which has no model.
    Unsupported(String),
    /// A loop or a recursion goes on beyond this many iterations.
    Loop(u64),
    /// The unrolled program has more than this many operations.
    Size(usize),
    /// What a function keeps from one call to the next grows without end.
    Unstable,
    /// No run gives the result.
    NoRun,
    /// The budget ended first.
    OutOfTime,
}

impl From<Cause> for Obstacle {
    /// An obstacle that is at no one place.
    fn from(cause: Cause) -> Self {
        Self { cause, span: None }
    }
}

impl Bound {
    pub(crate) const NONE: Self = Self {
        range: Interval::UNKNOWN,
        absolute: f64::INFINITY,
        relative: f64::INFINITY,
        ulps: f64::INFINITY,
        has_run: false,
        shares: Vec::new(),
        turns: Vec::new(),
        obstacle: None,
        doubt: None,
    };

    pub(crate) fn blocked(obstacle: Obstacle) -> Self {
        let obstacle = Some(obstacle);
        Self {
            obstacle,
            ..Self::NONE
        }
    }

    /// What holds of a result that has either these bounds or the other ones.
    pub(crate) fn or(self, other: &Self) -> Self {
        Self {
            range: self.range.hull(other.range),
            absolute: self.absolute.max(other.absolute),
            relative: self.relative.max(other.relative),
            ulps: self.ulps.max(other.ulps),
            obstacle: self.obstacle.or(other.obstacle.clone()),
            ..self
        }
    }

    /// The bound on an objective.
    pub fn of(&self, objective: Objective) -> f64 {
        match objective {
            Objective::Absolute => self.absolute,
            Objective::Relative => self.relative,
            Objective::Ulps => self.ulps,
            Objective::Low => -self.range.low,
            Objective::High => self.range.high,
        }
    }
}

impl Source {
    pub(crate) fn of(node: &Node) -> Self {
        match (node.kind, node.op) {
            (Kind::Constant(_), _) => Self::Constant,
            (Kind::Input(_), _) => Self::Input,
            (Kind::Distance, _) => Self::Method,
            (Kind::Fusible(_), _) => Self::Rounding(FloatOp::Mul),
            (_, Some((Op::Float(op), _))) if !node.is_decision() => Self::Rounding(op),
            _ => Self::Decision,
        }
    }
}
