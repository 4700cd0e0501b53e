//! Intervals that hold every result of the library.
//!
//! Where the true function is monotone, it lies between its values at the corners of the
//! arguments. The library is within its tolerance of it, there and at the corners.

use super::accuracy::{scales_subnormals, tolerance};
use super::native::{FORMATS, call, call_flushing, computing_rank, runs_at_nearest};
use super::shape;
use crate::eval::convert;
use crate::{Format, LibmFunction, RoundingMode, Value};
use std::f64::consts::FRAC_PI_2;

/// What a function can return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Enclosure {
    /// The least and the greatest result that is not NaN, with -0 below +0.
    pub interval: Option<(Value, Value)>,
    /// Whether a result can be NaN.
    pub nan: bool,
}

/// Holds the library's results for all arguments in these closed intervals.
///
/// The ends are not NaN, and are ordered with -0 below +0. On a point the enclosure is exact.
pub fn enclosure(
    function: LibmFunction,
    format: Format,
    mode: RoundingMode,
    arguments: &[(Value, Value)],
) -> Enclosure {
    use LibmFunction::*;
    let rank = computing_rank(format);
    if FORMATS[rank] != format {
        let to = |format, (low, high)| (convert(low, format, mode), convert(high, format, mode));
        let widened: Vec<_> = arguments
            .iter()
            .map(|&ends| to(FORMATS[rank], ends))
            .collect();
        let wide = enclosure(function, FORMATS[rank], mode, &widened);
        return Enclosure {
            interval: wide.interval.map(|ends| to(format, ends)),
            ..wide
        };
    }
    let span = |(low, high): (Value, Value)| Span(low.ordinal(), high.ordinal());
    let (x, y) = (span(arguments[0]), span(arguments[function.arity() - 1]));
    let mut results = Results {
        function,
        format,
        mode,
        hull: None,
        nan: false,
    };
    match function {
        _ if x.is_point() && y.is_point() => results.add_point(x.0, y.0),
        Sin | Cos | Tan => results.add_periodic(x),
        Lgamma | Tgamma => results.add_gamma(x),
        // The true ones stay within 1, and no error comes near as much again.
        J0 | J1 => results.add(Span(results.ordinal(-2.0), results.ordinal(2.0))),
        Y0 | Y1 => {
            results.nan = x.0 < 0;
            results.add(results.everything());
        }
        Atan2 | Hypot => results.add_cells(x, &[], y),
        Pow => results.add_power(x, y),
        _ => results.add_pieces(x, shape::cuts(function, rank)),
    }
    let interval = results
        .hull
        .map(|hull| (results.value(hull.0), results.value(hull.1)));
    Enclosure {
        interval,
        nan: results.nan,
    }
}

/// Holds the results while the processor takes subnormal numbers for zero. That changes only the
/// results that are tiny, and those of [some functions](scales_subnormals) of a subnormal number.
pub fn enclosure_flushing(
    function: LibmFunction,
    format: Format,
    mode: RoundingMode,
    arguments: &[(Value, Value)],
) -> Enclosure {
    let with = |low, high, nan| Enclosure {
        interval: Some((
            Value::from_ordinal(format, low),
            Value::from_ordinal(format, high),
        )),
        nan,
    };
    if arguments.iter().all(|(low, high)| low == high) {
        let point = [arguments[0].0, arguments[function.arity() - 1].0];
        return match call_flushing(function, mode, &point) {
            result if result.is_nan() => Enclosure {
                interval: None,
                nan: true,
            },
            result => with(result.ordinal(), result.ordinal(), false),
        };
    }
    // Floats of one exponent take this many ordinals.
    let binade = 1i128 << (format.precision() - 1);
    let has_subnormal = |&(low, high): &(Value, Value)| {
        let subnormals = Span(1, binade - 1);
        [subnormals, subnormals.negated()]
            .iter()
            .any(|own| own.meet(Span(low.ordinal(), high.ordinal())).is_some())
    };
    if scales_subnormals(function) && arguments.iter().any(has_subnormal) {
        use LibmFunction::{Log, Log2, Log10};
        // Scaled, every positive one is zero, so a logarithm has one result for them all.
        let scaled = || call_flushing(function, mode, &[Value::from_ordinal(format, 1); 2]);
        if matches!(function, Log | Log2 | Log10)
            && arguments[0].0.ordinal() >= 0
            && let Some((low, high)) = enclosure(function, format, mode, arguments).interval
            && let Some(scaled) = Some(scaled()).filter(|it| !it.is_nan()).map(Value::ordinal)
        {
            return with(low.ordinal().min(scaled), high.ordinal().max(scaled), false);
        }
        let infinity = Value::infinity(format).ordinal();
        return with(!infinity, infinity, true);
    }
    let plain = enclosure(function, format, mode, arguments);
    let Some((low, high)) = plain
        .interval
        .map(|(low, high)| (low.ordinal(), high.ordinal()))
    else {
        return plain;
    };
    // Below this, a correction that is added to a result can be subnormal.
    let tiny = 2 * i128::from(format.precision()) * binade;
    let raised = |end: i128| match end {
        _ if (0..tiny).contains(&end) => tiny,
        _ if (0..tiny).contains(&!end) => 0,
        _ => end,
    };
    with(!raised(!low), raised(high), plain.nan)
}

