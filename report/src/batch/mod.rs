//! The results of a batch of tasks, with their score.

mod compare;
mod page;
mod run;
mod score;
mod text;

pub use compare::{Change, Comparison};
pub use page::page;
pub use run::{Grade, Outcome, Run, Status};
pub use score::{Batch, Tally};
pub use text::{csv, summary};
