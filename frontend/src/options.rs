//! How to compile.

use fpverify_cfa::DataModel;
use std::path::PathBuf;

/// What a compiler's command line would say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The sizes of `long` and of pointers. `-m32` in the compile commands selects ILP32 too.
    pub data_model: DataModel,
    /// `-I`, `-D` and `-U`, in order.
    pub preprocessor: Vec<PreprocessorFlag>,
    /// The language standard as gcc spells it, such as `c11` or `gnu17`.
    pub std: Option<String>,
    /// A `compile_commands.json` with the flags of each file.
    pub compile_commands: Option<PathBuf>,
    /// The label that must not be reached.
    pub error_label: Option<String>,
    /// The only function that will be called from outside, if it is known. A name that two files
    /// define is then an error only if that function can come to use it.
    pub entry: Option<String>,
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

/// What compile commands ask that the compiled program does not show. Its user must honour it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RequestedTarget {
    /// The most freedom to fuse that any command gives.
    pub contraction: Contraction,
}

/// Where a compiler may fuse a product into a sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contraction {
    /// Nowhere.
    #[default]
    Off,
    /// Within an expression: `-ffp-contract=on`.
    On,
    /// Across statements too: `-ffp-contract=fast`.
    Fast,
}
