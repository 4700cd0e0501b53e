//! A failing run, for stepping through. Its parts refer to each other by position in their lists.

use crate::Number;
use fpverify_cfa::{Id, Program, Span};
use serde::Serialize;

/// A failing run. Of a long one it keeps the start, the end, and short stretches in between.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Trace {
    /// The files that [`Extent`]s refer to. One that the run never enters has no text.
    pub files: Vec<SourceText>,
    /// The statements and expressions that run, each once.
    pub extents: Vec<Extent>,
    /// The calls.
    pub frames: Vec<TraceFrame>,
    /// The variables, elements and fields that are written.
    pub variables: Vec<TraceVariable>,
    /// The steps, in order. A statement that calls a function has a step before and one after it.
    pub steps: Vec<TraceStep>,
}

/// A source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceText {
    /// The path, as it was given.
    pub path: String,
    /// The bytes as stored, which need not be UTF-8.
    pub text: Vec<u8>,
}

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Extent {
    /// The file.
    pub file: usize,
    /// The first byte.
    pub start: u32,
    /// Just past the last.
    pub end: u32,
    /// The line to name it by, from 1.
    pub line: u32,
}

impl Extent {
    /// The bytes of a span.
    pub fn new(program: &Program, span: Span) -> Self {
        Self {
            file: span.file.index(),
            start: span.start,
            end: span.end,
            line: program.sources[span.file].locate(span.focus).line,
        }
    }
}

/// One call of a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TraceFrame {
    /// The function.
    pub function: String,
    /// The caller's frame and the extent of the call; none for the outermost.
    pub caller: Option<(usize, usize)>,
}

/// A scalar that has a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TraceVariable {
    /// Its name as C, such as `sum`, `x[2]` or `p.gain`.
    pub name: String,
    /// The frame that it belongs to; none if it is static or on the heap.
    pub frame: Option<usize>,
}

/// A statement that runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceStep {
    /// Its position among all the steps, from 0. A jump shows that some are left out; then the
    /// first `values` of this step bring the variables up to date.
    pub number: usize,
    /// The extent of the statement.
    pub statement: usize,
    /// The call that it runs in.
    pub frame: usize,
    /// Whether the failure depends on it.
    pub relevant: bool,
    /// Which way its last condition went, if it has one.
    pub taken: Option<bool>,
    /// What it computes, in order.
    pub values: Vec<TraceValue>,
}

/// The value of an expression.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceValue {
    /// The extent of the expression.
    pub expression: usize,
    /// The variable that receives it, if any.
    pub variable: Option<usize>,
    /// The value.
    pub value: Number,
    /// More about it, if it is a float.
    pub float: Option<FloatDetail>,
}

/// A float's encoding, and what rounding has done to it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FloatDetail {
    /// The encoding in hexadecimal: the sign, the exponent, then the significand.
    pub bits: String,
    /// The width of the encoding.
    pub width: u32,
    /// The width of the exponent.
    pub exponent_bits: u32,
    /// The decimal value had every operation on this path been exact, if that differs.
    pub exact: Option<String>,
    /// `log2(1 + error in ULPs)`, at most the format's precision.
    pub bits_lost: f64,
}
