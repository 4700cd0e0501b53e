//! The statements that say what is expected, although they are not part of the assertion.
//!
//! `limit = 1e-6 * x; error = fabs(y - wanted); assert(error < limit)` has three. Editing one
//! would weaken the assertion.

use crate::case::{Case, Role};
use crate::trace::{StepId, StepKind};
use crate::tuning::{MAX_ORACLE_COMPARISONS, MAX_ORACLE_DISTANCE, MAX_ORACLE_STATEMENTS};
use fpverify_cfa::syntax::{StatementId, StatementKind};
use fpverify_cfa::{FloatOp, Op};
use std::collections::BTreeSet;

/// What one operand of a comparison is computed from. The lesser side is what is expected.
#[derive(Default)]
struct Side {
    has_input: bool,
    statements: BTreeSet<StatementId>,
    steps: usize,
}

impl Side {
    fn new(case: &Case, root: Option<StepId>) -> Self {
        let mut side = Self::default();
        for id in case.trace.ancestry(root) {
            let step = &case.trace.steps[id];
            side.has_input |= step.kind == StepKind::Input;
            side.statements.extend(step.statement);
            side.steps += 1;
        }
        side
    }

    fn weight(&self) -> (bool, usize, usize) {
        (self.has_input, self.statements.len(), self.steps)
    }
}

impl Case<'_> {
    /// Whether the assertion says what a result should be, by a distance or an equality, instead of
    /// only bounding it.
    pub fn pins_result(&self) -> bool {
        let mut steps = self.slice.ids().filter(|_| self.is_asserted());
        steps.any(|id| {
            let (step, operands) = (&self.trace.steps[id], self.trace.operands(id));
            let is_near = self.slice.steps[id].is_some_and(|it| it.distance <= MAX_ORACLE_DISTANCE);
            let is_asserted = step
                .statement
                .is_some_and(|it| self.roles[it] == Role::Specification);
            match step.op() {
                Some(Op::FAbs) => is_near,
                // With a constant zero it only tests a truth value, and with itself for a NaN.
                Some(Op::Eq | Op::FEq) => {
                    let [a, b] = [operands[0], operands[1]];
                    is_asserted && a.from != b.from && (b.from.is_some() || b.value.is_true())
                }
                _ => false,
            }
        })
    }

    pub fn expectations(&self) -> BTreeSet<StatementId> {
        let (trace, mut found) = (&self.trace, BTreeSet::new());
        let asserting = self
            .slice
            .statements
            .keys()
            .filter(|&&id| self.roles[id] == Role::Specification);
        let functions: BTreeSet<_> = asserting.filter_map(|&id| self.owners[id]).collect();
        let is_beside = |id: StatementId| match self.owners[id] {
            Some(function) => functions.contains(&function),
            None => self.source.statements[id].kind == StatementKind::Static,
        };
        let op = |id: StepId| trace.steps[id].op();
        let mut comparisons = Vec::new();
        for id in self.slice.ids().rev().filter(|_| self.is_asserted()) {
            let is_near = self.slice.steps[id].is_some_and(|it| it.distance <= MAX_ORACLE_DISTANCE);
            let Some(statement) = trace.steps[id]
                .statement
                .filter(|&it| is_near && is_beside(it))
            else {
                continue;
            };
            match op(id) {
                Some(op) if op.is_comparison() && self.roles[statement] == Role::Specification => {
                    comparisons.push(id)
                }
                Some(Op::FAbs) => {
                    let copied = |&it: &StepId| {
                        trace
                            .sources(it)
                            .next()
                            .filter(|_| trace.steps[it].kind == StepKind::Copy)
                    };
                    let inner = std::iter::successors(trace.sources(id).next(), copied).last();
                    let difference = inner.filter(|&it| op(it) == Some(Op::Float(FloatOp::Sub)));
                    let place = difference.and_then(|it| trace.steps[it].statement);
                    if let Some(place) = place.filter(|&it| is_beside(it)) {
                        found.extend([statement, place]);
                        comparisons.extend(difference);
                    }
                }
                _ => {}
            }
        }
        for id in comparisons.into_iter().take(MAX_ORACLE_COMPARISONS) {
            let mut sides = [0, 1].map(|at| Side::new(self, trace.operands(id)[at].from));
            sides.sort_by_key(Side::weight);
            let own: Vec<_> = sides[0]
                .statements
                .difference(&sides[1].statements)
                .filter(|&&it| self.is_code(it))
                .collect();
            if own.len() <= MAX_ORACLE_STATEMENTS && own.iter().all(|&&it| is_beside(it)) {
                found.extend(own);
            }
        }
        found
    }
}
