//! Sets of verification tasks: reading them, running them here or under Slurm, and recording their
//! results.
//!
//! A [`Task`] is one program and one property. [`Settings`] turn it into a [`Job`], which is a
//! command line of the running program, and the [`Journal`] keeps each job's result. [`run`] does
//! all of that.

mod collect;
mod definition;
mod error;
mod folder;
mod job;
mod journal;
mod local;
mod run;
mod slurm;
mod task;

pub use collect::{Collection, Selection, collect};
pub use definition::{Program, Task};
pub use error::Error;
pub use job::{Job, Limits, Settings};
pub use journal::{Journal, Record, Results};
pub use local::Watcher;
pub use run::{Request, run};
pub use slurm::{SlurmOptions, run_element};
