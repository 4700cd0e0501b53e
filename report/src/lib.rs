//! Verification results and their rendering.
//!
//! The types hold only text and numbers, and serialize to the JSON of `--json`.

mod backdrop;
pub mod batch;
mod diff;
mod fault;
pub mod html;
mod place;
mod sarif;
pub mod search;
mod source;
pub mod stochastic;
mod terminal;
mod terminal_faults;
mod trace;
mod verification;
mod wording;

pub use backdrop::{Automaton, Backdrop, Edge, Node};
pub use fault::{Fault, Localization, Perturbations, Repair, Spread, Stretch};
pub use place::{Excerpt, Place};
pub use sarif::to_sarif;
pub use terminal::{render_error, render_verification, render_warning};
pub use trace::{
    Extent, FloatDetail, SourceText, Trace, TraceFrame, TraceStep, TraceValue, TraceVariable,
};
pub use verification::{
    Call, CheckResult, Choice, Counterexample, Diagnostic, Input, Native, Number, StageTime,
    Verdict, Verification, Violation,
};

use serde::Serialize;

/// The version of the JSON that is written.
const SCHEMA: u32 = 1;

/// A result as one JSON object, with the version of its schema.
pub fn to_json(result: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema: u32,
        #[serde(flatten)]
        result: T,
    }
    serde_json::to_string(&Versioned {
        schema: SCHEMA,
        result,
    })
    .expect("results are JSON objects")
}

/// Why a command was refused, as `--json` shows it.
#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    /// The cause.
    pub error: Diagnostic,
}
