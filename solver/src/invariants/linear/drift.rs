//! Bounds on values that have no inductive range, such as a running sum, and that only the number
//! of iterations holds back. This is a form of loop acceleration.
//!
//! Write the ranges of the state as a vector of bounds that all grow outward ([`Reach`]). Let `G`
//! take such a vector to the one after an iteration, along the linear map of each path. It is
//! monotone and convex. So if it moves each bound outward by at most `e` both at `a` and at
//! `a + n e`, it does so all the way between them, and `n` iterations from within `a` stay within
//! `a + n e`.
//!
//! [`Drift::extrapolate`] guesses the far end, and need not be right. [`Drift::iterations_within`]
//! then proves an `n` for it.

use super::step::{Row, Step};
use crate::tuning::linear::SETTLING;
use fpverify_cfa::range::Range;
use fpverify_domains::linear::SparseForm as Form;
use fpverify_domains::linear::sparse::{Span, Summand};
use fpverify_domains::reals::between;

/// For each variable, the negated lower bound and the upper bound: both grow outward.
type Reach = Vec<[f64; 2]>;

/// The ranges that a loop's state stays within for some number of iterations.
pub(in crate::invariants) struct Drift<'a> {
    /// An invariant: nothing needs to be shown of a bound that has reached it.
    pub(in crate::invariants) limits: &'a [Range],
    pub(in crate::invariants) state: Vec<Range>,
}

fn reach(state: &[Range]) -> Reach {
    let ends = |range: &Range| {
        range
            .finite_bounds()
            .map_or([f64::INFINITY; 2], |(low, high)| [-low, high])
    };
    state.iter().map(ends).collect()
}

/// What one path does to one end of a variable's range: `form` is the new value for `side` 1, the
/// upper end, and its negative for `side` 0.
struct Side {
    variable: usize,
    side: usize,
    form: Form,
    /// A bound that holds wherever the step does.
    cap: f64,
}

impl Step {
    /// An upper bound on the number of iterations, by a linear ranking function: a variable that
    /// moves the same way by at least some stride on every path can cross its range only so often.
    /// The step must have been made from `invariant`.
    pub(in crate::invariants) fn trip_count(&self, invariant: &[Range]) -> Option<f64> {
        let count = |variable: usize| {
            let (low, high) = invariant[variable].finite_bounds()?;
            let rows = self.rows(variable)?;
            let stride = |sign: f64| {
                let advance = |row: &&Row| match &row.old {
                    Some(old) => -old.plus(-1.0, &row.form).times(sign).upper(),
                    None => 0.0,
                };
                rows.iter().map(advance).fold(f64::INFINITY, f64::min)
            };
            let stride = stride(1.0).max(stride(-1.0));
            (stride > 0.0).then(|| ((high - low) / stride * (1.0 + 4.0 * f64::EPSILON)).floor())
        };
        (0..invariant.len()).filter_map(count).reduce(f64::min)
    }

    fn sides(&self) -> Vec<Side> {
        let mut sides = Vec::new();
        for (variable, row) in self.paths.iter().flat_map(|rows| rows.iter().enumerate()) {
            let (form, (low, high)) = match row {
                Some(row) if row.is_unchanged => continue,
                Some(row) => (row.form.clone(), row.span),
                None => (
                    Form::around(0.0, f64::INFINITY),
                    (f64::NEG_INFINITY, f64::INFINITY),
                ),
            };
            sides.push(Side {
                variable,
                side: 0,
                form: form.times(-1.0),
                cap: -low,
            });
            sides.push(Side {
                variable,
                side: 1,
                form,
                cap: high,
            });
        }
        sides
    }

    /// The upper bound of a form where the state is within `reach`, a convex function of it.
    fn evaluate(&self, form: &Form, reach: &Reach) -> f64 {
        let span = |summand: &Summand| -> Span {
            let variable = self
                .state
                .iter()
                .position(|&symbol| symbol == summand.symbol);
            let ends = variable
                .map(|variable| reach[variable])
                .filter(|ends| ends[0].is_finite() && ends[1].is_finite());
            ends.map_or(summand.span, |[low, high]| (-low, high))
        };
        form.upper_with(span)
    }
}

impl Drift<'_> {
    /// A guess at the ranges after `count` more iterations, from a step made of the present ones.
    pub(in crate::invariants) fn extrapolate(&self, step: &Step, count: f64) -> Vec<Range> {
        let (sides, start, limits) = (step.sides(), reach(&self.state), reach(self.limits));
        let mut end = start.clone();
        for round in 0..=SETTLING {
            let before = end.clone();
            for &Side {
                variable,
                side,
                ref form,
                cap,
            } in &sides
            {
                let (old, limit) = (start[variable][side], limits[variable][side]);
                // A bound that a branch or a constant holds back moves only with other bounds.
                let held_back = if cap < old {
                    step.evaluate(form, &start) - cap
                } else {
                    0.0
                };
                let new = step.evaluate(form, &before) - held_back;
                let guess = if round == 0 {
                    old + count * (new - old)
                } else {
                    new
                };
                end[variable][side] = end[variable][side].max(guess.min(limit));
            }
        }
        let range = |(([low, high], limit), old): (([f64; 2], &Range), &Range)| {
            if low.is_finite() && high.is_finite() {
                between(old.sort(), -low, high).meet(limit).join(old)
            } else {
                *limit
            }
        };
        end.into_iter()
            .zip(self.limits)
            .zip(&self.state)
            .map(range)
            .collect()
    }

    /// For how many more iterations the state is proved to stay within `end`, which holds the
    /// present ranges and from which the step was made.
    pub(in crate::invariants) fn iterations_within(&self, step: &Step, end: &[Range]) -> f64 {
        let (mut from, to, limits) = (reach(&self.state), reach(end), reach(self.limits));
        // An end is free if it has reached its limit: the invariant holds it, so it needs no proof.
        let mut is_free = vec![[false; 2]; end.len()];
        for variable in 0..end.len() {
            let (range, limit) = (&end[variable], &self.limits[variable]);
            let is_all_between = |(low, high)| {
                between(range.sort(), low, high)
                    .meet(limit)
                    .is_subset(range)
            };
            if !limit.is_subset(range) && !range.finite_bounds().is_some_and(is_all_between) {
                return 0.0;
            }
            for side in 0..2 {
                if to[variable][side] >= limits[variable][side] {
                    (is_free[variable][side], from[variable][side]) = (true, to[variable][side]);
                }
            }
        }
        let count = |&Side {
                         variable,
                         side,
                         ref form,
                         cap,
                     }: &Side| {
            let [near, far] = [&from, &to].map(|reach| reach[variable][side]);
            let excess = (step.evaluate(form, &from) - near)
                .max(step.evaluate(form, &to) - far)
                .min(cap - near);
            if excess <= 0.0 {
                f64::INFINITY
            } else {
                ((far - near) / excess * (1.0 - 4.0 * f64::EPSILON)).floor()
            }
        };
        let sides = step.sides();
        sides
            .iter()
            .filter(|side| !is_free[side.variable][side.side])
            .map(count)
            .fold(f64::INFINITY, f64::min)
    }
}
