//! The rounding model: given an interval of exact results, which values the target can produce, and
//! how far they can be from the exact ones. It covers IEEE 754 rounding, the flushing of subnormal
//! numbers, and the error of the math library.

use crate::interval::Interval;
use crate::library;
use fpverify_cfa::{Format, LibmFunction, Library, RoundingMode, libm};
use fpverify_domains::reals::{exponent, power_of_two};
use fpverify_domains::rounding::{Grid, Origin, Rounding, is_nearest};

/// How the target departs from plain IEEE 754 with this machine's library.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// Whether the compiler may fuse any product into a sum that uses it.
    pub may_fuse: bool,
    /// Whether subnormal numbers may be taken for zero.
    pub flushes: bool,
    /// The maths library.
    pub library: Library,
    /// Its error in ULPs, if the user has stated that.
    pub libm_ulps: Option<u32>,
}

impl Default for Arithmetic {
    fn default() -> Self {
        Self {
            may_fuse: false,
            flushes: false,
            library: Library::ThisMachine,
            libm_ulps: None,
        }
    }
}

/// A rounded result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rounded {
    pub value: Interval,
    /// What rounding has added to the exact result.
    pub noise: Interval,
}

impl Rounded {
    pub const UNKNOWN: Self = Self {
        value: Interval::UNKNOWN,
        noise: Interval::UNKNOWN,
    };

    pub fn exact(value: Interval) -> Self {
        let noise = Interval::ZERO;
        Self { value, noise }
    }
}

/// A number rounded to a whole one.
#[inline]
pub(crate) fn whole(number: f64, mode: RoundingMode) -> f64 {
    match mode {
        RoundingMode::NearestEven => number.round_ties_even(),
        RoundingMode::NearestAway => number.round(),
        RoundingMode::Upward => number.ceil(),
        RoundingMode::Downward => number.floor(),
        RoundingMode::TowardZero => number.trunc(),
    }
}

/// The exponent of the last place of a format's numbers of this size.
#[inline]
pub(crate) fn last_place(format: Format, size: f64) -> i32 {
    least_exponent(size).max(format.min_exponent()) + 1 - format.precision() as i32
}

/// A lower bound on the binary exponent of a number.
#[inline]
fn least_exponent(size: f64) -> i32 {
    if size < f64::MIN_POSITIVE {
        i32::MIN / 2
    } else {
        exponent(size)
    }
}

/// A number rounded to a format, unless the format's smallest numbers are too small for that.
#[inline]
pub(crate) fn to_grid(number: f64, format: Format, mode: RoundingMode) -> Option<f64> {
    (format.min_subnormal_exponent() > f64::MIN_EXP).then(|| {
        let place = last_place(format, number.abs());
        whole(number * power_of_two(-place), mode) * power_of_two(place)
    })
}

impl Arithmetic {
    /// Rounds to a format. The result is unknown if it can overflow.
    ///
    /// A directed mode is taken to round either way. Compilers fold constants to nearest and move
    /// negations across products whatever the mode, and software floats ignore it.
    #[inline]
    pub(crate) fn round(
        self,
        format: Format,
        mode: RoundingMode,
        exact: Interval,
        origin: Origin,
    ) -> Rounded {
        let Some(error) = Rounding::To(Grid::Floats(format), mode).error(exact.low, exact.high)
        else {
            return Rounded::UNKNOWN;
        };
        let most = exponent(exact.most().next_down()) + 1;
        if exact.is_zero() || origin.is_exact(format, least_exponent(exact.least()), most) {
            return self.flushed(format, Rounded::exact(exact));
        }
        let noise = Interval::within(Interval::from(error).most());
        let [down, up] = match is_nearest(mode) {
            true => [mode; 2],
            false => [RoundingMode::Downward, RoundingMode::Upward],
        };
        // Rounding keeps the order of numbers, and so stays between ends that the format has.
        let value = match to_grid(exact.low, format, down).zip(to_grid(exact.high, format, up)) {
            Some(ends) => ends.into(),
            None if format.precision() >= f64::MANTISSA_DIGITS
                && format.min_exponent() < f64::MIN_EXP =>
            {
                exact
            }
            None => exact + noise,
        };
        self.flushed(format, Rounded { value, noise })
    }

    /// Allows for a result being taken for zero, if it can be subnormal.
    #[inline]
    pub(crate) fn flushed(self, format: Format, rounded: Rounded) -> Rounded {
        if !self.can_flush(format, rounded.value) {
            return rounded;
        }
        Rounded {
            value: rounded.value.hull(Interval::ZERO),
            noise: rounded.noise + Interval::within(power_of_two(format.min_exponent())),
        }
    }

    /// Whether one of these values may be taken for zero. A result that is rounded up to the least
    /// normal number can be too.
    #[inline]
    pub(crate) fn can_flush(self, format: Format, values: Interval) -> bool {
        self.flushes && !values.is_zero() && values.least() <= power_of_two(format.min_exponent())
    }

    /// What the library gives for these values of the first argument, and of the true function.
    pub(crate) fn call(
        self,
        function: LibmFunction,
        format: Format,
        mode: RoundingMode,
        (argument, exact): (Interval, Interval),
    ) -> Rounded {
        let own = f64::from(libm::tolerance(function, format, mode));
        let stated = self
            .libm_ulps
            .unwrap_or_else(|| libm::tolerance_of(self.library, function, format, mode));
        let ulps = own.max(stated.into());
        // Next to their zeros, these can have any relative error in another library.
        let is_gamma = matches!(function, LibmFunction::Lgamma | LibmFunction::Tgamma);
        if is_gamma && !self.library.is_glibc() && self.libm_ulps.is_none() {
            return Rounded::UNKNOWN;
        }
        // More ULPs can reach into the next binade.
        let reach = (ulps - own) * power_of_two(3 - format.precision() as i32);
        let size = (Interval::point(exact.most()) * (Interval::ONE + Interval::point(reach))).high;
        let Some(error) = Rounding::Library(function, format, mode)
            .error(0.0, size)
            .filter(|_| reach < 1.0)
        else {
            return Rounded::UNKNOWN;
        };
        let mut noise = Interval::from(error) * (Interval::point(ulps) / Interval::point(own));
        let reductions = libm::reduction_errors(self.library, function, format);
        for reduction in reductions
            .filter(|it| self.library != Library::ThisMachine && argument.most() >= it.from)
        {
            let slope = if function == LibmFunction::Tan {
                Interval::point(size).square()
            } else {
                Interval::ZERO
            };
            noise = noise + Interval::within(2.0 * reduction.error) * (Interval::ONE + slope);
        }
        let mut value = exact + noise;
        if is_nearest(mode) && self.library == Library::ThisMachine && self.libm_ulps.is_none() {
            let sign = Interval::of_sign(exact.low >= 0.0, exact.high <= 0.0);
            value = library::limited(function, value, sign);
        }
        self.flushed(format, Rounded { value, noise })
    }
}
