//! Generated code that stands for the outside world: the function that a run starts in, stubs, and
//! what changes volatile objects.

mod builder;
mod confine;
mod error;
mod globals;
mod path;
mod reach;
mod reading;
mod refill;
mod registers;
mod rounds;
mod routine;
mod sharing;
mod spec;
mod start;
mod stub;
mod supply;
mod usage;
mod volatile;
mod writes;

pub use confine::{Confinement, confine};
pub use error::EntryError;
pub use globals::size_external_arrays;
pub use path::{InputPath, without_indices};
pub use registers::map_registers;
pub use spec::{InputSpec, Length, Range, Repeat, Sign};
pub use start::{defined, start_in_function, start_in_main};
pub use stub::{stub, stub_callback};
pub use supply::{Content, Entry, Object, Write};
