//! Symbolic execution of a control-flow automaton to a graph of terms.
//!
//! An [`Encoder`] follows all paths at once, merging them wherever they meet. Constants fold as it
//! goes, and the ranges that a path's conditions imply decide branches and bound indices.

mod encoding;
mod facts;
mod guard;
mod layout;
mod memory;
#[cfg(any(test, feature = "random"))]
pub mod random;
mod symex;
mod term;
mod trie;
mod tuning;

pub use encoding::{
    Deposit, Encoding, Failure, FailureKind, LoopSource, LoopSummary, LoopVariable, Name, Pool,
    PoolId, Readings, Sighting,
};
pub use facts::{Facts, Ranges, implied_range};
pub use symex::{Beyond, Bounds, Encoder, Settings, TwoRuns};
pub use term::{Node, Term, Terms, VariableId};
