//! A failing run as a graph: each value with the values and the branch that it depends on.

mod control;
mod names;
mod record;
mod slice;

pub(crate) use slice::Slice;

use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{FunctionId, IdVec, Indeterminate, Op, RoundingMode, Span, Value, define_id};
use fpverify_interpreter::exact::Real;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

define_id!(
    /// A step of a [`Trace`]. A step depends only on earlier ones.
    pub StepId
);
define_id!(
    /// A call in a [`Trace`].
    pub FrameId
);
define_id!(
    /// A named scalar of a [`Trace`].
    pub ScalarId
);

/// A failing run, or the last part of a very long one. Its last step is the failure.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The steps.
    pub steps: IdVec<StepId, RecordedStep>,
    /// The calls of the user's functions, and the entry.
    pub frames: IdVec<FrameId, Call>,
    /// The variables, elements and fields.
    pub scalars: IdVec<ScalarId, Scalar>,
    /// How many instructions the run takes before the first that is recorded.
    pub(crate) start: u64,
    /// What rounding has done in those, unless they were too many to follow.
    pub(crate) history: Option<History>,
    operands: Vec<Operand>,
}

/// What the part of a run before its trace leaves to the rest.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    /// The exact values of the first steps, which stand for the inexact floats that it leaves.
    pub exact: Vec<Real>,
    /// How often each operation has rounded.
    pub roundings: FxHashMap<Span, usize>,
}

/// One value that a run computes, moves or branches on.
#[derive(Clone, Debug)]
pub struct RecordedStep {
    /// Where the user sees it.
    pub span: Span,
    /// What it does.
    pub kind: StepKind,
    /// The value; for a pointer, its address.
    pub value: Value,
    /// Whether it is a pointer.
    pub is_address: bool,
    /// Whether it is an effect of its statement: an assignment, a result or a decision.
    pub is_effect: bool,
    /// What it assigns.
    pub scalar: Option<ScalarId>,
    /// The call that it runs in.
    pub frame: FrameId,
    /// Which run of a statement it belongs to; the numbers are unique in the trace.
    pub occurrence: u32,
    /// How many instructions the run takes before it.
    pub(crate) time: u64,
    pub(crate) statement: Option<StatementId>,
    /// The branch that decided that it runs.
    pub(crate) control: Option<StepId>,
    operands: Range<u32>,
}

/// What a [`RecordedStep`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// Reads an input.
    Input,
    /// Takes a value that C leaves open.
    Choice(Indeterminate),
    /// Gives a static scalar its first value.
    Initial,
    /// Moves its first operand. The others are addresses.
    Copy,
    /// Applies an operation.
    Compute {
        /// The operation.
        op: Op,
        /// The rounding mode.
        mode: RoundingMode,
        /// Whether C forbids it to wrap.
        signed: bool,
    },
    /// Gives a value of which it is only known that the same operands give the same again.
    Opaque,
    /// Goes the way that its operand says.
    Branch,
    /// Fails, as it does whenever its operands are the same.
    Failure,
}

/// What a step reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub value: Value,
    /// None for a constant, and for what was computed before the trace starts.
    pub from: Option<StepId>,
}

/// One call of a function.
#[derive(Clone, Debug)]
pub struct Call {
    /// The function.
    pub function: FunctionId,
    /// The caller, and the place of the call.
    pub caller: Option<(FrameId, Span)>,
}

/// A variable, or a part of one.
#[derive(Clone, Debug)]
pub struct Scalar {
    /// Its name as C.
    pub name: String,
    /// The call that it belongs to, unless it is static or on the heap.
    pub frame: Option<FrameId>,
    /// The name in the declaration of its variable, if it has one.
    pub declared: Option<Span>,
    /// Whether it is an unsigned integer.
    pub is_unsigned: bool,
    /// The sort of its declared type, if that is known. A union can hold another there.
    pub sort: Option<fpverify_cfa::Sort>,
}

impl RecordedStep {
    /// Its operation, if it computes one.
    pub(crate) fn op(&self) -> Option<Op> {
        match self.kind {
            StepKind::Compute { op, .. } => Some(op),
            _ => None,
        }
    }
}

impl Trace {
    pub(crate) fn operands(&self, step: StepId) -> &[Operand] {
        let Range { start, end } = self.steps[step].operands;
        &self.operands[start as usize..end as usize]
    }

    /// The steps whose values a step reads.
    pub(crate) fn sources(&self, step: StepId) -> impl Iterator<Item = StepId> {
        self.operands(step).iter().filter_map(|it| it.from)
    }

    /// A step, if there is one, and all that its value comes from, the latest first.
    pub(crate) fn ancestry(&self, step: Option<StepId>) -> impl Iterator<Item = StepId> {
        let mut pending = BTreeSet::from_iter(step);
        std::iter::from_fn(move || {
            let latest = pending.pop_last()?;
            pending.extend(self.sources(latest));
            Some(latest)
        })
    }

    pub(crate) fn failure(&self) -> StepId {
        let last = self.steps.ids().next_back();
        last.expect("a trace ends in its failure")
    }

    /// The branches that the failure lies within, the innermost first.
    pub(crate) fn open_branches(&self) -> impl Iterator<Item = StepId> {
        let control = |&step: &StepId| self.steps[step].control;
        std::iter::successors(control(&self.failure()), control)
    }

    /// Whether a step's value reads as an unsigned integer.
    pub fn is_unsigned(&self, step: &RecordedStep) -> bool {
        let is_truth = step.value.sort() == fpverify_cfa::Sort::BOOL;
        is_truth || step.is_address || step.scalar.is_some_and(|it| self.scalars[it].is_unsigned)
    }
}
