//! The inputs of a point, as a report shows them.

use crate::subject::Subject;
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
        let own = &subject.inputs[at];
        let value = own.axis.value(point[at]);
        Input {
            call: NonZero::new(own.call),
            ..Input::new(&subject.program, &own.name, own.ty, value)
        }
    };
    positions.map(describe).collect()
}
