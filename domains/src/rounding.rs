//! What rounding can do to a real number.
//!
//! Rounding to nearest moves a number by at most half the spacing of the floats around it, and a
//! directed rounding by less than the whole spacing. That is an absolute error, which suits linear
//! forms. The standard model (Higham, "Accuracy and Stability of Numerical Algorithms", 2002,
//! section 2.2) restates it as a relative error, with an absolute one near underflow, which suits
//! algebra. Both forms are here, with the reasons for which a result is not rounded at all.

use crate::polynomial::Interval;
use crate::reals::{Sign, exponent, power_of_two};
use crate::tuning::NEARLY_NORMAL;
use fpverify_cfa::{Format, LibmFunction, RoundingMode, Value, libm};

/// The numbers that a result is rounded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grid {
    /// Those of a format.
    Floats(Format),
    /// The whole numbers.
    Integers,
}

/// How the result of an operation follows from the exact one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// It is the exact one.
    Exact,
    /// It is rounded to a grid. That keeps the order of numbers, and those of the grid as they are.
    To(Grid, RoundingMode),
    /// It is the C library's, which is only known to be near.
    Library(LibmFunction, Format, RoundingMode),
}

/// What is known of an exact result, and may show that a format has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is a multiple of two to this power.
    Multiple(i32),
    /// It is a float of the format times two to this power.
    Scaling(i32),
    /// Nothing.
    Other,
}

/// A rounded number is `factor` times the exact one, plus `offset`.
#[derive(Clone, Copy, Debug)]
pub struct Error {
    /// One plus the relative error.
    pub factor: Interval,
    /// The absolute error.
    pub offset: Interval,
}

/// Whether a mode rounds to the nearest number, whatever it does with ties.
pub fn is_nearest(mode: RoundingMode) -> bool {
    matches!(mode, RoundingMode::NearestEven | RoundingMode::NearestAway)
}

/// The mode that rounds `sign * x` to `sign` times what `mode` makes of `x`.
pub fn mirrored(mode: RoundingMode, sign: Sign) -> RoundingMode {
    match (mode, sign) {
        (RoundingMode::Upward, Sign::Minus) => RoundingMode::Downward,
        (RoundingMode::Downward, Sign::Minus) => RoundingMode::Upward,
        _ => mode,
    }
}

/// The largest finite number of a format.
pub fn largest(format: Format) -> Interval {
    let value = Value::largest(format);
    Interval::between(value, value)
}

/// Whether every number of one format is one of another.
pub fn is_within(narrow: Format, wide: Format) -> bool {
    narrow.precision() <= wide.precision() && narrow.exponent_bits() <= wide.exponent_bits()
}

/// Whether the largest floats are whole numbers, as in all but toy formats.
pub fn has_whole_top(format: Format) -> bool {
    format.max_exponent() + 1 >= format.precision() as i32
}

/// The exponent of the unit roundoff, which is the largest error of a number from one to two.
fn unit(format: Format, mode: RoundingMode) -> i32 {
    1 - format.precision() as i32 - i32::from(is_nearest(mode))
}

impl Origin {
    /// Whether a format has every such result with a size from `2^least` to `2^most`, overflow aside.
    #[inline]
    pub fn is_exact(self, format: Format, least: i32, most: i32) -> bool {
        match self {
            Self::Multiple(power) => {
                power >= format.min_subnormal_exponent()
                    && most <= power.saturating_add(format.precision() as i32)
            }
            Self::Scaling(power) => power >= 0 || least >= format.min_exponent(),
            Self::Other => false,
        }
    }
}

impl Rounding {
    /// Whether it rounds to a whole number.
    #[inline]
    pub fn is_to_integers(self) -> bool {
        matches!(self, Self::To(Grid::Integers, _))
    }

    /// Bounds on what it adds to a real from `low` to `high`, unless that can overflow.
    #[inline]
    pub fn error(self, low: f64, high: f64) -> Option<[f64; 2]> {
        let size = low.abs().max(high.abs());
        let (most, mode) = match self {
            Self::Exact => return Some([0.0; 2]),
            Self::To(Grid::Integers, mode) => (if is_nearest(mode) { 0.5 } else { 1.0 }, mode),
            Self::To(Grid::Floats(format), mode) => {
                let top = 2.0 - power_of_two(1 - format.precision().min(53) as i32);
                // A power of two is not rounded, so only the floats below it count.
                let binade = exponent(size.next_down()).max(format.min_exponent());
                (size <= top * power_of_two(format.max_exponent()))
                    .then(|| (power_of_two(binade + unit(format, mode)), mode))?
            }
            Self::Library(function, format, mode) => {
                let most = libm::absolute_error(function, format, mode, size);
                return most.is_finite().then_some([-most, most]);
            }
        };
        let (can_fall, can_rise) = match mode {
            RoundingMode::Upward => (false, true),
            RoundingMode::Downward => (true, false),
            RoundingMode::TowardZero => (high > 0.0, low < 0.0),
            _ => (true, true),
        };
        Some([-most * f64::from(can_fall), most * f64::from(can_rise)])
    }
}

/// The errors of rounding to a finite float, where the exact result is within `bounds`. Each of them
/// holds, and the best is first; there is none if the result is exact. `None` if an overflow may have
/// been rounded to a number.
pub fn relative_errors(
    origin: Origin,
    format: Format,
    mode: RoundingMode,
    bounds: Interval,
) -> Option<Vec<Error>> {
    let (size, power) = (bounds.abs(), Interval::power_of_two);
    if !is_nearest(mode) && !size.is_at_most(largest(format)) {
        return None;
    }
    let (least, top) = (size.end(Sign::Minus).exponent(), size.exponent());
    if origin.is_exact(format, least, top + i32::from(!size.is_at_most(power(top)))) {
        return Some(Vec::new());
    }
    let (normal, unit) = (format.min_exponent(), unit(format, mode));
    // How many binades below the normal numbers the result can be, and yet be rounded.
    let sunk = match origin.is_exact(format, least, normal) {
        true => 0,
        false => (normal - least).max(0),
    };
    let relative = |exponent| Error {
        factor: Interval::one() + power(exponent).either_way(),
        offset: Interval::ZERO,
    };
    if sunk <= NEARLY_NORMAL {
        return Some(vec![relative(unit + sunk)]);
    }
    let mut errors = vec![Error {
        offset: power(normal + unit).either_way(),
        ..relative(unit)
    }];
    if origin == Origin::Scaling(-1) && mode == RoundingMode::NearestEven {
        // Half the least float goes to zero, and half of three times that goes up by a third.
        errors.push(Error {
            factor: Interval::reals(0.0, 1.5),
            offset: Interval::ZERO,
        });
    } else if is_nearest(mode) || unit + sunk < 0 {
        // The nearest float is no farther away than zero is.
        errors.push(relative((unit + sunk).min(0)));
    }
    Some(errors)
}
