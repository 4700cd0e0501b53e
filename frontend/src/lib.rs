//! Translates C files to one linked control-flow automaton.

mod error;
mod options;

pub use error::{Error, Place};
pub use options::{Contraction, Options, PreprocessorFlag, RequestedTarget};

use fpverify_cfa::{Program, SourceFile};
use std::path::PathBuf;

/// The global that holds the raised exceptions as x86 `FE_*` bits, in a program that uses them.
pub const EXCEPTIONS_GLOBAL: &str = "__fpverify_exceptions";

/// Compiles and links files. With none, it takes those of [`Options::compile_commands`].
pub fn compile(files: &[PathBuf], options: &Options) -> Result<Program, Error> {
    let _ = (files, options);
    Err(Error::new("the C translator is not written yet"))
}

/// Compiles and links texts, each as if it were stored at its path.
pub fn compile_texts(texts: Vec<SourceFile>, options: &Options) -> Result<Program, Error> {
    let _ = (texts, options);
    Err(Error::new("the C translator is not written yet"))
}

/// What the compile commands of these files ask of floating point.
pub fn requested_target(files: &[PathBuf], options: &Options) -> Result<RequestedTarget, Error> {
    let _ = (files, options);
    Ok(RequestedTarget::default())
}

/// Gives a body to each function of the C library that the program uses and does not define.
pub fn link_models(program: &mut Program) {
    let _ = program;
}