/// Holds the library's results where an argument is NaN: `pow(1, NaN)` and `hypot(inf, NaN)` are
/// numbers.
pub fn enclosure_of_nan(function: LibmFunction, format: Format) -> Enclosure {
    let number = match function {
        LibmFunction::Pow => Some(1.0),
        LibmFunction::Hypot => Some(f64::INFINITY),
        _ => None,
    };
    let value = number.map(|number| Value::nearest(number, format));
    Enclosure {
        interval: value.map(|value| (value, value)),
        nan: true,
    }
}

/// A closed interval of [ordinals](Value::ordinal).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span(i128, i128);

impl Span {
    fn between(a: i128, b: i128) -> Self {
        Self(a.min(b), a.max(b))
    }

    fn is_point(self) -> bool {
        self.0 == self.1
    }

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn meet(self, other: Self) -> Option<Self> {
        Some(Self(self.0.max(other.0), self.1.min(other.1))).filter(|span| span.0 <= span.1)
    }

    fn clamp(self, limits: Self) -> Self {
        Self(
            self.0.clamp(limits.0, limits.1),
            self.1.clamp(limits.0, limits.1),
        )
    }

    fn negated(self) -> Self {
        Self(!self.1, !self.0)
    }
}

/// The results gathered so far, over the parts of the arguments.
struct Results {
    function: LibmFunction,
    format: Format,
    mode: RoundingMode,
    hull: Option<Span>,
    nan: bool,
}

impl Results {
    fn value(&self, ordinal: i128) -> Value {
        Value::from_ordinal(self.format, ordinal)
    }

    fn ordinal(&self, number: f64) -> i128 {
        Value::nearest(number, self.format).ordinal()
    }

    fn everything(&self) -> Span {
        let infinity = Value::infinity(self.format).ordinal();
        Span(!infinity, infinity)
    }

    fn at(&self, x: i128, y: i128) -> Value {
        call(self.function, self.mode, &[self.value(x), self.value(y)])
    }

    fn at_ends(&self, x: Span) -> Span {
        Span::between(self.at(x.0, x.0).ordinal(), self.at(x.1, x.1).ordinal())
    }

    fn at_corners(&self, x: Span, y: Span) -> Span {
        let edge = |y| Span::between(self.at(x.0, y).ordinal(), self.at(x.1, y).ordinal());
        if y.is_point() {
            edge(y.0)
        } else {
            edge(y.0).join(edge(y.1))
        }
    }

    fn add(&mut self, span: Span) {
        self.hull = Some(self.hull.map_or(span, |hull| hull.join(span)));
    }

    fn add_point(&mut self, x: i128, y: i128) {
        match self.at(x, y) {
            result if result.is_nan() => self.nan = true,
            result => self.add(Span(result.ordinal(), result.ordinal())),
        }
    }

    /// Allows for the error at a corner and within. No error changes the sign of a result, except
    /// that a directed mode may give the other zero.
    fn widened(&self, span: Span) -> Span {
        let slack = i128::from(2 * tolerance(self.function, self.format, self.mode) - 1);
        let other_zero = i128::from(!runs_at_nearest(self.mode));
        let mut limits = self.everything();
        if span.0 >= 0 {
            limits.0 = -other_zero;
        }
        if span.1 < 0 {
            limits.1 = other_zero - 1;
        }
        Span(span.0 - slack, span.1 + slack).clamp(limits)
    }

    /// Adds results near `span` that, when rounding to nearest, stay within `limits`.
    fn add_widened(&mut self, span: Span, limits: Span) {
        let widened = self.widened(span);
        self.add(if runs_at_nearest(self.mode) {
            widened.clamp(limits)
        } else {
            widened
        });
    }

    fn add_pieces(&mut self, x: Span, cuts: &[shape::Cut]) {
        let domain = Span(
            cuts[0].argument.ordinal(),
            cuts[cuts.len() - 1].argument.ordinal(),
        );
        self.nan |= x.meet(domain) != Some(x);
        for ends in cuts.windows(2) {
            let piece = Span(ends[0].argument.ordinal(), ends[1].argument.ordinal());
            let limits = Span::between(ends[0].result.ordinal(), ends[1].result.ordinal());
            match x.meet(piece) {
                None => {}
                Some(part) if part.is_point() => self.add_point(part.0, part.0),
                Some(part) if part == piece && runs_at_nearest(self.mode) => self.add(limits),
                Some(part) => self.add_widened(self.at_ends(part), limits),
            }
        }
    }

