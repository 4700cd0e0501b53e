//! Programs as control-flow automata, and the meaning of their operations.
