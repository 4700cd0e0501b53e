//! What fpverify asks of the operating system: files, child processes, and limits on both.
//!
//! Every file that a user gets is written by [`output::write`], and every other program is started
//! by a [`Runner`].

mod cgroup;
pub mod crash;
mod ddmin;
pub mod digest;
mod lifeline;
mod limits;
pub mod output;
mod read;
mod runner;
mod scratch;
pub mod signals;
#[doc(hidden)]
pub mod testing;
mod usage;
pub mod watchdog;

pub use ddmin::ddmin;
pub use lifeline::Lifeline;
pub use limits::{Exceeded, Limits, memory_limit};
pub use read::{MAX_FILE_BYTES, decode, is_utf16, read, read_text, with_slashes};
pub use runner::{Child, Finished, Runner, THIS_PROGRAM, set_default_limits};
pub use scratch::{Scratch, clear_abandoned};
pub use usage::{Usage, cpu_time};
