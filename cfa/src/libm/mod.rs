//! This machine's transcendental functions: their values, and bounds on them over intervals.
//!
//! `docs/libm.md` states what the bounds assume of the library, and how that is tested.

mod accuracy;
mod enclosure;
mod native;
mod shape;
mod slope;
#[cfg(test)]
mod tests;

pub use accuracy::{
    Reduction, absolute_error, error_of_reduction, has_other_sincos, reduction_errors,
    scales_subnormals, tolerance, tolerance_of, unsigned_powers_from,
};
pub use enclosure::{Enclosure, enclosure, enclosure_flushing, enclosure_of_nan};
pub use native::{Native, call, call_flushing, correctly_rounded, native_f32, native_f64};
pub use slope::{derivative, true_value};
