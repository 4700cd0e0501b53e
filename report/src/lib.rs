//! Verification results and their rendering.
//!
//! The engines fill these types. They serialize to the JSON of `--json`, whose schema is derived
//! from them.

mod backdrop;
pub mod batch;
pub mod bound;
mod counterexample;
mod diagnostic;
mod diff;
mod engine;
mod fault;
pub mod html;
mod json;
mod named;
pub mod number;
mod place;
pub mod project;
mod sarif;
pub mod search;
mod source;
pub mod stochastic;
mod terminal;
mod trace;
mod verdict;
mod verification;
mod wording;

pub use backdrop::{Automaton, Backdrop, Edge, Node};
pub use counterexample::{Call, Choice, Counterexample, Input, SafeRange, Violation};
pub use diagnostic::{Diagnostic, Refusal};
pub use engine::{Engine, EngineKind};
pub use fault::{Cause, Fault, Localization, Perturbations, Repair, Spread, Stretch};
pub use json::{from_json, json_or, json_schema, to_json};
pub use named::rounding_name;
pub use number::Number;
pub use place::{Excerpt, Place};
pub use sarif::to_sarif;
pub use terminal::{render_error, render_verification, render_warning};
pub use trace::{
    Extent, FloatDetail, SourceText, Trace, TraceChange, TraceFrame, TracePart, TraceStep,
    TraceValue,
};
pub use verdict::{Conclusion, Reason, ReasonKind, Verdict};
pub use verification::{
    CheckProgress, CheckResult, Invariant, Native, StageTime, TestCounts, Verification,
};
