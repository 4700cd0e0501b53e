//! Making a counterexample easier to read.

use super::points::Points;
use crate::simd::Evaluator;
use crate::tuning::search::{TIDYING_ATTEMPTS, TIDYING_NANOSECONDS};
use fpverify_cfa::axis::{Axis, Key};

/// Rounds the coordinates of a point to as few digits as keep the first root of `evaluator` true.
pub(super) fn tidy(
    axes: &[Axis],
    points: &mut Points,
    evaluator: &mut Evaluator,
    mut point: Vec<Key>,
) -> Vec<Key> {
    let per_try =
        (evaluator.tape().nanoseconds() * 4.0 + 5.0 * axes.len() as f64) * TIDYING_ATTEMPTS as f64;
    let singles = (0..axes.len())
        .take((TIDYING_NANOSECONDS / per_try) as usize)
        .map(|index| index..index + 1);
    for indices in Some(0..axes.len())
        .filter(|all| all.len() > 1)
        .into_iter()
        .chain(singles)
    {
        for lane in 0..TIDYING_ATTEMPTS {
            let candidate = points.reset(lane, &point);
            indices
                .clone()
                .for_each(|index| candidate[index] = rounded(&axes[index], point[index], lane));
        }
        point = points
            .run(axes, evaluator, TIDYING_ATTEMPTS)
            .unwrap_or(point);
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
