//! Debug information has only the column of an operator. For C sources, the frontend knows the
//! whole expression.

use super::compile::read_program;
use crate::request::Request;
use fpverify_cfa::{Action, Body, Op};
use fpverify_report::Place;
use std::path::Path;

/// Marks the expression at each place, if the frontend can read the sources. An optimizer may give an
/// instruction the column of an operand, so the nearest operation of the line is taken.
pub(crate) fn underline(request: &Request, scratch: &Path, mut places: Vec<&mut Place>) {
    places.retain(|place| place.line > 0 && request.has_sources());
    let Some(program) = (!places.is_empty())
        .then(|| read_program(request, scratch).ok())
        .flatten()
    else {
        return;
    };
    let mut distances = vec![u32::MAX; places.len()];
    for instruction in program.bodies().flat_map(Body::instructions) {
        if let Action::Compute {
            op: Op::Float(_) | Op::FEq | Op::FLt | Op::FLe,
            ..
        } = instruction.action
        {
            let own = Place::bare(&program, instruction.span);
            for (place, least) in places.iter_mut().zip(&mut distances) {
                let distance = place.column.abs_diff(own.column);
                if place.line == own.line
                    && distance <= *least
                    && Path::new(&own.file).ends_with(&place.file)
                {
                    (place.excerpt, *least) =
                        (Place::new(&program, instruction.span).excerpt, distance);
                }
            }
        }
    }
}
