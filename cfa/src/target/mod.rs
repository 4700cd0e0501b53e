//! What a program is built for, and how: the processor, the C library, and what the compiler may do.

mod build;
mod processor;

pub use build::{Build, Compiler, Contraction, Way};
pub use processor::{Architecture, FenvBits, Formats, NanRule};

use crate::{Format, Sort};
use std::fmt;

/// The C library that a program is linked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    /// The glibc that fpverify itself runs with, so that calling it gives the program's results.
    ThisMachine,
    /// Another glibc, with its major and minor version if they are known.
    Glibc(Option<(u8, u8)>),
    /// newlib, or newlib-nano.
    Newlib,
    /// picolibc.
    Picolibc,
    /// musl.
    Musl,
    /// Any other, or none.
    Unknown,
}

impl Library {
    /// Whether it is this machine's glibc or another.
    pub fn is_glibc(self) -> bool {
        matches!(self, Self::ThisMachine | Self::Glibc(_))
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ThisMachine => f.write_str("this machine's glibc"),
            Self::Glibc(Some((major, minor))) => write!(f, "glibc {major}.{minor}"),
            Self::Glibc(None) => f.write_str("glibc"),
            Self::Newlib => f.write_str("newlib"),
            Self::Picolibc => f.write_str("picolibc"),
            Self::Musl => f.write_str("musl"),
            Self::Unknown => f.write_str("an unknown C library"),
        }
    }
}

/// Everything outside the source that decides what a program computes. All targets are
/// little-endian, with an `int` of 32 bits, and a `long` as wide as a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The instruction set and its ABI, which fix the layout.
    pub architecture: Architecture,
    /// The formats that the processor computes in. The compiler's library does the others.
    pub hardware: Formats,
    /// Whether a plain `char` is signed, in a file whose flags do not say.
    pub char_is_signed: bool,
    /// Whether an enumeration is as narrow as its values allow, in a file whose flags do not say.
    pub short_enums: bool,
    /// Whether subnormal operands and results of `float` and `double` are taken for zero.
    pub flushes_subnormals: bool,
    /// The C library.
    pub library: Library,
    /// What the compiler may do, in any of the files.
    pub build: Build,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let compiler = match self.build.compiler {
            Compiler::Gcc => "gcc",
            Compiler::Clang => "clang",
        };
        let level = match (self.build.is_stated, self.build.may_optimize) {
            (false, _) => "at -O0 to -O3",
            (true, true) => "optimizing",
            (true, false) => "at -O0",
        };
        write!(
            f,
            "{}, {}, {compiler} {level}",
            self.processor(),
            self.library
        )
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::X86_64
    }
}

impl Target {
    /// x86-64 Linux, with no extension beyond SSE2.
    pub const X86_64: Self = Self {
        architecture: Architecture::X86_64,
        hardware: Formats::BOTH,
        char_is_signed: true,
        short_enums: false,
        flushes_subnormals: false,
        library: Library::ThisMachine,
        build: Build::gcc(Formats::NONE),
    };
    /// i386 Linux with SSE2 arithmetic. Its library is modelled by this machine's.
    pub const I386: Self = Self {
        architecture: Architecture::I386,
        ..Self::X86_64
    };
    /// 64-bit Arm Linux.
    pub const AARCH64: Self = Self {
        architecture: Architecture::Aarch64,
        char_is_signed: false,
        library: Library::Glibc(None),
        build: Build::gcc(Formats::BOTH),
        ..Self::X86_64
    };
    /// The machine that fpverify runs on.
    pub const HOST: Self = match cfg!(target_arch = "aarch64") {
        true => Self::AARCH64,
        false => Self::X86_64,
    };
    /// RV64GC Linux.
    pub const RISCV64: Self = Self {
        architecture: Architecture::Riscv64,
        ..Self::AARCH64
    };
    /// RV32GC with no operating system.
    pub const RISCV32: Self = Self {
        architecture: Architecture::Riscv32,
        library: Library::Newlib,
        ..Self::AARCH64
    };
    /// A Cortex-M with no floating-point unit.
    pub const CORTEX_M0: Self = Self::cortex_m(Formats::NONE);
    /// A Cortex-M that computes `float` itself.
    pub const CORTEX_M4F: Self = Self::cortex_m(Formats::SINGLE);
    /// A Cortex-M that computes `float` and `double` itself.
    pub const CORTEX_M7: Self = Self::cortex_m(Formats::BOTH);

