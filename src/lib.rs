//! Proves floating-point C programs safe, or finds failing inputs, bit-precisely.
//!
//! [`verify`] takes a [`Request`] through the whole pipeline: it compiles and prepares the
//! program, runs the engines, and describes what they found.
//!
//! ```
//! use fpverify::{Monitor, Property, PropertyChoice, Request, Verdict, parse_range, verify};
//! use std::time::Duration;
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("ratio.c");
//! std::fs::write(&file, "float ratio(float x) { return x / (x - 1); }")?;
//!
//! let mut request = Request {
//!     files: vec![file],
//!     function: Some("ratio".into()),
//!     properties: vec![PropertyChoice::Named(Property::DivByZero)],
//!     verdict_only: true,
//!     ..Request::default()
//! };
//! let result = verify(&request, &Monitor::new(Duration::from_secs(60)))?;
//! assert_eq!(result.verdict, Verdict::Unsafe);
//! assert!(fpverify::report::to_json(&result).contains("0x1p+0"));
//!
//! request.inputs.ranges.push(parse_range("x=2..1e30")?);
//! let result = verify(&request, &Monitor::new(Duration::from_secs(60)))?;
//! assert_eq!(result.verdict, Verdict::Safe);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`search`] finds the input on which a function is least accurate, [`bound`] proves how
//! accurate it is, and `stochastic` runs a
//! program with perturbed rounding. [`report`] renders any result as text, JSON or HTML.

mod acsl;
mod automata;
mod backdrop;
pub mod bound;
mod counterexample;
mod describe;
mod emit;
mod error;
mod every_check;
mod files;
mod improvement;
mod limit;
mod localization;
mod monitor;
mod prepare;
mod property_file;
mod proved;
mod ranges;
mod reproduce;
mod request;
pub mod search;
mod suite;
mod survey;
mod vacuity;
mod verify;
mod witness;

pub use emit::{Emission, emit};
pub use error::Error;
pub use limit::Limit;
pub use monitor::Monitor;
pub use ranges::{RangeError, parse_length, parse_range};
pub use reproduce::{Harness, harness};
pub use request::{PropertyChoice, Request};
pub use suite::Tests;
pub use survey::{Candidate, InitHint, InputHint, Survey, survey};
pub use verify::{Compiled, digest, verify};
pub use witness::{check_witness, witness};

// What a request is made of, and what its answer is. The rest of what it names is in these crates.
pub use fpverify_cfa as cfa;
pub use fpverify_cfa::pass::{Fusion, InputPath, InputSpec, Length, Range, Repeat};
pub use fpverify_cfa::work::Work;
pub use fpverify_cfa::{Clause, ClauseKind, Property, RoundingMode, Target};
pub use fpverify_frontend as frontend;
pub use fpverify_frontend::{Cache, Options as CompileOptions, PreprocessorFlag};
pub use fpverify_localize::{Granularity, Localizer, Options as LocalizeOptions};
pub use fpverify_report as report;
pub use fpverify_report::{Conclusion, ReasonKind, Verdict, Verification, rounding_name};
pub use fpverify_solver::sat::{Backend, Encoding, QueryFormat, SatOptions};
pub use fpverify_solver::{EngineKind, Options as SolverOptions};
#[cfg(target_arch = "x86_64")]
pub use fpverify_stochastic as stochastic;
pub use fpverify_svcomp::witness::{Format as WitnessFormat, Witness};
