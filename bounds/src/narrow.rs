//! Carries a restriction of a node back to its operands, in both runs. This is the backward sweep
//! of HC4 (Benhamou, Goualard, Granvilliers and Puget, "Revising hull and box consistency", 1999).
//!
//! It confines the inputs on which the two runs take different branches to a thin strip. If
//! `x <= 1` holds in the computed run and not in the exact one, then both values of `x` are within
//! its error of 1.

use crate::arithmetic::to_grid;
use crate::interval::Interval;
use crate::rules::Link;
use crate::tape::{Comparison, Kind, Node, NodeId, Run, State, Tape};
use crate::tuning::MAX_NARROWED;
use fpverify_cfa::{IdVec, RoundingMode, Sort};
use fpverify_domains::reals::Sign;
use fpverify_domains::rounding::{Grid, Rounding};
use fpverify_domains::view::Exact;

/// Restricts the values of a node in the computed and in the exact run. `None` if none is left.
pub(crate) fn restrict(
    tape: &Tape,
    states: &mut IdVec<NodeId, State>,
    links: &IdVec<NodeId, Link>,
    (root, values): (NodeId, [Interval; 2]),
) -> Option<()> {
    let mut pending = vec![(root, values)];
    for _ in 0..MAX_NARROWED {
        let Some((id, values)) = pending.pop() else {
            break;
        };
        let (node, old) = (&tape.nodes[id], states[id]);
        let new = narrowed(node, old, values)?;
        states[id] = new;
        if node.arity == 0 || new == old && id != root {
            continue;
        }
        let operands = node.operands.map(|it| &states[it]);
        let [computed, exact] =
            Run::BOTH.map(|run| preimages(tape, node, &new, &links[id], operands, run));
        let learnt = node.operands().iter().zip(computed.into_iter().zip(exact));
        let learnt = learnt.filter(|(_, it)| *it != (Interval::UNKNOWN, Interval::UNKNOWN));
        pending.extend(learnt.map(|(&operand, values)| (operand, values.into())));
    }
    Some(())
}

/// A state within some values. A run that may not be finite stays unknown.
pub(crate) fn narrowed(
    node: &Node,
    mut state: State,
    [computed, exact]: [Interval; 2],
) -> Option<State> {
    let meet = |own: Interval, other| {
        if own.is_finite() {
            own.meet(other)
        } else {
            Some(own)
        }
    };
    (state.computed, state.exact) = (meet(state.computed, computed)?, meet(state.exact, exact)?);
    let inward = |it: Interval| it.meet(Interval::new(it.low.ceil(), it.high.floor()));
    match node.sort {
        Sort::Float(format) if node.is_on_grid && state.computed.is_finite() => {
            let Interval { low, high } = state.computed;
            let ends = to_grid(low, format, RoundingMode::Upward).zip(to_grid(
                high,
                format,
                RoundingMode::Downward,
            ));
            state.computed = state
                .computed
                .meet(ends.map_or(Interval::UNKNOWN, Interval::from))?;
        }
        Sort::Float(_) => {}
        _ => (state.computed, state.exact) = (inward(state.computed)?, inward(state.exact)?),
    }
    if node.sort.format().is_none() {
        state.error = state.error.meet(state.computed - state.exact)?;
    }
    state.reconciled()
}

