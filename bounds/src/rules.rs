//! The transfer functions: the state of each operation, from those of its operands.
//!
//! The error of a result is the errors of its operands times slopes, plus the noise of its own
//! rounding. For a product, with `c` for computed and `e` for exact,
//! `ac*bc - ae*be = be*(ac - ae) + ac*(bc - be)`, so the slopes are `be` and `ac`. For a library
//! function they come from the mean value theorem, as its derivative over all values between the
//! two runs. Either way this [`Link`] is an identity and not a first-order approximation, so it
//! leaves no terms of higher order.

use crate::arithmetic::{Arithmetic, Rounded, last_place, whole};
use crate::interval::Interval;
use crate::library;
use crate::tape::{Comparison, Kind, Node, Run, State, Tape};
use crate::tuning::LIBRARY;
use fpverify_cfa::range::{Range, forward};
use fpverify_cfa::work::charge;
use fpverify_cfa::{Format, Op, RoundingMode, Sort, Value, convert};
use fpverify_domains::reals::{Sign, between, exponent, power_of_two};
use fpverify_domains::rounding::{Grid, Origin, Rounding, is_nearest};
use fpverify_domains::view::{Exact, View};

/// How the error of a node follows from those of its operands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    /// The factor on the error of each operand.
    pub slopes: [Interval; 3],
    /// What the node adds itself: its rounding, or the jump where the runs decide differently.
    pub noise: Interval,
    /// How far the computed value can be from its node's expression in the computed operands.
    /// It is infinite if the node does not follow its expression, as an integer that wraps does not.
    pub rounding: f64,
}

impl Link {
    /// A link with no slopes, for an error that is not traced to the operands but only known to be
    /// in an interval.
    pub fn source(noise: Interval) -> Self {
        Self {
            slopes: [Interval::ZERO; 3],
            noise,
            rounding: f64::INFINITY,
        }
    }

    /// Passes on the error of the first operand, and adds `noise` to it.
    fn adding(noise: Interval) -> Self {
        Self {
            slopes: [Interval::ONE, Interval::ZERO, Interval::ZERO],
            ..Self::source(noise)
        }
    }

    #[inline]
    fn error(&self, operands: [&State; 3]) -> Interval {
        let parts = self
            .slopes
            .iter()
            .zip(operands)
            .filter(|(slope, _)| !slope.is_zero());
        parts.fold(self.noise, |sum, (&slope, operand)| {
            sum + slope * operand.error
        })
    }
}

/// The state and link of a node. `own` is what is already known of it.
#[inline]
pub(crate) fn apply(tape: &Tape, node: &Node, own: &State, operands: [&State; 3]) -> (State, Link) {
    let a = operands[0];
    let (mut state, link) = match node.kind {
        Kind::Constant(_) => return (*own, Link::source(own.error)),
        Kind::Input(stated) => {
            let error = stated.of(own.computed);
            let error = own.error.meet(error).unwrap_or(error);
            (State { error, ..*own }, Link::source(error))
        }
        Kind::Real(view) => {
            real(tape, node, view, operands).unwrap_or_else(|| opaque(tape, node, operands))
        }
        Kind::Not => {
            let state = State::new(
                Interval::ONE - a.computed,
                Interval::ONE - a.exact,
                -a.error,
            );
            (
                state,
                Link {
                    rounding: 0.0,
                    ..Link::source(state.error)
                },
            )
        }
        Kind::Compare(comparison) => {
            let state = compare(comparison, a, operands[1]);
            (state, Link::source(state.error))
        }
        Kind::Unsupported => (State::UNKNOWN, Link::source(Interval::UNKNOWN)),
        Kind::Fusible(sort) => {
            let (format, mode) = (
                format_of(sort),
                node.op.map_or(RoundingMode::Upward, |op| op.1),
            );
            let size = Interval::within(a.computed.most().next_up());
            let noise = tape
                .arithmetic
                .round(format, mode, size, Origin::Other)
                .noise;
            let state = State::new(a.computed + noise, a.exact, a.error + noise);
            let link = Link {
                rounding: noise.most(),
                ..Link::adding(noise)
            };
            (state, link)
        }
        Kind::Stored if a.both().is_finite() => {
            let unflushed = Arithmetic {
                flushes: false,
                ..tape.arithmetic
            };
            let (format, either_way) = (format_of(node.sort), RoundingMode::Upward);
            let Rounded { value, noise } =
                unflushed.round(format, either_way, a.exact, Origin::Other);
            let link = Link::adding(-noise);
            (State::new(a.computed, value, link.error(operands)), link)
        }
        Kind::Opaque | Kind::Stored => opaque(tape, node, operands),
        Kind::Distance => {
            let (exact, apart) = (operands[1].exact, a.exact - operands[1].exact);
            let known = apart
                .meet(operands[2].exact)
                .filter(|_| node.arity == 3 && apart.is_finite());
            let noise = known.unwrap_or(apart);
            let state = State::new(a.computed, exact, a.error + noise);
            (state, Link::adding(noise))
        }
    };
    if node.is_shared {
        state.error = Interval::ZERO;
    }
    let natural = match node.sort {
        _ if !node.is_on_grid => State::FINEST,
        Sort::Float(format) => last_place(format, state.computed.least()),
        _ => 0,
    };
    state.quantum = state.quantum.max(natural);
    (state, link)
}

