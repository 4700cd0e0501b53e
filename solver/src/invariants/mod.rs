//! Proofs about loops that cannot be unwound.
//!
//! The encoder turns each such loop into one iteration from a free state. This engine finds out
//! which states can occur, and shows that no check fails in any of them. It never finds a bug: a
//! state that it cannot rule out need not be reachable.

mod arrays;
mod case;
mod cases;
mod fixpoint;
mod guess;
mod induction;
mod invariant;
mod linear;
mod proof;
mod source;
mod strategy;
mod system;
mod widening;

pub(crate) use strategy::{Track, prove};
