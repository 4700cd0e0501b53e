//! The first inputs of a run, while they have so few values that each can be tried.

use super::Encoder;
use super::path::Path;
use crate::tuning::paths::{FEW_INPUTS, FEW_RUNS};
use fpverify_cfa::range::Range;

#[derive(Clone, Default)]
pub(super) struct FirstInputs {
    ranges: Vec<Range>,
    /// Whether some value has been read that is not the same input in all runs.
    pub(super) is_closed: bool,
}

impl Encoder<'_> {
    /// Ranges with few members. Every run either ends without a failure, or starts by reading one
    /// input from each of them.
    pub fn first_inputs(&self) -> &[Range] {
        &self.first_inputs.ranges
    }

    /// If no run has failed, and all that have not ended are on this path, its ranges hold of them.
    pub(super) fn note_first_inputs(&mut self, path: &mut Path) {
        let readings = &self.out.readings;
        if self.first_inputs.is_closed
            || !(1..=FEW_INPUTS).contains(&readings.len())
            || !self.out.failures.is_empty()
            || !self.is_only_path()
        {
            return;
        }
        let mut range = |at: usize| path.facts.range(&self.out.terms, readings[at].value);
        let runs =
            (0..readings.len()).fold(1, |runs: u128, at| runs.saturating_mul(range(at).count()));
        if runs <= FEW_RUNS {
            self.first_inputs.ranges = (0..readings.len()).map(range).collect();
        }
    }
}
