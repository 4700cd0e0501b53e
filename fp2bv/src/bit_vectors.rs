//! The operations on bits and words from which all floating-point operations are built.

use std::ops::Not;

/// A way to compute with bits and fixed-width words: on numbers, as gates, or as a solver's terms.
///
/// Bit 0 is the least significant. A word may have no bits. Unless a method says otherwise, its
/// operands have one width. The provided methods may be replaced by better equivalents.
pub trait BitVectors {
    /// A truth value.
    type Bit: Copy + Not<Output = Self::Bit>;
    /// A vector of bits that knows its width.
    type Word: Copy;

    /// A constant bit.
    fn truth(&self, value: bool) -> Self::Bit;
    /// The value of `bit`, if it is known to be constant.
    fn known_bit(&self, bit: Self::Bit) -> Option<bool>;
    /// Conjunction.
    fn and(&self, x: Self::Bit, y: Self::Bit) -> Self::Bit;
    /// Exclusive or.
    fn xor(&self, x: Self::Bit, y: Self::Bit) -> Self::Bit;
    /// `then` if `condition` holds, else `otherwise`.
    fn choose(&self, condition: Self::Bit, then: Self::Bit, otherwise: Self::Bit) -> Self::Bit;

    /// `value`, truncated or extended with zeros to `width` bits.
    fn constant(&self, width: u32, value: u128) -> Self::Word;
    /// The value of `word`, if it is known to be a constant of at most 128 bits.
    fn known_word(&self, word: Self::Word) -> Option<u128>;
    /// The number of bits in `word`.
    fn width(&self, word: Self::Word) -> u32;
    /// One bit of `word`.
    fn bit(&self, word: Self::Word, index: u32) -> Self::Bit;
    /// `width` copies of `bit`.
    fn repeat(&self, bit: Self::Bit, width: u32) -> Self::Word;
    /// The `width` bits of `word` from bit `low` upward.
    fn extract(&self, word: Self::Word, low: u32, width: u32) -> Self::Word;
    /// The bits of `high` above those of `low`, of any widths.
    fn concat(&self, high: Self::Word, low: Self::Word) -> Self::Word;
    /// `then` if `condition` holds, else `otherwise`.
    fn select(&self, condition: Self::Bit, then: Self::Word, otherwise: Self::Word) -> Self::Word;
    /// Bitwise complement.
    fn complement(&self, word: Self::Word) -> Self::Word;
    /// Bitwise conjunction.
    fn bitwise_and(&self, x: Self::Word, y: Self::Word) -> Self::Word;
    /// Bitwise exclusive or.
    fn bitwise_xor(&self, x: Self::Word, y: Self::Word) -> Self::Word;
    /// `x + y + carry`, wrapping.
    fn add_with_carry(&self, x: Self::Word, y: Self::Word, carry: Self::Bit) -> Self::Word;
    /// The low `width` bits of the product of two unsigned words of any widths.
    fn multiply(&self, x: Self::Word, y: Self::Word, width: u32) -> Self::Word;
    /// Divides the unsigned number `high` above `low` by `divisor`, which is as wide as `high`.
    ///
    /// Returns a quotient as wide as `low` and a remainder as wide as `divisor`. Both are
    /// unspecified unless `high < divisor`.
    fn long_divide(
        &self,
        high: Self::Word,
        low: Self::Word,
        divisor: Self::Word,
    ) -> (Self::Word, Self::Word);
    /// Shifts zeros in from the right. `amount` is unsigned, of any width and any size.
    fn shift_left(&self, word: Self::Word, amount: Self::Word) -> Self::Word;
    /// Shifts zeros in from the left. `amount` is unsigned, of any width and any size.
    fn shift_right(&self, word: Self::Word, amount: Self::Word) -> Self::Word;
    /// Whether all bits agree.
    fn equal(&self, x: Self::Word, y: Self::Word) -> Self::Bit;
    /// Unsigned `x < y`.
    fn less(&self, x: Self::Word, y: Self::Word) -> Self::Bit;

    /// Whether a commutative operation should exchange these operands, so that it builds the same
    /// thing for either order.
    fn out_of_order(&self, _x: Self::Word, _y: Self::Word) -> bool {
        false
    }

    /// Disjunction.
    #[inline]
    fn or(&self, x: Self::Bit, y: Self::Bit) -> Self::Bit {
        !self.and(!x, !y)
    }

    /// Whether all of `bits` hold.
    #[inline]
    fn all(&self, bits: impl IntoIterator<Item = Self::Bit>) -> Self::Bit {
        bits.into_iter()
            .fold(self.truth(true), |x, y| self.and(x, y))
    }

    /// Whether any of `bits` holds.
    #[inline]
    fn any(&self, bits: impl IntoIterator<Item = Self::Bit>) -> Self::Bit {
        !self.all(bits.into_iter().map(Not::not))
    }

    /// A word of zeros.
    #[inline]
    fn zeros(&self, width: u32) -> Self::Word {
        self.constant(width, 0)
    }

    /// A word of ones.
    #[inline]
    fn ones(&self, width: u32) -> Self::Word {
        self.repeat(self.truth(true), width)
    }

    /// The most significant bit.
    #[inline]
    fn top_bit(&self, word: Self::Word) -> Self::Bit {
        self.bit(word, self.width(word) - 1)
    }

