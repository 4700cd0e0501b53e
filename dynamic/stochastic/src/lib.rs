//! Compiles a control-flow automaton to machine code, and runs it in confined child processes.
//!
//! An [`Image`] gives everything in a program its address. Each [`Variant`] of it is compiled once
//! to a [`Code`], which [`run`] starts any number of times, from any number of threads.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod abi;
mod catalog;
mod child;
mod compile;
mod error;
mod gates;
mod image;
mod journal;
mod mapping;
mod run;
mod runtime;
mod sandbox;
mod stdin;

pub use abi::{Scalar, scalars};
pub use catalog::{CallId, Catalog, DecisionId, OperationId, Site};
pub use child::{Argument, Printer, Start};
pub use compile::{Code, Variant};
pub use error::Error;
pub use image::{Image, simplify};
pub use journal::{Event, History, Note, Observations};
pub use run::{Ending, Job, Limits, Outcome, run};
pub use runtime::{Contexts, Switches, Timeline, is_stopwatch};
pub use stdin::SharedInput;
