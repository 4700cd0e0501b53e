//! The steps that a failure depends on.
//!
//! This is a dynamic slice (Agrawal and Horgan, "Dynamic Program Slicing", 1990): one sweep backward
//! from the failure, along operands and the branches that control each step.

use super::{StepId, StepKind, Trace};
use crate::source::Source;
use fpverify_cfa::IdVec;
use fpverify_cfa::syntax::{StatementId, StatementKind};
use std::collections::BTreeMap;

/// How a failure depends on a step or a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dependence {
    /// The fewest statements on a chain from it to the failure.
    pub distance: u32,
    /// Whether some chain passes through no address and no condition of a loop.
    pub is_direct: bool,
}

impl Dependence {
    fn or(self, other: Option<Self>) -> Self {
        other.map_or(self, |other| Self {
            distance: self.distance.min(other.distance),
            is_direct: self.is_direct || other.is_direct,
        })
    }
}

/// A dynamic slice, by data and by control.
pub(crate) struct Slice {
    pub steps: IdVec<StepId, Option<Dependence>>,
    pub statements: BTreeMap<StatementId, Dependence>,
}

impl Slice {
    pub fn new(trace: &Trace, source: &Source) -> Self {
        let mut steps: IdVec<StepId, _> = vec![None; trace.steps.len()].into();
        let mut statements = BTreeMap::new();
        steps[trace.failure()] = Some(Dependence {
            distance: 0,
            is_direct: true,
        });
        for (id, step) in trace.steps.entries().rev() {
            let Some(own) = steps[id] else { continue };
            if let Some(statement) = step.statement {
                statements.insert(statement, own.or(statements.get(&statement).copied()));
            }
            for from in trace.sources(id).chain(step.control) {
                let earlier = &trace.steps[from];
                let kind = earlier.statement.map(|id| source.statements[id].kind);
                let is_loop =
                    earlier.kind == StepKind::Branch && kind == Some(StatementKind::LoopCondition);
                let through_this = Dependence {
                    distance: own.distance + u32::from(earlier.occurrence != step.occurrence),
                    is_direct: own.is_direct && !is_loop && !earlier.is_address,
                };
                steps[from] = Some(through_this.or(steps[from]));
            }
        }
        Self { steps, statements }
    }

    /// The steps, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = StepId> {
        self.steps.entries().filter_map(|(id, it)| it.map(|_| id))
    }
}
