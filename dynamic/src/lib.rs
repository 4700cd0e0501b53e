//! Runs a control-flow automaton on concrete values.
//!
//! A [`Machine`] takes its inputs from an [`Oracle`] and its results from an [`Arithmetic`]. It
//! checks every memory access itself, and never runs the program's code natively.

mod arithmetic;
mod code;
mod ending;
mod execute;
mod machine;
mod memory;
mod oracle;
mod repeat;
mod sprint;

pub use arithmetic::{Arithmetic, Context, Ieee};
pub use ending::{ChoiceMade, Ending, Frame, InputRead, Obstacle, Stuck, Violation, user_span};
pub use machine::{Machine, Setup};
pub use oracle::{Oracle, Script, Scripted};
