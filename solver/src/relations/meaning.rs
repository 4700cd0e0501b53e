//! How a finite term follows from its operands, in real arithmetic.

use fpverify_cfa::RoundingMode;
use fpverify_domains::polynomial::{Interval, Polynomial};
use fpverify_domains::reals::Sign;
use fpverify_domains::rounding::{Error, Grid};
use fpverify_domains::view::{self, Signed};
use fpverify_encoder::Term;

pub(super) enum Meaning {
    /// Only its range is known.
    Opaque,
    Rounded(Rounded),
    /// It is one of two values.
    Either(Either),
}

pub(super) struct Rounded {
    pub operation: view::Exact,
    pub exact: Exact,
    /// Bounds on the exact result.
    pub bounds: Interval,
    /// What it is rounded to, unless it is the library's result.
    pub grid: Option<(Grid, RoundingMode)>,
    /// Each of these holds, the best first. There is none if the result is exact.
    pub errors: Vec<Error>,
}

/// A result before it is rounded.
pub(super) enum Exact {
    Polynomial(Polynomial),
    /// The divisor is not zero.
    Quotient(Polynomial, Polynomial),
    Root(Polynomial),
    /// The sine or cosine of a term.
    Wave(Term),
}

pub(super) struct Either {
    pub arms: [Signed; 2],
    /// Terms with the same condition take the arm at the same position.
    pub condition: Term,
    /// `Plus` if it is the greater arm, and `Minus` if it is the lesser.
    pub extreme: Option<Sign>,
}

impl Meaning {
    pub fn rounded(&self) -> Option<&Rounded> {
        match self {
            Self::Rounded(rounded) => Some(rounded),
            _ => None,
        }
    }
}
