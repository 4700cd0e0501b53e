//! The distance between two functions of one input, by Taylor's theorem.
//!
//! An approximation is within a millionth or less of its reference, while both vary by far more over
//! any useful region. So their series are subtracted, coefficient by coefficient: those at the middle
//! of the region, and a last one over all of it for the remainder. The coefficients come from the
//! usual recurrences, in interval arithmetic (Moore, "Interval Analysis", 1966, chapter 11).

use crate::interval::Interval;
use crate::library;
use crate::tape::{Kind, NodeId, State, Tape};
use crate::tuning::{ORDER, SERIES};
use fpverify_cfa::work::charge;
use fpverify_cfa::{IdVec, LibmFunction};
use fpverify_domains::reals::Sign;
use fpverify_domains::view::Exact;

/// Taylor coefficients: entry `k` is the `k`th derivative divided by `k!`.
type Series = [Interval; ORDER + 1];

fn constant(value: Interval) -> Series {
    std::array::from_fn(|at| if at == 0 { value } else { Interval::ZERO })
}

fn whole(number: usize) -> Interval {
    Interval::point(number as f64)
}

fn scaled(a: &Series, factor: Interval) -> Series {
    a.map(|it| it * factor)
}

fn negated(a: &Series) -> Series {
    scaled(a, -Interval::ONE)
}

fn sum(a: &Series, b: &Series) -> Series {
    std::array::from_fn(|at| a[at] + b[at])
}

/// The sum of `a[j] * b[k - j]` over a range of `j`.
fn convolution(
    a: &Series,
    b: &Series,
    k: usize,
    range: std::ops::RangeInclusive<usize>,
) -> Interval {
    range.fold(Interval::ZERO, |sum, j| sum + a[j] * b[k - j])
}

fn product(a: &Series, b: &Series) -> Series {
    std::array::from_fn(|k| convolution(a, b, k, 0..=k))
}

/// A series whose later coefficients follow from its earlier ones.
fn recurrence(first: Interval, next: impl Fn(&Series, usize) -> Interval) -> Series {
    let mut series = constant(first);
    for k in 1..=ORDER {
        series[k] = next(&series, k);
    }
    series
}

fn quotient(a: &Series, b: &Series) -> Series {
    recurrence(a[0] / b[0], |q, k| {
        (a[k] - convolution(b, q, k, 1..=k)) / b[0]
    })
}

fn root(a: &Series) -> Series {
    recurrence(a[0].sqrt(), |r, k| {
        (a[k] - convolution(r, r, k, 1..=k - 1)) / (r[0] + r[0])
    })
}

/// Coefficient `k` of a function of `x` whose derivative by `x` has the series `slope`.
fn integral(x: &Series, slope: &Series, k: usize) -> Interval {
    (1..=k).fold(Interval::ZERO, |sum, j| {
        sum + whole(j) * x[j] * slope[k - j]
    }) / whole(k)
}

/// The series of sin and cos of `x` if `sign` is -1, or of sinh and cosh if it is 1. Each is the
/// other's derivative, so they are computed together.
fn waves(x: &Series, values: [Interval; 2], sign: f64) -> [Series; 2] {
    let [mut sine, mut cosine] = values.map(constant);
    for k in 1..=ORDER {
        (sine[k], cosine[k]) = (
            integral(x, &cosine, k),
            integral(x, &sine, k) * Interval::point(sign),
        );
    }
    [sine, cosine]
}

fn function(f: LibmFunction, x: &Series, y: &Series) -> Option<Series> {
    use LibmFunction::*;
    let (at, one) = (
        |f| library::values(f, [x[0], y[0]]),
        constant(Interval::ONE),
    );
    let log = |base: f64| library::values(Log, [Interval::point(base); 2]);
    let square = |a: &Series, sign: f64| sum(&one, &scaled(&product(a, a), Interval::point(sign)));
    let with_slope = |slope: Series| recurrence(at(f), |_, k| integral(x, &slope, k));
    let with_slope_one_over = |below: Series| with_slope(quotient(&one, &below));
    let growing = |first, rate: Interval| recurrence(first, |own, k| rate * integral(x, own, k));
    let power = |exponent: Interval| {
        let rate = scaled(&quotient(&one, x), exponent);
        recurrence(at(f), |own, k| integral(x, &product(own, &rate), k))
    };
    Some(match f {
        Sin | Cos => waves(x, [at(Sin), at(Cos)], -1.0)[usize::from(f == Cos)],
        Sinh | Cosh => waves(x, [at(Sinh), at(Cosh)], 1.0)[usize::from(f == Cosh)],
        Tan | Tanh => recurrence(at(f), |own, k| {
            integral(x, &square(own, if f == Tan { 1.0 } else { -1.0 }), k)
        }),
        Exp => growing(at(f), Interval::ONE),
        Exp2 | Exp10 => growing(at(f), log(if f == Exp2 { 2.0 } else { 10.0 })),
        Expm1 => with_slope(growing(at(Exp), Interval::ONE)),
        Log => with_slope_one_over(*x),
        Log2 | Log10 => with_slope_one_over(scaled(x, log(if f == Log2 { 2.0 } else { 10.0 }))),
        Log1p => with_slope_one_over(sum(&one, x)),
        Atan => with_slope_one_over(square(x, 1.0)),
        Atanh => with_slope_one_over(square(x, -1.0)),
        Asin => with_slope_one_over(root(&square(x, -1.0))),
        Asinh => with_slope_one_over(root(&square(x, 1.0))),
        Acos => with_slope(quotient(&negated(&one), &root(&square(x, -1.0)))),
        Acosh => with_slope_one_over(root(&negated(&square(x, -1.0)))),
        Cbrt => power(Interval::ONE / whole(3)),
        Pow if y[1..].iter().all(|it| it.is_zero()) => power(y[0]),
        Erf | Erfc => {
            let scale =
                std::f64::consts::FRAC_2_SQRT_PI.copysign(if f == Erf { 1.0 } else { -1.0 });
            let bell = function(Exp, &negated(&product(x, x)), y)?;
            with_slope(scaled(
                &bell,
                Interval::new(scale.next_down(), scale.next_up()),
            ))
        }
        _ => return None,
    })
}

