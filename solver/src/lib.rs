//! The verification engines and their schedule.

mod budget;
mod engine;

pub use budget::Budget;
pub use engine::{Answer, Engine, Model, Query};
