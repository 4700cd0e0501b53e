//! What `search` and `bound` measure of a prepared program.

use super::Prepared;
use crate::Error;
use fpverify_accuracy::{Goal, Reference, Study};
use fpverify_cfa::{RoundingMode, pass};

impl Prepared {
    pub fn study<'a>(&self, goal: &'a Goal, rounding: RoundingMode) -> Result<Study<'a>, Error> {
        let reference = goal
            .reference
            .as_deref()
            .map(|name| match Reference::of_library(name) {
                Some(function) => Ok(function),
                None => pass::defined(&self.program, name).map(Reference::Function),
            });
        Ok(Study {
            properties: self.selection.properties,
            max_steps: goal.max_steps,
            rounding,
            reference: reference.transpose()?,
            outputs: &goal.outputs,
            keeps_deliberate_rounding: true,
        })
    }
}
