//! Translates C files to one linked control-flow automaton.
