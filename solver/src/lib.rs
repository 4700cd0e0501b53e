//! The verification engines and their schedule.
//!
//! [`verify`] decides a task. Most engines answer a [`Query`] over terms. All take turns in one
//! queue, by counted work.

mod affine;
mod assumptions;
mod describe;
mod engine;
mod enumerate;
mod executor;
mod invariants;
mod lemmas;
mod open_checks;
mod options;
mod outcome;
mod progress;
mod prune;
mod relations;
pub mod sat;
mod schedule;
mod search;
mod simd;
mod tableau;
mod tuning;

pub use engine::{Answer, Engine, Model, Query};
pub use enumerate::Enumerate;
pub use fpverify_cfa::work::Budget;
pub use options::{EngineKind, Options};
pub use outcome::{LoopInvariant, Outcome, Unknown, Verdict};
pub use progress::{Cost, Progress, Snapshot, Stage};
pub use schedule::{bounded_query, verify};
pub use search::Search;
pub use simd::{Enumerator, Sweep};
