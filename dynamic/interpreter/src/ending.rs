//! How a run ends.

use fpverify_cfa::{
    BuildChoice, Check, FunctionId, Indeterminate, Program, Site, Span, TypeId, Value,
};
use std::fmt;

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It returned, exited, or stopped at a failure that was not asked about.
    Finished,
    /// It came back to an earlier state with no input or choice in between, so it never fails.
    Endless,
    /// The assumption at this place is false.
    AssumptionFailed(Span),
    /// A covered check failed.
    Violation(Violation),
    /// Nothing can be said of the rest.
    Stuck(Stuck),
}

/// A call in progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function that was called.
    pub function: FunctionId,
    /// The call; for the entry, the function's own place.
    pub call: Span,
}

/// Where the user sees what happens at `span`: there, or at the call that entered opaque code.
pub fn user_span(program: &Program, stack: &[Frame], span: Span) -> Span {
    let is_opaque = |frame: &&Frame| program.functions[frame.function].is_opaque();
    stack
        .iter()
        .rev()
        .take_while(is_opaque)
        .last()
        .map_or(span, |frame| frame.call)
}

/// A failing run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// What failed, and where the user sees it.
    pub site: Site,
    /// The instruction's own place.
    pub span: Span,
    /// The calls in progress, the outermost first.
    pub stack: Vec<Frame>,
    /// Which call of a repeated function it is, from 1; else 0.
    pub call: u64,
    /// The inputs, in the order of reading, if they were [recorded](crate::Setup::record).
    pub inputs: Vec<InputRead>,
    /// The choices, in order, likewise.
    pub choices: Vec<ChoiceMade>,
    /// Whether the run looked at an address, which is made up.
    pub saw_address: bool,
}

/// An input that a run read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputRead {
    /// Its name.
    pub name: Box<str>,
    /// Its C type.
    pub ty: TypeId,
    /// Its value.
    pub value: Value,
    /// Where it was read.
    pub span: Span,
    /// The function that read it.
    pub function: FunctionId,
    /// The [call](Violation::call) that it was read for.
    pub call: u64,
}

/// An arbitrary value that a run used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChoiceMade {
    /// Why it is arbitrary.
    pub reason: Indeterminate,
    /// Where it was made.
    pub span: Span,
    /// Where the user sees that: see [`user_span`].
    pub user_span: Span,
    /// The value.
    pub value: Value,
}

impl ChoiceMade {
    /// Its kind, if it is a choice of the build that departs from the program as it is written.
    pub fn departure(&self) -> Option<BuildChoice> {
        match self.reason {
            Indeterminate::Build(kind) if !BuildChoice::is_neutral(self.value) => Some(kind),
            _ => None,
        }
    }
}

/// A run that cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stuck {
    /// Why.
    pub obstacle: Obstacle,
    /// Where.
    pub span: Span,
    /// The calls in progress, the outermost first.
    pub stack: Vec<Frame>,
}

/// What stops a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The named construct or call has no meaning here.
    Unsupported(Box<str>),
    /// A check that [loses track](Check::loses_track) failed, and is not covered.
    LostTrack(Check),
    /// Calls are nested too deeply.
    CallDepth,
    /// The run needs too much memory.
    Memory,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported(what) => write!(f, "unsupported: {what}"),
            Self::LostTrack(check) => write!(f, "undefined behaviour: {}", check.failure()),
            Self::CallDepth => f.write_str("calls are nested too deeply"),
            Self::Memory => f.write_str("the program needs too much memory"),
        }
    }
}

/// Why an instruction did not complete. Its place is added where it is caught.
#[derive(Debug)]
pub(crate) enum Halt {
    Paused,
    Finished,
    AssumptionFailed,
    Failed(Check),
    Stuck(Obstacle),
}

impl Halt {
    pub(crate) fn unsupported(what: impl Into<Box<str>>) -> Self {
        Self::Stuck(Obstacle::Unsupported(what.into()))
    }
}
