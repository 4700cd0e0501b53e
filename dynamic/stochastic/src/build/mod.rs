//! From source files to an executable, with the user's compiler.

mod compile;
mod driver;
mod spans;

pub(crate) use compile::command;
pub(crate) use spans::underline;
