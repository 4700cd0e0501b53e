//! The `fpverify` command, run as a user runs it.

mod corpus;
mod examples;
mod function;
mod limits;
mod native;
mod output;
mod properties;
mod support;
mod target;