/// Bounds on each operand in one run, given the result. An end is infinite where nothing follows.
fn preimages(
    tape: &Tape,
    node: &Node,
    own: &State,
    link: &Link,
    operands: [&State; 3],
    run: Run,
) -> [Interval; 3] {
    let (any, [a, b, _]) = (Interval::UNKNOWN, operands.map(|it| it.of(run)));
    let view = match node.kind {
        _ if !own.of(run).is_finite() => return [any; 3],
        Kind::Not => return [Interval::ONE - own.of(run), any, any],
        Kind::Compare(comparison) if own.of(run).is_point() && a != any && b != any => {
            let is_discrete = |it: &Node| match it.sort {
                Sort::Float(format) => {
                    run == Run::Computed
                        && it.is_on_grid
                        && format.precision() <= 53
                        && format.min_exponent() >= -1022
                }
                _ => a.hull(b).most() < 2f64.powi(53),
            };
            let is_discrete = node
                .operands()
                .iter()
                .all(|&it| is_discrete(&tape.nodes[it]));
            let mut sides = sides(comparison, own.of(run).low == 1.0, [a, b], is_discrete);
            if run == Run::Exact && !own.error.contains(0.0) {
                // The runs decide differently, so the sides are within their errors of each other.
                let apart = (operands[1].error - operands[0].error).hull(Interval::ZERO);
                sides = [(sides[0], b + apart), (sides[1], a - apart)]
                    .map(|(x, y)| x.meet(y).unwrap_or(y));
            }
            return [sides[0], sides[1], any];
        }
        Kind::Real(view) if link.rounding.is_finite() => view,
        _ => return [any; 3],
    };
    let result = own.of(run)
        - match view.rounding {
            Rounding::To(Grid::Integers, _) => {
                let near = own.of(run) + Interval::within(1.0);
                view.rounding
                    .error(near.low, near.high)
                    .map_or(any, Interval::from)
            }
            _ if run == Run::Computed => Interval::within(link.rounding),
            _ => Interval::ZERO,
        };
    let signed = |sign, it: Interval| if sign == Sign::Plus { it } else { -it };
    let roots = |x: Interval, size: Interval| match (x.low > -size.low, x.high < size.low) {
        (true, _) => size,
        (_, true) => -size,
        _ => Interval::within(size.high),
    };
    match view.exact {
        Exact::Copy(sign) => [signed(sign, result), any, any],
        Exact::Sum(sign) => [result - signed(sign, b), signed(sign, result - a), any],
        Exact::Product if node.is_square() => {
            [roots(a, result.max(Interval::ZERO).sqrt()), any, any]
        }
        Exact::Product => [result / b, result / a, any],
        Exact::Quotient => [result * b, a / result, any],
        Exact::Root => [result.square(), any, any],
        Exact::Magnitude => [roots(a, result.max(Interval::ZERO)), any, any],
        Exact::Extreme(sign) => {
            let result = signed(sign, result);
            let operand = |other: Interval| match signed(sign, other).high < result.low {
                true => signed(sign, result),
                false => signed(sign, Interval::new(f64::NEG_INFINITY, result.high)),
            };
            [operand(b), operand(a), any]
        }
        Exact::Choice if a.low == 1.0 => [any, result, any],
        Exact::Choice if a.high == 0.0 => [any, any, result],
        _ => [any; 3],
    }
}

/// Bounds on the sides of a comparison with this outcome. They are `discrete` if each is a `f64`.
fn sides(
    comparison: Comparison,
    truth: bool,
    [a, b]: [Interval; 2],
    is_discrete: bool,
) -> [Interval; 2] {
    let ordered = |less: Interval, greater: Interval, is_strict: bool| {
        let (high, low) = match is_strict && is_discrete {
            true => (greater.high.next_down(), less.low.next_up()),
            false => (greater.high, less.low),
        };
        [
            Interval::new(f64::NEG_INFINITY, high),
            Interval::new(low, f64::INFINITY),
        ]
    };
    let without = |x: Interval, point: Interval| match is_discrete && point.is_point() {
        true if x.low == point.low => Interval::new(x.low.next_up(), f64::INFINITY),
        true if x.high == point.low => Interval::new(f64::NEG_INFINITY, x.high.next_down()),
        _ => Interval::UNKNOWN,
    };
    match (comparison, truth) {
        (Comparison::Equal, true) => [b, a],
        (Comparison::Equal, false) => [without(a, b), without(b, a)],
        (_, true) => ordered(a, b, comparison == Comparison::Less),
        (_, false) => {
            let [b, a] = ordered(b, a, comparison == Comparison::AtMost);
            [a, b]
        }
    }
}
