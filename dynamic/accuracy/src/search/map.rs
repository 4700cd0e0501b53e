//! The largest error in each cell of a grid over the one or two inputs that matter most.
//!
//! The points of a search do not serve for this. They crowd around the worst, end with the first
//! infinite error, and mostly get only a lower bound.

use super::domain::{Domain, Scale, VAST};
use super::gauge::{Gauge, Rigour};
use crate::tuning::{
    MAP_BINS, MAP_POINTS, MAP_TOLERANCE, MAP_WORK, MAX_FALL, SWAY_POINTS, SWAY_WORK, Work,
};
use crate::{Measurement, Metric, Subject};
use fastrand::Rng;
use fpverify_cfa::axis::{Axis, Key};
use std::time::Instant;

/// Divides one input's values into bins.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruler {
    /// The position of the input.
    pub input: usize,
    /// The number of bins.
    pub bins: usize,
    /// Whether the bins hold equally many floats, instead of being equally wide.
    pub is_by_order: bool,
    axis: Axis,
    /// The bins in a unit of value or of order.
    density: f64,
}

impl Ruler {
    pub(super) fn new(input: usize, axis: Axis, bins: usize) -> Self {
        let (low, high) = axis.reals;
        let is_wide = high - low >= VAST || low > 0.0 && high > 500.0 * low;
        let is_by_order = is_wide && axis.sort.format().is_some();
        let keys = axis.high.abs_diff(axis.low);
        let bins = bins.min(keys.saturating_add(1).try_into().unwrap_or(bins));
        Self {
            input,
            bins,
            is_by_order,
            axis,
            density: bins as f64 / if is_by_order { keys as f64 } else { high - low },
        }
    }

    /// Where a key lies, in bins from the low end.
    pub fn position(&self, key: Key) -> f64 {
        self.density
            * match self.is_by_order {
                true => key.abs_diff(self.axis.low) as f64,
                false => self.axis.real(key) - self.axis.reals.0,
            }
    }

    /// The number at a position.
    pub fn number(&self, position: f64) -> f64 {
        let (axis, offset) = (self.axis, position / self.density);
        match self.is_by_order {
            true => axis.real(axis.clamp(axis.low.saturating_add_unsigned(offset as u128))),
            false => axis.reals.0 + offset,
        }
    }

    fn bin(&self, point: &[Key]) -> usize {
        (self.position(point[self.input]) as usize).min(self.bins - 1)
    }

    /// Some key of a bin.
    fn draw(&self, bin: usize, domain: &Domain, rng: &mut Rng) -> Key {
        let scale = match self.is_by_order || self.axis.sort.format().is_none() {
            true => Scale::Order,
            false => Scale::Value,
        };
        let fraction = (bin as f64 + rng.f64()) / self.bins as f64;
        domain.key(self.input, scale, fraction, rng)
    }
}

/// The largest score seen in each cell, whatever the other inputs were.
pub(crate) struct ErrorMap {
    /// At most two.
    pub rulers: Vec<Ruler>,
    /// The last ruler's bin changes fastest.
    pub cells: Vec<Option<f64>>,
}

struct Surveyor<'a> {
    gauge: Gauge<'a>,
    domain: Domain,
    rng: Rng,
    worst: &'a Measurement,
}

/// Maps the error over some of the `live` inputs.
pub(crate) fn map(
    subject: &Subject,
    metric: Metric,
    worst: &Measurement,
    live: &[usize],
    seed: u64,
    deadline: Instant,
) -> ErrorMap {
    let rigour = Rigour {
        tolerance: MAP_TOLERANCE,
        ratio: f64::INFINITY,
        most: MAP_WORK / 10,
    };
    let mut surveyor = Surveyor {
        gauge: Gauge::new(subject, metric, rigour, deadline),
        domain: Domain::new(subject, (live.into(), Vec::new())),
        rng: Rng::with_seed(seed),
        worst,
    };
    let inputs = surveyor.choose();
    surveyor.survey(&inputs)
}

impl Surveyor<'_> {
    fn work(&self) -> Work {
        self.gauge.filter.work + self.gauge.oracle_work
    }

    fn is_within(&mut self, work: Work) -> bool {
        self.work() < work && self.gauge.is_within(Work::MAX)
    }

    /// The inputs to show, in their order.
    fn choose(&mut self) -> Vec<usize> {
        let mut live = self.domain.live.clone();
        live.sort_by_key(|&input| self.domain.axes[input].sort.format().is_none());
        let mut swaying: Vec<_> = live.into_iter().map(|at| (at, self.sway(at))).collect();
        swaying.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut chosen: Vec<_> = swaying.iter().take(2).map(|it| it.0).collect();
        chosen.sort_unstable();
        chosen
    }

    /// By how many powers of two the worst error falls, on average, if only this input changes.
    fn sway(&mut self, input: usize) -> f64 {
        let ruler = Ruler::new(input, self.domain.axes[input], SWAY_POINTS);
        let (mut point, mut fall) = (self.worst.point.clone(), 0.0);
        let size = |score: f64| score.clamp(f64::MIN_POSITIVE, f64::MAX).log2();
        for bin in 0..ruler.bins {
            if !self.is_within(SWAY_WORK) {
                break;
            }
            point[input] = ruler.draw(bin, &self.domain, &mut self.rng);
            // A result that happens to be exact must not outweigh all the other points.
            if let Some(score) = self.gauge.score(&point, 0.0) {
                fall += (size(self.worst.score) - size(score)).min(MAX_FALL);
            }
        }
        fall / ruler.bins as f64
    }

    fn survey(&mut self, inputs: &[usize]) -> ErrorMap {
        // Where points are dear, fewer cells are better than blank ones.
        let cost = 1 + self.work() / self.gauge.findings.points.max(1);
        let room = (MAP_WORK / cost / 2) as usize;
        let bins = match inputs {
            [_] => room.clamp(2, MAP_BINS[0]),
            _ => room.isqrt().clamp(2, MAP_BINS[1]),
        };
        let ruler = |&input: &usize| Ruler::new(input, self.domain.axes[input], bins);
        let rulers: Vec<_> = inputs.iter().map(ruler).collect();
        let mut cells = vec![None; rulers.iter().map(|ruler| ruler.bins).product()];
        // Shuffled, so that work that runs out leaves no side of the map bare.
        let mut order = Vec::from_iter(0..cells.len());
        self.rng.shuffle(&mut order);
        let end = self.work() + MAP_WORK;
        let points = if inputs.is_empty() { 0 } else { MAP_POINTS };
        for (nth, mut cell) in order.into_iter().cycle().take(points).enumerate() {
            if !self.is_within(end) {
                break;
            }
            // In every other round, the inputs that are not shown stay as they are at the worst.
            let mut point = self.worst.point.clone();
            if nth / cells.len() % 2 == 1 {
                for &input in &self.domain.live {
                    point[input] = self.domain.key(input, Scale::Mixed, 0.0, &mut self.rng);
                }
            }
            for ruler in rulers.iter().rev() {
                point[ruler.input] = ruler.draw(cell % ruler.bins, &self.domain, &mut self.rng);
                cell /= ruler.bins;
            }
            let cell = (rulers.iter()).fold(0, |cell, it| cell * it.bins + it.bin(&point));
            let most = cells[cell].unwrap_or(0.0);
            if most < f64::INFINITY
                && let Some(score) = self.gauge.score(&point, most)
            {
                cells[cell] = Some(score.max(most));
            }
        }
        ErrorMap { rulers, cells }
    }
}
