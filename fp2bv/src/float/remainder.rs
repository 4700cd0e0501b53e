//! The two remainders, which are always exact.

use super::nan::{Nan, Preference};
use super::round::{Exact, Grid};
use super::{Exponent, Float, Magnitude, Mode, Raised};
use crate::{BitVectors, RoundingMode};

impl<B: BitVectors> Float<B> {
    /// What is left of `self` after taking away the nearest multiple of `divisor`; ties to even.
    pub fn remainder(self, b: &B, divisor: Self) -> (Self, Raised<B>) {
        self.reduce(b, divisor, true)
    }

    /// What is left of `self` after taking away `divisor` as often as it fits.
    pub fn fmod(self, b: &B, divisor: Self) -> (Self, Raised<B>) {
        self.reduce(b, divisor, false)
    }

    fn reduce(self, b: &B, divisor: Self, nearest: bool) -> (Self, Raised<B>) {
        let (x, y) = (self.magnitude, divisor.magnitude);
        // Counting in halves of the divisor's last place covers every dividend above half the
        // divisor. Reducing by twice the divisor first reveals the parity of the quotient.
        let scale = x.exponent.subtract(b, y.exponent).offset(b, 1);
        let unchanged = b.or(divisor.infinite, scale.below(b, 0));
        let twice = b.concat(y.significand, b.zeros(2));
        let width = b.width(twice);
        let once = b.resize(b.top(twice, width - 1), width);
        let reduced = scaled_modulo(b, b.resize(x.significand, width), scale, twice);
        let (rest, odd) = b.subtract_if_possible(reduced, once);

        let doubled = b.append(b.extract(rest, 0, width - 1), odd);
        let overshoots = b.and(b.truth(nearest), b.less(once, doubled));
        let rest = b.select(overshoots, b.subtract(once, rest), rest);
        let (mut magnitude, divides) =
            Magnitude::normalize(b, y.exponent, b.resize(rest, width - 1));
        magnitude.significand = b.top(magnitude.significand, self.format.precision());

        let exact = Exact {
            infinite: b.truth(false),
            zero: b.or(self.zero, b.and(!unchanged, divides)),
            negative: b.xor(self.negative, b.all([overshoots, !unchanged, !self.zero])),
            magnitude: Magnitude::select(b, unchanged, x, magnitude),
            sticky: b.truth(false),
        };
        let undefined = b.all([b.or(self.infinite, divisor.zero), !self.nan, !divisor.nan]);
        let nan = Nan::binary(b, self, divisor, Preference::SUM_OR_PRODUCT, undefined);
        exact.round(
            b,
            self.format,
            Mode::constant(b, RoundingMode::TowardZero),
            Grid::Met,
            nan,
        )
    }
}

/// `value * 2^scale % modulus`, for `value < modulus` and a modulus whose top bit is set.
///
/// The power is reduced by repeated squaring, so the size grows with the bits of the scale and not
/// with its value.
fn scaled_modulo<B: BitVectors>(
    b: &B,
    value: B::Word,
    scale: Exponent<B>,
    modulus: B::Word,
) -> B::Word {
    let width = b.width(modulus);
    let modulo = |wide: B::Word| {
        b.long_divide(
            b.top(wide, width),
            b.extract(wide, 0, b.width(wide) - width),
            modulus,
        )
        .1
    };
    let distance = scale.distance(b);
    if scale.max <= width.into() {
        return modulo(b.shift_left(b.resize(value, width + scale.max.max(1) as u32), distance));
    }
    // The first bits of the scale give a power below the modulus.
    let direct = (width - 1).ilog2();
    let mut power = b.shift_left(b.constant(width, 1), b.top(distance, direct));
    for index in (0..b.width(distance) - direct).rev() {
        let square = b.resize(modulo(b.multiply(power, power, 2 * width)), width + 1);
        power = modulo(b.shift_left(square, b.extract(distance, index, 1)));
    }
    modulo(b.multiply(value, power, 2 * width))
}
