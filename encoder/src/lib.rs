//! Symbolic execution of a control-flow automaton to a graph of terms.
