//! The ways in which descent changes a point.

use fastrand::Rng;
use fpverify_cfa::axis::Key;
use fpverify_cfa::sample::{Space, Style, negated};
use fpverify_domains::reals::power_of_two;

/// A factor of either sign and of size at most one, each of `octaves` halvings being as likely.
fn factor(octaves: i32, rng: &mut Rng) -> f64 {
    (2.0 * rng.f64() - 1.0) * power_of_two(-rng.i32(0..octaves))
}

/// Changes one coordinate, by much or by little.
pub(super) fn change_one(space: &Space, point: &mut [Key], index: usize, rng: &mut Rng) {
    let (axis, key) = (&space.axes[index], point[index]);
    point[index] = match rng.u32(..16) {
        0..5 => axis.shifted(key, axis.stride(key) * factor(12, rng)),
        5..11 => axis.hop(key, rng),
        11 => axis.clamp(negated(axis, key)),
        12 => space.draw(index, Style::Corner, point, rng),
        _ => space.draw(index, Style::any(rng), point, rng),
    };
}

/// Changes some coordinates at random.
pub(super) fn mutate(space: &Space, point: &mut [Key], rng: &mut Rng) {
    let dimension = point.len();
    let scale = factor(20, rng);
    match rng.u32(..if dimension == 1 { 1 } else { 6 }) {
        0..3 => (0..rng.usize(1..=dimension.min(3)))
            .for_each(|_| change_one(space, point, rng.usize(..dimension), rng)),
        // Moving two together keeps their difference or their sum.
        3 => {
            let (a, b) = (rng.usize(..dimension), rng.usize(..dimension));
            let change = scale * space.axes[a].stride(point[a]);
            point[a] = space.axes[a].shifted(point[a], change);
            point[b] = space.axes[b].shifted(point[b], if rng.bool() { change } else { -change });
        }
        _ => {
            for (key, axis) in point.iter_mut().zip(&space.axes) {
                *key = axis.shifted(*key, axis.stride(*key) * scale * (rng.f64() - rng.f64()));
            }
        }
    }
}

/// Moves a coordinate to the other end of its axis, and with `twice` a random one too.
pub(super) fn flip(space: &Space, point: &mut [Key], index: usize, twice: bool, rng: &mut Rng) {
    for index in std::iter::once(index).chain(twice.then(|| rng.usize(..point.len()))) {
        let axis = &space.axes[index];
        point[index] = if point[index] == axis.low {
            axis.high
        } else {
            axis.low
        };
    }
}

/// What changing each coordinate alone does to the score.
pub(super) struct Slopes {
    /// The coordinate that is probed first.
    pub first: usize,
    /// The size of a nudge, as a share of a long step.
    nudge: f64,
    /// The change in the score over a long step, were it linear; zero if downhill is off the axis.
    slopes: Vec<f64>,
    /// The best key that was tried, and what it did to the score.
    best: Vec<(Key, f64)>,
    /// The points at which the last few rounds of probes began, oldest first.
    trail: [Vec<Key>; 3],
}

impl Slopes {
    pub fn new(dimension: usize) -> Self {
        Self {
            first: 0,
            nudge: 0.0,
            slopes: vec![0.0; dimension],
            best: vec![(0, 0.0); dimension],
            trail: [(); 3].map(|()| vec![0; dimension]),
        }
    }

    /// Begins a round of probes around a point.
    pub fn begin(&mut self, point: &[Key], is_fresh: bool, rng: &mut Rng) {
        self.first = rng.usize(..point.len());
        self.nudge = power_of_two(-rng.i32(5..15)) * if rng.bool() { 1.0 } else { -1.0 };
        self.slopes.fill(0.0);
        self.best
            .iter_mut()
            .zip(point)
            .for_each(|(best, &key)| *best = (key, 0.0));
        self.trail.rotate_left(1);
        self.trail[if is_fresh { 0 } else { 2 }..]
            .iter_mut()
            .for_each(|old| old.copy_from_slice(point));
    }

    /// Changes one coordinate by just enough to show its slope.
    pub fn nudge(&self, space: &Space, point: &mut [Key], index: usize) {
        let (axis, key) = (&space.axes[index], point[index]);
        let upward = key == axis.low || (self.nudge > 0.0 && key != axis.high);
        let change = self.nudge.abs() * axis.stride(key);
        point[index] = axis.clamp(match upward {
            true => axis.shifted(key, change).max(key.saturating_add(1)),
            false => axis.shifted(key, -change).min(key.saturating_sub(1)),
        });
    }

    /// Records that moving a coordinate between two keys changed the score by `change`.
    pub fn observe(
        &mut self,
        space: &Space,
        index: usize,
        (from, to): (Key, Key),
        change: f64,
        is_nudge: bool,
    ) {
        let axis = &space.axes[index];
        if change < self.best[index].1 {
            self.best[index] = (to, change);
        }
        let slope = change / (axis.real(to) - axis.real(from)) * axis.stride(from);
        if is_nudge && slope.is_finite() && from != if slope > 0.0 { axis.low } else { axis.high } {
            self.slopes[index] = slope;
        }
    }

    /// Moves all coordinates at once, in a way and by a length that vary with the lane.
    pub fn stride(&self, space: &Space, point: &mut [Key], score: f64, lane: usize, rng: &mut Rng) {
        let (way, is_plain) = (lane % 8, lane < 8);
        let length = factor(16, rng).abs();
        let squares: f64 = self.slopes.iter().map(|slope| slope * slope).sum();
        let (only, share) = (self.best_alone(), if is_plain { 1.0 } else { rng.f64() });
        let (old, reach) = (&self.trail[rng.usize(..2)], 16.0 * factor(8, rng).abs());
        for (index, (key, axis)) in point.iter_mut().zip(&space.axes).enumerate() {
            let (slope, stride) = (self.slopes[index], axis.stride(*key));
            *key = match way {
                0 if lane == 8 && index != only => *key,
                0 if lane == 8 || rng.f64() < share => self.best[index].0,
                0 => *key,
                // Newton's step, which ends a linear descent at once, and multiples of it.
                1 => axis.shifted(
                    *key,
                    -stride * slope * score / squares * if is_plain { 1.0 } else { reach },
                ),
                2 | 3 => axis.shifted(*key, -stride * slope / squares.sqrt() * 4.0 * length),
                4 | 5 if slope == 0.0 => *key,
                4 | 5 => axis.shifted(
                    *key,
                    -stride * slope.signum() * if is_plain { 1.0 } else { length },
                ),
                // Going on as before follows a valley that each round only crosses.
                _ => axis.shifted(*key, (axis.real(*key) - axis.real(old[index])) * reach),
            };
        }
    }

    /// The coordinate whose change helped most.
    fn best_alone(&self) -> usize {
        (0..self.best.len())
            .min_by(|&a, &b| self.best[a].1.total_cmp(&self.best[b].1))
            .unwrap_or(0)
    }
}
