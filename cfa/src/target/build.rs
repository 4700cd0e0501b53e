//! What a compiler's flags allow it to do.

use super::processor::Formats;

/// A family of compilers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    /// gcc.
    Gcc,
    /// clang.
    Clang,
}

/// Where a compiler may fuse a product into a sum: the value of `-ffp-contract`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Contraction {
    /// Nowhere.
    Off,
    /// Within an expression.
    On,
    /// Across statements too.
    Fast,
}

/// What a build allows. A verdict has to hold whether or not the compiler uses each freedom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Build {
    /// The compiler.
    pub compiler: Compiler,
    /// Whether the level may be above `-O0`.
    pub may_optimize: bool,
    /// Whether the user gave the flags. If not, they are the defaults at any of `-O0` to `-O3`.
    pub is_stated: bool,
    /// The setting, stated or by default. It can be on where no instruction fuses.
    pub contraction: Contraction,
    /// The formats that have a fused multiply-add instruction.
    pub fused: Formats,
    /// Whether the compiler may assume that objects are accessed only by their own types.
    pub strict_aliasing: bool,
    /// Whether it has to keep what the maths functions do to `errno`: `-fmath-errno`.
    pub math_errno: bool,
    /// Whether it has to allow for any rounding mode: `-frounding-math`.
    pub rounding_math: bool,
    /// Whether it may know the functions of the C library, and so fold or replace calls of them.
    pub builtins: bool,
    /// Whether flags such as `-ffast-math` were given, and the user asked to overlook them.
    pub ignores_fast_math: bool,
}

impl Build {
    /// gcc's defaults at any level, for a processor that fuses these formats.
    pub const fn gcc(fused: Formats) -> Self {
        Self {
            compiler: Compiler::Gcc,
            may_optimize: true,
            is_stated: false,
            contraction: Contraction::Fast,
            fused,
            strict_aliasing: true,
            math_errno: true,
            rounding_math: false,
            builtins: true,
            ignores_fast_math: false,
        }
    }

    /// The build that allows what either allows. Both have the same compiler.
    pub fn join(self, other: Self) -> Self {
        debug_assert_eq!(self.compiler, other.compiler);
        Self {
            compiler: self.compiler,
            may_optimize: self.may_optimize || other.may_optimize,
            is_stated: self.is_stated && other.is_stated,
            contraction: self.contraction.max(other.contraction),
            fused: self.fused.union(other.fused),
            strict_aliasing: self.strict_aliasing || other.strict_aliasing,
            math_errno: self.math_errno && other.math_errno,
            rounding_math: self.rounding_math && other.rounding_math,
            builtins: self.builtins || other.builtins,
            ignores_fast_math: self.ignores_fast_math || other.ignores_fast_math,
        }
    }

    /// Where instructions may be fused at run time. gcc fuses only when it optimizes.
    pub fn fusing(self) -> Contraction {
        let can =
            self.fused != Formats::NONE && (self.may_optimize || self.compiler == Compiler::Clang);
        if can {
            self.contraction
        } else {
            Contraction::Off
        }
    }
}

/// One of the ways in which the same files are built, such as with and without a macro. A verdict
/// on the files needs one on each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Way {
    /// Which it is, from 0.
    pub number: usize,
    /// How many there are.
    pub count: usize,
    /// What tells it from the others, if there are any.
    pub distinction: String,
}

impl Default for Way {
    fn default() -> Self {
        Self {
            number: 0,
            count: 1,
            distinction: String::new(),
        }
    }
}
