//! From a compiler's command line to a recipe: how to preprocess a file, and for what target.
//!
//! Every flag is honoured, known to be harmless, or refused by name. Only flags that change nothing
//! but headers and macros reach the preprocessor.

mod allowed;
mod database;
mod dialect;
mod flags;
mod macros;
mod recipe;
mod trust;
mod words;

pub(crate) use database::Database;
pub(crate) use dialect::Dialect;
pub(crate) use flags::Flags;
pub(crate) use recipe::{Knowledge, Recipe, Toolchains};
pub use trust::admit_compiler;
pub(crate) use trust::{default_compiler_is_plain, has_default_compiler};
