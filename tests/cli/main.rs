//! The `fpverify` command, run as a user runs it.

mod batch;
mod browser;
mod builds;
mod calls;
mod compiler;
mod corpus;
mod defaults;
mod doc_commands;
mod documents;
mod examples;
mod function;
mod hardware;
mod harnesses;
mod inputs;
mod large;
mod libraries;
mod limits;
mod localization;
mod manual;
mod many_faults;
mod memory;
mod native;
mod output;
mod page;
mod passes;
mod project;
mod promises;
mod properties;
mod readable;
mod relations;
mod sarif;
mod saved;
mod schema;
mod search;
mod search_libraries;
mod solvers;
#[cfg(target_arch = "x86_64")]
mod stochastic;
#[cfg(target_arch = "x86_64")]
mod stochastic_page;
mod support;
mod surroundings;
mod target;
mod text;
mod trace;
mod undefined;
