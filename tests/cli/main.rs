//! The `fpverify` command, run as a user runs it.

mod browser;
mod corpus;
mod examples;
mod function;
mod limits;
mod memory;
mod native;
mod output;
mod passes;
mod properties;
mod solvers;
mod support;
mod target;
