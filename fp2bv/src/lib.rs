//! IEEE 754 arithmetic as bit-vector operations.

mod format;

pub use format::{Exception, Flags, Format, FormatError, RoundingMode};
