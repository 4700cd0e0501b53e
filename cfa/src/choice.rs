//! What a compiler or a library decides, so that two builds of one program can differ.

use crate::{Sort, Value};

/// A decision that a verdict has to cover both ways. `docs/compiler.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BuildChoice {
    /// Whether a product is fused into a sum.
    Fusion,
    /// Whether the compiler computes a library function of constants itself.
    Folding,
    /// Whether a call of `pow` becomes other arithmetic.
    Rewriting,
    /// Which operand `fmin` or `fmax` gives, where C allows either.
    Extremum,
    /// Whether a maths function leaves `errno` alone.
    Errno,
    /// The error of a library function that is not this machine's.
    LibraryError,
    /// Whether a library function sees a subnormal number that arithmetic takes for zero.
    Unflushed,
    /// The rounding or the flags of arithmetic that the compiler folds, rewrites or moves.
    Environment,
    /// The result of a library function where nothing is known of its error.
    Unbounded,
    /// Whether the least integer over -1 wraps, as on Arm, or traps, as x86's instruction does.
    WrappedQuotient,
}

impl BuildChoice {
    /// What a report calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fusion => "fused product",
            Self::Folding => "folded call",
            Self::Rewriting => "rewritten call",
            Self::Extremum => "other operand",
            Self::Errno => "errno not set",
            Self::LibraryError | Self::Unbounded => "library result",
            Self::Unflushed => "subnormal kept",
            Self::Environment => "moved arithmetic",
            Self::WrappedQuotient => "wrapped quotient",
        }
    }

    /// What has to happen for a run to make this choice. The words "line N of FILE" can follow.
    pub fn condition(self) -> &'static str {
        match self {
            Self::Fusion => "the compiler fuses",
            Self::Folding => "the compiler, not the library, computes the call on",
            Self::Rewriting => "the compiler replaces `pow` by other arithmetic on",
            Self::Extremum => "`fmin` or `fmax` gives its other operand on",
            Self::Errno => "`errno` is left unset by the call on",
            Self::LibraryError => "the target's library differs from this machine's on",
            Self::Unflushed => "the library keeps a subnormal number on",
            Self::Environment => {
                "the compiler folds, rewrites or moves arithmetic with no regard to the rounding \
                 mode or the exception flags, which shows on"
            }
            Self::Unbounded => "the library, whose error is not known here, gives any result on",
            Self::WrappedQuotient => "the least integer over -1 wraps, and does not trap, on",
        }
    }

    /// Whether the model allows much that no build does, so that a run which needs this choice is
    /// a reason for doubt and no counterexample.
    pub fn is_speculative(self) -> bool {
        matches!(self, Self::Environment | Self::Unbounded)
    }

    /// The value that leaves the program as it is written, on this machine's library.
    pub fn neutral(sort: Sort) -> Value {
        match sort {
            Sort::Float(_) => Value::new(sort, u128::MAX),
            _ => Value::new(sort, 0),
        }
    }

    /// Whether a chosen value does that: it is zero, or a float that is NaN.
    pub fn is_neutral(value: Value) -> bool {
        match value.sort() {
            Sort::Float(_) => value.is_nan(),
            _ => !value.is_true(),
        }
    }
}