    fn add_periodic(&mut self, x: Span) {
        let finite = Span(self.everything().0 + 1, self.everything().1 - 1);
        self.nan |= x.meet(finite) != Some(x);
        let Some(x) = x.meet(finite) else { return };
        let bound = |end, mode| convert(self.value(end), Format::BINARY64, mode).to_f64();
        let width = bound(x.1, RoundingMode::Upward) - bound(x.0, RoundingMode::Downward);
        // The signs of sine and cosine give the quadrant with no argument reduction of our own.
        let quadrant = |end| {
            let negative = |f| call(f, RoundingMode::NearestEven, &[self.value(end)]).ordinal() < 0;
            let (sine, cosine) = (negative(LibmFunction::Sin), negative(LibmFunction::Cos));
            2 * u32::from(sine) + u32::from(sine != cosine)
        };
        // They count the quadrants entered modulo 4, and the width settles the rest.
        let (first, last) = if width < 8.0 {
            (quadrant(x.0), quadrant(x.1))
        } else {
            (0, 0)
        };
        let modulo = (last + 4 - first) % 4;
        let entered = if width < f64::from(modulo + 2) * FRAC_PI_2 {
            modulo
        } else {
            4
        };
        let enters = |quadrant: u32| (1..=entered).any(|step| (first + step) % 4 == quadrant);

        if self.function == LibmFunction::Tan {
            let span = if enters(1) || enters(3) {
                finite
            } else {
                self.at_ends(x)
            };
            return self.add_widened(span, finite);
        }
        let one = self.ordinal(1.0);
        let peak = u32::from(self.function == LibmFunction::Sin);
        let ends = if entered == 4 {
            Span(!one, one)
        } else {
            self.at_ends(x)
        };
        let low = if enters(peak + 2) { !one } else { ends.0 };
        let high = if enters(peak) { one } else { ends.1 };
        self.add_widened(Span(low, high), Span(!one, one));
    }

    fn add_gamma(&mut self, x: Span) {
        let everything = self.everything();
        if x.0 < 0 {
            self.nan |= self.function == LibmFunction::Tgamma;
            return self.add(everything);
        }
        // Both functions fall to one minimum, near 1.46163, and then rise.
        let valley = Span(self.ordinal(1.4616), self.ordinal(1.4617));
        let floor = if self.function == LibmFunction::Lgamma {
            -0.121_486_3
        } else {
            0.885_603_1
        };
        let ends = self.at_ends(x);
        let low = if x.meet(valley).is_some() {
            self.ordinal(floor)
        } else {
            ends.0
        };
        self.add_widened(Span(low.min(ends.0), ends.1), everything);
    }

    /// Splits both arguments by sign, and the first also at `cuts`, all positive. In each cell the
    /// function must be monotone in either argument.
    fn add_cells(&mut self, x: Span, cuts: &[i128], y: Span) {
        let Span(least, greatest) = self.everything();
        let signs = [Span(least, -1), Span(0, greatest)];
        let starts = std::iter::once(0).chain(cuts.iter().copied());
        let positive = starts
            .zip(cuts.iter().copied().chain([greatest]))
            .map(|(a, b)| Span(a, b));
        for column in positive.chain([signs[0]]) {
            for row in signs {
                if let (Some(x), Some(y)) = (x.meet(column), y.meet(row)) {
                    let mut limits = self.at_corners(column, row);
                    if self.function == LibmFunction::Atan2 {
                        // Left of the vertical axis, the result can fall short of a right angle.
                        limits = limits.join(self.at_corners(column, signs[1]));
                    }
                    self.add_widened(self.at_corners(x, y), limits);
                }
            }
        }
    }

    fn add_power(&mut self, x: Span, y: Span) {
        let (one, Span(least, greatest)) = (self.ordinal(1.0), self.everything());
        if let Some(positive) = x.meet(Span(0, greatest)) {
            self.add_cells(positive, &[one], y);
        }
        let Some(negative) = x.meet(Span(least, -1)) else {
            return;
        };
        let mut mirrored = Self {
            hull: None,
            ..*self
        };
        mirrored.add_cells(negative.negated(), &[one], y);
        let Some(sizes) = mirrored.hull else { return };
        // The power of -1 tells an even, an odd and a fractional exponent apart.
        let sign = y.is_point().then(|| self.at(!one, y.0));
        let ordinary = negative.meet(Span(least + 1, -2));
        match sign {
            Some(sign) if sign.is_nan() => {
                self.nan |= ordinary.is_some();
                for end in [least, -1]
                    .into_iter()
                    .filter(|&end| negative.0 <= end && end <= negative.1)
                {
                    self.add_point(end, y.0);
                }
            }
            Some(sign) if sign.ordinal() < 0 => self.add(sizes.negated()),
            Some(_) => self.add(sizes),
            None => {
                self.nan |= ordinary.is_some();
                self.add(sizes.join(sizes.negated()));
            }
        }
    }
}