fn format_of(sort: Sort) -> Format {
    sort.format().expect("only floats are rounded to a format")
}

/// The values of an expression.
#[inline]
pub(crate) fn evaluate(exact: Exact, [a, b, c]: [Interval; 3], is_square: bool) -> Interval {
    let signed = |sign, it: Interval| if sign == Sign::Plus { it } else { -it };
    let product = || if is_square { a.square() } else { a * b };
    match exact {
        Exact::Copy(sign) => signed(sign, a),
        Exact::Extreme(sign) => signed(sign, signed(sign, a).max(signed(sign, b))),
        Exact::Choice if a.low == 1.0 => b,
        Exact::Choice if a.high == 0.0 => c,
        Exact::Choice => b.hull(c),
        _ if !(a.is_finite() && b.is_finite() && c.is_finite()) => Interval::UNKNOWN,
        Exact::Complement => -a - Interval::ONE,
        Exact::Sum(Sign::Minus) if is_square => Interval::ZERO,
        Exact::Sum(sign) => a + signed(sign, b),
        Exact::Product => product(),
        Exact::Fused => product() + c,
        Exact::Quotient => a / b,
        Exact::Root => a.sqrt(),
        Exact::Shift(sign) => Some(scale(sign, b))
            .filter(|it| it.is_finite())
            .map_or(Interval::UNKNOWN, |it| a * it),
        Exact::Function(function) => library::values(function, [a, b]),
        Exact::Magnitude => a.abs(),
    }
}

/// Two to a whole power, or to its negative.
fn scale(sign: Sign, power: Interval) -> Interval {
    let power = if sign == Sign::Plus { power } else { -power };
    match power.most() < 1000.0 {
        true => Interval::new(
            power_of_two(power.low as i32),
            power_of_two(power.high as i32),
        ),
        false => Interval::UNKNOWN,
    }
}

