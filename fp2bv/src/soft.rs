//! Software floating point: the operations of [`crate::Float`], computed on numbers.
//!
//! ```
//! use fp2bv::soft::Float;
//! use fp2bv::{Exception, Format, RoundingMode};
//!
//! let number = |n| Float::from_int(Format::BINARY16, RoundingMode::NearestEven, n, 8, false).0;
//! let (third, flags) = number(1).div(number(3), RoundingMode::Upward);
//! assert_eq!(third.bits(), 0x3556);
//! assert!(flags.contains(Exception::Inexact));
//! ```

use std::cmp::Ordering;

use ethnum::U256;

use crate::numbers::{Numbers, Storage};
use crate::{BitVectors, Exception, Flags, Format, Mode, Raised, RoundingMode};

/// A value of a format of at most 128 bits. `==` compares encodings; [`Float::compare`], values.
///
/// Operations return their result and the exceptions that they raised. The operands of one
/// operation must have one format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    bits: u128,
    format: Format,
}

type Unpacked<S> = crate::Float<Numbers<S>>;

/// Evaluates `$body` with `$b` as the narrowest numbers that hold words of `$width` bits.
macro_rules! on_numbers {
    ($width:expr, |$b:ident| $body:expr) => {
        if $width <= u128::BITS {
            let $b = &Numbers::<u128>::NEW;
            $body
        } else {
            let $b = &Numbers::<U256>::NEW;
            $body
        }
    };
}

/// Applies the method `$name` of [`crate::Float`] to unpacked operands, in a rounding mode if it
/// takes one, and packs its result. `$width` is that of its widest word.
macro_rules! operate {
    ($width:expr, $name:ident($x:ident $(, $y:ident)*) $(, $mode:ident)?) => {
        on_numbers!($width, |b| {
            let result = $x.unpack(b).$name(b $(, $y.unpack(b))* $(, Mode::constant(b, $mode))?);
            pack(b, result)
        })
    };
}

fn flags<S: Storage>(raised: Raised<Numbers<S>>) -> Flags {
    Exception::ALL
        .into_iter()
        .filter(|&exception| raised.contains(exception))
        .collect()
}

fn value<S: Storage>(b: &Numbers<S>, word: <Numbers<S> as BitVectors>::Word) -> u128 {
    b.known_word(word)
        .expect("formats and integers have at most 128 bits")
}

fn pack<S: Storage>(
    b: &Numbers<S>,
    (result, raised): (Unpacked<S>, Raised<Numbers<S>>),
) -> (Float, Flags) {
    (
        Float {
            bits: value(b, result.to_bits(b)),
            format: result.format(),
        },
        flags(raised),
    )
}

/// The widest word of an operation that neither multiplies nor divides.
fn linear_width(format: Format) -> u32 {
    format.width() + 8
}

/// The widest word of an operation that does, given the bits it needs beyond a full product.
fn product_width(format: Format, extra: u32) -> u32 {
    linear_width(format).max(2 * format.precision() + extra)
}

impl Float {
    /// The value encoded by the low bits of `bits`.
    ///
    /// # Panics
    /// If `format` is wider than 128 bits, or has a precision above 120.
    pub const fn from_bits(format: Format, bits: u128) -> Self {
        assert!(
            format.width() <= u128::BITS && format.precision() <= 120,
            "too wide for a software float"
        );
        Self {
            bits: bits & (u128::MAX >> (u128::BITS - format.width())),
            format,
        }
    }

    /// The encoding.
    pub const fn bits(self) -> u128 {
        self.bits
    }

    /// The format.
    pub const fn format(self) -> Format {
        self.format
    }

    fn unpack<S: Storage>(self, b: &Numbers<S>) -> Unpacked<S> {
        Unpacked::from_bits(b, self.format, b.constant(self.format.width(), self.bits))
    }

    /// The integer in the low `width` bits of `bits`, where `width` is 1 to 128.
    pub fn from_int(
        format: Format,
        mode: RoundingMode,
        bits: u128,
        width: u32,
        signed: bool,
    ) -> (Self, Flags) {
        on_numbers!(linear_width(format), |b| {
            let (word, mode) = (b.constant(width, bits), Mode::constant(b, mode));
            pack(b, Unpacked::from_int(b, format, word, signed, mode))
        })
    }

    /// `significand` times two to the `exponent`, rounded.
    ///
    /// `sticky` says that nonzero bits follow; `significand` must then have more significant bits
    /// than the format.
    pub fn from_scaled(
        format: Format,
        mode: RoundingMode,
        negative: bool,
        significand: u128,
        exponent: i32,
        sticky: bool,
    ) -> (Self, Flags) {
        on_numbers!(linear_width(format), |b| {
            let (word, mode) = (b.constant(u128::BITS, significand), Mode::constant(b, mode));
            let result = Unpacked::from_scaled(b, format, mode, negative, word, exponent, sticky);
            pack(b, result)
        })
    }

    /// The value rounded to an integer of `width` bits, 1 to 128, in the low bits of the result.
    ///
    /// A value out of range raises invalid and gives the nearest integer in range; a NaN gives zero.
    pub fn to_int(self, mode: RoundingMode, width: u32, signed: bool) -> (u128, Flags) {
        on_numbers!(linear_width(self.format).max(width + 1), |b| {
            let (word, raised) = self
                .unpack(b)
                .to_int(b, width, signed, Mode::constant(b, mode));
            (value(b, word), flags(raised))
        })
    }

