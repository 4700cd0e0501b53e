//! Runs a control-flow automaton on concrete values.
