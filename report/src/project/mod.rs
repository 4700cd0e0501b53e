//! The result of `fpverify check`: a verdict for each check of a project, set against a baseline.

mod baseline;
mod check;
mod page;
mod sarif;
mod summary;
mod terminal;

pub use baseline::{Baseline, Identity, KnownFinding};
pub(crate) use check::ACCURACY;
pub use check::{Evidence, Finding, ProjectCheck, Standing};
pub use page::page;
pub use sarif::to_sarif;
pub use summary::{CheckedProject, HashedFile, ProjectTotal};
pub use terminal::render;
