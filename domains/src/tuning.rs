//! The numbers that were chosen by measurement. None of them can make a bound wrong: they only
//! trade its tightness against work.

/// The most rounds of one propagation. Narrowing can creep on for millions, as `x < y && y < x` does.
pub const MAX_ROUNDS: usize = 24;
/// A range that keeps more than this share of its size is not worth another round.
pub const SLIGHT: f64 = 0.9;
/// A sum of fewer parts is not fused into one step, and so keeps its exact backward rules.
pub const MIN_PARTS: usize = 4;
/// The steps that refine a quotient in one input. Each makes it right to one more order.
pub const QUOTIENT_STEPS: usize = 4;
/// An error near underflow is taken for a relative one if that has at most this many more bits.
pub const NEARLY_NORMAL: i32 = 4;
