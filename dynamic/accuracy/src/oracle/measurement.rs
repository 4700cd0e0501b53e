//! What the oracle says of one point.

use crate::{Errors, Skip};
use fpverify_cfa::axis::Key;
use fpverify_cfa::{Span, Value};
use fpverify_interpreter::exact::Real;

/// A confirmed error.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// Where.
    pub point: Vec<Key>,
    /// The positions of the inputs that the function is given there.
    pub inputs: Vec<usize>,
    /// The position of the worst output.
    pub output: usize,
    /// Its value as the program computes it.
    pub computed: Value,
    /// Its value with exact operations.
    pub exact: Real,
    /// The distance between the two.
    pub errors: Errors,
    /// That distance as the metric [scores](crate::Metric::score) it.
    pub score: f64,
    /// The bits at which the exact value was stable.
    pub precision: u64,
    /// The first comparison or conversion to an integer that the exact run decides otherwise.
    pub divergence: Option<Span>,
    /// The first place where the exact run reads a float's bits, and so loses what they lack.
    pub dissection: Option<Span>,
    /// How the function fails there, if it gives no result. Then `computed` is a NaN.
    pub failure: Option<Skip>,
}