/// The series of all nodes up to `last`, about `at` as the value of `input`. A node has none if it is
/// not smooth throughout the region that `states` describe.
fn expand(
    tape: &Tape,
    states: &IdVec<NodeId, State>,
    last: NodeId,
    (input, at): (NodeId, Interval),
) -> IdVec<NodeId, Option<Series>> {
    let mut all: IdVec<NodeId, Option<Series>> = IdVec::default();
    for (id, node) in tape.nodes.entries().take_while(|it| it.0 <= last) {
        let operand = |at: usize| all[node.operands[at]].as_ref();
        let values = |at: usize| states[node.operands[at]].exact;
        let signed = |a: &Series, sign: Sign| scaled(a, Interval::point(sign.into()));
        let series = || match node.kind {
            _ if id == input => Some(std::array::from_fn(|k| {
                [at, Interval::ONE, Interval::ZERO][k.min(2)]
            })),
            _ if node.arity == 0 || states[id].exact.is_point() => Some(constant(states[id].exact)),
            Kind::Fusible(_) => operand(0).copied(),
            Kind::Real(view) if node.sort.format().is_some() => match view.exact {
                _ if view.rounding.is_to_integers() => None,
                Exact::Copy(sign) => Some(signed(operand(0)?, sign)),
                Exact::Sum(sign) => Some(sum(operand(0)?, &signed(operand(1)?, sign))),
                Exact::Product => Some(product(operand(0)?, operand(1)?)),
                Exact::Fused => Some(sum(&product(operand(0)?, operand(1)?), operand(2)?)),
                Exact::Quotient => Some(quotient(operand(0)?, operand(1)?)),
                Exact::Root => Some(root(operand(0)?)),
                Exact::Function(f) => function(f, operand(0)?, operand(1)?),
                Exact::Shift(_) if values(1).is_point() => Some(scaled(
                    operand(0)?,
                    crate::rules::evaluate(
                        view.exact,
                        [Interval::ONE, values(1), values(1)],
                        false,
                    ),
                )),
                Exact::Magnitude if values(0).low >= 0.0 => operand(0).copied(),
                Exact::Magnitude if values(0).high <= 0.0 => operand(0).map(negated),
                Exact::Choice if values(0).is_point() => {
                    operand(2 - values(0).low as usize).copied()
                }
                Exact::Extreme(sign) => {
                    let lead = (values(0) - values(1)) * Interval::point(sign.into());
                    (lead.low >= 0.0 || lead.high <= 0.0)
                        .then(|| operand(usize::from(lead.low < 0.0)).copied())?
                }
                _ => None,
            },
            _ => None,
        };
        let series = series();
        all.push(series);
    }
    all
}

/// The exact value of `own` less that of `reference`, where both depend on one input that varies.
pub(crate) fn distance(
    tape: &Tape,
    states: &IdVec<NodeId, State>,
    [own, reference]: [NodeId; 2],
) -> Option<Interval> {
    let mut varying = tape
        .nodes
        .entries()
        .filter(|(id, node)| matches!(node.kind, Kind::Input(_)) && !states[*id].exact.is_point());
    let (Some((input, _)), None) = (varying.next(), varying.next()) else {
        return None;
    };
    charge(SERIES * tape.nodes.len() as u64);
    let whole = Some(states[input].exact).filter(|it| it.is_finite())?;
    let middle = Interval::point(whole.middle());
    let apart = |at| {
        let all = expand(tape, states, own.max(reference), (input, at));
        Some(sum(all[own].as_ref()?, &negated(all[reference].as_ref()?)))
    };
    let (remainder, offset) = (apart(whole)?[ORDER], whole - middle);
    Some(
        apart(middle)?[..ORDER]
            .iter()
            .rfold(remainder, |rest, &coefficient| coefficient + offset * rest),
    )
}
