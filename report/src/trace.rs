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
    /// The values, each once.
    pub values: Vec<TraceValue>,
    /// The scalars of the variables.
    pub parts: Vec<TracePart>,
    /// Lists of the variables that can be named at some place.
    pub scopes: Vec<Vec<usize>>,
    /// The steps, in order. A statement that calls a function has a step before and one after it.
    pub steps: Vec<TraceStep>,
    /// How many instructions of a very long run precede the first step.
    pub skipped: u64,
    /// Whether the run was too long to work out the exact values to its end.
    pub lacks_exact_values: bool,
}

impl Trace {
    /// The position of the step that the run is in after so many instructions.
    pub fn step_at(&self, time: u64) -> Option<usize> {
        self.steps
            .partition_point(|step| step.time <= time)
            .checked_sub(1)
    }

    /// The scalars that a step writes, by name, with their values.
    pub fn writes<'a>(
        &'a self,
        step: &'a TraceStep,
    ) -> impl Iterator<Item = (&'a str, &'a TraceValue)> {
        let own = step.changes.iter().filter(|change| change.is_own);
        own.filter_map(|it| Some((self.parts[it.part].name.as_str(), &self.values[it.value?])))
    }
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

/// A scalar that is a variable, is in one, or that one points to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TracePart {
    /// The number of the variable. Each call has its own locals.
    pub variable: usize,
    /// Its name as C, such as `sum`, `x[2]` or `p->gain`.
    pub name: String,
}

/// A statement that runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TraceStep {
    /// Its position among all the steps, from 0. A jump shows that some are left out.
    pub number: usize,
    /// How many instructions the run takes before it.
    pub time: u64,
    /// Which run of its statement it is, from 1.
    pub iteration: usize,
    /// How many runs that statement has in all.
    pub iterations: usize,
    /// The extent of the statement.
    pub statement: usize,
    /// The call that it runs in.
    pub frame: usize,
    /// What that call and its nearest callers can see, the innermost first.
    pub scopes: Vec<usize>,
    /// Whether the failure depends on it.
    pub relevant: bool,
    /// Whether its condition holds, if it is one.
    pub taken: Option<bool>,
    /// The extent and the value of each of its expressions, the outermost first.
    pub expressions: Vec<(usize, usize)>,
    /// The extent and the variable of each name that it declares, or that is no number.
    pub names: Vec<(usize, usize)>,
    /// What brings the variables of its scopes up to date, as they are after it.
    pub changes: Vec<TraceChange>,
}

/// What a scalar holds from now on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct TraceChange {
    /// The scalar.
    pub part: usize,
    /// Its value; none if it is no longer shown.
    pub value: Option<usize>,
    /// Whether this very step has written it.
    pub is_own: bool,
}

/// The value of an expression or a scalar.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceValue {
    /// The number. In place of a decimal, a pointer has what it points to. A remark such as
    /// `uninitialized` has no hexadecimal form.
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
