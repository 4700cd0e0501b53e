//! Translates C files to one linked control-flow automaton.

mod clash;
mod commands;
mod error;
mod headers;
mod library;
mod load;
mod lower;
mod operator;
mod options;
mod order;
mod parse;
mod pipeline;
mod prepare;
mod purity;
mod stubs;
mod text;
mod tree;
mod types;

pub use error::{Error, Place};
pub use library::link_models;
pub use library::tested::Test;
pub use library::{NONDET_MEMORY, input_kind};
pub use load::Cache;
pub use options::{Options, PreprocessorFlag};
pub use prepare::{Preparation, Prepared, prepare};
pub use text::{Token, TokenKind, lex};

use fpverify_cfa::{Program, SourceFile};
use std::path::PathBuf;

/// Enough for the deepest nesting that the parser accepts. Only what is used is ever mapped.
const STACK_BYTES: usize = 512 << 20;

/// Compiles and links files, and those of [`Options::compile_commands`] that they need. With no
/// files, it starts from the one that defines [`Options::entry`], or else `main`.
pub fn compile(files: &[PathBuf], options: &Options) -> Result<Program, Error> {
    compile_with(files, &[], options, &Cache::default())
}

/// Compiles and links texts, each as if it were stored at its path.
///
/// ```
/// use fpverify_cfa::SourceFile;
/// let text = SourceFile::new("half.c".into(), "float half(float x) { return x / 2; }".into());
/// let program = fpverify_frontend::compile_texts(vec![text], &Default::default())?;
/// assert_eq!(program.functions_named("half").count(), 1);
/// # Ok::<(), fpverify_frontend::Error>(())
/// ```
pub fn compile_texts(texts: Vec<SourceFile>, options: &Options) -> Result<Program, Error> {
    let files: Vec<PathBuf> = texts.iter().map(|text| text.path.clone()).collect();
    compile_with(&files, &texts, options, &Cache::default())
}

/// As [`compile`], with what earlier compilations have found. Each of `texts` stands for the file
/// at its path.
pub fn compile_with(
    files: &[PathBuf],
    texts: &[SourceFile],
    options: &Options,
    cache: &Cache,
) -> Result<Program, Error> {
    on_large_stack(move || {
        let (
            load::Loaded {
                mut tree, sources, ..
            },
            way,
        ) = load::load(files, texts, options, cache)?;
        let mut program = Program {
            sources,
            way,
            entry: options.entry.clone(),
            ..Program::default()
        };
        program.types.target = tree.types.target;
        if options.real_library {
            library::leave_to_real_library(&mut tree);
        }
        let addresses = order::lower_in_every_order(&mut tree, &mut program)
            .map_err(|fault| fault.locate(&program.sources))?;
        clash::refuse(&tree, &program, &addresses)?;
        if options.real_library {
            library::link_compiler_models(&mut program);
        }
        program.syntax = tree.syntax.into();
        Ok(program)
    })
}

fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Error::new(format!(
                "cannot start a thread with {} MiB of address space for its stack; \
                 see `ulimit -v`, `-d` and `-u`: {error}",
                STACK_BYTES >> 20
            ))
        })?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
