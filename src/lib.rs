//! Proves floating-point C programs safe, or finds failing inputs, bit-precisely.
//!
//! [`verify`] takes a [`Request`] through the whole pipeline: it compiles and prepares the
//! program, runs the engines, and describes what they found.

mod automata;
mod backdrop;
mod describe;
mod emit;
mod error;
mod every_check;
mod files;
mod localization;
mod monitor;
mod native;
mod number;
mod prepare;
mod property_file;
mod request;
pub mod search;
#[cfg(target_arch = "x86_64")]
pub mod stochastic;
mod vacuity;
mod verify;
mod witness;

pub use emit::{Emission, emit};
pub use error::Error;
pub use files::{refuse_to_overwrite, write_output};
pub use monitor::{Limit, Monitor};
pub use number::parse_bound;
pub use request::{PropertyChoice, Request, rounding_name};
pub use verify::verify;
