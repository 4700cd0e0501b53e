//! What rounding can do to a real number.

use super::interval::{Interval, Sign};
use super::scene::ends;
use fpverify_domains::reals::{is_nearest, move_to_whole};
use fpverify_cfa::range::Range;
use fpverify_cfa::{Format, RoundingMode, Value};

/// An error near underflow is taken for a relative one if that has at most this many more bits.
const NEARLY_NORMAL: i32 = 4;

/// The numbers that a result is rounded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grid {
    Floats(Format),
    Integers,
}

/// What makes it likelier that an exact result is on the grid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// It is a whole number.
    Whole,
    /// It is the sum of two floats, and so a multiple of the least one.
    Sum,
    /// It is a float times two to this power.
    Scaling(i32),
    Other,
}

/// A rounded number is `factor` times the exact one, plus `offset`.
#[derive(Clone, Copy)]
pub(super) struct Error {
    pub factor: Interval,
    pub offset: Interval,
}

pub(super) enum Rounding {
    /// It keeps the order of numbers, and leaves those of the grid as they are.
    Monotone {
        grid: Grid,
        mode: RoundingMode,
        /// Each of these holds, the best first. There is none if the result is exact.
        errors: Vec<Error>,
    },
    /// A library's result differs from the true one by this much.
    Library(Interval),
}

pub(super) fn largest(format: Format) -> Interval {
    let value = Value::from_ordinal(format, Value::infinity(format).ordinal() - 1);
    Interval::between(value, value)
}

/// The mode that rounds `sign * x` to `sign` times what `mode` makes of `x`.
pub(super) fn mirrored(mode: RoundingMode, sign: Sign) -> RoundingMode {
    match (mode, sign) {
        (RoundingMode::Upward, Sign::Minus) => RoundingMode::Downward,
        (RoundingMode::Downward, Sign::Minus) => RoundingMode::Upward,
        _ => mode,
    }
}

impl Grid {
    /// Bounds on the reals that round into a finite range. A sum does not underflow to zero.
    pub fn preimage(self, range: &Range, is_sum: bool) -> Option<Interval> {
        let (low, high) = ends(range)?;
        let Self::Floats(format) = self else {
            return Some(Interval::between(low, high) + Interval::reals(-1.0, 1.0));
        };
        let beyond = |end: Value, step| match end.ordinal() {
            0 | -1 if is_sum => end,
            ordinal => Value::from_ordinal(format, ordinal + step),
        };
        Some(Interval::between(beyond(low, -1), beyond(high, 1)))
    }
}

impl Rounding {
    /// That of an operation with a finite result, whose exact one is within `bounds`. `None` if an
    /// overflow may have been rounded to a number.
    pub fn new(origin: Origin, grid: Grid, mode: RoundingMode, bounds: Interval) -> Option<Self> {
        let errors = match (grid, origin) {
            (Grid::Integers, Origin::Whole) => Vec::new(),
            (Grid::Integers, _) => {
                let can_be = |sign: Sign| !(bounds * -sign).is_positive(false);
                let (low, high) = move_to_whole(mode, can_be(Sign::Minus), can_be(Sign::Plus));
                vec![Error {
                    factor: Interval::one(),
                    offset: Interval::reals(low, high),
                }]
            }
            (Grid::Floats(format), _) => (is_nearest(mode)
                || bounds.abs().is_at_most(largest(format)))
            .then(|| float_errors(origin, format, mode, bounds.abs()))?,
        };
        Some(Self::Monotone { grid, mode, errors })
    }
}

fn float_errors(origin: Origin, format: Format, mode: RoundingMode, size: Interval) -> Vec<Error> {
    let power = Interval::power_of_two;
    let (digits, normal) = (format.precision() as i32, format.min_exponent());
    // How many binades below the normal numbers the result can be.
    let sunk = (normal - size.end(Sign::Minus).exponent()).max(0);
    let (is_exact, sunk) = match origin {
        Origin::Whole => (size.is_at_most(power(digits)), 0),
        Origin::Sum => (size.is_at_most(power(normal + 1)), 0),
        Origin::Scaling(doublings) => (doublings >= 0 || sunk == 0, sunk),
        Origin::Other => (false, sunk),
    };
    let unit = 1 - digits - i32::from(is_nearest(mode));
    let relative = |exponent| Error {
        factor: Interval::one() + power(exponent).either_way(),
        offset: Interval::ZERO,
    };
    if is_exact {
        return Vec::new();
    }
    if sunk <= NEARLY_NORMAL {
        return vec![relative(unit + sunk)];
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
    errors
}
