//! The inputs of one generation.

use crate::simd::Evaluator;
use crate::tuning::search::COORDINATE;
use fpverify_cfa::Id;
use fpverify_cfa::axis::{Axis, Key};
use fpverify_cfa::work::charge;
use fpverify_encoder::VariableId;

/// The number of points in a generation.
pub(super) const LANES: usize = 64;

/// A key for each variable, in each lane.
pub(super) struct Points {
    keys: Vec<Key>,
    dimension: usize,
}

impl Points {
    pub fn new(dimension: usize) -> Self {
        Self {
            keys: vec![0; LANES * dimension],
            dimension,
        }
    }

    pub fn lane(&self, lane: usize) -> &[Key] {
        &self.keys[lane * self.dimension..][..self.dimension]
    }

    pub fn lane_mut(&mut self, lane: usize) -> &mut [Key] {
        &mut self.keys[lane * self.dimension..][..self.dimension]
    }

    /// Makes a lane a copy of `point`, to be changed.
    pub fn reset(&mut self, lane: usize, point: &[Key]) -> &mut [Key] {
        let keys = self.lane_mut(lane);
        keys.copy_from_slice(point);
        keys
    }

    /// Runs the first `count` lanes, and gives the first point at which the first root is true.
    pub fn run(&self, axes: &[Axis], evaluator: &mut Evaluator, count: usize) -> Option<Vec<Key>> {
        for (index, axis) in axes.iter().enumerate() {
            for lane in 0..count {
                evaluator.set(
                    VariableId::new(index),
                    lane,
                    axis.value(self.lane(lane)[index]).bits(),
                );
            }
        }
        charge(COORDINATE * (count * axes.len()) as u64);
        evaluator.run(count);
        evaluator
            .first_true(0, count)
            .map(|lane| self.lane(lane).to_vec())
    }
}