    /// The `width` most significant bits.
    #[inline]
    fn top(&self, word: Self::Word, width: u32) -> Self::Word {
        self.extract(word, self.width(word) - width, width)
    }

    /// `bit` above `word`.
    #[inline]
    fn prepend(&self, bit: Self::Bit, word: Self::Word) -> Self::Word {
        self.concat(self.repeat(bit, 1), word)
    }

    /// `word` above `bit`.
    #[inline]
    fn append(&self, word: Self::Word, bit: Self::Bit) -> Self::Word {
        self.concat(word, self.repeat(bit, 1))
    }

    /// Drops high bits or adds zeros above, to reach `width`.
    #[inline]
    fn resize(&self, word: Self::Word, width: u32) -> Self::Word {
        match width.checked_sub(self.width(word)) {
            Some(0) => word,
            Some(extra) => self.concat(self.zeros(extra), word),
            None => self.extract(word, 0, width),
        }
    }

    /// Drops high bits or repeats the sign, to reach `width`.
    #[inline]
    fn resize_signed(&self, word: Self::Word, width: u32) -> Self::Word {
        match width.checked_sub(self.width(word)) {
            Some(0) => word,
            Some(extra) => self.concat(self.repeat(self.top_bit(word), extra), word),
            None => self.extract(word, 0, width),
        }
    }

    /// Drops low bits or adds zeros below, to reach `width`.
    #[inline]
    fn resize_fraction(&self, word: Self::Word, width: u32) -> Self::Word {
        match width.checked_sub(self.width(word)) {
            Some(extra) => self.concat(word, self.zeros(extra)),
            None => self.top(word, width),
        }
    }

    /// Whether no bit is set.
    #[inline]
    fn is_zero(&self, word: Self::Word) -> Self::Bit {
        self.equal(word, self.zeros(self.width(word)))
    }

    /// Whether every bit is set.
    #[inline]
    fn is_ones(&self, word: Self::Word) -> Self::Bit {
        self.equal(word, self.ones(self.width(word)))
    }

    /// Bitwise disjunction.
    #[inline]
    fn bitwise_or(&self, x: Self::Word, y: Self::Word) -> Self::Word {
        self.complement(self.bitwise_and(self.complement(x), self.complement(y)))
    }

    /// The complement of `word` if `condition` holds, else `word`.
    #[inline]
    fn complement_if(&self, condition: Self::Bit, word: Self::Word) -> Self::Word {
        self.bitwise_xor(word, self.repeat(condition, self.width(word)))
    }

    /// `word + carry`, wrapping.
    #[inline]
    fn increment(&self, word: Self::Word, carry: Self::Bit) -> Self::Word {
        self.add_with_carry(word, self.zeros(self.width(word)), carry)
    }

    /// `-word` if `condition` holds, else `word`.
    #[inline]
    fn negate_if(&self, condition: Self::Bit, word: Self::Word) -> Self::Word {
        self.increment(self.complement_if(condition, word), condition)
    }

    /// `x + y`, wrapping.
    #[inline]
    fn add(&self, x: Self::Word, y: Self::Word) -> Self::Word {
        self.add_with_carry(x, y, self.truth(false))
    }

    /// `x - y`, wrapping.
    #[inline]
    fn subtract(&self, x: Self::Word, y: Self::Word) -> Self::Word {
        self.add_with_carry(x, self.complement(y), self.truth(true))
    }

    /// `x - y` if that is not negative, else `x`; and whether it subtracted.
    #[inline]
    fn subtract_if_possible(&self, x: Self::Word, y: Self::Word) -> (Self::Word, Self::Bit) {
        let possible = !self.less(x, y);
        (self.select(possible, self.subtract(x, y), x), possible)
    }

    /// Two's complement `x < y`.
    #[inline]
    fn less_signed(&self, x: Self::Word, y: Self::Word) -> Self::Bit {
        let biased = |word| {
            self.prepend(
                !self.top_bit(word),
                self.extract(word, 0, self.width(word) - 1),
            )
        };
        self.less(biased(x), biased(y))
    }

    /// A word of `width` bits whose lowest `count` bits are set.
    #[inline]
    fn low_mask(&self, width: u32, count: Self::Word) -> Self::Word {
        self.complement(self.shift_left(self.ones(width), count))
    }

    /// [`shift_right`](Self::shift_right), and whether a set bit fell off.
    #[inline]
    fn shift_right_sticky(&self, word: Self::Word, amount: Self::Word) -> (Self::Word, Self::Bit) {
        let lost = self.bitwise_and(word, self.low_mask(self.width(word), amount));
        (self.shift_right(word, amount), !self.is_zero(lost))
    }

    /// Shifts left until the top bit is set, and returns the result and the distance.
    ///
    /// Zero stays zero, at an unspecified distance.
    fn normalize(&self, mut word: Self::Word) -> (Self::Word, Self::Word) {
        let width = self.width(word);
        let mut distance = self.zeros(0);
        for stage in (0..bits_for(u64::from(width) - 1)).rev() {
            let step = 1 << stage;
            let vacant = self.is_zero(self.top(word, step));
            let shifted = self.resize_fraction(self.extract(word, 0, width - step), width);
            word = self.select(vacant, shifted, word);
            distance = self.append(distance, vacant);
        }
        (word, distance)
    }
}

/// The number of bits that the unsigned `value` needs.
pub(crate) const fn bits_for(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}
