//! Which branches the steps of a recorded run depend on.

use super::{Event, Recorder};
use crate::trace::{Operand, StepId, StepKind, control};
use fpverify_cfa::{BlockId, Body, Sort, Span, Terminator, Transfer};
use std::ptr;

impl Recorder<'_, '_> {
    fn join(&mut self, body: &Body, terminator: &Terminator) -> Option<BlockId> {
        if !self.joins.contains_key(&ptr::from_ref(terminator)) {
            let terminators = body.blocks.iter().map(|it| ptr::from_ref(&it.terminator));
            self.joins.extend(terminators.zip(control::joins(body)));
        }
        self.joins[&ptr::from_ref(terminator)]
    }

    fn pass_over(&mut self, body: &Body, arm: BlockId, (branch, join): (StepId, Option<BlockId>)) {
        const MAX_BRANCHES: usize = 3;
        let entry = self.arms.entry(ptr::from_ref(&body.blocks[arm]));
        let Some(current) = self.activations.last_mut().filter(|_| join.is_some()) else {
            return;
        };
        for &register in &*entry.or_insert_with(|| control::assigned(body, arm, join)) {
            let branches = current.spared.entry(register).or_default();
            if branches.len() == MAX_BRANCHES {
                branches.remove(0);
            }
            branches.push(branch);
        }
    }

    /// An operand as it is read. A register depends on the branches that have left it as it was.
    pub(super) fn read(
        &mut self,
        span: Span,
        operand: &fpverify_cfa::Operand,
        mut read: Operand,
    ) -> Operand {
        let fpverify_cfa::Operand::Register(register) = operand else {
            return read;
        };
        let current = self.current();
        let written = read.from;
        let is_closed = |branch: &StepId| {
            current
                .open
                .binary_search_by_key(branch, |it| it.0)
                .is_err()
        };
        let branches = current.spared.get(register).into_iter().flatten().copied();
        let branches: Vec<_> = branches
            .filter(|&it| Some(it) > written && is_closed(&it))
            .collect();
        for branch in branches {
            let id = self.push(span, StepKind::Copy, read.value, &[read]);
            self.trace.steps[id].control = Some(branch);
            self.trace.steps[id].is_address =
                written.is_some_and(|it| self.trace.steps[it].is_address);
            read.from = Some(id);
        }
        read
    }

    pub(super) fn terminator(
        &mut self,
        terminator: &Terminator,
        event: &Event,
        read: &[Operand],
    ) -> Option<StepId> {
        let mut effect = |kind| {
            let id = self.push(event.user_span(), kind, read[0].value, read);
            self.trace.steps[id].is_effect = !self.current().is_opaque;
            id
        };
        let target = match terminator.transfer {
            Transfer::Jump(target) => target,
            Transfer::Branch {
                then, otherwise, ..
            } => {
                let open = (effect(StepKind::Branch), self.join(event.body, terminator));
                self.current().open.push(open);
                let (taken, other) = match read[0].value.is_true() {
                    true => (then, otherwise),
                    false => (otherwise, then),
                };
                self.pass_over(event.body, other, open);
                taken
            }
            Transfer::Return(Some(result)) => {
                let id = effect(StepKind::Copy);
                self.trace.steps[id].is_address = event.body.sort(&result) == Sort::Pointer;
                return Some(id);
            }
            _ => return None,
        };
        let open = &mut self.current().open;
        while open.pop_if(|(_, join)| *join == Some(target)).is_some() {}
        None
    }
}