/// `None` if the view does not hold: an integer may wrap, or an unsigned one is large.
#[inline]
fn real(tape: &Tape, node: &Node, view: View, operands: [&State; 3]) -> Option<(State, Link)> {
    let ([a, b, _], is_integer) = (operands, node.sort.format().is_none());
    let is_shift = matches!(view.exact, Exact::Shift(_));
    if view.is_unsigned && a.both().low < 0.0 || is_shift && is_integer && b.both().low < 0.0 {
        return None;
    }
    let signed = sign_of_scaled_square(tape, node);
    let value = |run| {
        let values = evaluate(view.exact, operands.map(|it| it.of(run)), node.is_square());
        let signed = signed.filter(|_| values.is_finite());
        signed.and_then(|it| it.meet(values)).unwrap_or(values)
    };
    let unrounded = value(Run::Computed);
    let is_same = operands.iter().all(|it| it.computed == it.exact);
    let exact = if is_same {
        unrounded
    } else {
        value(Run::Exact)
    };
    let mut link = slopes(tape, node, view.exact, operands, [unrounded, exact]);
    let quantum = quantum(view.exact, operands);
    let rounded = match view.rounding {
        Rounding::Exact => Rounded::exact(unrounded),
        Rounding::To(Grid::Integers, mode) => {
            // Both runs round, and so end a whole number apart, in the same order.
            let apart = link.error(operands);
            let reach = |end: f64| {
                if end > 0.0 {
                    (Interval::point(end.floor()) + Interval::ONE).high
                } else {
                    0.0
                }
            };
            let error = Interval::from((-reach(-apart.low), reach(apart.high)));
            let round = |it: Interval| Interval::from((whole(it.low, mode), whole(it.high, mode)));
            let state = State {
                quantum: 0,
                ..State::new(round(unrounded), round(exact), error)
            };
            return fits(node, &state).then_some((
                state,
                Link {
                    rounding: 1.0,
                    ..Link::source(error)
                },
            ));
        }
        Rounding::To(Grid::Floats(format), mode) => {
            let are_floats = || node.operands().iter().all(|&it| tape.nodes[it].is_on_grid);
            let origin = match scaling(view.exact, operands, format, unrounded) {
                Some(power) if are_floats() => Origin::Scaling(power),
                _ => Origin::Multiple(quantum),
            };
            let mut rounded = tape.arithmetic.round(format, mode, unrounded, origin);
            if matches!(view.exact, Exact::Sum(_))
                && is_nearest(mode)
                && !tape.arithmetic.flushes
                && are_floats()
            {
                // Rounding to nearest picks the closest float, and each operand is a float at the
                // distance of the other from the sum. So the error is at most the smaller operand.
                let most = a.computed.most().min(b.computed.most());
                rounded.noise = rounded
                    .noise
                    .meet(Interval::within(most))
                    .filter(|_| rounded.value.is_finite())
                    .unwrap_or(rounded.noise);
            }
            rounded
        }
        Rounding::Library(function, format, mode) => {
            charge(LIBRARY);
            let is_flushed = |it: &&State| tape.arithmetic.can_flush(format, it.computed);
            match fpverify_cfa::libm::scales_subnormals(function) && operands.iter().any(is_flushed)
            {
                true => Rounded::UNKNOWN,
                false => {
                    tape.arithmetic
                        .call(function, format, mode, (operands[0].computed, unrounded))
                }
            }
        }
    };
    link.noise = link.noise + rounded.noise;
    link.rounding = rounded.noise.most();
    let mut state = State::new(rounded.value, exact, link.error(operands));
    state.quantum = quantum;
    if !node.is_on_grid {
        state.computed = state.computed.hull(unrounded);
    }
    if let Some([first, second]) = arms(node, &link) {
        // The slopes are of one arm or of the other, and not of both.
        state.error = operands[first].error.hull(operands[second].error) + link.noise;
    }
    if !(state.computed.is_finite() && exact.is_finite()) && state.as_point().is_none() {
        state.error = Interval::UNKNOWN;
    }
    fits(node, &state).then_some((state, link))
}

/// `(c * x) * x` has the sign of `c` in both runs, which the ranges of its two factors do not show.
#[inline]
fn sign_of_scaled_square(tape: &Tape, node: &Node) -> Option<Interval> {
    let factors = |it: &Node| {
        let [a, b, _] = it.operands;
        let is_product = it.exact() == Some(Exact::Product) && it.sort.format().is_some();
        is_product.then_some([[a, b], [b, a]]).into_iter().flatten()
    };
    let [_, scale] = factors(node)
        .find_map(|[product, x]| factors(&tape.nodes[product]).find(|&[again, _]| again == x))?;
    match tape.priors[scale].both() {
        scale if scale.low >= 0.0 => Some(Interval::new(0.0, f64::INFINITY)),
        scale if scale.high <= 0.0 => Some(Interval::new(f64::NEG_INFINITY, 0.0)),
        _ => None,
    }
}

/// The positions of two operands of which the node is either, if it is not known which.
#[inline]
pub(crate) fn arms(node: &Node, link: &Link) -> Option<[usize; 2]> {
    match node.exact() {
        _ if link.slopes[1] != Interval::UNIT => None,
        Some(Exact::Extreme(_)) => Some([0, 1]),
        Some(Exact::Choice) => Some([1, 2]),
        _ => None,
    }
}

/// Whether an integer result does not wrap in either run.
#[inline]
fn fits(node: &Node, state: &State) -> bool {
    match node.sort {
        Sort::Int(width)
            if width > 1 && !matches!(node.exact(), Some(Exact::Choice | Exact::Extreme(_))) =>
        {
            let (limit, both) = (power_of_two(i32::from(width) - 1), state.both());
            -limit <= both.low && both.high < limit
        }
        _ => true,
    }
}

