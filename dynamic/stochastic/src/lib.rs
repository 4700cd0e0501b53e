//! How many digits of a program's output are right: runs it many times with perturbed rounding.
//!
//! This is random rounding as in the CESTAC method (Vignes, 1993), applied to whole runs as Verrou
//! does (Févotte and Lathuilière, 2016). Unlike verifying, it runs the program natively.
//!
//! [`sample`] leads the experiment. `build` compiles sources, `binary` reads machine code, and
//! `patch` makes what takes its place. `process` confines a run, and `follow` patches it as it goes.
//! `compare` lines the outputs up, and `summary`, `doubts` and `localize` say what that shows.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod binary;
mod branches;
mod build;
mod compare;
mod delta;
mod doubts;
mod error;
mod follow;
mod localize;
mod observations;
mod patch;
mod plan;
mod process;
mod request;
mod runner;
mod sample;
mod selection;
mod sites;
mod summary;
mod tuning;

pub use compare::{OutputChoice, Pattern, Scope};
pub use error::Error;
pub use fpverify_interpreter::stochastic::Rounding;
pub use request::{HEADER, Progress, Request, Space, Test, samples_for};
pub use sample::sample;
pub use selection::{Selection, Selector};
