//! Proves the range of a function's results, and bounds on their rounding errors.
//!
//! Two runs on the same inputs are compared: the *computed* run rounds as the target does, and the
//! *exact* run rounds nothing. The *error* of a value is the first less the second.
//!
//! 1. The function is unrolled to a *tape*, a list of operations without loops that describes both
//!    runs (`program`, `build`, `tape`).
//! 2. For a *region* of the inputs, a forward pass bounds each value in both runs, and its error
//!    (`rules`, `affine`). It also records each operation's *link*: its error as slopes times the
//!    errors of its operands, plus the *noise* that it adds itself.
//! 3. A reverse sweep, as in automatic differentiation, multiplies the slopes to find what each
//!    noise can do to the result, and adds that up (`evaluation`).
//! 4. Intervals overestimate less on smaller regions, so branch and bound splits the region with
//!    the worst bound, again and again (`search`, `split`).
//!
//! A *decision* is a comparison or a rounding to a whole number. Rounding errors *turn* it where
//! the two runs get different outcomes, and the error can then jump. So regions are also split on
//! decisions, which confines the jump to the inputs near the threshold (`narrow`).
//!
//! If the result is compared with another function, the *reference*, the distance between the two
//! exact runs is added (`method`, `taylor`). A function that is called without end needs an
//! induction (`forever`).

mod affine;
mod analysis;
mod arithmetic;
mod build;
mod evaluation;
mod forever;
mod idioms;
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
