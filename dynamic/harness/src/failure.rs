//! A failing run, with all that is needed to make it again.

use fpverify_cfa::pass::Entry;
use fpverify_cfa::{Function, GlobalId, Program, RoundingMode, Value};
use fpverify_frontend::{Options, Preparation, input_kind};
use fpverify_interpreter::{InputRead, Violation};
use std::path::PathBuf;

/// A failing run of a prepared program.
pub struct Failure<'a> {
    /// The C files.
    pub files: &'a [PathBuf],
    /// How they were compiled.
    pub compile: &'a Options,
    /// How the program was prepared.
    pub preparation: &'a Preparation,
    /// The prepared program.
    pub program: &'a Program,
    /// Where its runs start.
    pub entry: &'a Entry,
    /// The globals that no file defines.
    pub undefined: &'a [GlobalId],
    /// The run.
    pub run: &'a Violation,
    /// The rounding mode that it starts in.
    pub rounding: RoundingMode,
    /// Writes a number in decimal, given whether an integer is signed.
    pub decimal: fn(Value, bool) -> String,
}

impl Failure<'_> {
    /// Whether a function is one that the harness defines to hand out inputs.
    pub(crate) fn gives_inputs(&self, function: &Function) -> bool {
        (function.body.is_none() || function.is_model)
            && (input_kind(&function.name).is_some()
                || self.preparation.stubs.contains(&function.name))
    }

    /// Whether an input is one of the C library's, such as a result of `rand`, or of the hardware's.
    pub(crate) fn is_from_library(&self, input: &InputRead) -> bool {
        let function = &self.program.functions[input.function];
        let mut caveats = self.program.caveats.iter();
        function.is_model && !self.gives_inputs(function)
            || caveats.any(|&(_, span, _)| span == input.span)
    }

    /// Whether an input is a read of a volatile object.
    pub(crate) fn is_volatile(&self, input: &InputRead) -> bool {
        self.entry.volatile_places.contains(&input.span)
    }
}
