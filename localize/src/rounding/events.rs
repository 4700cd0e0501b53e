//! What goes wrong with the numbers of the failing run.

use super::exact::ExactValues;
use super::mishap::{Mishap, mishap};
use super::story::story;
use crate::case::Case;
use crate::trace::{StepId, StepKind, Trace};
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{FloatOp, IdVec, Op, Span};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// A mishap of one operation, over all the times that it runs.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub span: Span,
    pub statement: StatementId,
    pub mishap: Mishap,
    /// The bits of error in its worst result.
    pub bits: f64,
    pub story: String,
    /// The step that the story tells of.
    pub step: StepId,
    /// Whether its operands come of a cancellation.
    pub is_symptom: bool,
}

/// The events that the failure depends on, by statement and then the gravest first. One that only
/// brings out earlier rounding counts if that is by one of the `blamed` operations.
pub(crate) fn events(case: &Case, exact: &ExactValues, blamed: &[Span]) -> Vec<Event> {
    let (trace, blamed) = (&case.trace, FxHashSet::from_iter(blamed));
    let is_spoilt = downstream(trace, |id| blamed.contains(&trace.steps[id].span));
    // The steps whose size alone is used, as an error's is, and those that become floats.
    let (mut measured, mut converted) = (FxHashSet::default(), FxHashSet::default());
    // Whether a cancellation comes later.
    let mut is_magnified = false;
    let mut occurrences = BTreeMap::<(Mishap, Span), Vec<(f64, StepId)>>::new();
    for id in case.slice.ids().rev() {
        let step = &trace.steps[id];
        let first = trace.operands(id).first().and_then(|it| it.from);
        let is_copy = step.kind == StepKind::Copy;
        match step.op() {
            Some(Op::FAbs) => measured.extend(first),
            Some(Op::Float(FloatOp::FromInt { .. })) => converted.extend(first),
            _ if is_copy && measured.contains(&id) => measured.extend(first),
            _ if is_copy && converted.contains(&id) => converted.extend(first),
            _ => {}
        }
        let mishap = mishap(case, exact, id).filter(|mishap| match mishap {
            Mishap::Cancellation if measured.contains(&id) => false,
            Mishap::Cancellation | Mishap::Jump | Mishap::Flip => {
                trace.sources(id).any(|it| is_spoilt[it])
            }
            Mishap::SmallPivot => is_magnified,
            Mishap::Truncation => converted.contains(&id),
            _ => true,
        });
        if let Some(mishap) = mishap {
            is_magnified |= mishap == Mishap::Cancellation;
            let bits = exact.bits_lost(id, step.value);
            let all = occurrences.entry((mishap, step.span)).or_default();
            all.push((bits, id));
        }
    }
    let cancellations = occurrences
        .iter()
        .filter(|it| it.0.0 == Mishap::Cancellation);
    let cancellations: FxHashSet<_> = cancellations.flat_map(|it| it.1).map(|it| it.1).collect();
    let is_cancelled = downstream(trace, |id| cancellations.contains(&id));
    // Each list starts with the latest.
    let event = |((mishap, span), all): ((Mishap, Span), Vec<(f64, StepId)>)| {
        let bits = all.iter().map(|it| it.0).fold(0.0, f64::max);
        // An error that builds up is told at its end, unless it was clearly worse before.
        let slack = if mishap == Mishap::Rounding { 1.0 } else { 0.0 };
        let later = all.iter().position(|it| it.0 >= bits - slack)?;
        let id = all[later].1;
        let earlier = trace
            .history
            .as_ref()
            .and_then(|it| it.roundings.get(&span));
        let count = match mishap {
            Mishap::Rounding => all.len() - later + earlier.unwrap_or(&0),
            _ => all.len(),
        };
        Some(Event {
            span,
            statement: trace.steps[id].statement?,
            mishap,
            bits,
            story: story(case, exact, mishap, id, count),
            step: id,
            is_symptom: trace.sources(id).any(|it| is_cancelled[it]),
        })
    };
    let mut events: Vec<_> = occurrences.into_iter().filter_map(event).collect();
    events.sort_by_key(|it| it.statement);
    events
}

/// For each step, whether it is a seed or its value comes from one.
fn downstream(trace: &Trace, is_seed: impl Fn(StepId) -> bool) -> IdVec<StepId, bool> {
    let mut is_reached = IdVec::default();
    for id in trace.steps.ids() {
        is_reached.push(is_seed(id) || trace.sources(id).any(|it| is_reached[it]));
    }
    is_reached
}
