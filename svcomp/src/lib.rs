//! What SV-COMP asks of a verifier beyond the verdict: sets of tasks, and witnesses.

pub mod batch;
pub mod witness;
