//! Checks every operation against oracles that share no code with it.

mod circuit;
mod exact;
mod exhaustive;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod hardware;
mod operation;
mod proofs;
mod vectors;
