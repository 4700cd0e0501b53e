//! How to compile.

use fpverify_cfa::{Clause, Target};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

/// What a compiler's command line would say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A target to build for, which needs no compiler of its own. With neither this, [`Self::cc`] nor
    /// compile commands, the build is this machine's `cc` at any of `-O0` to `-O3`.
    pub target: Option<Target>,
    /// A compiler and its flags. It replaces that of the compile commands, and its flags follow theirs.
    pub cc: Vec<String>,
    /// Whether to take a build with `-ffast-math` or its parts as it is written, instead of refusing it.
    pub ignore_fast_math: bool,
    /// `-I`, `-D` and `-U`, in order.
    pub preprocessor: Vec<PreprocessorFlag>,
    /// The language standard as gcc spells it, such as `c11` or `gnu17`.
    pub std: Option<String>,
    /// A `compile_commands.json` with the flags of each file.
    pub compile_commands: Option<PathBuf>,
    /// If there are no compile commands: more files, of which only those that are needed are compiled.
    pub pool: Arc<[PathBuf]>,
    /// The label that must not be reached.
    pub error_label: Option<String>,
    /// The only function that will be called from outside, if it is known. A name that two files
    /// define is then an error only if that function can come to use it.
    pub entry: Option<String>,
    /// The other names that will be used from outside, whose files are needed too.
    pub also_needed: Vec<String>,
    /// Which of the [ways](fpverify_cfa::Way) in which the files are built, from 0.
    pub way: usize,
    /// The C that the user gives about [`Self::entry`].
    pub clauses: Vec<Clause>,
    /// How many files may be preprocessed at a time; 0 counts as 1.
    pub jobs: usize,
    /// Whether the program will be run with the real C library. Then `exit`, `assert`, `setjmp`
    /// and their like stay calls, and the library's functions have the names that they link by.
    pub real_library: bool,
}

/// A flag for the preprocessor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PreprocessorFlag {
    /// `-I DIRECTORY`.
    Include(PathBuf),
    /// `-D NAME` or `-D NAME=VALUE`.
    Define(String),
    /// `-U NAME`.
    Undefine(String),
}

impl PreprocessorFlag {
    /// The flag as a compiler takes it.
    pub fn words(&self) -> [OsString; 2] {
        match self {
            Self::Include(folder) => ["-I".into(), folder.into()],
            Self::Define(definition) => ["-D".into(), definition.into()],
            Self::Undefine(name) => ["-U".into(), name.into()],
        }
    }
}