    /// The value in another format.
    pub fn convert(self, format: Format, mode: RoundingMode) -> (Self, Flags) {
        on_numbers!(linear_width(self.format).max(linear_width(format)), |b| {
            pack(
                b,
                self.unpack(b).convert(b, format, Mode::constant(b, mode)),
            )
        })
    }

    /// `self + other`.
    pub fn add(self, other: Self, mode: RoundingMode) -> (Self, Flags) {
        operate!(linear_width(self.format), add(self, other), mode)
    }

    /// `self - other`.
    pub fn sub(self, other: Self, mode: RoundingMode) -> (Self, Flags) {
        operate!(linear_width(self.format), sub(self, other), mode)
    }

    /// `self * other`.
    pub fn mul(self, other: Self, mode: RoundingMode) -> (Self, Flags) {
        operate!(product_width(self.format, 0), mul(self, other), mode)
    }

    /// `self / divisor`.
    pub fn div(self, divisor: Self, mode: RoundingMode) -> (Self, Flags) {
        operate!(product_width(self.format, 2), div(self, divisor), mode)
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Self, addend: Self, mode: RoundingMode) -> (Self, Flags) {
        let width = self.format.precision() + linear_width(self.format);
        operate!(width, fma(self, factor, addend), mode)
    }

    /// The square root.
    pub fn sqrt(self, mode: RoundingMode) -> (Self, Flags) {
        operate!(linear_width(self.format), sqrt(self), mode)
    }

    /// C's `remainder`.
    pub fn remainder(self, divisor: Self) -> (Self, Flags) {
        operate!(product_width(self.format, 4), remainder(self, divisor))
    }

    /// C's `fmod`.
    pub fn fmod(self, divisor: Self) -> (Self, Flags) {
        operate!(product_width(self.format, 4), fmod(self, divisor))
    }

    /// The value rounded to an integer. Like C's `rint`, it raises inexact if that changes it.
    pub fn round_to_integral(self, mode: RoundingMode) -> (Self, Flags) {
        operate!(linear_width(self.format), round_to_integral(self), mode)
    }

    /// C's `fmin`.
    pub fn min(self, other: Self) -> (Self, Flags) {
        operate!(linear_width(self.format), min(self, other))
    }

    /// C's `fmax`.
    pub fn max(self, other: Self) -> (Self, Flags) {
        operate!(linear_width(self.format), max(self, other))
    }

    /// C's `nextafter`.
    pub fn next_after(self, target: Self) -> (Self, Flags) {
        operate!(linear_width(self.format), next_after(self, target))
    }

    /// The value times two to the `power`.
    pub fn scalb(self, power: i64, mode: RoundingMode) -> (Self, Flags) {
        on_numbers!(linear_width(self.format), |b| {
            let power = b.constant(i64::BITS, power as u128);
            pack(b, self.unpack(b).scalb(b, power, Mode::constant(b, mode)))
        })
    }

    /// The order of two values, or `None` if either is a NaN.
    ///
    /// C's `==` raises invalid if an operand [`is_signaling`](Self::is_signaling), and its `<` and
    /// `<=` if this gives `None`.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        on_numbers!(linear_width(self.format), |b| {
            let (x, y) = (self.unpack(b), other.unpack(b));
            (!x.unordered(b, y)).then(|| y.less(b, x).cmp(&x.less(b, y)))
        })
    }

    /// The value with the other sign.
    pub const fn neg(self) -> Self {
        Self {
            bits: self.bits ^ (1 << (self.format.width() - 1)),
            ..self
        }
    }

    /// The value with its sign bit clear.
    pub const fn abs(self) -> Self {
        if self.sign_bit() { self.neg() } else { self }
    }

    /// The value with the sign bit of `other`.
    pub const fn copysign(self, other: Self) -> Self {
        if self.sign_bit() == other.sign_bit() {
            self
        } else {
            self.neg()
        }
    }

    /// The sign bit, of a NaN too.
    pub const fn sign_bit(self) -> bool {
        self.bits >> (self.format.width() - 1) == 1
    }

    /// Whether the value is a NaN, or an x87 encoding that stands for no number.
    pub fn is_nan(self) -> bool {
        self.unpack(NARROW).is_nan()
    }

    /// Whether using the value raises the invalid exception.
    pub fn is_signaling(self) -> bool {
        self.unpack(NARROW).is_signaling(NARROW)
    }

    /// Whether the value is an infinity.
    pub fn is_infinite(self) -> bool {
        self.unpack(NARROW).is_infinite()
    }

    /// Whether the value is neither an infinity nor a NaN.
    pub fn is_finite(self) -> bool {
        self.unpack(NARROW).is_finite(NARROW)
    }

    /// Whether the value is a zero.
    pub fn is_zero(self) -> bool {
        self.unpack(NARROW).is_zero()
    }

    /// Whether the value is subnormal.
    pub fn is_subnormal(self) -> bool {
        self.unpack(NARROW).is_subnormal(NARROW)
    }

    /// Whether the value is normal.
    pub fn is_normal(self) -> bool {
        self.unpack(NARROW).is_normal(NARROW)
    }
}

const NARROW: &Numbers<u128> = &Numbers::NEW;
