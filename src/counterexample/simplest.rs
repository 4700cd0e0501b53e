//! Moves the inputs of a failing run to the simplest values that still fail.

use super::trials::Trials;
use super::{round, tuning};
use fpverify_solver::Budget;
use std::collections::{BTreeMap, VecDeque};

pub(super) fn simplify(trials: &mut Trials, budget: &Budget) {
    clear(trials, &budget.slice(budget.remaining() / 2));
    let mut reads = BTreeMap::<_, Vec<_>>::new();
    for (at, input) in trials.run.inputs.iter().enumerate() {
        reads.entry(input.name.clone()).or_default().push(at);
    }
    let mut units = Vec::new();
    for all in reads.into_values() {
        let rest: Vec<_> = all
            .iter()
            .copied()
            .filter(|&at| !trials.is_simplest(at))
            .collect();
        let together = if 2 * rest.len() > all.len() {
            all
        } else {
            rest.clone()
        };
        match rest.len() >= tuning::MANY_READS && level(trials, &together, budget) {
            true => units.push(together),
            false => units.extend(rest.into_iter().map(|at| vec![at])),
        }
    }
    units.sort();
    for unit in units.iter().take_while(|_| !budget.is_spent()) {
        if unit[0] < trials.run.inputs.len() && !trials.adopt(unit, 0.0) {
            shorten(trials, unit);
        }
    }
}

/// Makes as many inputs zero as can be, by halving as in delta debugging (Zeller and Hildebrandt,
/// "Simplifying and isolating failure-inducing input", 2002).
fn clear(trials: &mut Trials, budget: &Budget) {
    let all = (0..trials.run.inputs.len()).filter(|&at| !trials.is_simplest(at));
    let mut pending = VecDeque::from([all.collect::<Vec<_>>()]);
    while let Some(mut group) = pending.pop_front().filter(|_| !budget.is_spent()) {
        if !trials.adopt(&group, 0.0) && group.len() > 1 {
            let second = group.split_off(group.len() / 2);
            pending.extend([group, second]);
        }
    }
}

/// Gives all the reads of one name the same value. An end of its range fails soonest, if at all.
fn level(trials: &mut Trials, reads: &[usize], budget: &Budget) -> bool {
    let Some(&last) = reads.iter().rfind(|&&at| at < trials.run.inputs.len()) else {
        return false;
    };
    let ((low, high), own) = (
        trials.axis(&trials.run.inputs[last]).reals,
        trials.number(last),
    );
    let mut numbers = [high, low, own]
        .into_iter()
        .filter(|number| !number.is_nan());
    numbers.any(|number| !budget.is_spent() && trials.adopt(reads, number))
}

/// Gives inputs that have one value the shortest one that is found: the power of ten that is
/// nearest to 1, or else the value with the fewest digits.
fn shorten(trials: &mut Trials, unit: &[usize]) {
    let number = trials.number(unit[0]);
    let sign = if number < 0.0 { -1 } else { 1 };
    if trials.adopt(unit, 1.0) || trials.adopt(unit, -1.0) || number.is_nan() || number == 0.0 {
        return;
    }
    let exponent = round::exponent(number.clamp(f64::MIN, f64::MAX));
    let (mut passing, mut failing) = (0, exponent + i32::from(exponent < 0));
    if failing != 0 && trials.adopt(unit, round::scientific(sign, failing)) {
        while (failing - passing).abs() > 1 {
            let middle = (failing + passing) / 2;
            match trials.adopt(unit, round::scientific(sign, middle)) {
                true => failing = middle,
                false => passing = middle,
            }
        }
    } else if number.is_finite() {
        let mut rounded =
            (1..f64::DIGITS as usize).flat_map(|digits| round::neighbours(number, digits));
        rounded.any(|rounded| trials.adopt(unit, rounded));
    }
}
