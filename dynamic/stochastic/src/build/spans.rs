//! Debug information has only the column of an operator. For C sources, the frontend knows the
//! whole expression.

use super::compile::read_program;
use crate::request::Request;
use fpverify_cfa::{Action, Op};
use fpverify_report::Place;
use std::path::Path;

/// Marks the expression at each place, if the frontend can read the sources.
pub(crate) fn underline(request: &Request, scratch: &Path, mut places: Vec<&mut Place>) {
    places.retain(|place| place.line > 0 && request.has_sources());
    let Some(program) = (!places.is_empty())
        .then(|| read_program(request, scratch).ok())
        .flatten()
    else {
        return;
    };
    let bodies = program
        .functions
        .iter()
        .filter_map(|function| function.body.as_ref());
    for instruction in bodies
        .flat_map(|body| body.blocks.iter())
        .flat_map(|block| &block.instructions)
    {
        if let Action::Compute {
            op: Op::Float(_) | Op::FEq | Op::FLt | Op::FLe,
            ..
        } = instruction.action
        {
            let own = Place::bare(&program, instruction.span);
            let is_same = |place: &&mut &mut Place| {
                (place.line, place.column) == (own.line, own.column)
                    && Path::new(&own.file).ends_with(&place.file)
            };
            places
                .iter_mut()
                .filter(is_same)
                .for_each(|place| place.excerpt = Place::new(&program, instruction.span).excerpt);
        }
    }
}
