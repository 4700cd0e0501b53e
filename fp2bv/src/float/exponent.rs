//! Signed integers with bounds that are known while a circuit is built.

use crate::bit_vectors::{BitVectors, bits_for};

/// A two's complement integer in `min..=max`, just wide enough for that range.
///
/// The bounds size every adder and decide many comparisons, so logic for an overflow or underflow
/// that cannot happen is never built. The exponent of a zero, infinity or NaN means nothing, and
/// may be outside its bounds.
pub(super) struct Exponent<B: BitVectors> {
    word: B::Word,
    pub min: i64,
    pub max: i64,
}
copyable!(Exponent);

#[inline]
fn signed_width(min: i64, max: i64) -> u32 {
    let magnitude = |value: i64| (value ^ (value >> 63)) as u64;
    bits_for(magnitude(min) | magnitude(max)) + 1
}

impl<B: BitVectors> Exponent<B> {
    #[inline]
    pub fn constant(b: &B, value: i64) -> Self {
        Self {
            word: b.constant(signed_width(value, value), value as u128),
            min: value,
            max: value,
        }
    }

    /// The signed `word`, which the caller knows to be in `min..=max`.
    #[inline]
    pub fn new(b: &B, word: B::Word, min: i64, max: i64) -> Self {
        if min == max {
            return Self::constant(b, min);
        }
        // The bits above the first difference of the bounds are the same for the whole range.
        let width = signed_width(min, max);
        let varying = bits_for((min ^ max) as u64).min(width);
        let fixed = b.constant(width - varying, (min >> varying) as u128);
        Self {
            word: b.concat(fixed, b.resize_signed(word, varying)),
            min,
            max,
        }
    }

    /// The unsigned `word`, which the caller knows to be at most `max`.
    #[inline]
    pub fn unsigned(b: &B, word: B::Word, max: i64) -> Self {
        match b.known_word(word) {
            Some(value) => Self::constant(b, value as i64),
            None => Self::new(b, b.prepend(b.truth(false), word), 0, max),
        }
    }

    /// The same value, which the caller knows to be in `min..=max`.
    #[inline]
    pub fn within(self, b: &B, min: i64, max: i64) -> Self {
        if min <= self.min && self.max <= max {
            return self;
        }
        Self::new(
            b,
            self.word,
            self.min.clamp(min, max),
            self.max.clamp(min, max),
        )
    }

    /// The value in `width` bits.
    #[inline]
    pub fn word(self, b: &B, width: u32) -> B::Word {
        b.resize_signed(self.word, width)
    }

    /// The value as an unsigned word, if it is not negative.
    #[inline]
    pub fn distance(self, b: &B) -> B::Word {
        self.word(b, bits_for(self.max.max(1) as u64))
    }

    #[inline]
    pub fn add_with_carry(self, b: &B, other: Self, carry: B::Bit) -> Self {
        let known = b.known_bit(carry);
        let min = self.min + other.min + i64::from(known == Some(true));
        let max = self.max + other.max + i64::from(known != Some(false));
        if min == max {
            return Self::constant(b, min);
        }
        let width = signed_width(min, max);
        Self::new(
            b,
            b.add_with_carry(self.word(b, width), other.word(b, width), carry),
            min,
            max,
        )
    }

    /// `-1 - self`, which costs no gate.
    #[inline]
    pub fn complement(self, b: &B) -> Self {
        Self {
            word: b.complement(self.word),
            min: !self.max,
            max: !self.min,
        }
    }

    #[inline]
    pub fn subtract(self, b: &B, other: Self) -> Self {
        self.add_with_carry(b, other.complement(b), b.truth(true))
    }

    #[inline]
    pub fn offset(self, b: &B, amount: i64) -> Self {
        self.add_with_carry(b, Self::constant(b, amount), b.truth(false))
    }

    /// Half the value, rounded down.
    pub fn halve(self, b: &B) -> Self {
        let width = b.width(self.word);
        Self::new(
            b,
            b.top(self.word(b, width + 1), width),
            self.min >> 1,
            self.max >> 1,
        )
    }

    /// Both values at one width.
    #[inline]
    pub fn aligned(self, b: &B, other: Self) -> (B::Word, B::Word) {
        let width = b.width(self.word).max(b.width(other.word));
        (self.word(b, width), other.word(b, width))
    }

    #[inline]
    pub fn less(self, b: &B, other: Self) -> B::Bit {
        if self.max < other.min || self.min >= other.max {
            return b.truth(self.max < other.min);
        }
        let (x, y) = self.aligned(b, other);
        b.less_signed(x, y)
    }

    #[inline]
    pub fn below(self, b: &B, limit: i64) -> B::Bit {
        self.less(b, Self::constant(b, limit))
    }

    #[inline]
    pub fn select(b: &B, condition: B::Bit, then: Self, otherwise: Self) -> Self {
        match b.known_bit(condition) {
            Some(true) => then,
            Some(false) => otherwise,
            None => {
                let (x, y) = then.aligned(b, otherwise);
                Self {
                    word: b.select(condition, x, y),
                    min: then.min.min(otherwise.min),
                    max: then.max.max(otherwise.max),
                }
            }
        }
    }

    /// How far the value is below `limit`, or zero, as an unsigned word.
    #[inline]
    pub fn shortfall(self, b: &B, limit: i64) -> B::Word {
        let difference = Self::constant(b, limit).subtract(b, self);
        Self::select(b, self.below(b, limit), difference, Self::constant(b, 0)).distance(b)
    }
}
