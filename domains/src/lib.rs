//! What is known of a term, in the abstract domains that the engines share.
//!
//! - [`propagation`]: a range for each term, narrowed forward and backward (HC4).
//! - [`view`]: an operation as an exact expression in real numbers, followed by a rounding.
//! - [`rounding`]: what that rounding can do.
//! - [`linear`]: a term as a linear function of symbols, plus an error (affine arithmetic).
//! - [`polynomial`]: polynomials in the values of terms, with intervals for coefficients.

pub mod linear;
mod logic;
pub mod polynomial;
pub mod propagation;
pub mod reals;
pub mod rounding;
mod tuning;
pub mod view;

pub use logic::{Literal, Shape, is_connective};
pub use propagation::{Checkpoint, Conflict, Graph, Propagator};
