//! How far a compiler is taken to look.

/// The assignments inside loops through which a value can pass and still be a known constant. gcc
/// unrolls 16 iterations, and clang evaluates up to 100.
pub(super) const GCC_LOOP_ASSIGNMENTS: u8 = 64;
pub(super) const CLANG_LOOP_ASSIGNMENTS: u8 = 200;
