//! An invariant as a C condition.

use super::{Bounds, Invariant, Prover};
use crate::trace::{RecordedStep, StepId};

/// The counter of a loop that is no longer than this may be what a reader needs to see.
const FEW_ITERATIONS: usize = 4;
/// A place is near another if they are within one part in so many of their type's range.
const OVERFLOW_MARGIN: u128 = 8;

impl Prover<'_> {
    /// The condition after a step. Counters, and variables that cannot be named there, are left
    /// out: like addresses, they are taken to be as they were.
    pub(super) fn describe(&self, invariant: &Invariant, after: &RecordedStep) -> String {
        let is_told =
            |&(&id, _): &(&StepId, _)| !self.is_counter(id) && self.is_in_scope(id, after);
        let told = invariant.iter().filter(is_told);
        let conditions =
            told.flat_map(|(&id, &bounds)| self.conditions(id, &self.name(id), bounds));
        match Vec::from_iter(conditions).join(" && ") {
            all if all.is_empty() => "1".into(),
            all => all,
        }
    }

    fn is_in_scope(&self, id: StepId, after: &RecordedStep) -> bool {
        let (trace, source) = (self.path.trace, &self.case.source);
        let Some(statement) = after.statement.map(|id| source.statements[id].span) else {
            return true;
        };
        // The calling statement binds the parameters, which are in the callee's frame.
        let caller = trace.frames[after.frame].caller;
        let caller = caller.filter(|_| source.at(after.span) != after.statement);
        let frame = caller.map_or(after.frame, |(caller, _)| caller);
        let Some(scalar) = trace.steps[id].scalar.map(|id| &trace.scalars[id]) else {
            return trace.steps[id].frame == frame;
        };
        let is_visible = |declared| self.scopes.reaches(declared, statement) != Some(false);
        scalar.frame.is_none_or(|own| own == frame) && scalar.declared.is_none_or(is_visible)
    }

    /// Whether a step is an integer that a loop sets, and that matters only to loops and addresses.
    fn is_counter(&self, id: StepId) -> bool {
        let (steps, slice) = (&self.path.trace.steps, &self.case.slice);
        let is_again = |other: &&StepId| {
            steps[**other].span == steps[id].span && steps[**other].scalar == steps[id].scalar
        };
        steps[id].value.sort().format().is_none()
            && slice.steps[id].is_some_and(|it| !it.is_direct)
            && self
                .path
                .steps
                .iter()
                .filter(is_again)
                .nth(FEW_ITERATIONS)
                .is_some()
    }

    fn conditions(&self, id: StepId, name: &str, bounds: Bounds) -> Vec<String> {
        let Some((low, high)) = bounds else {
            return vec![format!("isnan({name})")];
        };
        let is_float = self.path.trace.steps[id].value.sort().format().is_some();
        // To C the two zeros are equal. They are at places -1 and 0.
        let unsigned = |place| if is_float && place == -1 { 0 } else { place };
        let show = |place| {
            self.case
                .literal(self.value(id, unsigned(place)), self.is_unsigned(id))
        };
        let bound = |operator: &str, place: i128, outside: i128| match is_float
            && show(outside).len() < show(place).len()
        {
            true => format!("{name} {operator} {}", show(outside)),
            false => format!("{name} {operator}= {}", show(place)),
        };
        let (least, greatest) = self.ends(id);
        let mut conditions = Vec::new();
        if unsigned(low) == unsigned(high) {
            conditions.push(format!("{name} == {}", show(high)));
        } else if is_float && (low, high) == (least, greatest) {
            conditions.push(format!("!isnan({name})"));
        } else {
            // An integer's bound near the end of its type, and far from the value, only rules out an overflow.
            let step = &self.path.trace.steps[id];
            let own = self.place(id, step.value).unwrap_or(0);
            let near = greatest.abs_diff(least) / OVERFLOW_MARGIN;
            let matters = |bound: i128, end: i128| {
                let is_remote = !is_float
                    && end != 0
                    && step.value.sort().width() >= 32
                    && bound.abs_diff(own) > near;
                bound != end && !(is_remote && bound.abs_diff(end) < near)
            };
            conditions.extend(matters(low, least).then(|| bound(">", low, low - 1)));
            conditions.extend(matters(high, greatest).then(|| bound("<", high, high + 1)));
        }
        conditions.extend((is_float && low == 0).then(|| format!("!signbit({name})")));
        conditions.extend((is_float && high == -1).then(|| format!("signbit({name})")));
        conditions
    }

    /// What to call a value: its variable, the call that returns it, or its expression.
    fn name(&self, id: StepId) -> String {
        let (trace, source) = (self.path.trace, &self.case.source);
        let step = &trace.steps[id];
        let scalar = step.scalar.map(|id| &trace.scalars[id]).filter(|scalar| {
            (scalar.sort).is_none_or(|sort| sort.format() == step.value.sort().format())
        });
        match (scalar, trace.frames[step.frame].caller) {
            (Some(scalar), _) => scalar.name.clone(),
            (_, Some((_, call))) if step.is_effect => source.quote(call),
            _ => format!("({})", source.quote(step.span)),
        }
    }
}
