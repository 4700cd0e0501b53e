//! Ranges for every term, narrowed forward and backward.
//!
//! This is HC4 (Benhamou, Goualard, Granvilliers and Puget, "Revising hull and box consistency",
//! 1999) on a shared graph of terms. A forward sweep gives each operation the range that its operands
//! imply. Where an assumption has made a range smaller than that, a backward sweep takes from the
//! operands the values that cannot lead into it. The sweeps alternate until they gain little. The
//! rules for single operations, in `cfa::range`, work on floats and not on reals, so they lose
//! nothing to rounding (Botella, Gotlieb and Michel, "Symbolic execution of floating-point
//! computations", 2006).

mod graph;
mod guarded;
mod propagator;
mod sum;

pub use graph::{Graph, Rule, TermSet};
pub use guarded::Guarded;
pub use propagator::{Checkpoint, Conflict, Propagator, image_of};
pub use sum::Sum;
