//! The inputs of a point, as a report shows them.

use crate::subject::{self, Subject};
use fpverify_cfa::axis::Key;
use fpverify_report::Input;
use std::num::NonZero;

/// Some of the inputs at a point.
pub fn inputs(
    subject: &Subject,
    point: &[Key],
    positions: impl Iterator<Item = usize>,
) -> Vec<Input> {
    let describe = |at: usize| {
        let subject::Input {
            name,
            ty,
            axis,
            call,
            ..
        } = &subject.inputs[at];
        Input {
            call: NonZero::new(*call),
            ..Input::new(&subject.program, name, *ty, axis.value(point[at]))
        }
    };
    positions.map(describe).collect()
}
