//! Puts what a search found into the terms of a report.

pub(crate) mod given;
pub(crate) mod map;
pub(crate) mod notes;
pub(crate) mod regions;
pub(crate) mod worst;
