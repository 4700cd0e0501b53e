//! Formats, rounding modes and exception flags.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// A binary floating-point format.
///
/// ```
/// use fp2bv::Format;
/// assert_eq!(Format::new(8, 24), Ok(Format::BINARY32));
/// assert_eq!(Format::X87.width(), 80);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Format {
    precision: u16,
    exponent_bits: u8,
    explicit_leading_bit: bool,
}

/// Why [`Format::new`] refused its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// The exponent field is too narrow or too wide.
    #[error("an exponent needs 2 to 30 bits, not {0}")]
    ExponentBits(u32),
    /// The significand is too narrow or too wide.
    #[error("a significand needs 2 to 65535 bits, not {0}")]
    Precision(u32),
}

impl Format {
    /// IEEE 754 half precision.
    pub const BINARY16: Self = Self::interchange(5, 11);
    /// The upper half of binary32.
    pub const BFLOAT16: Self = Self::interchange(8, 8);
    /// IEEE 754 single precision.
    pub const BINARY32: Self = Self::interchange(8, 24);
    /// IEEE 754 double precision.
    pub const BINARY64: Self = Self::interchange(11, 53);
    /// The 80-bit format of the x87, which stores its leading bit.
    pub const X87: Self = Self {
        explicit_leading_bit: true,
        ..Self::interchange(15, 64)
    };
    /// IEEE 754 quadruple precision.
    pub const BINARY128: Self = Self::interchange(15, 113);

    const fn interchange(exponent_bits: u8, precision: u16) -> Self {
        Self {
            precision,
            exponent_bits,
            explicit_leading_bit: false,
        }
    }

    /// The format with these widths. `precision` counts the hidden bit, as in SMT-LIB.
    pub const fn new(exponent_bits: u32, precision: u32) -> Result<Self, FormatError> {
        if exponent_bits < 2 || exponent_bits > 30 {
            Err(FormatError::ExponentBits(exponent_bits))
        } else if precision < 2 || precision > u16::MAX as u32 {
            Err(FormatError::Precision(precision))
        } else {
            Ok(Self::interchange(exponent_bits as u8, precision as u16))
        }
    }

    /// The number of bits in an encoding.
    pub const fn width(self) -> u32 {
        self.exponent_bits() + self.precision() + self.explicit_leading_bit as u32
    }

    /// The width of the exponent field.
    pub const fn exponent_bits(self) -> u32 {
        self.exponent_bits as u32
    }

    /// The number of significant bits, the leading one included.
    pub const fn precision(self) -> u32 {
        self.precision as u32
    }

    /// Whether an encoding stores the leading bit of the significand, as only the x87 does.
    pub const fn has_explicit_leading_bit(self) -> bool {
        self.explicit_leading_bit
    }

    /// The exponent of the largest finite value, which is also the bias.
    pub const fn max_exponent(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The exponent of the smallest normal value.
    pub const fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    /// The exponent of the smallest subnormal value.
    pub const fn min_subnormal_exponent(self) -> i32 {
        self.min_exponent() - (self.precision as i32 - 1)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BINARY16 => f.write_str("binary16"),
            Self::BFLOAT16 => f.write_str("bfloat16"),
            Self::BINARY32 => f.write_str("binary32"),
            Self::BINARY64 => f.write_str("binary64"),
            Self::X87 => f.write_str("x87"),
            Self::BINARY128 => f.write_str("binary128"),
            _ => write!(f, "float({}, {})", self.exponent_bits, self.precision),
        }
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How a result that a format cannot hold is rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RoundingMode {
    /// To the nearest value; a tie goes to the even one.
    #[default]
    NearestEven,
    /// To the nearest value; a tie goes away from zero.
    NearestAway,
    /// Toward positive infinity.
    Upward,
    /// Toward negative infinity.
    Downward,
    /// Toward zero.
    TowardZero,
}

impl RoundingMode {
    /// Every mode, in the order of declaration.
    pub const ALL: [Self; 5] = [
        Self::NearestEven,
        Self::NearestAway,
        Self::Upward,
        Self::Downward,
        Self::TowardZero,
    ];
}

/// One of the five exceptions of IEEE 754.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Exception {
    /// The operation has no useful result, or an operand is a signaling NaN.
    Invalid,
    /// Finite operands gave an exact infinity.
    DivisionByZero,
    /// The rounded result is beyond the largest finite value.
    Overflow,
    /// The result is inexact, and tiny after rounding.
    Underflow,
    /// The result was rounded.
    Inexact,
}

impl Exception {
    /// Every exception, in the order of declaration.
    pub const ALL: [Self; 5] = [
        Self::Invalid,
        Self::DivisionByZero,
        Self::Overflow,
        Self::Underflow,
        Self::Inexact,
    ];
}

/// A set of exceptions.
///
/// ```
/// use fp2bv::{Exception, Flags};
/// let flags = Flags::from(Exception::Overflow) | Exception::Inexact.into();
/// assert!(flags.contains(Exception::Inexact) && !flags.contains(Exception::Invalid));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    /// No exception.
    pub const NONE: Self = Self(0);

    /// Whether `exception` is in the set.
    pub const fn contains(self, exception: Exception) -> bool {
        self.0 >> exception as u8 & 1 == 1
    }

    /// Whether the set is empty.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The exceptions in the set.
    pub fn iter(self) -> impl Iterator<Item = Exception> {
        Exception::ALL
            .into_iter()
            .filter(move |&exception| self.contains(exception))
    }
}

impl From<Exception> for Flags {
    fn from(exception: Exception) -> Self {
        Self(1 << exception as u8)
    }
}

impl FromIterator<Exception> for Flags {
    fn from_iter<I: IntoIterator<Item = Exception>>(exceptions: I) -> Self {
        exceptions
            .into_iter()
            .map(Self::from)
            .fold(Self::NONE, Self::bitor)
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
