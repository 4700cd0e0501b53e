//! The ways to measure an error.

use crate::Skip;
use crate::ball::Ball;
use fpverify_cfa::{Format, RoundingMode, Value};
use fpverify_interpreter::exact::Real;

/// What a search maximizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
    /// The error over the unit in the last place of the float nearest to the exact result.
    #[default]
    Ulps,
    /// The error over the exact result.
    Relative,
    /// The error itself.
    Absolute,
}

/// The distance from a computed result to the exact one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    /// In units in the last place.
    pub ulps: f64,
    /// Over the exact result, unless that is zero.
    pub relative: Option<f64>,
    /// As it is.
    pub absolute: f64,
    /// Whether the computed result is finite. If not, every error is infinite.
    pub is_finite: bool,
}

impl Errors {
    pub(crate) fn new(computed: Value, exact: &Real) -> Result<Self, Skip> {
        let (real, format) = (Real::of(computed), format_of(computed));
        let nearest = exact.round(format, RoundingMode::NearestEven);
        if !exact.is_finite() {
            return Err(Skip::Undefined);
        } else if !real.is_finite() && nearest == computed {
            return Err(Skip::Overflow);
        }
        let gap = real.minus(exact, 64);
        let size = |error: Real| match real.is_finite() {
            true => error.to_f64().abs(),
            false => f64::INFINITY,
        };
        Ok(Self {
            ulps: exact.error_in_ulps(computed),
            relative: (!exact.is_zero()).then(|| size(gap.over(exact, 64))),
            absolute: size(gap),
            is_finite: real.is_finite(),
        })
    }

    /// The bits of the result that the error spoils.
    pub fn bits(&self) -> f64 {
        self.ulps.ln_1p() / std::f64::consts::LN_2
    }
}

pub(crate) fn format_of(float: Value) -> Format {
    float.sort().format().expect("outputs are floats")
}

impl Metric {
    /// Every metric.
    pub const ALL: [Self; 3] = [Self::Ulps, Self::Relative, Self::Absolute];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ulps => "ulps",
            Self::Relative => "relative",
            Self::Absolute => "absolute",
        }
    }

    /// An error as a search ranks it: infinite only if the computed result is not finite.
    pub fn score(self, errors: &Errors) -> Result<f64, Skip> {
        let error = match (self, errors.relative) {
            _ if !errors.is_finite => return Ok(f64::INFINITY),
            (Self::Ulps, _) => errors.ulps,
            (Self::Absolute, _) => errors.absolute,
            (Self::Relative, Some(relative)) => relative,
            (Self::Relative, None) if errors.ulps == 0.0 => 0.0,
            (Self::Relative, None) => return Err(Skip::ExactZero),
        };
        Ok(error.min(f64::MAX))
    }

    /// Bounds on the [score](Self::score).
    #[inline(always)]
    pub(crate) fn bounds(self, computed: Value, exact: Ball) -> Result<[f64; 2], Skip> {
        let (format, result) = (format_of(computed), Ball::of(computed));
        let gap = result - exact;
        if !gap.is_finite() {
            return beyond_finite(computed, exact);
        }
        let ([least, most], [smallest, largest]) = (gap.sizes(), exact.sizes());
        let is_zero = result.is_double() && result.high == 0.0;
        let (units, of_zero) = match self {
            Self::Ulps => {
                // In a short format, these factors take a size that rounds up to a power of two there.
                let (precision, margin) = (format.precision(), 4.0 * f64::EPSILON);
                let [up, down] = match precision {
                    ..53 => {
                        let carry = 1.0 / (1.0 - 0.5 / (1u64 << precision) as f64);
                        [carry + margin, carry - margin]
                    }
                    53.. => [1.0; 2],
                };
                let units = [ulp(largest * up, format), ulp(smallest * down, format)];
                (units, (1u128 << format.precision()) as f64)
            }
            Self::Relative if largest == 0.0 && least > 0.0 => return Err(Skip::ExactZero),
            // Where the exact result may be zero, there may be no error to bound.
            Self::Relative if smallest == 0.0 => ([f64::INFINITY, 0.0], 1.0),
            Self::Relative => ([largest, smallest], 1.0),
            Self::Absolute => ([1.0; 2], f64::MAX),
        };
        let ceiling = if is_zero { of_zero } else { f64::MAX };
        let ratio = |gap: f64, unit: f64| {
            if gap == 0.0 {
                gap
            } else {
                (gap / unit).min(ceiling)
            }
        };
        Ok([ratio(least, units[0]), ratio(most, units[1])])
    }
}

#[cold]
fn beyond_finite(computed: Value, exact: Ball) -> Result<[f64; 2], Skip> {
    if exact.is_special() {
        return Err(Skip::Undefined);
    }
    let format = format_of(computed);
    let overflows = |size: f64| Ball::from(size).nearest(format) == Some(Value::infinity(format));
    match exact.sizes().map(overflows) {
        _ if !exact.is_finite() || !Ball::of(computed).is_special() => Ok([0.0, f64::INFINITY]),
        [true, true] if exact.nearest(format) == Some(computed) => Err(Skip::Overflow),
        [false, false] => Ok([f64::INFINITY; 2]),
        _ => Ok([0.0, f64::INFINITY]),
    }
}

/// The unit in the last place at a size; zero if it is too small for a double.
#[inline(always)]
fn ulp(size: f64, format: Format) -> f64 {
    let exponent = match (size.to_bits() >> 52) as i32 - 1023 {
        -1023 => format.min_exponent(),
        exponent => exponent.max(format.min_exponent()),
    };
    f64::from_bits(match exponent + 1 - format.precision() as i32 {
        ..-1074 => 0,
        subnormal @ -1074..-1022 => 1 << (subnormal + 1074),
        normal => ((normal + 1023) as u64) << 52,
    })
}
