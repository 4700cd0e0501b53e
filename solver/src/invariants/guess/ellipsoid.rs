//! An ellipsoid that holds the state of a linear filter whose coefficients change (Feret, "Static
//! analysis of digital filters", 2004; Roux et al., "A generic ellipsoid abstract domain", 2012).
//!
//! An iteration takes the state `x` to `A x + b`, where `A` and `b` depend on the inputs. If a
//! matrix `L` makes the norm of `L A L^-1` at most `r < 1` for every `A`, then `|L x|` is a common
//! Lyapunov function: once it is below the greatest `|L b| / (1 - r)`, it stays there. Here `A` and
//! `b` are sampled by running the iteration, and `L` is found by random search.

use super::norms::sum_of_squares;
use super::simulation::Simulation;
use crate::invariants::invariant::State;
use crate::tuning::ellipsoid::{MARGIN, MATRIX_PRODUCT, ORDER, SAMPLES, TRIES, UNBOUNDED};
use fastrand::Rng;
use fpverify_cfa::axis::real;
use fpverify_cfa::sample::Style;
use fpverify_cfa::work::charge;
use fpverify_cfa::{FloatOp, Format, Op, Value};
use fpverify_encoder::{LoopSummary, Term, Terms};
use std::array::from_fn;

/// Padded with zeros beyond the order of the filter.
type Vector = [f64; ORDER];
type Matrix = [Vector; ORDER];

/// A guess about the floats that have no useful range yet.
pub(super) fn guess(terms: &mut Terms, summary: &LoopSummary, known: &State) -> Option<Term> {
    let is_unbounded = |at: usize| {
        known[at]
            .finite_bounds()
            .is_none_or(|(low, high)| high - low > UNBOUNDED)
    };
    let group = (0..known.len()).filter(|&at| is_unbounded(at));
    let group: Vec<_> = group
        .filter_map(|at| Some((at, known[at].sort().format()?)))
        .collect();
    if !(2..=ORDER).contains(&group.len()) {
        return None;
    }
    let mut simulation = Simulation::new(terms, summary, known);
    let (mut maps, mut offsets, mut starts) = (Vec::new(), Vec::new(), Vec::new());
    let own = |state: Vec<Value>| -> Vector {
        from_fn(|i| group.get(i).map_or(0.0, |&(at, _)| real(state[at])))
    };
    for sample in 0..SAMPLES {
        let inputs = simulation.draw([Style::Corner, Style::ByValue][sample % 2]);
        let image = |x: Vector| {
            let value =
                |(&(at, format), x): (&(usize, Format), f64)| (at, Value::nearest(x, format));
            own(simulation.next(&inputs, group.iter().zip(x).map(value)))
        };
        let offset = image([0.0; ORDER]);
        // Column `j` of `A` is found as a finite difference along axis `j`. The step is long, so
        // that the rounding of the offset does not blur the difference.
        let far = 1e3 * (1.0 + length(&offset));
        let columns: Matrix = from_fn(|j| image(from_fn(|i| if i == j { far } else { 0.0 })));
        maps.push(from_fn(|i| from_fn(|j| (columns[j][i] - offset[i]) / far)));
        offsets.push(offset);
        starts.push(own(simulation.initial(&inputs)));
    }
    let mut numbers = maps
        .iter()
        .flatten()
        .chain(&offsets)
        .chain(&starts)
        .flatten();
    if !numbers.all(|number| number.is_finite()) {
        return None;
    }
    let (shape, contraction) = lyapunov_factor(maps, group.len());
    let farthest = |points: &[Vector]| {
        let distance =
            |x: &Vector| length(&shape.map(|row| (0..ORDER).map(|j| row[j] * x[j]).sum()));
        points.iter().map(distance).fold(0.0, f64::max)
    };
    let radius = MARGIN * (farthest(&offsets) / (1.0 - contraction)).max(farthest(&starts));
    if !(contraction < 1.0 && radius.is_normal()) {
        return None;
    }
    let state: Vec<_> = group
        .iter()
        .map(|&(at, _)| summary.variables[at].current)
        .collect();
    let row = |i: usize| {
        weighted_sum(
            terms,
            &shape[i].map(|weight| weight / radius)[i..],
            &state[i..],
        )
    };
    let rows: Vec<_> = (0..state.len()).filter_map(row).collect();
    let (sum, one) = (sum_of_squares(terms, &rows)?, terms.constant(1f64));
    Some(terms.apply(Op::FLe, &[sum, one]))
}

