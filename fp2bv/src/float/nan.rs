//! Which NaN an operation returns. IEEE 754 leaves that open; these are the choices of x86-64.

use super::Float;
use super::encoding::encode;
use crate::{BitVectors, Format};

/// Which of two NaN operands an operation prefers, where its format does not decide.
#[derive(Clone, Copy)]
pub(super) struct Preference {
    /// SSE returns one operand whatever the payloads are.
    sse_first: bool,
    /// The binary128 routines of libgcc return the larger payload, and this one of two equal ones.
    tie_first: bool,
}

impl Preference {
    pub const SUM_OR_PRODUCT: Self = Self {
        sse_first: true,
        tie_first: true,
    };
    pub const DIFFERENCE_OR_QUOTIENT: Self = Self {
        sse_first: true,
        tie_first: false,
    };
    pub const FUSED_OR_NEXT: Self = Self {
        sse_first: false,
        tie_first: true,
    };
}

/// The quiet NaN with this sign and the top bits of `payload`.
pub(super) fn quiet<B: BitVectors>(
    b: &B,
    format: Format,
    negative: B::Bit,
    payload: B::Word,
) -> B::Word {
    let payload = b.resize_fraction(payload, format.precision() - 2);
    encode(
        b,
        format,
        negative,
        b.concat(b.ones(format.exponent_bits() + 1), payload),
    )
}

/// The result of an invalid operation on numbers.
pub(super) fn default_nan<B: BitVectors>(b: &B, format: Format) -> B::Word {
    quiet(b, format, b.truth(true), b.zeros(0))
}

impl<B: BitVectors> Float<B> {
    /// Whether using the value raises the invalid exception.
    pub fn is_signaling(self, b: &B) -> B::Bit {
        let quiet = b.bit(self.encoding, self.format.precision() - 2);
        b.or(b.and(self.nan, !quiet), self.is_malformed(b))
    }

    /// Whether this is an x87 encoding whose leading bit is wrongly clear.
    fn is_malformed(self, b: &B) -> B::Bit {
        if !self.format.has_explicit_leading_bit() {
            return b.truth(false);
        }
        b.and(self.nan, !b.bit(self.encoding, self.format.precision() - 1))
    }

    /// The NaN in `format` that an operation on this value alone returns, if it returns one.
    pub(super) fn propagated(self, b: &B, format: Format) -> B::Word {
        let inherited = b.and(self.nan, !self.is_malformed(b));
        if b.known_bit(inherited) == Some(false) {
            return default_nan(b, format);
        }
        let payload = b.extract(self.encoding, 0, self.format.precision() - 2);
        b.select(
            inherited,
            quiet(b, format, b.top_bit(self.encoding), payload),
            default_nan(b, format),
        )
    }

    /// The operand whose NaN an operation returns. Only its NaN is meaningful.
    pub(super) fn dominant(self, b: &B, other: Self, preference: Preference) -> Self {
        let fraction = |x: Self| b.extract(x.encoding, 0, x.format.precision() - 1);
        let larger = |tie| {
            b.choose(
                b.equal(fraction(self), fraction(other)),
                tie,
                b.less(fraction(other), fraction(self)),
            )
        };
        let preferred = match self.format {
            Format::X87 => b.or(
                self.is_malformed(b),
                b.and(!other.is_malformed(b), larger(!b.top_bit(self.encoding))),
            ),
            Format::BINARY128 => larger(b.truth(preference.tie_first)),
            _ => b.truth(preference.sse_first),
        };
        let first = b.and(self.nan, b.or(!other.nan, preferred));
        Self {
            nan: b.or(self.nan, other.nan),
            encoding: b.select(first, self.encoding, other.encoding),
            ..self
        }
    }
}

/// Whether an operation returns a NaN, and which.
pub(super) struct Nan<B: BitVectors> {
    pub returned: B::Bit,
    pub invalid: B::Bit,
    pub encoding: B::Word,
}

impl<B: BitVectors> Nan<B> {
    /// For an operation on `x` with a result in `format`; `undefined` says that it has no value.
    pub fn unary(b: &B, x: Float<B>, format: Format, undefined: B::Bit) -> Self {
        Self {
            returned: b.or(x.nan, undefined),
            invalid: b.or(x.is_signaling(b), undefined),
            encoding: x.propagated(b, format),
        }
    }

    /// The same, for an operation that has a value for every number.
    pub fn of(b: &B, x: Float<B>, format: Format) -> Self {
        Self::unary(b, x, format, b.truth(false))
    }

    /// For an operation on `x` and `y`.
    pub fn binary(
        b: &B,
        x: Float<B>,
        y: Float<B>,
        preference: Preference,
        undefined: B::Bit,
    ) -> Self {
        Self {
            invalid: b.any([x.is_signaling(b), y.is_signaling(b), undefined]),
            ..Self::unary(b, x.dominant(b, y, preference), x.format, undefined)
        }
    }
}
