//! The verification engines and their schedule.
//!
//! [`verify`] decides a task. Most engines answer a [`Query`] over terms, and a [`Portfolio`]
//! shares time among them.

mod affine;
mod assumptions;
mod budget;
mod engine;
mod enumerate;
mod invariants;
mod options;
mod outcome;
mod portfolio;
mod progress;
pub mod prune;
mod reals;
mod relations;
mod rota;
pub mod sat;
mod schedule;
mod search;
mod simd;

pub use budget::Budget;
pub use engine::{Answer, Engine, Model, Query};
pub use enumerate::Enumerate;
pub use options::{EngineKind, Options};
pub use outcome::{Outcome, Unknown, Verdict};
pub use portfolio::Portfolio;
pub use progress::{Cost, Progress, Snapshot, Stage};
pub use schedule::{bounded_query, verify};
pub use search::Search;
pub use simd::{Enumerator, Sweep};
