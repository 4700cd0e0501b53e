//! Making a counterexample easier to read.

use super::points::Points;
use crate::simd::Evaluator;
use fpverify_cfa::axis::{Axis, Key};

/// The roundings of a coordinate that are tried side by side.
const ATTEMPTS: usize = 16;
/// Tidying stops after about this much work.
const NANOSECONDS: f64 = 500_000.0;

/// Rounds the coordinates of a point to as few digits as keep the first root of `batch` true.
pub(super) fn tidy(
    axes: &[Axis],
    points: &mut Points,
    batch: &mut Evaluator,
    mut point: Vec<Key>,
) -> Vec<Key> {
    let per_try = (batch.tape().nanoseconds() * 4.0 + 5.0 * axes.len() as f64) * ATTEMPTS as f64;
    let singles = (0..axes.len())
        .take((NANOSECONDS / per_try) as usize)
        .map(|index| index..index + 1);
    for indices in Some(0..axes.len())
        .filter(|all| all.len() > 1)
        .into_iter()
        .chain(singles)
    {
        for lane in 0..ATTEMPTS {
            let candidate = points.reset(lane, &point);
            indices
                .clone()
                .for_each(|index| candidate[index] = rounded(&axes[index], point[index], lane));
        }
        point = points.run(axes, batch, ATTEMPTS).unwrap_or(point);
    }
    point
}

/// Zero, then one with the sign of `key`, then `key` to ever more decimal digits.
fn rounded(axis: &Axis, key: Key, attempt: usize) -> Key {
    let number = axis.real(key);
    let rounded = axis.nearest(match attempt {
        0 => 0.0,
        1 => 1f64.copysign(number),
        _ => format!("{number:.*e}", attempt - 2)
            .parse()
            .unwrap_or(number),
    });
    if axis.contains(rounded) { rounded } else { key }
}
