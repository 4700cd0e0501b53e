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

    /// The magnitude as it is stored: a subnormal one has the least normal exponent and leading zeros.
    #[inline]
    fn magnitude(&self, b: &B, format: Format) -> Magnitude<B> {
        let bias = i64::from(format.max_exponent());
        let lowest = b.resize(b.repeat(b.is_zero(self.field), 1), format.exponent_bits());
        let biased = Exponent::unsigned(b, b.bitwise_or(self.field, lowest), 2 * bias).within(
            b,
            1,
            2 * bias,
        );
        Magnitude {
            exponent: biased.offset(b, -bias),
            significand: b.prepend(self.leading, self.fraction),
        }
    }
}

impl<B: BitVectors> Float<B> {
    /// The value that `encoding` stands for. [`to_bits`](Self::to_bits) gives the same bits back.
    pub fn from_bits(b: &B, format: Format, encoding: B::Word) -> Self {
        let fields = Fields::of(b, format, encoding);
        let Fields {
            field,
            leading,
            fraction,
        } = fields;
        let (lowest, highest) = (b.is_zero(field), b.is_ones(field));
        let malformed = b.and(!lowest, !leading);
        let whole = b.is_zero(fraction);

        let stored = fields.magnitude(b, format);
        let magnitude = match b.known_bit(leading) {
            Some(true) => stored,
            _ => Magnitude::normalize(b, stored.exponent, stored.significand).0,
        };
        let exponent = magnitude.exponent.within(
            b,
            format.min_subnormal_exponent().into(),
            format.max_exponent().into(),
        );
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
        let min = self.format.min_exponent().into();
        let both = [self, other];
        let at_hand = both.iter().all(|x| b.known_bit(x.encoded) == Some(true));
        if !at_hand || both.iter().all(|x| x.magnitude.exponent.min >= min) {
            return both.map(|x| x.magnitude);
        }
        both.map(|x| {
            let (stored, known) = (
                Fields::of(b, x.format, x.encoding).magnitude(b, x.format),
                x.magnitude.exponent,
            );
            Magnitude {
                exponent: stored
                    .exponent
                    .within(b, known.min.max(min), known.max.max(min)),
                ..stored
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