/// The link of an expression, which has these values in the computed and in the exact run.
#[inline]
fn slopes(
    tape: &Tape,
    node: &Node,
    exact: Exact,
    [a, b, c]: [&State; 3],
    values: [Interval; 2],
) -> Link {
    let (zero, one) = (Interval::ZERO, Interval::ONE);
    let mut noise = zero;
    let slopes = match exact {
        Exact::Copy(sign) => [Interval::point(sign.into()), zero, zero],
        Exact::Complement => [-one, zero, zero],
        Exact::Sum(Sign::Minus) if node.is_square() => [zero; 3],
        Exact::Sum(sign) => [one, Interval::point(sign.into()), zero],
        Exact::Product | Exact::Fused => {
            let last = if exact == Exact::Fused { one } else { zero };
            match node.is_square() {
                true => [a.computed + a.exact, zero, last],
                false => [b.exact, a.computed, last],
            }
        }
        Exact::Quotient => [one / b.computed, -values[1] / b.computed, zero],
        Exact::Root => {
            // Near zero the slope is unbounded, but a root moves by at most the root of the error.
            let (slope, most) = (one / (values[0] + values[1]), a.error.abs().sqrt().high);
            let is_steep = !slope.is_finite() || slope.high * a.error.most() > most;
            noise = if is_steep {
                Interval::within(most)
            } else {
                zero
            };
            [if is_steep { zero } else { slope }, zero, zero]
        }
        Exact::Shift(sign) => [scale(sign, b.computed), Interval::UNKNOWN, zero],
        Exact::Function(function) => std::array::from_fn(|at| {
            match at < function.arity() && !tape.nodes[node.operands[at]].is_shared {
                true => library::slope(function, [a.both(), b.both()], at),
                false => zero,
            }
        }),
        Exact::Magnitude => match a.both() {
            both if both.low >= 0.0 => [one, zero, zero],
            both if both.high <= 0.0 => [-one, zero, zero],
            _ => [Interval::within(1.0), zero, zero],
        },
        Exact::Extreme(sign) => {
            let is_above =
                |a: &State, b: &State| Run::BOTH.iter().all(|&run| a.of(run).low >= b.of(run).high);
            let (first, second) = if sign == Sign::Plus { (a, b) } else { (b, a) };
            match (is_above(first, second), is_above(second, first)) {
                (true, _) => [one, zero, zero],
                (_, true) => [zero, one, zero],
                _ => [Interval::UNIT, Interval::UNIT, zero],
            }
        }
        Exact::Choice => {
            // The error is that of the computed run's arm, and where the exact run takes the other,
            // also the distance between the arms.
            noise = a.error * (b.exact - c.exact);
            [zero, a.computed, one - a.computed]
        }
    };
    Link {
        slopes,
        noise,
        rounding: 0.0,
    }
}

/// The power of two that the computed value of an expression is a multiple of, rounded or not.
#[inline]
fn quantum(exact: Exact, [a, b, c]: [&State; 3]) -> i32 {
    let product = || (a.quantum + b.quantum).clamp(State::FINEST, State::COARSEST);
    match exact {
        Exact::Copy(_) | Exact::Magnitude => a.quantum,
        Exact::Sum(_) | Exact::Extreme(_) => a.quantum.min(b.quantum),
        Exact::Choice if a.computed.is_point() => {
            if a.computed.is_zero() {
                c.quantum
            } else {
                b.quantum
            }
        }
        Exact::Choice => b.quantum.min(c.quantum),
        Exact::Product if a.quantum.min(b.quantum) > State::FINEST => product(),
        Exact::Fused if a.quantum.min(b.quantum) > State::FINEST => product().min(c.quantum),
        _ => State::FINEST,
    }
}

