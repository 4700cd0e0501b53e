//! IEEE 754 arithmetic as bit-vector operations.
