//! Proves the range of a function's results, and bounds on their rounding errors.
//!
//! The error of a run is its distance from the same run with exact operations. The function is
//! unrolled to a *tape* of operations that describes both runs (`program`, `build`). For a region of
//! the inputs, a forward pass bounds each value in both runs and its error (`rules`, `affine`), and a
//! reverse sweep adds up what each rounding can do to the result (`evaluation`). Branch and bound
//! then splits the region with the worst bound, on an input or on a decision (`search`, `split`).
//!
//! A reference adds the error of the method (`method`, `taylor`), and a function that is called
//! without end needs an induction (`forever`).

mod affine;
mod analysis;
mod arithmetic;
mod build;
mod evaluation;
mod forever;
mod interval;
mod library;
mod method;
mod narrow;
mod outcome;
mod program;
mod rules;
mod search;
mod split;
mod tape;
mod taylor;
#[cfg(test)]
mod tests;
mod tuning;

pub use analysis::Effort;
pub use arithmetic::Arithmetic;
pub use forever::prove_forever;
pub use interval::Interval;
pub use outcome::{Bound, Cause, Obstacle, Share, Source};
pub use program::{Input, Problem, prove};
pub use search::Objective;
pub use tape::InputError;
