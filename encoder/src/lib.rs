//! Symbolic execution of a control-flow automaton to a graph of terms.

mod term;

pub use term::{Node, Term, Terms, VariableId};
