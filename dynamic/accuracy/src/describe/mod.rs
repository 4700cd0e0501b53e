//! Puts what a search found into the terms of a report.

mod given;
pub(crate) mod notes;
pub(crate) mod worst;
