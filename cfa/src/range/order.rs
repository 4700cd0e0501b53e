//! Floats as keys: unsigned numbers in the order of the floats, with -0 just before +0.

use super::int::low_bits;
use crate::work::{Work, charge};
use crate::{FloatOp, Format, Op, RoundingMode, Sort, Value, eval};

/// The key of +0. A float's key is this plus its magnitude, and negation complements the key.
pub(super) const ZERO: u128 = 1 << 127;

/// The encoding of infinity without its sign or explicit leading bit. NaNs are above it.
#[inline]
pub(super) fn infinity(format: Format) -> u128 {
    match format {
        Format::BINARY32 => f32::INFINITY.to_bits().into(),
        Format::BINARY64 => f64::INFINITY.to_bits().into(),
        _ => low_bits(format.exponent_bits()) << (format.precision() - 1),
    }
}

/// The magnitude of the smallest normal number.
#[inline]
pub(super) fn smallest_normal(format: Format) -> u128 {
    1 << (format.precision() - 1)
}

#[inline]
pub(super) fn magnitude(key: u128) -> u128 {
    if key >= ZERO { key - ZERO } else { !key - ZERO }
}

#[inline]
pub(super) fn with_sign(negative: bool, magnitude: u128) -> u128 {
    if negative {
        !(ZERO + magnitude)
    } else {
        ZERO + magnitude
    }
}

/// The key of a float, unless it is an x87 encoding whose leading bit belies its exponent.
#[inline]
pub(super) fn key(format: Format, bits: u128) -> Option<u128> {
    let key = Value::new(Sort::Float(format), bits).ordinal() as u128 ^ ZERO;
    (!format.has_explicit_leading_bit() || value(format, key).bits() == bits).then_some(key)
}

/// The float with this key.
#[inline]
pub(super) fn value(format: Format, key: u128) -> Value {
    Value::from_ordinal(format, (key ^ ZERO) as i128)
}

/// The key of a computed float, unless it is a NaN.
#[inline]
pub(super) fn number_key(value: Value) -> Option<u128> {
    let format = value.sort().format()?;
    key(format, value.bits()).filter(|&key| magnitude(key) <= infinity(format))
}

/// A machine float, which converts to and from keys in a few instructions.
pub(super) trait Native: Copy {
    fn from_key(key: u128) -> Self;
    fn key(self) -> u128;
    fn apply(op: FloatOp, a: Self, b: Self) -> Option<u128>;
}

macro_rules! native {
    ($float:ty, $signed:ty) => {
        impl Native for $float {
            #[inline]
            fn from_key(key: u128) -> Self {
                let rank = key as $signed;
                Self::from_bits((rank ^ (rank >> (<$signed>::BITS - 1)) & <$signed>::MAX) as _)
            }

            #[inline]
            fn key(self) -> u128 {
                let bits = self.to_bits() as $signed;
                (bits ^ (bits >> (<$signed>::BITS - 1)) & <$signed>::MAX) as u128 ^ ZERO
            }

            #[inline(always)]
            fn apply(op: FloatOp, a: Self, b: Self) -> Option<u128> {
                let result = match op {
                    FloatOp::Add => a + b,
                    FloatOp::Sub => a - b,
                    FloatOp::Mul => a * b,
                    _ => a / b,
                };
                (!result.is_nan()).then(|| result.key())
            }
        }
    };
}
native!(f32, i32);
native!(f64, i64);

/// An operation on floats of one format, as a function of keys.
#[derive(Clone, Copy)]
pub(super) struct Keyed {
    pub op: FloatOp,
    pub mode: RoundingMode,
    pub format: Format,
}

impl Keyed {
    /// The key of the result, unless it is a NaN. Keys beyond the arity are ignored.
    #[inline(always)]
    pub fn at(self, keys: [u128; 3]) -> Option<u128> {
        let Self { op, mode, format } = self;
        let basic = matches!(
            op,
            FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Div
        );
        let native = basic && mode == RoundingMode::NearestEven;
        if native && format == Format::BINARY32 {
            f32::apply(op, f32::from_key(keys[0]), f32::from_key(keys[1]))
        } else if native && format == Format::BINARY64 {
            f64::apply(op, f64::from_key(keys[0]), f64::from_key(keys[1]))
        } else {
            number_key(self.evaluate(Op::Float(op), keys))
        }
    }

    /// The value of `op`, which is this operation or a question about it.
    #[inline(never)]
    pub fn evaluate(self, op: Op, keys: [u128; 3]) -> Value {
        // The wide formats are computed in software, which is slower than what the range rules charge.
        if self.format.width() > 64 {
            charge(Work::nanos(250));
        }
        eval(
            op,
            self.mode,
            &keys.map(|key| value(self.format, key))[..op.arity()],
        )
    }
}

/// The key of a number rounded to another format.
#[inline]
pub(super) fn convert(key: u128, from: Format, to: Format, mode: RoundingMode) -> u128 {
    match (from, to) {
        _ if from == to => key,
        (Format::BINARY32, Format::BINARY64) => f64::from(f32::from_key(key)).key(),
        (Format::BINARY64, Format::BINARY32) => {
            let exact = f64::from_key(key);
            let nearest = exact as f32;
            match mode {
                RoundingMode::NearestEven => nearest.key(),
                RoundingMode::Upward => nearest.key() + u128::from(f64::from(nearest) < exact),
                RoundingMode::Downward => nearest.key() - u128::from(f64::from(nearest) > exact),
                _ => convert_in_software(key, from, to, mode),
            }
        }
        _ => convert_in_software(key, from, to, mode),
    }
}

fn convert_in_software(key: u128, format: Format, to: Format, mode: RoundingMode) -> u128 {
    let conversion = Keyed {
        op: FloatOp::Convert(to),
        mode,
        format,
    };
    conversion
        .at([key; 3])
        .expect("a number converts to a number")
}
