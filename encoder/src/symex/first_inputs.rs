//! The first inputs, which all runs read alike. If they have few values, each can be tried.

use super::path::Path;
use super::{Encoder, Ended};
use crate::Term;
use crate::tuning::paths::{FEW_INPUTS, FEW_RUNS};
use fpverify_cfa::range::Range;

#[derive(Clone, Default)]
pub(super) struct FirstInputs {
    common: Vec<Range>,
    few: Vec<Range>,
    /// Whether some value has been read that is not the same input in all runs.
    pub(super) is_closed: bool,
}

impl Encoder<'_> {
    /// Ranges with few members. Every run either ends without a failure, or starts by reading one
    /// input from each of them.
    pub fn first_inputs(&self) -> &[Range] {
        &self.first_inputs.few
    }

    /// The same for as many inputs as it is known of, however many members their ranges have.
    pub fn common_inputs(&self) -> &[Range] {
        &self.first_inputs.common
    }

    /// Keeps the runs on which the input that was just read has the value that
    /// [the settings](super::Settings::fixed_inputs) give it. All are kept if its position is not
    /// the same in every run.
    pub(super) fn fix_input(&mut self, path: &mut Path, input: Term) -> Result<(), Ended> {
        let fixed = self.settings.fixed_inputs.get(self.out.readings.len() - 1);
        if let Some(&Some(value)) = fixed.filter(|_| !self.first_inputs.is_closed) {
            let value = self.out.terms.constant(value);
            let has_value = self.out.terms.equal(input, value);
            *path = self.part_where(path, has_value).ok_or(Ended)?;
        }
        Ok(())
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
        let ranges = (readings.iter()).map(|it| path.facts.range(&self.out.terms, it.value));
        let FirstInputs { common, few, .. } = &mut self.first_inputs;
        *common = ranges.collect();
        let runs = common.iter().map(Range::count);
        if runs.fold(1, u128::saturating_mul) <= FEW_RUNS {
            few.clone_from(common);
        }
    }
}