fn weighted_sum(terms: &mut Terms, weights: &[f64], floats: &[Term]) -> Option<Term> {
    let mut sum = None;
    for (&weight, &float) in weights.iter().zip(floats).filter(|it| *it.0 != 0.0) {
        let is_wide = terms.sort(float).format() == Some(Format::BINARY64);
        let wide = if is_wide {
            float
        } else {
            terms.apply(Op::Float(FloatOp::Convert(Format::BINARY64)), &[float])
        };
        // Seven digits are enough, and are easier to read.
        let weight = terms.constant(format!("{weight:.6e}").parse::<f64>().ok()?);
        let product = terms.apply(Op::Float(FloatOp::Mul), &[wide, weight]);
        sum = Some(sum.map_or(product, |sum| {
            terms.apply(Op::Float(FloatOp::Add), &[sum, product])
        }));
    }
    sum
}

/// An upper triangular `L`, and the greatest norm of `L A L^-1` among the maps. It is found by hill
/// climbing: a random change to `L` is kept if it lowers that norm.
fn lyapunov_factor(mut maps: Vec<Matrix>, order: usize) -> (Matrix, f64) {
    let identity: Matrix = from_fn(|i| from_fn(|j| f64::from(i == j)));
    let (mut shape, mut worst) = (identity, maps.iter().map(norm).fold(0.0, f64::max));
    let mut random = Rng::with_seed(0);
    for _ in 0..TRIES * order * order {
        let (mut change, mut inverse) = (identity, identity);
        let size = 1e-3f64.powf(random.f64());
        for _ in 0..random.usize(1..=order) {
            let (column, step) = (random.usize(..order), size * (2.0 * random.f64() - 1.0));
            let row = random.usize(..=column);
            let (mut forth, mut back) = (identity, identity);
            (forth[row][column], back[row][column]) = if row == column {
                (step.exp(), (-step).exp())
            } else {
                (step, -step)
            };
            (change, inverse) = (product(&forth, &change), product(&inverse, &back));
        }
        let changed = |map: &Matrix| product(&product(&change, map), &inverse);
        match maps.iter().position(|map| norm(&changed(map)) >= worst) {
            // The map that spoils one try is likely to spoil the next.
            Some(spoiler) => maps[..=spoiler].rotate_right(1),
            None => {
                maps = maps.iter().map(changed).collect();
                (shape, worst) = (
                    product(&change, &shape),
                    maps.iter().map(norm).fold(0.0, f64::max),
                );
            }
        }
    }
    (shape, worst)
}

fn length(x: &Vector) -> f64 {
    x.iter().map(|x| x * x).sum::<f64>().sqrt()
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    charge(MATRIX_PRODUCT);
    from_fn(|i| from_fn(|j| (0..ORDER).map(|k| a[i][k] * b[k][j]).sum()))
}

/// The spectral norm, by Gelfand's formula: the `n`th root of the trace of the `n`th power of the
/// Gram matrix tends to its largest eigenvalue. Each power is scaled to trace 1, against overflow.
fn norm(a: &Matrix) -> f64 {
    let mut power = product(&from_fn(|i| from_fn(|j| a[j][i])), a);
    let (mut logarithm, mut exponent) = (0.0, 2.0);
    for _ in 0..14 {
        let trace = (0..ORDER)
            .map(|i| power[i][i])
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        logarithm += trace.ln() / exponent;
        power = power.map(|row| row.map(|entry| entry / trace));
        (power, exponent) = (product(&power, &power), 2.0 * exponent);
    }
    logarithm.exp()
}
