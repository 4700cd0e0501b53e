//! Runs a program in child processes, within limits, with its changes to files redirected.
//!
//! Every thread of a run is traced with `ptrace`. A seccomp filter stops it at each system call on
//! a path, and the tracer changes the path to one in an [`overlay`]. That needs nothing newer than
//! Linux 4.8. Where the kernel has Landlock, it also forbids any change outside the run's folder.

mod calls;
mod child;
mod filter;
mod guide;
mod job;
mod launch;
mod overlay;
mod redirect;
mod stdin;
mod streams;
mod tracee;
mod tracer;

pub(crate) use guide::Guide;
pub(crate) use job::{Ending, Finished, Job, Limits};
pub(crate) use launch::{on_own_thread, run};
pub(crate) use stdin::SharedInput;
pub(crate) use tracee::Tracee;
