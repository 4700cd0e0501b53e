//! What a verification finds.

use crate::EngineKind;
use fpverify_cfa::{Program, Span};
use fpverify_interpreter::{Obstacle, Stuck, Violation, user_span};

/// A verdict, and the engine that reached it or that ran last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// The engine.
    pub engine: EngineKind,
    /// The invariants that a safe verdict rests on, as far as they can be written as C.
    pub invariants: Vec<LoopInvariant>,
}

/// What holds whenever an iteration of a loop starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopInvariant {
    /// The loop.
    pub place: Span,
    /// The first iteration that it is about, from 1.
    pub from_iteration: u64,
    /// C expressions that all hold.
    pub conjuncts: Vec<String>,
    /// The jump that closes the loop, and an expression that holds at the head of the loop in all
    /// iterations, over only names that are in scope there.
    pub at_statement: Option<(Span, String)>,
}

impl Outcome {
    pub(crate) fn new(verdict: Verdict, engine: EngineKind) -> Self {
        Self {
            verdict,
            engine,
            invariants: Vec::new(),
        }
    }
}

/// Whether any run violates the task's checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// None does.
    Safe,
    /// This one does: the interpreter has run it.
    Unsafe(Box<Violation>),
    /// Neither could be shown.
    Unknown(Unknown),
}

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The deadline has passed. [`Snapshot::costliest`](crate::Snapshot::costliest) says on what.
    OutOfTime,
    /// The work of the budget is done.
    OutOfWork,
    /// A run reaches this place, after which nothing can be said of it.
    Obstacle(Obstacle, Span),
    /// The formula says that a run can fail here, but the interpreter does not fail on those
    /// inputs: the failure may depend on addresses or on garbage.
    NotReplayed(Span),
    /// The loop or recursion here can go on for longer than can be unwound.
    Unbounded(Span),
    /// Nothing else can fail, but this loop was not shown to end.
    MayNotEnd(Span),
    /// No engine that may run can decide it, for this reason.
    GaveUp(String),
}

impl Unknown {
    pub(crate) fn stuck(program: &Program, stuck: Stuck) -> Self {
        Self::Obstacle(stuck.obstacle, user_span(program, &stuck.stack, stuck.span))
    }
}
