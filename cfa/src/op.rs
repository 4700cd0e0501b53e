//! The operations on integers and floats. Each is a total function of its operands and the
//! rounding mode: what C leaves undefined is said by checks and choices around it.

use crate::{LibmFunction, Sort};
use fp2bv::{Exception, Format, RoundingMode};

/// An operation. Operands have one sort unless stated, and predicates give [`Sort::BOOL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Wrapping sum.
    Add,
    /// Wrapping difference.
    Sub,
    /// Wrapping product.
    Mul,
    /// Unsigned quotient. This and the next three treat a zero divisor as SMT-LIB does.
    UDiv,
    /// Signed quotient, rounded toward zero and wrapped.
    SDiv,
    /// Unsigned remainder.
    URem,
    /// Signed remainder, with the sign of the dividend.
    SRem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Bitwise complement.
    Not,
    /// Left shift. In all shifts the amount is unsigned, of any width, and may shift out every bit.
    Shl,
    /// Right shift that fills with zeros.
    LShr,
    /// Right shift that fills with the sign.
    AShr,
    /// Equality of integers.
    Eq,
    /// Unsigned less-than.
    ULt,
    /// Signed less-than.
    SLt,
    /// Whether the signed sum wraps.
    AddOverflows,
    /// Whether the signed difference wraps.
    SubOverflows,
    /// Whether the signed product wraps.
    MulOverflows,
    /// Pads with zeros to this greater width.
    ZeroExtend(u8),
    /// Pads with the sign to this greater width.
    SignExtend(u8),
    /// A run of bits.
    Extract {
        /// The position of its lowest bit.
        low: u8,
        /// Its length.
        width: u8,
    },
    /// The first operand above the second; their widths may differ.
    Concat,
    /// The second operand if the first is true, else the third. They may be floats.
    Select,

    /// An operation that can raise floating-point exceptions.
    Float(FloatOp),
    /// Whether the operation raises the exception on these operands. Never [`FloatOp::Libm`].
    Raises(FloatOp, Exception),
    /// Flips the sign bit, of a NaN too.
    FNeg,
    /// Clears the sign bit.
    FAbs,
    /// The first operand with the sign bit of the second.
    CopySign,
    /// IEEE equality: false on NaN, true of +0 and -0.
    FEq,
    /// IEEE less-than.
    FLt,
    /// IEEE less-or-equal.
    FLe,
    /// Whether a float is of this class.
    Is(FloatClass),
    /// The bit pattern of a float.
    ToBits,
    /// The float with this bit pattern.
    FromBits(Format),
}

/// A floating-point operation that can raise exceptions, and so may depend on the rounding mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    /// Rounded sum.
    Add,
    /// Rounded difference.
    Sub,
    /// Rounded product.
    Mul,
    /// Rounded quotient.
    Div,
    /// `a * b + c`, rounded once.
    Fma,
    /// Rounded square root.
    Sqrt,
    /// C's `fmod`.
    Fmod,
    /// IEEE remainder.
    Remainder,
    /// Rounds to a whole number in the given mode, raising no inexact; `None` is C's `rint`.
    RoundToIntegral(Option<RoundingMode>),
    /// C's `fmin`.
    Min,
    /// C's `fmax`.
    Max,
    /// C's `nextafter`.
    NextAfter,
    /// C's `scalbn`: the second operand is a signed integer.
    Scalb,
    /// Rounds to another format.
    Convert(Format),
    /// Rounds an integer to a float.
    FromInt {
        /// Whether the operand is two's complement.
        signed: bool,
        /// The format of the result.
        format: Format,
    },
    /// Truncates to an integer. Out of range it raises invalid and saturates; NaN gives zero.
    ToInt {
        /// Whether the result is two's complement.
        signed: bool,
        /// The width of the result.
        width: u8,
    },
    /// A transcendental function, as this machine's C library computes it in the operands' format.
    Libm(LibmFunction),
    /// The same in `float` or `double`, while the processor takes subnormal numbers for zero.
    FlushedLibm(LibmFunction),
}

/// A property of one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatClass {
    /// Not a number.
    Nan,
    /// An infinity of either sign.
    Infinite,
    /// A zero of either sign.
    Zero,
    /// Not zero, and smaller than every normal number.
    Subnormal,
    /// None of the above.
    Normal,
    /// The sign bit is set, on any datum.
    SignBit,
}

impl FloatOp {
    /// The number of operands.
    #[inline]
    pub fn arity(self) -> usize {
        match self {
            Self::Fma => 3,
            Self::Sqrt
            | Self::RoundToIntegral(_)
            | Self::Convert(_)
            | Self::FromInt { .. }
            | Self::ToInt { .. } => 1,
            Self::Libm(function) | Self::FlushedLibm(function) => function.arity(),
            _ => 2,
        }
    }
}

impl Op {
    /// The number of operands.
    #[inline]
    pub fn arity(self) -> usize {
        match self {
            Self::Select => 3,
            Self::Not
            | Self::ZeroExtend(_)
            | Self::SignExtend(_)
            | Self::Extract { .. }
            | Self::FNeg
            | Self::FAbs
            | Self::Is(_)
            | Self::ToBits
            | Self::FromBits(_) => 1,
            Self::Float(op) | Self::Raises(op, _) => op.arity(),
            _ => 2,
        }
    }

    /// The sort of the result, given the sort of the operand at each position.
    #[inline]
    pub fn result_sort(self, operand: impl Fn(usize) -> Sort) -> Sort {
        match self {
            Self::Eq
            | Self::ULt
            | Self::SLt
            | Self::AddOverflows
            | Self::SubOverflows
            | Self::MulOverflows
            | Self::Raises(..)
            | Self::FEq
            | Self::FLt
            | Self::FLe
            | Self::Is(_) => Sort::BOOL,
            Self::ZeroExtend(width)
            | Self::SignExtend(width)
            | Self::Extract { width, .. }
            | Self::Float(FloatOp::ToInt { width, .. }) => Sort::Int(width),
            Self::Concat => Sort::Int((operand(0).width() + operand(1).width()) as u8),
            Self::Select => operand(1),
            Self::ToBits => Sort::Int(operand(0).width() as u8),
            Self::FromBits(format)
            | Self::Float(FloatOp::Convert(format) | FloatOp::FromInt { format, .. }) => {
                Sort::Float(format)
            }
            _ => operand(0),
        }
    }

    /// Whether it compares two floats or two integers.
    #[inline]
    pub fn is_comparison(self) -> bool {
        matches!(
            self,
            Self::FEq | Self::FLt | Self::FLe | Self::Eq | Self::SLt | Self::ULt
        )
    }

    /// Whether the result can depend on the current rounding mode.
    #[inline]
    pub fn rounds(self) -> bool {
        let (Self::Float(op) | Self::Raises(op, _)) = self else {
            return false;
        };
        !matches!(
            op,
            FloatOp::Fmod
                | FloatOp::Remainder
                | FloatOp::RoundToIntegral(Some(_))
                | FloatOp::Min
                | FloatOp::Max
                | FloatOp::NextAfter
                | FloatOp::ToInt { .. }
        )
    }
}
