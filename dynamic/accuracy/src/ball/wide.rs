//! Between balls and floats of any format.

use super::{Ball, ROUNDING, TINY};
use fpverify_cfa::{Format, Value};

const FRACTION_BITS: u32 = 52;
const BIAS: i32 = 1023;
/// Below two to this power, a number is within [`TINY`] of zero.
const LEAST_EXPONENT: i32 = -931;

/// Two to a power in the normal range.
fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + BIAS) as u64) << FRACTION_BITS)
}

/// The number that a float is.
pub(super) fn split(value: Value) -> Ball {
    let format = value.sort().format().expect("only floats are split");
    let ordinal = value.ordinal();
    let size = if ordinal < 0 { !ordinal } else { ordinal };
    let fraction_bits = format.precision() - 1;
    let exponent = (size >> fraction_bits) as i32 - format.max_exponent();
    let signed = |ball: Ball| if ordinal < 0 { -ball } else { ball };
    if size == 0 {
        return signed(0.0.into());
    } else if exponent > format.max_exponent() {
        let is_infinite = size.trailing_zeros() >= fraction_bits;
        return signed(if is_infinite { f64::INFINITY } else { f64::NAN }.into());
    } else if fraction_bits <= FRACTION_BITS {
        let exponent = exponent.max(format.min_exponent());
        let binades = i64::from(exponent - format.min_exponent());
        let significand = size as i64 - (binades << fraction_bits);
        let unit = power(exponent) * power(-(fraction_bits as i32));
        return signed((significand as f64 * unit).into());
    } else if exponent < LEAST_EXPONENT {
        return Ball::new(0.0, 0.0, TINY);
    } else if exponent > BIAS {
        return Ball::UNKNOWN;
    }
    let extra = fraction_bits - FRACTION_BITS;
    let fraction = (size >> extra) as u64 & ((1 << FRACTION_BITS) - 1);
    let high = f64::from_bits(power(exponent).to_bits() | fraction);
    let low = (size as i64 & ((1 << extra) - 1)) as f64 * power(-(fraction_bits as i32));
    let low = low * power(exponent);
    let is_rounded = extra > FRACTION_BITS;
    signed(Ball::new(
        high,
        low,
        if is_rounded { ROUNDING * low } else { 0.0 },
    ))
}

impl Ball {
    /// A finite double rounded to nearest in binary64 or a shorter format. It is the quick way to
    /// convert, and declines anything else.
    #[inline]
    pub fn to_short(self, format: Format) -> Option<Value> {
        let (size, fraction_bits) = (self.high.abs(), format.precision() as i32 - 1);
        if !self.is_double() || !size.is_finite() || fraction_bits > FRACTION_BITS as i32 {
            return None;
        } else if format == Format::BINARY64 {
            return Some(self.high.into());
        }
        let exponent = (size.to_bits() >> FRACTION_BITS) as i32 - BIAS;
        let exponent = exponent.clamp(format.min_exponent(), format.max_exponent());
        // The sum has no bits left for a fraction, so it rounds to a whole number of units.
        let shift = power(FRACTION_BITS as i32);
        let units = (size * power(fraction_bits - exponent) + shift - shift).min(shift) as i64;
        let place = (i64::from(exponent - format.min_exponent()) << fraction_bits) + units;
        let place = i128::from(place).min(Value::infinity(format).ordinal());
        let ordinal = if self.high.is_sign_negative() {
            !place
        } else {
            place
        };
        Some(Value::from_ordinal(format, ordinal))
    }
}

/// A finite ball as a float of binary64 or a wider format, and how far that is from the truth.
pub(super) fn join(ball: Ball, format: Format) -> (Value, f64) {
    let (size, fraction_bits) = (ball.high.abs(), format.precision() - 1);
    if format == Format::BINARY64 {
        return (ball.high.into(), ball.radius + ball.low.abs());
    } else if size < TINY {
        let value = Value::nearest(ball.high, format);
        return (value, ball.radius + ball.low.abs());
    }
    let exponent = (size.to_bits() >> FRACTION_BITS) as i32 - BIAS;
    let fraction = i128::from(size.to_bits() & ((1 << FRACTION_BITS) - 1));
    let place = i128::from(exponent + format.max_exponent()) << fraction_bits
        | fraction << (fraction_bits - FRACTION_BITS);
    let outward = ball.low * ball.high.signum();
    // Floats are twice as dense just below a power of two.
    let density = if fraction == 0 && outward < 0.0 {
        2.0
    } else {
        1.0
    };
    let units = outward / power(exponent) * power(fraction_bits as i32) * density;
    let place = place + i128::from(units as i64);
    let unit = power(exponent) * power(-(fraction_bits as i32));
    let ordinal = if ball.high < 0.0 { !place } else { place };
    let lost = ball.low.abs().min(2.0 * unit);
    (Value::from_ordinal(format, ordinal), ball.radius + lost)
}
