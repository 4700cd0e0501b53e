//! Makes one run: patches each process as it loads and reaches code, and gathers what it records.
//!
//! When an object is mapped, each floating-point instruction gets a breakpoint. The first time that
//! a function reaches one, all of its own become jumps to a copy. So a large library costs little
//! more than the part of it that is used.

mod journal;
mod session;
mod software;
mod space;
mod subject;
mod timeline;
mod watch;

pub(crate) use session::run;
pub(crate) use subject::Subject;
