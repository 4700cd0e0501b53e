//! Makes a program do whatever its compiler may make of it.
//!
//! Where the compiler has a choice, the program gets an [`Action::Choose`](crate::Action::Choose).
//! Most choices depend on what the compiler can see of a value after inlining, unrolling and
//! moving objects to registers: that it is a constant, or a product. Rather than do those
//! optimizations, the program carries these two facts beside its values as it runs, in the way of
//! a shadow-value tool (Nethercote and Seward, "How to shadow every byte of memory used by a
//! program", VEE 2007). A static analysis first finds the few values whose facts can matter. In a
//! symbolic run the facts are nearly always constants, so they leave no terms behind.
//!
//! `docs/compiler.md` lists what is covered.

mod calls;
mod code;
mod constants;
mod environment;
mod graph;
mod literals;
mod products;
mod rewrite;
mod shadows;
mod signs;
mod sums;
mod tuning;

pub(super) use code::Additions;
pub(super) use environment::{Environment, round_software_to_nearest, uses_environment};
pub(super) use rewrite::cover;
