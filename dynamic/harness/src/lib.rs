//! Reproduces a counterexample with the real compiler.
//!
//! A [`Recipe`] says how to build the program so that its [`Failure`] shows, [`write()`] gives the
//! C file that feeds it the inputs, and [`confirm`] builds and runs the two.

mod call;
mod clauses;
mod failure;
mod recipe;
mod run;
mod spelling;
mod text;

pub use failure::Failure;
pub use recipe::Recipe;
pub use run::confirm;
pub use text::write;
