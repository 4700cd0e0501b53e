//! What is known of a term, in the abstract domains that the engines share.

mod logic;
pub mod propagation;
pub mod reals;

pub use logic::{Literal, Shape, is_connective};
pub use propagation::{Checkpoint, Conflict, Graph, Propagator};