    /// The targets that have a name on the command line, as gcc builds for them by default.
    pub const NAMED: [(&'static str, Self); 8] = [
        ("x86_64", Self::X86_64),
        ("i386", Self::I386),
        ("aarch64", Self::AARCH64),
        ("cortex-m0", Self::CORTEX_M0),
        ("cortex-m4f", Self::CORTEX_M4F),
        ("cortex-m7", Self::CORTEX_M7),
        ("riscv32", Self::RISCV32),
        ("riscv64", Self::RISCV64),
    ];

    const fn cortex_m(hardware: Formats) -> Self {
        Self {
            architecture: Architecture::Arm,
            hardware,
            short_enums: true,
            library: Library::Newlib,
            build: Build::gcc(hardware),
            ..Self::AARCH64
        }
    }

    /// The bits of a pointer, of `long` and of `size_t`.
    #[inline]
    pub fn pointer_width(self) -> u8 {
        self.architecture.pointer_width()
    }

    /// The bits that a scalar occupies in memory, without padding.
    #[inline]
    pub fn width(self, sort: Sort) -> u32 {
        match sort {
            Sort::Pointer => self.pointer_width().into(),
            _ => sort.width(),
        }
    }

    /// The format of `long double`.
    pub fn long_double(self) -> Format {
        match self.architecture {
            Architecture::X86_64 | Architecture::I386 => Format::X87,
            Architecture::Arm => Format::BINARY64,
            _ => Format::BINARY128,
        }
    }

    /// The bytes of a float, with its padding.
    pub fn float_size(self, format: Format) -> u64 {
        match u64::from(format.width() / 8) {
            10 => 10u64.next_multiple_of(u64::from(self.pointer_width() / 8)),
            bytes => bytes,
        }
    }

    /// The alignment of a member that is a scalar of this many bytes.
    pub fn scalar_align(self, size: u64) -> u64 {
        match (self.architecture, size) {
            (Architecture::I386, 8 | 12) => 4,
            _ => size,
        }
    }

    /// What `aligned` means with no number.
    pub fn biggest_alignment(self) -> u64 {
        if self.architecture == Architecture::Arm {
            8
        } else {
            16
        }
    }

    /// Whether files that are built for the two can be verified as one program.
    pub fn links_with(self, other: Self) -> bool {
        let key = |own: Self| (own.architecture, own.hardware, own.build.compiler);
        key(self) == key(other)
    }

    /// The processor, in words.
    pub fn processor(self) -> String {
        let name = match self.architecture {
            Architecture::X86_64 => "x86-64",
            Architecture::I386 => "i386 with SSE",
            Architecture::Aarch64 => "AArch64",
            Architecture::Arm => "32-bit Arm",
            Architecture::Riscv32 => "32-bit RISC-V",
            Architecture::Riscv64 => "64-bit RISC-V",
        };
        let unit = match self.hardware {
            Formats::NONE => " with no FPU",
            Formats::SINGLE => " with a single-precision FPU",
            _ if self.pointer_width() == 32 && !self.architecture.is_x86() => {
                " with a double-precision FPU"
            }
            _ => "",
        };
        format!("{name}{unit}")
    }

    /// Whether arithmetic in a format follows the rounding mode and raises the exception flags.
    /// Arm's software floats do neither; RISC-V's use the unit's register, if there is a unit.
    pub fn has_environment(self, format: Format) -> bool {
        match self.architecture {
            Architecture::Arm => self.hardware.contains(format),
            _ => self.hardware != Formats::NONE,
        }
    }

    /// Which NaN arithmetic in a format gives.
    pub fn nan_rule(self, format: Format) -> NanRule {
        match self.architecture {
            Architecture::X86_64 | Architecture::I386 => NanRule::X86,
            Architecture::Riscv32 | Architecture::Riscv64 => NanRule::Canonical,
            _ if self.hardware.contains(format) => NanRule::Arm,
            _ => NanRule::Any,
        }
    }

    /// The numbers of `<fenv.h>`.
    pub fn fenv(self) -> FenvBits {
        self.architecture.fenv()
    }
}
