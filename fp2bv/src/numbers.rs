//! Bit-vectors as machine integers.

use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitXor, Div, Not, Shl, Shr};

use ethnum::U256;

use crate::bit_vectors::{BitVectors, bits_for};

/// An unsigned integer type that holds the words of one computation.
pub(crate) trait Storage:
    Copy
    + Ord
    + From<u128>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Div<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    const ZERO: Self;
    fn low(self) -> u128;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn zeros_above(self) -> u32;
}

macro_rules! storage {
    ($type:ty, $low:expr) => {
        impl Storage for $type {
            const BITS: u32 = <$type>::BITS;
            const ZERO: Self = <$type>::MIN;
            #[inline]
            fn low(self) -> u128 {
                $low(self)
            }
            #[inline]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline]
            fn zeros_above(self) -> u32 {
                self.leading_zeros()
            }
        }
    };
}
storage!(u128, u128::from);
storage!(U256, U256::as_u128);

/// Computes at once, on words that fit `S`.
pub(crate) struct Numbers<S>(PhantomData<S>);

impl<S> Numbers<S> {
    pub(crate) const NEW: Self = Self(PhantomData);
}

/// A value with no bit set at or above `width`.
#[derive(Clone, Copy)]
pub(crate) struct Number<S> {
    value: S,
    width: u32,
}

impl<S: Storage> Number<S> {
    #[inline]
    fn truncated(value: S, width: u32) -> Self {
        debug_assert!(width <= S::BITS);
        let value = value & !left(!S::ZERO, width);
        Self { value, width }
    }

    #[inline]
    fn with(self, value: S) -> Self {
        Self { value, ..self }
    }

    #[inline]
    fn distance(self) -> u32 {
        self.value.min(S::from(S::BITS.into())).low() as u32
    }
}

#[inline]
fn left<S: Storage>(value: S, distance: u32) -> S {
    if distance < S::BITS {
        value << distance
    } else {
        S::ZERO
    }
}

#[inline]
fn right<S: Storage>(value: S, distance: u32) -> S {
    if distance < S::BITS {
        value >> distance
    } else {
        S::ZERO
    }
}

impl<S: Storage> BitVectors for Numbers<S> {
    type Bit = bool;
    type Word = Number<S>;

    #[inline]
    fn truth(&self, value: bool) -> bool {
        value
    }

    #[inline]
    fn known_bit(&self, bit: bool) -> Option<bool> {
        Some(bit)
    }

    #[inline]
    fn and(&self, x: bool, y: bool) -> bool {
        x & y
    }

    #[inline]
    fn xor(&self, x: bool, y: bool) -> bool {
        x ^ y
    }

    #[inline]
    fn choose(&self, condition: bool, then: bool, otherwise: bool) -> bool {
        if condition { then } else { otherwise }
    }

    #[inline]
    fn constant(&self, width: u32, value: u128) -> Number<S> {
        Number::truncated(value.into(), width)
    }

    #[inline]
    fn known_word(&self, word: Number<S>) -> Option<u128> {
        (word.width <= u128::BITS).then(|| word.value.low())
    }

    #[inline]
    fn width(&self, word: Number<S>) -> u32 {
        word.width
    }

    #[inline]
    fn bit(&self, word: Number<S>, index: u32) -> bool {
        (word.value >> index).low() & 1 == 1
    }

    #[inline]
    fn repeat(&self, bit: bool, width: u32) -> Number<S> {
        Number::truncated(if bit { !S::ZERO } else { S::ZERO }, width)
    }

    #[inline]
    fn extract(&self, word: Number<S>, low: u32, width: u32) -> Number<S> {
        debug_assert!(low + width <= word.width);
        Number::truncated(right(word.value, low), width)
    }

    #[inline]
    fn concat(&self, high: Number<S>, low: Number<S>) -> Number<S> {
        debug_assert!(high.width + low.width <= S::BITS);
        Number {
            value: left(high.value, low.width) | low.value,
            width: high.width + low.width,
        }
    }

    #[inline]
    fn select(&self, condition: bool, then: Number<S>, otherwise: Number<S>) -> Number<S> {
        debug_assert_eq!(then.width, otherwise.width);
        if condition { then } else { otherwise }
    }

    #[inline]
    fn complement(&self, word: Number<S>) -> Number<S> {
        Number::truncated(!word.value, word.width)
    }

    #[inline]
    fn bitwise_and(&self, x: Number<S>, y: Number<S>) -> Number<S> {
        x.with(x.value & y.value)
    }

    #[inline]
    fn bitwise_or(&self, x: Number<S>, y: Number<S>) -> Number<S> {
        x.with(x.value | y.value)
    }

    #[inline]
    fn bitwise_xor(&self, x: Number<S>, y: Number<S>) -> Number<S> {
        x.with(x.value ^ y.value)
    }

    #[inline]
    fn add_with_carry(&self, x: Number<S>, y: Number<S>, carry: bool) -> Number<S> {
        debug_assert_eq!(x.width, y.width);
        Number::truncated(x.value.plus(y.value).plus(S::from(carry.into())), x.width)
    }

    #[inline]
    fn multiply(&self, x: Number<S>, y: Number<S>, width: u32) -> Number<S> {
        Number::truncated(x.value.times(y.value), width)
    }

    fn long_divide(
        &self,
        high: Number<S>,
        low: Number<S>,
        divisor: Number<S>,
    ) -> (Number<S>, Number<S>) {
        let dividend = self.concat(high, low).value;
        let quotient = dividend / divisor.value.max(S::from(1));
        let remainder = !(!dividend).plus(quotient.times(divisor.value));
        (
            Number::truncated(quotient, low.width),
            Number::truncated(remainder, divisor.width),
        )
    }

    #[inline]
    fn shift_left(&self, word: Number<S>, amount: Number<S>) -> Number<S> {
        Number::truncated(left(word.value, amount.distance()), word.width)
    }

    #[inline]
    fn shift_right(&self, word: Number<S>, amount: Number<S>) -> Number<S> {
        word.with(right(word.value, amount.distance()))
    }

    #[inline]
    fn equal(&self, x: Number<S>, y: Number<S>) -> bool {
        x.value == y.value
    }

    #[inline]
    fn less(&self, x: Number<S>, y: Number<S>) -> bool {
        x.value < y.value
    }

    #[inline]
    fn normalize(&self, word: Number<S>) -> (Number<S>, Number<S>) {
        let distance = word.value.zeros_above() - (S::BITS - word.width);
        (
            word.with(left(word.value, distance)),
            self.constant(bits_for(u64::from(word.width) - 1), distance.into()),
        )
    }
}
