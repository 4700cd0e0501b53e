//! What rounding and range have to do with a failure.

mod blame;
mod confirm;
mod events;
mod exact;
mod mishap;
mod pivot;
mod stall;
mod story;

pub(crate) use blame::exact_sets;
pub(crate) use confirm::Confirmer;
pub(crate) use events::{Event, events};
pub(crate) use exact::ExactValues;
pub(crate) use mishap::Mishap;
