//! A trace in the compact form that the page's script reads.

use super::loops::Loop;
use super::sources::{Sources, Span};
use crate::{Trace, TraceStep, TraceValue};
use serde::Serialize;
use std::collections::HashMap;

/// The most values of expressions that a page has, to keep it small. The last steps get them, and
/// those that a fault names.
pub(super) const MAX_EXPRESSIONS: usize = 12_000;

#[derive(Serialize)]
pub(super) struct Steps<'a> {
    spans: Vec<Span>,
    values: Vec<Value<'a>>,
    /// Each one's function, and its caller's frame with the span of the call.
    frames: Vec<(&'a str, Option<(usize, usize)>)>,
    /// Each one's variable and name.
    parts: Vec<(usize, &'a str)>,
    scopes: &'a [Vec<usize>],
    steps: Vec<Step<'a>>,
    /// The positions in `steps` that each loop folds away.
    folds: Vec<[usize; 2]>,
    skipped: u64,
}

/// Of a [`TraceStep`]: its number, statement, frame and scopes, whether it is relevant and taken,
/// and its expressions, names and changes.
type Step<'a> = (
    usize,
    usize,
    usize,
    &'a [usize],
    u8,
    Option<bool>,
    Pairs,
    Pairs,
    Vec<Change>,
);
type Pairs = Vec<(usize, usize)>;
type Change = (usize, Option<usize>, u8);
/// Decimal, hexadecimal, and more of a float.
type Value<'a> = (&'a str, &'a str, Option<Float<'a>>);
/// The fields of a [`FloatDetail`](crate::FloatDetail), in order.
type Float<'a> = (&'a str, u32, u32, Option<&'a str>, f64);

/// Renumbers the items of a list that are used.
#[derive(Default)]
struct Used(HashMap<usize, usize>, Vec<usize>);

impl Used {
    fn number(&mut self, old: usize) -> usize {
        *self.0.entry(old).or_insert_with(|| {
            self.1.push(old);
            self.1.len() - 1
        })
    }
}

impl<'a> Steps<'a> {
    /// There is `room` for so many values of expressions, beside those of the `named` steps.
    pub fn new(
        trace: &'a Trace,
        loops: &[Loop],
        named: &[usize],
        mut room: usize,
        sources: &Sources,
    ) -> Self {
        let (mut spans, mut values) = (Used::default(), Used::default());
        let step = |(at, step): (usize, &'a TraceStep)| {
            room = room.saturating_sub(step.expressions.len());
            let has_room = room > 0 || named.contains(&at);
            let expressions = step.expressions.iter().filter(|_| has_room);
            let expressions = expressions
                .map(|it| (spans.number(it.0), values.number(it.1)))
                .collect();
            let names = step.names.iter().filter(|_| has_room);
            let names = names.map(|it| (spans.number(it.0), it.1)).collect();
            let changes = step.changes.iter();
            let changes = changes.map(|it| {
                (
                    it.part,
                    it.value.map(|it| values.number(it)),
                    it.is_own.into(),
                )
            });
            (
                step.number,
                spans.number(step.statement),
                step.frame,
                &step.scopes[..],
                step.relevant.into(),
                step.taken,
                expressions,
                names,
                changes.collect(),
            )
        };
        let mut steps: Vec<_> = trace.steps.iter().enumerate().rev().map(step).collect();
        steps.reverse();
        let frames = trace.frames.iter().map(|frame| {
            let caller = frame
                .caller
                .map(|(caller, call)| (caller, spans.number(call)));
            (frame.function.as_str(), caller)
        });
        Self {
            frames: frames.collect(),
            spans: (spans.1.iter())
                .map(|&it| sources.span(&trace.extents[it]))
                .collect(),
            values: values
                .1
                .iter()
                .map(|&it| value(&trace.values[it]))
                .collect(),
            parts: (trace.parts.iter())
                .map(|it| (it.variable, it.name.as_str()))
                .collect(),
            scopes: &trace.scopes,
            steps,
            folds: loops
                .iter()
                .map(|it| [it.folded.start, it.folded.end])
                .collect(),
            skipped: trace.skipped,
        }
    }
}

fn value(TraceValue { value, float }: &TraceValue) -> Value<'_> {
    let float = float.as_ref().map(|it| {
        let exact = it.exact.as_deref();
        (
            it.bits.as_str(),
            it.width,
            it.exponent_bits,
            exact,
            it.bits_lost,
        )
    });
    (&value.decimal, &value.hex, float)
}
