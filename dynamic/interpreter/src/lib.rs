//! Runs a control-flow automaton on concrete values.
//!
//! A [`Machine`] takes its inputs from an [`Oracle`] and its results from an [`Arithmetic`]. It
//! checks every memory access itself, and never runs the program's code natively.

mod arithmetic;
mod code;
mod ending;
pub mod exact;
mod execute;
mod inspect;
mod machine;
mod memory;
mod observe;
mod oracle;
mod repeat;
mod sprint;
mod state;
pub mod stochastic;

pub use arithmetic::{Arithmetic, Context, Ieee};
pub use code::Origin;
pub use ending::{ChoiceMade, Ending, Frame, InputRead, Obstacle, Stuck, Violation, user_span};
pub use fpverify_cfa::work::in_parallel;
pub use inspect::{Inspector, Place, Pointer};
pub use machine::{Machine, Setup};
pub use observe::{Observed, Observer, Step};
pub use oracle::{Oracle, Script, Scripted};