/// The power of two by which an expression scales one of its operands, if that is all it does.
#[inline]
fn scaling(exact: Exact, [a, b, _]: [&State; 3], format: Format, result: Interval) -> Option<i32> {
    let power = |it: Interval| {
        let power = exponent(it.low);
        (it.is_point() && it.low.abs() == power_of_two(power)).then_some(power)
    };
    let power = match exact {
        Exact::Sum(_) if a.computed.is_zero() || b.computed.is_zero() => 0,
        Exact::Product => power(a.computed).or(power(b.computed))?,
        Exact::Quotient => -power(b.computed)?,
        Exact::Shift(_) => b.computed.low.max(-1e6) as i32,
        _ => return None,
    };
    // Near underflow, the quantum of a product may still show that it is exact.
    (power >= 0 || result.least() >= power_of_two(format.min_exponent())).then_some(power)
}

/// The outcomes of comparing `a` with `b`.
pub(crate) fn outcomes(comparison: Comparison, a: Interval, b: Interval) -> Interval {
    let (can_be_false, can_be_true) = match comparison {
        _ if a == Interval::UNKNOWN || b == Interval::UNKNOWN => (true, true),
        Comparison::Less => (a.high >= b.low, a.low < b.high),
        Comparison::AtMost => (a.high > b.low, a.low <= b.high),
        Comparison::Equal => (!a.is_point() || a != b, a.meet(b).is_some()),
    };
    Interval::new(f64::from(!can_be_false), f64::from(can_be_true))
}

/// The error of a comparison, as its computed outcome less its exact one, each 0 or 1. `error` is
/// that of the left side less the right. If it has one sign, the outcome can change only one way.
pub(crate) fn turns(comparison: Comparison, error: Interval) -> Interval {
    match comparison {
        Comparison::Equal => Interval::within(f64::from(!error.is_zero())),
        _ => Interval::new(-f64::from(error.high > 0.0), f64::from(error.low < 0.0)),
    }
}

fn compare(comparison: Comparison, a: &State, b: &State) -> State {
    let [computed, exact] = Run::BOTH.map(|run| outcomes(comparison, a.of(run), b.of(run)));
    State::new(computed, exact, turns(comparison, a.error - b.error))
}

/// The values of a sort in an interval, and those that its ends are rounded to in any mode.
fn range_of(sort: Sort, values: Interval) -> Range {
    match sort {
        Sort::BOOL => Range::truths(values.low == 0.0, values.high == 1.0),
        _ if values == Interval::UNKNOWN => Range::full(sort),
        Sort::Float(format) => {
            let end = |end: f64, zero: f64, mode| {
                convert(
                    Value::from(if end == 0.0 { zero } else { end }),
                    format,
                    mode,
                )
            };
            Range::between(
                end(values.low, -0.0, RoundingMode::Downward),
                end(values.high, 0.0, RoundingMode::Upward),
            )
        }
        _ => between(sort, values.low, values.high),
    }
}

/// Whether an operation asks what a rounding does, to which the exact run has its own answer.
pub(crate) fn is_about_rounding(op: Op) -> bool {
    matches!(op, Op::Raises(..)) && op.rounds()
}

/// The fallback for an operation with no meaning in real numbers: each run is bounded on its own by
/// the range rules, and the error is their difference unless both have the same operands.
#[cold]
fn opaque(tape: &Tape, node: &Node, operands: [&State; 3]) -> (State, Link) {
    let (op, mode) = node
        .op
        .expect("only operations of the program fall back on ranges");
    let sources = || {
        node.operands()
            .iter()
            .map(|&it| &tape.nodes[it])
            .zip(operands)
    };
    let [computed, exact] = Run::BOTH.map(|run| {
        let range = |(source, state): (&Node, &State)| match source.kind {
            Kind::Constant(value) if source.is_shared || run == Run::Computed => {
                Range::constant(value)
            }
            _ => range_of(source.sort, state.of(run)),
        };
        match forward(op, mode, &Vec::from_iter(sources().map(range))) {
            result if result.is_empty() || run == Run::Exact && is_about_rounding(op) => {
                Interval::of_range(&Range::full(node.sort))
            }
            result => Interval::of_range(&result),
        }
    });
    // Equal values have equal bits, but for the signs of zeros.
    let is_same = |(source, state): (&Node, &State)| {
        source.is_shared
            || state.error.is_zero()
                && (source.sort.format().is_none() || !state.computed.contains(0.0))
    };
    let error = if !is_about_rounding(op) && exact.is_finite() && sources().all(is_same) {
        Interval::ZERO
    } else {
        computed - exact
    };
    (State::new(computed, exact, error), Link::source(error))
}
