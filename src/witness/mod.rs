//! SV-COMP witnesses of a verdict: writing one, and replaying another's.

mod check;
mod constraint;
mod write;

pub use check::check_witness;
pub use write::witness;

use crate::Error;
use fpverify_cfa::{Program, Span};
use fpverify_svcomp::witness::Format;
use std::path::Path;

fn format(path: &Path) -> Result<Format, Error> {
    let why = "the name of a witness ends in .yml or .graphml";
    Format::of(path).ok_or_else(|| Error::Witness(path.into(), why.into()))
}

/// The source of a span, on one line.
fn text(program: &Program, span: Span) -> String {
    let bytes = program.sources[span.file]
        .text
        .get(span.start as usize..span.end as usize);
    let text = String::from_utf8_lossy(bytes.unwrap_or_default());
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// How a constraint names the arbitrary value that is used at a span.
fn subject(program: &Program, span: Span) -> String {
    // GraphML ends an assumption at a semicolon.
    format!("({})", text(program, span).replace(';', ""))
}
