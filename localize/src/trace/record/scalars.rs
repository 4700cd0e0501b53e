//! The variables, elements and fields that a recorded run assigns.

use super::{Event, Recorder};
use crate::trace::{FrameId, Scalar, ScalarId, StepId, StepKind, names};
use fpverify_cfa::{CType, Value, Variable};
use fpverify_interpreter::{self as dynamic, Place};
use std::ptr;

/// Where a scalar is kept.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Home {
    Register(FrameId, usize),
    Memory { object: u64, bit_offset: u64 },
}

impl Recorder<'_, '_> {
    pub(super) fn scalar(
        &mut self,
        home: Home,
        describe: impl FnOnce(&Self) -> Scalar,
    ) -> ScalarId {
        self.scalars.get(&home).copied().unwrap_or_else(|| {
            let id = self.trace.scalars.push(describe(self));
            self.scalars.insert(home, id);
            id
        })
    }

    pub(super) fn named(
        &self,
        variable: &Variable,
        bit_offset: u64,
        frame: Option<FrameId>,
    ) -> Scalar {
        let types = &self.source.program.types;
        let (name, ty) = names::scalar_at(types, variable, bit_offset);
        let is_unsigned = matches!(types[ty], CType::Int { signed: false, .. });
        Scalar {
            name,
            frame,
            declared: Some(variable.span),
            is_unsigned,
            sort: types.sort(ty),
        }
    }

    pub(super) fn in_memory(&mut self, place: Place, event: &Event) -> ScalarId {
        let Place {
            object, bit_offset, ..
        } = place;
        self.scalar(Home::Memory { object, bit_offset }, |this| {
            let Some(variable) = place.variable else {
                let text = this.source.quote(event.user_span());
                // The generated entry has no text, but stores each input as soon as it is read.
                let stored = event.operands.last().and_then(|operand| operand.1);
                let is_input =
                    stored.is_some_and(|it| this.trace.steps[it].kind == StepKind::Input);
                let target = match is_input && event.stack.len() == 1 {
                    true => this.last_input,
                    false => text.split('=').next().unwrap_or_default(),
                };
                return Scalar {
                    name: target.trim_end_matches([' ', '+', '-', '*', '/']).into(),
                    frame: None,
                    declared: None,
                    is_unsigned: false,
                    sort: None,
                };
            };
            let owns = |call: &dynamic::Frame| {
                let slots = this.source.program.functions[call.function].body.iter();
                let mut variables =
                    slots.flat_map(|body| body.slots.iter().flat_map(|it| &it.variable));
                variables.any(|it| ptr::eq(it, variable))
            };
            let owner = event.stack.iter().rposition(owns);
            this.named(
                variable,
                bit_offset,
                owner.map(|at| this.activations[at].frame),
            )
        })
    }

    /// The step that gave a static scalar the value that a load finds.
    pub(super) fn first_value(&mut self, event: &Event, value: Value) -> Option<StepId> {
        let place = event.place?;
        let span = place.variable.filter(|it| !it.is_hidden())?.span;
        let scalar = self.in_memory(place, event);
        if self.trace.scalars[scalar].frame.is_none() && !self.initial.contains_key(&scalar) {
            let id = self.push(span, StepKind::Initial, value, &[]);
            self.occurrences += 1;
            let step = &mut self.trace.steps[id];
            (step.statement, step.occurrence) = (self.source.at(span), self.occurrences);
            (step.scalar, step.is_effect, step.control) = (Some(scalar), true, None);
            self.initial.insert(scalar, id);
        }
        self.initial.get(&scalar).copied()
    }
}
