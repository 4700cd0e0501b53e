//! Linear forms: a real number as a weighted sum of symbols, plus a bounded error.
//!
//! This is affine arithmetic (Comba and Stolfi, 1993; de Figueiredo and Stolfi, "Affine arithmetic:
//! concepts and applications", 2004). Intervals forget that two terms rise and fall together. Forms
//! that share a symbol remember it to first order, so what they overestimate shrinks with the square
//! of a box's width. The program's rounding, the curvature of its operations and this module's own
//! rounding all go into the error.
//!
//! The weights are kept in a [`Dense`] or in a [`Sparse`] storage. All else is written once.

mod chebyshev;
mod dense;
mod form;
pub mod lanes;
mod rules;
pub mod sparse;

pub use dense::{Dense, DenseForm, Row};
pub use form::{Form, Storage, Weights, above};
pub use rules::Real;
pub use sparse::{Sparse, SparseForm};
