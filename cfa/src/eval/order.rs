//! Reading a value as a float, and counting floats in their order.

use crate::{FloatClass, FloatOp, Format, Op, RoundingMode, Sort, Value};

impl Value {
    /// The number that a binary32 value is.
    #[inline]
    pub fn to_f32(self) -> f32 {
        debug_assert_eq!(self.sort(), Sort::F32);
        f32::from_bits(self.bits() as u32)
    }

    /// The number that a binary64 value is.
    #[inline]
    pub fn to_f64(self) -> f64 {
        debug_assert_eq!(self.sort(), Sort::F64);
        f64::from_bits(self.bits() as u64)
    }

    /// The float of a format that is nearest to `number`.
    #[inline]
    pub fn nearest(number: f64, format: Format) -> Self {
        super::convert(number.into(), format, RoundingMode::NearestEven)
    }

    /// A whole number as a float, rounded as asked.
    pub fn from_whole(number: i128, format: Format, mode: RoundingMode) -> Self {
        let signed = true;
        let op = Op::Float(FloatOp::FromInt { signed, format });
        super::eval(op, mode, &[Self::int(128, number)])
    }

    /// A float with the other sign bit.
    #[inline]
    pub fn negated(self) -> Self {
        super::eval(Op::FNeg, RoundingMode::default(), &[self])
    }

    /// Whether a float is of a class.
    #[inline]
    pub fn is(self, class: FloatClass) -> bool {
        super::is(class, self)
    }

    /// Whether a float is NaN.
    #[inline]
    pub fn is_nan(self) -> bool {
        self.is(FloatClass::Nan)
    }

    /// Positive infinity.
    #[inline]
    pub fn infinity(format: Format) -> Self {
        let exponent = (1 << format.exponent_bits()) - 1;
        Self::from_ordinal(format, exponent << (format.precision() - 1))
    }

    /// The largest finite float.
    #[inline]
    pub fn largest(format: Format) -> Self {
        Self::from_ordinal(format, Self::infinity(format).ordinal() - 1)
    }

    /// The place of a float among those of its format. +0 has 0 and -0 has -1, neighbours differ
    /// by one, negating complements the bits, and NaNs lie beyond the infinities.
    #[inline]
    pub fn ordinal(self) -> i128 {
        let mut size = self.bits() & self.sort().mask() >> 1;
        if self.sort() == Sort::Float(Format::X87) {
            // With a zero exponent, a leading bit that is set counts as an exponent of one.
            size = (size >> 64).max(size >> 63 & 1) << 63 | size & u128::from(u64::MAX >> 1);
        }
        if self.signed() < 0 {
            !size as i128
        } else {
            size as i128
        }
    }

    /// The float with this [ordinal](Self::ordinal).
    #[inline]
    pub fn from_ordinal(format: Format, ordinal: i128) -> Self {
        let mut size = if ordinal < 0 { !ordinal } else { ordinal } as u128;
        if format == Format::X87 {
            let exponent = size >> 63;
            size = exponent << 64 | exponent.min(1) << 63 | size & u128::from(u64::MAX >> 1);
        }
        Self::new(
            Sort::Float(format),
            u128::from(ordinal < 0) << (format.width() - 1) | size,
        )
    }
}
