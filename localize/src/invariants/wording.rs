//! An invariant as a C condition.

use super::{Bounds, Invariant, Prover};
use crate::trace::StepId;

/// The counter of a loop that is no longer than this may be what a reader needs to see.
const FEW_ITERATIONS: usize = 4;

impl Prover<'_> {
    /// Counters are left out: like addresses, they are taken to be as they were.
    pub(super) fn describe(&self, invariant: &Invariant) -> String {
        let mut invariant = invariant.clone();
        invariant.retain(|&id, _| !self.is_counter(id));
        let names: Vec<_> = invariant.keys().map(|&id| self.name(id)).collect();
        let trace = self.path.trace;
        let condition = |(position, (&id, &bounds)): (usize, (&StepId, &Bounds))| {
            // A caller's variable may have the name of a later one.
            let name = &names[position];
            let function = &self.case.subject.task.program.functions
                [trace.frames[trace.steps[id].frame].function];
            match names[position + 1..].contains(name) {
                true => self.conditions(id, &format!("{}::{name}", function.name), bounds),
                false => self.conditions(id, name, bounds),
            }
        };
        let conditions: Vec<_> = invariant.iter().enumerate().flat_map(condition).collect();
        match conditions.is_empty() {
            true => "1".into(),
            false => conditions.join(" && "),
        }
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
            conditions.extend((low > least).then(|| bound(">", low, low - 1)));
            conditions.extend((high < greatest).then(|| bound("<", high, high + 1)));
        }
        conditions.extend((is_float && low == 0).then(|| format!("!signbit({name})")));
        conditions.extend((is_float && high == -1).then(|| format!("signbit({name})")));
        conditions
    }

    /// What to call a value: its variable, the call that returns it, or its expression.
    fn name(&self, id: StepId) -> String {
        let (trace, source) = (self.path.trace, &self.case.source);
        let step = &trace.steps[id];
        match (step.scalar, trace.frames[step.frame].caller) {
            (Some(scalar), _) => trace.scalars[scalar].name.clone(),
            (_, Some((_, call))) if step.is_effect => source.quote(call),
            _ => format!("({})", source.quote(step.span)),
        }
    }
}
