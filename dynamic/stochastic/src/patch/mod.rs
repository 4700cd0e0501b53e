//! Makes the machine code that takes the place of a program's floating-point instructions.
//!
//! The program stays as it is, but for a jump at each such instruction. The jump leads to a copy
//! of the code that follows, in which the instruction has become a short `template`. The copy
//! keeps loops to itself, and goes back to the original at calls, returns and indirect jumps, so
//! return addresses and unwinding are untouched, and no control flow has to be recovered.
//!
//! While a copy runs, the processor rounds upward and the stack pointer is below a `frame`, which
//! holds the program's values of the registers that templates borrow. Outside, all is as it was.

mod assembler;
mod body;
mod calls;
mod codes;
mod copy;
mod distance;
mod emitter;
mod expansion;
mod forms;
mod frame;
mod operation;
pub(crate) mod runtime;
mod template;

pub(crate) use assembler::Code;
pub(crate) use body::{Body, JUMP_BYTES};
pub(crate) use calls::{Treatment, stub};
pub(crate) use copy::{Translation, Variant, translate};
pub(crate) use emitter::Switch;
pub(crate) use forms::Templates;
