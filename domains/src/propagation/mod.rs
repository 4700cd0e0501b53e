//! Ranges for every term, narrowed forward and backward.

mod graph;
mod guarded;
mod propagator;
mod sum;

pub use graph::{Graph, Rule, TermSet};
pub use guarded::{Guarded, is_comparison};
pub use propagator::{Checkpoint, Conflict, Propagator, image_of};
pub use sum::Sum;
