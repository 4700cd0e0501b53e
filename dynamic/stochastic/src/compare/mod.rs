//! Compares what a sample wrote with what the reference run did.

mod baseline;
mod distance;
mod outputs;
mod printed;
mod scope;

pub(crate) use baseline::{Baseline, Mismatch};
pub(crate) use distance::{Distance, is_finite, is_nan, is_whole, printed_digits};
pub(crate) use outputs::Outputs;
pub use scope::{OutputChoice, Pattern, Scope};
