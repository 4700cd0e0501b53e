//! IEEE 754 arithmetic as bit-vector operations.

mod bit_vectors;
mod float;
mod format;
pub mod gates;
mod numbers;
pub mod smtlib;
pub mod soft;

pub use bit_vectors::BitVectors;
pub use float::{Float, Mode, Raised};
pub use format::{Exception, Flags, Format, FormatError, RoundingMode};
