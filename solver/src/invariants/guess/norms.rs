//! Vectors and quaternions that each iteration scales back to some length.
//!
//! Their components all end in a product with, or a quotient by, one shared term. A short run shows
//! the length, and the guess is that the sum of the squares stays near its square.

use super::simulation::Simulation;
use crate::invariants::invariant::State;
use crate::tuning::invariants::{NORM_MARGIN, WARM_UP};
use fpverify_cfa::axis::real;
use fpverify_cfa::{FloatOp, Op, Value};
use fpverify_encoder::{LoopSummary, Term, Terms};
use std::collections::{BTreeMap, BTreeSet};

pub(super) fn guesses(terms: &mut Terms, summary: &LoopSummary, known: &State) -> Vec<Term> {
    let mut scaled = BTreeMap::<Term, BTreeSet<usize>>::new();
    for (at, variable) in summary.variables.iter().enumerate() {
        for factor in last_factors(terms, variable.next, 4) {
            scaled.entry(factor).or_default().insert(at);
        }
    }
    scaled.retain(|&factor, group| {
        group.len() > 1 && summary.locals.contains(&factor) && terms.value(factor).is_none()
    });
    if scaled.is_empty() {
        return Vec::new();
    }
    let run = Simulation::new(terms, summary, known).run(WARM_UP);
    let guess = |group: BTreeSet<usize>| {
        let square = |state: &Vec<_>| group.iter().map(|&at| real(state[at]).powi(2)).sum::<f64>();
        let level = square(run.last()?);
        let is_steady = run[run.len() / 2..]
            .iter()
            .all(|state| (square(state) / level - 1.0).abs() < 0.1);
        let components: Vec<_> = group
            .iter()
            .map(|&at| summary.variables[at].current)
            .collect();
        let format = terms.sort(components[0]).format()?;
        if !is_steady
            || components
                .iter()
                .any(|&it| terms.sort(it).format() != Some(format))
        {
            return None;
        }
        let sum = sum_of_squares(terms, &components)?;
        // A power of two reads better than the digits of one run.
        let level = level.log2().round().exp2();
        let [low, high] = [level / NORM_MARGIN, level * NORM_MARGIN]
            .map(|end| terms.constant(Value::nearest(end, format)));
        let [above, below] = [[low, sum], [sum, high]].map(|pair| terms.apply(Op::FLe, &pair));
        Some(terms.and(above, below))
    };
    BTreeSet::from_iter(scaled.into_values())
        .into_iter()
        .filter_map(guess)
        .collect()
}

pub(super) fn sum_of_squares(terms: &mut Terms, components: &[Term]) -> Option<Term> {
    let squares: Vec<_> = components
        .iter()
        .map(|&x| terms.apply(Op::Float(FloatOp::Mul), &[x, x]))
        .collect();
    squares
        .into_iter()
        .reduce(|a, b| terms.apply(Op::Float(FloatOp::Add), &[a, b]))
}

/// What a value was last multiplied or divided by, on any path.
fn last_factors(terms: &Terms, term: Term, depth: u8) -> Vec<Term> {
    let Some((op, [a, b, c])) = terms.operation(term) else {
        return Vec::new();
    };
    match (op, depth.checked_sub(1)) {
        (Op::Float(FloatOp::Mul), _) => vec![a, b],
        (Op::Float(FloatOp::Div), _) => vec![b],
        (Op::Float(FloatOp::Convert(_)) | Op::FNeg, Some(depth)) => last_factors(terms, a, depth),
        (Op::Select, Some(depth)) => [b, c].map(|arm| last_factors(terms, arm, depth)).concat(),
        _ => Vec::new(),
    }
}
