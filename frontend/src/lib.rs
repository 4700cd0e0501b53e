//! Translates C files to one linked control-flow automaton.

mod clash;
mod commands;
mod error;
mod library;
mod lower;
mod options;
mod parse;
mod pipeline;
mod prepare;
mod text;
mod tree;
mod types;

pub use error::{Error, Place};
pub use library::link_models;
pub use options::{Options, PreprocessorFlag};
pub use prepare::{Preparation, Prepared, prepare};
pub use text::{Token, TokenKind, lex};

use fpverify_cfa::{Program, SourceFile};
use std::path::PathBuf;

/// Enough for the deepest nesting that the parser accepts. Only what is used is ever mapped.
const STACK_BYTES: usize = 512 << 20;

/// Compiles and links files. With none, it takes those of [`Options::compile_commands`].
pub fn compile(files: &[PathBuf], options: &Options) -> Result<Program, Error> {
    translate(files, Vec::new(), options)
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
    translate(&files, texts, options)
}

/// `texts` stand for the first of `files`.
fn translate(
    files: &[PathBuf],
    texts: Vec<SourceFile>,
    options: &Options,
) -> Result<Program, Error> {
    let mut plan = commands::plan(files, options)?;
    let target = commands::target(&mut plan, options)?;
    on_large_stack(move || {
        let mut tree = tree::Tree::new(target);
        tree.real_library = options.real_library;
        let mut program = Program::default();
        (program.types.target, program.entry) = (target, options.entry.clone());
        let mut texts = texts.into_iter();
        let files = plan
            .into_iter()
            .map(|(path, flags)| (path, texts.next(), flags));
        let expand = |(path, given, flags): (_, _, commands::Flags)| {
            Ok((text::expand(path, given, &flags, target)?, flags.dialect))
        };
        pipeline::run(files, options.jobs, expand, |(expanded, dialect)| {
            text::with_tokens(expanded, &mut program.sources, |unit| {
                parse::parse(unit, dialect, options.error_label.as_deref(), &mut tree)
            })
        })?;
        if options.real_library {
            library::leave_to_real_library(&mut tree);
        }
        let addresses = lower::lower(&tree, &mut program, Default::default())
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
