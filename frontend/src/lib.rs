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

pub use commands::admit_compiler;
pub use error::{Error, Place};
pub use library::link_models;
pub use library::tested::Test;
pub use library::{NONDET_MEMORY, input_kind};
pub use load::Cache;
pub use options::{Options, PreprocessorFlag};
pub use prepare::{Preparation, Prepared, prepare};
pub use text::{Token, TokenKind, lex};

use fpverify_cfa::{Program, SourceFile};
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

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
        let (loaded, way) = load::load(files, texts, options, cache)?;
        Ok(Program {
            way,
            ..link(loaded, files, options)?
        })
    })
}

/// The C files of [`Options::compile_commands`], or else of [`Options::pool`].
pub fn project_files(options: &Options, cache: &Cache) -> Result<Vec<PathBuf>, Error> {
    let files = load::files(options, cache)?;
    Ok(files.iter().map(|file| from_here(file, &[])).collect())
}

/// A file that is compiled without the others of its project.
#[derive(Debug)]
pub struct Unit {
    /// Its functions and variables.
    pub program: Program,
    /// The names that other files can use.
    pub exported: HashSet<String>,
}

/// Compiles one of the [`project_files`], in the first way that it is built.
pub fn compile_alone(file: &Path, options: &Options, cache: &Cache) -> Result<Unit, Error> {
    on_large_stack(move || {
        let loaded = load::load_alone(file, options, cache)?;
        let exported = loaded.tree.externals.keys().cloned().collect();
        Ok(Unit {
            program: link(loaded, &[], options)?,
            exported,
        })
    })
}

fn link(loaded: load::Loaded, named: &[PathBuf], options: &Options) -> Result<Program, Error> {
    let shown = |path: &Path| match options.compile_commands {
        Some(_) => from_here(path, named),
        None => path.into(),
    };
    let headers = loaded.headers().map(|path| shown(&path)).collect();
    let load::Loaded {
        mut tree,
        mut sources,
        is_open,
        ..
    } = loaded;
    sources
        .iter_mut()
        .for_each(|source| source.path = shown(&source.path));
    let mut program = Program {
        sources,
        headers,
        is_open,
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
}

/// Compile commands have long paths. This is one from the current folder, unless the user has
/// `named` it as it is.
fn from_here(path: &Path, named: &[PathBuf]) -> PathBuf {
    if named.iter().any(|own| own == path) {
        return path.into();
    }
    let here = std::env::current_dir()
        .ok()
        .filter(|here| here.parent().is_some());
    let short = here
        .and_then(|here| path.strip_prefix(here).ok())
        .unwrap_or(path);
    short
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect()
}

/// The files that [`compile`] reads, each with the compiler and the flags that build it.
pub fn commands(
    files: &[PathBuf],
    options: &Options,
) -> Result<Vec<(PathBuf, Vec<std::ffi::OsString>)>, Error> {
    on_large_stack(move || {
        Ok(load::load(files, &[], options, &Cache::default())?
            .0
            .commands())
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
