//! What differs between processors.

use crate::{Exception, Format, RoundingMode};

/// An instruction set with its usual ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    /// x86-64, System V.
    X86_64,
    /// i386, System V, computing `float` and `double` with SSE.
    I386,
    /// 64-bit Arm, AAPCS64.
    Aarch64,
    /// 32-bit Arm, AAPCS: Cortex-M, -R and -A.
    Arm,
    /// 32-bit RISC-V.
    Riscv32,
    /// 64-bit RISC-V.
    Riscv64,
}

impl Architecture {
    /// The bits of a pointer.
    #[inline]
    pub fn pointer_width(self) -> u8 {
        match self {
            Self::X86_64 | Self::Aarch64 | Self::Riscv64 => 64,
            Self::I386 | Self::Arm | Self::Riscv32 => 32,
        }
    }

    /// Whether it is x86-64 or i386.
    pub fn is_x86(self) -> bool {
        matches!(self, Self::X86_64 | Self::I386)
    }

    /// Whether it is Arm, of either width.
    pub fn is_arm(self) -> bool {
        matches!(self, Self::Arm | Self::Aarch64)
    }

    /// The libraries all take these numbers from the processor's status register.
    pub(super) fn fenv(self) -> FenvBits {
        let (exceptions, directions) = match self {
            Self::X86_64 | Self::I386 => ([0x01, 0x04, 0x08, 0x10, 0x20], [0x800, 0x400, 0xc00]),
            Self::Arm | Self::Aarch64 => ([1, 2, 4, 8, 16], [0x40_0000, 0x80_0000, 0xc0_0000]),
            Self::Riscv32 | Self::Riscv64 => ([16, 8, 4, 2, 1], [3, 2, 1]),
        };
        FenvBits {
            exceptions,
            directions,
        }
    }
}

/// A choice among `float` and `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formats {
    /// Whether `float` is in it.
    pub binary32: bool,
    /// Whether `double` is in it.
    pub binary64: bool,
}

impl Formats {
    /// Neither.
    pub const NONE: Self = Self::new(false, false);
    /// Only `float`.
    pub const SINGLE: Self = Self::new(true, false);
    /// `float` and `double`.
    pub const BOTH: Self = Self::new(true, true);

    /// Those that are marked.
    pub const fn new(binary32: bool, binary64: bool) -> Self {
        Self { binary32, binary64 }
    }

    /// Whether a format is among them.
    pub fn contains(self, format: Format) -> bool {
        self.binary32 && format == Format::BINARY32 || self.binary64 && format == Format::BINARY64
    }

    /// Those that are in either.
    pub fn union(self, other: Self) -> Self {
        Self::new(
            self.binary32 || other.binary32,
            self.binary64 || other.binary64,
        )
    }
}

/// The sign and payload of a NaN that arithmetic gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NanRule {
    /// An operand's NaN, made quiet; else the negative NaN with no payload.
    X86,
    /// An operand's NaN, made quiet; else the positive NaN with no payload.
    Arm,
    /// Always the positive NaN with no payload, as on RISC-V.
    Canonical,
    /// Any quiet NaN: a software float chooses as it likes.
    Any,
}

/// The values of the `FE_` macros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FenvBits {
    /// Invalid, division by zero, overflow, underflow, inexact.
    exceptions: [u32; 5],
    /// Upward, downward, toward zero.
    directions: [u32; 3],
}

impl FenvBits {
    /// The bit of an exception, such as `FE_INVALID`.
    pub fn exception(self, exception: Exception) -> u32 {
        self.exceptions[match exception {
            Exception::Invalid => 0,
            Exception::DivisionByZero => 1,
            Exception::Overflow => 2,
            Exception::Underflow => 3,
            Exception::Inexact => 4,
        }]
    }

    /// The bits of all five exceptions.
    pub fn all_exceptions(self) -> u32 {
        self.exceptions.iter().sum()
    }

    /// The number of a rounding mode, such as `FE_UPWARD`, if C has a name for it.
    pub fn rounding(self, mode: RoundingMode) -> Option<u32> {
        match mode {
            RoundingMode::NearestEven => Some(0),
            RoundingMode::NearestAway => None,
            RoundingMode::Upward => Some(self.directions[0]),
            RoundingMode::Downward => Some(self.directions[1]),
            RoundingMode::TowardZero => Some(self.directions[2]),
        }
    }
}
