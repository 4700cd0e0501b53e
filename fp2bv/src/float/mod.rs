//! The operations of IEEE 754, each written once for any [`BitVectors`].

/// `derive` would ask for `B: Copy`, though only its bits and words are held.
macro_rules! copyable {
    ($name:ident) => {
        impl<B: BitVectors> Clone for $name<B> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<B: BitVectors> Copy for $name<B> {}
    };
}

mod add;
mod compare;
mod convert;
mod encoding;
mod exponent;
mod multiply;
mod nan;
mod remainder;
mod round;

use crate::{BitVectors, Exception, Format};
use exponent::Exponent;
pub use round::Mode;

/// A floating-point value, unpacked.
///
/// The operands of one operation must have one format.
pub struct Float<B: BitVectors> {
    format: Format,
    // At most one of `nan`, `infinite` and `zero` holds.
    nan: B::Bit,
    infinite: B::Bit,
    zero: B::Bit,
    /// The sign of anything but a NaN.
    negative: B::Bit,
    /// Meaningful only for a finite value other than zero.
    magnitude: Magnitude<B>,
    /// Whether `encoding` is the value's encoding, as it is for every NaN. Numeric results never
    /// depend on either, so they cost a solver nothing until bits are observed.
    encoded: B::Bit,
    encoding: B::Word,
}
copyable!(Float);

/// A positive number: `significand`, read as `1.fraction`, times two to the `exponent`.
///
/// Subnormal numbers are normalized too.
struct Magnitude<B: BitVectors> {
    exponent: Exponent<B>,
    significand: B::Word,
}
copyable!(Magnitude);

/// Which exceptions an operation raised.
pub struct Raised<B: BitVectors>([B::Bit; 5]);
copyable!(Raised);

impl<B: BitVectors> Raised<B> {
    /// Whether `exception` was raised.
    pub fn contains(self, exception: Exception) -> B::Bit {
        self.0[exception as usize]
    }

    fn none(b: &B) -> Self {
        Self([b.truth(false); 5])
    }

    fn with(mut self, exception: Exception, raised: B::Bit) -> Self {
        self.0[exception as usize] = raised;
        self
    }
}

impl<B: BitVectors> Magnitude<B> {
    /// Takes the top bit of `significand` to be set, which spares gates wherever it is used.
    #[inline]
    fn new(b: &B, exponent: Exponent<B>, significand: B::Word) -> Self {
        let fraction = b.extract(significand, 0, b.width(significand) - 1);
        Self {
            exponent,
            significand: b.prepend(b.truth(true), fraction),
        }
    }

    /// Normalizes `word`, whose top bit has the weight `exponent`; also tells whether it is zero.
    #[inline]
    fn normalize(b: &B, exponent: Exponent<B>, word: B::Word) -> (Self, B::Bit) {
        let (significand, distance) = b.normalize(word);
        let distance = Exponent::unsigned(b, distance, i64::from(b.width(word)) - 1);
        (
            Self::new(b, exponent.subtract(b, distance), significand),
            !b.top_bit(significand),
        )
    }

    fn largest(b: &B, format: Format) -> Self {
        Self {
            exponent: Exponent::constant(b, format.max_exponent().into()),
            significand: b.ones(format.precision()),
        }
    }

    #[inline]
    fn select(b: &B, condition: B::Bit, then: Self, otherwise: Self) -> Self {
        Self {
            exponent: Exponent::select(b, condition, then.exponent, otherwise.exponent),
            significand: b.select(condition, then.significand, otherwise.significand),
        }
    }
}

impl<B: BitVectors> Float<B> {
    /// The format of the value.
    pub fn format(self) -> Format {
        self.format
    }

    /// `then` if `condition` holds, else `otherwise`.
    pub fn select(b: &B, condition: B::Bit, then: Self, otherwise: Self) -> Self {
        // The magnitude of a constant zero, infinity or NaN means nothing, and needs no gates.
        let is_special = |x: Self| b.known_bit(x.is_regular(b)) == Some(false);
        let magnitude = match (is_special(then), is_special(otherwise)) {
            (true, _) => otherwise.magnitude,
            (_, true) => then.magnitude,
            _ => Magnitude::select(b, condition, then.magnitude, otherwise.magnitude),
        };
        Self {
            format: then.format,
            nan: b.choose(condition, then.nan, otherwise.nan),
            infinite: b.choose(condition, then.infinite, otherwise.infinite),
            zero: b.choose(condition, then.zero, otherwise.zero),
            negative: b.choose(condition, then.negative, otherwise.negative),
            magnitude,
            encoded: b.choose(condition, then.encoded, otherwise.encoded),
            encoding: b.select(condition, then.encoding, otherwise.encoding),
        }
    }

    /// Whether the value is a NaN, or an x87 encoding that stands for no number.
    pub fn is_nan(self) -> B::Bit {
        self.nan
    }

    /// Whether the value is an infinity.
    pub fn is_infinite(self) -> B::Bit {
        self.infinite
    }

    /// Whether the value is a zero.
    pub fn is_zero(self) -> B::Bit {
        self.zero
    }

    /// Whether the value is neither an infinity nor a NaN.
    pub fn is_finite(self, b: &B) -> B::Bit {
        b.and(!self.nan, !self.infinite)
    }

    /// Whether the value is subnormal.
    pub fn is_subnormal(self, b: &B) -> B::Bit {
        b.and(self.is_regular(b), self.is_tiny(b))
    }

    /// Whether the value is normal.
    pub fn is_normal(self, b: &B) -> B::Bit {
        b.and(self.is_regular(b), !self.is_tiny(b))
    }

    /// Whether this is an x87 encoding with a zero exponent field and its leading bit set. It
    /// stands for a normal number, which has another encoding too.
    pub fn is_pseudo_denormal(self, b: &B) -> B::Bit {
        if !self.format.has_explicit_leading_bit() {
            return b.truth(false);
        }
        let upper = b.extract(
            self.encoding,
            self.format.precision() - 1,
            self.format.exponent_bits() + 1,
        );
        b.all([
            self.encoded,
            !self.nan,
            b.equal(upper, b.constant(b.width(upper), 1)),
        ])
    }

    /// The sign bit, of a NaN too.
    pub fn sign_bit(self, b: &B) -> B::Bit {
        b.choose(self.nan, b.top_bit(self.encoding), self.negative)
    }

    fn is_regular(self, b: &B) -> B::Bit {
        b.and(self.is_finite(b), !self.zero)
    }

    fn is_tiny(self, b: &B) -> B::Bit {
        self.magnitude
            .exponent
            .below(b, self.format.min_exponent().into())
    }

    /// The value with the other sign. A NaN keeps its payload.
    pub fn neg(self, b: &B) -> Self {
        Self {
            negative: !self.negative,
            ..self.with_sign(b, !b.top_bit(self.encoding))
        }
    }

    /// The value with its sign bit clear. A NaN keeps its payload.
    pub fn abs(self, b: &B) -> Self {
        self.with_sign(b, b.truth(false))
    }

    /// The value with the sign bit of `other`. A NaN keeps its payload.
    pub fn copysign(self, b: &B, other: Self) -> Self {
        self.with_sign(b, other.sign_bit(b))
    }

    fn with_sign(self, b: &B, negative: B::Bit) -> Self {
        let encoding = b.prepend(
            negative,
            b.extract(self.encoding, 0, self.format.width() - 1),
        );
        Self {
            negative,
            encoding,
            ..self
        }
    }
}
