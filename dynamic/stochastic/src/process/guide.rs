//! What the tracer tells the code that patches a run.

use super::tracee::Tracee;
use std::io;
use std::ops::Range;

/// Each thread that it is given is stopped, and goes on afterwards.
pub(crate) trait Guide {
    /// A thread, now the only one of its process, is at the first instruction of a new program.
    fn has_executed(&mut self, thread: Tracee) -> io::Result<()>;
    fn has_spawned(&mut self, parent: i32, child: Tracee, shares_memory: bool) -> io::Result<()>;
    fn has_ended(&mut self, thread: i32);
    /// These addresses have become executable. They may show a file privately, from an offset on.
    fn has_mapped(
        &mut self,
        thread: Tracee,
        addresses: Range<u64>,
        is_writable: bool,
        file: Option<(i32, u64)>,
    ) -> io::Result<()>;
    /// A thread is about to end its process.
    fn is_leaving(&mut self, thread: Tracee);
    /// A thread is about to write this to the standard output, which the job follows.
    fn is_printing(&mut self, text: &[u8]);
    /// A thread has got SIGTRAP. False if that is the program's own business.
    fn has_trapped(&mut self, thread: Tracee) -> io::Result<bool>;
}
