//! What SV-COMP asks of a verifier beyond the verdict: sets of tasks, property files, and witnesses.

pub mod batch;
pub mod property;
pub mod witness;
