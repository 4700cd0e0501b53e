//! Between encodings and unpacked values.

use super::{Exponent, Float, Magnitude};
use crate::{BitVectors, Format};

/// The parts of an encoding below its sign.
struct Fields<B: BitVectors> {
    field: B::Word,
    leading: B::Bit,
    fraction: B::Word,
}

impl<B: BitVectors> Fields<B> {
    #[inline]
    fn of(b: &B, format: Format, encoding: B::Word) -> Self {
        let fraction_bits = format.precision() - 1;
        let field = b.extract(
            encoding,
            format.width() - 1 - format.exponent_bits(),
            format.exponent_bits(),
        );
        let leading = if format.has_explicit_leading_bit() {
            b.bit(encoding, fraction_bits)
        } else {
            !b.is_zero(field)
        };
        Self {
            field,
            leading,
            fraction: b.extract(encoding, 0, fraction_bits),
        }
    }
}

impl<B: BitVectors> Float<B> {
    /// The value that `encoding` stands for. [`to_bits`](Self::to_bits) gives the same bits back.
    pub fn from_bits(b: &B, format: Format, encoding: B::Word) -> Self {
        let Fields {
            field,
            leading,
            fraction,
        } = Fields::of(b, format, encoding);
        let (lowest, highest) = (b.is_zero(field), b.is_ones(field));
        let malformed = b.and(!lowest, !leading);
        let whole = b.is_zero(fraction);

        let (min, max): (i64, i64) = (format.min_exponent().into(), format.max_exponent().into());
        let normal = Magnitude {
            exponent: Exponent::unsigned(b, field, 2 * max).offset(b, -max),
            significand: b.prepend(b.truth(true), fraction),
        };
        let magnitude = if b.known_bit(lowest) == Some(false) {
            normal
        } else {
            let stored = b.and(leading, b.truth(format.has_explicit_leading_bit()));
            let (tiny, _) =
                Magnitude::normalize(b, Exponent::constant(b, min), b.prepend(stored, fraction));
            Magnitude::select(b, lowest, tiny, normal)
        };
        let exponent = magnitude
            .exponent
            .within(b, format.min_subnormal_exponent().into(), max);
        Self {
            format,
            nan: b.or(malformed, b.and(highest, !whole)),
            infinite: b.all([highest, whole, !malformed]),
            zero: b.all([lowest, whole, !leading]),
            negative: b.top_bit(encoding),
            magnitude: Magnitude {
                exponent,
                ..magnitude
            },
            encoded: b.truth(true),
            encoding,
        }
    }

    /// Both magnitudes, for adding or comparing. Those operations also work on subnormal numbers as
    /// they are encoded, so two encodings at hand need not be normalized.
    pub(super) fn comparable_magnitudes(self, b: &B, other: Self) -> [Magnitude<B>; 2] {
        let (min, bias) = (
            self.format.min_exponent().into(),
            i64::from(self.format.max_exponent()),
        );
        let both = [self, other];
        let at_hand = both.iter().all(|x| b.known_bit(x.encoded) == Some(true));
        if !at_hand || both.iter().all(|x| x.magnitude.exponent.min >= min) {
            return both.map(|x| x.magnitude);
        }
        both.map(|x| {
            let Fields {
                field,
                leading,
                fraction,
            } = Fields::of(b, x.format, x.encoding);
            let field = b.bitwise_or(
                field,
                b.resize(b.repeat(b.is_zero(field), 1), b.width(field)),
            );
            let known = x.magnitude.exponent;
            let exponent = Exponent::unsigned(b, field, 2 * bias)
                .offset(b, -bias)
                .within(b, known.min.max(min), known.max.max(min));
            Magnitude {
                exponent,
                significand: b.prepend(leading, fraction),
            }
        })
    }

    /// The encoding of the value.
    pub fn to_bits(self, b: &B) -> B::Word {
        if b.known_bit(self.encoded) == Some(true) {
            return self.encoding;
        }
        b.select(
            self.encoded,
            self.encoding,
            encode(b, self.format, self.negative, self.ordinal(b)),
        )
    }

    /// How many magnitudes are below this one: the exponent field above the fraction field.
    pub(super) fn ordinal(self, b: &B) -> B::Word {
        let format = self.format;
        let Magnitude {
            exponent,
            significand,
        } = self.magnitude;
        let denormalized = b.shift_right(
            significand,
            exponent.shortfall(b, format.min_exponent().into()),
        );
        let biased = exponent
            .offset(b, format.max_exponent().into())
            .word(b, format.exponent_bits());
        let special = b.or(self.infinite, self.zero);
        let field = b.select(
            b.or(special, self.is_tiny(b)),
            b.repeat(self.infinite, format.exponent_bits()),
            biased,
        );
        let fraction_bits = format.precision() - 1;
        b.concat(
            field,
            b.select(
                special,
                b.zeros(fraction_bits),
                b.extract(denormalized, 0, fraction_bits),
            ),
        )
    }
}

/// The encoding with this sign, and the exponent and fraction fields in `ordinal`.
pub(super) fn encode<B: BitVectors>(
    b: &B,
    format: Format,
    negative: B::Bit,
    ordinal: B::Word,
) -> B::Word {
    if !format.has_explicit_leading_bit() {
        return b.prepend(negative, ordinal);
    }
    let field = b.top(ordinal, format.exponent_bits());
    let significand = b.prepend(
        !b.is_zero(field),
        b.extract(ordinal, 0, format.precision() - 1),
    );
    b.concat(b.prepend(negative, field), significand)
}
