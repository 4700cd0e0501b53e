//! A trace in the compact form that the page's script reads.

use super::loops::Loop;
use super::sources::{Sources, Span};
use crate::{FloatDetail, Trace, TraceFrame, TraceStep, TraceValue, TraceVariable};
use serde::Serialize;

/// Only so many values of mere subexpressions are kept, the last ones, to keep the page small.
const MAX_INTERMEDIATES: usize = 12_000;

#[derive(Serialize)]
pub(super) struct Steps<'a> {
    spans: Vec<Span>,
    frames: &'a [TraceFrame],
    variables: &'a [TraceVariable],
    steps: Vec<Step<'a>>,
    /// The positions in `steps` that each loop folds away.
    folds: Vec<[usize; 2]>,
}

/// The fields of a [`TraceStep`], in order.
type Step<'a> = (usize, usize, usize, bool, Option<bool>, Vec<Value<'a>>);
/// The expression, the variable, decimal, hex, and more of a float.
type Value<'a> = (usize, Option<usize>, &'a str, &'a str, Option<Float<'a>>);
/// The fields of a [`FloatDetail`], in order.
type Float<'a> = (&'a str, u32, u32, Option<&'a str>, f64);

impl<'a> Steps<'a> {
    pub fn new(trace: &'a Trace, loops: &[Loop], sources: &Sources) -> Self {
        let mut intermediates = 0;
        let step = |step: &'a TraceStep| {
            let values = step.values.iter().filter(|value| {
                intermediates += usize::from(value.variable.is_none());
                value.variable.is_some() || intermediates <= MAX_INTERMEDIATES
            });
            let values = values.map(value).collect();
            (
                step.number,
                step.statement,
                step.frame,
                step.relevant,
                step.taken,
                values,
            )
        };
        let mut steps: Vec<_> = trace.steps.iter().rev().map(step).collect();
        steps.reverse();
        Self {
            spans: trace.extents.iter().map(|it| sources.span(it)).collect(),
            frames: &trace.frames,
            variables: &trace.variables,
            steps,
            folds: loops
                .iter()
                .map(|it| [it.folded.start, it.folded.end])
                .collect(),
        }
    }
}

fn value(value: &TraceValue) -> Value<'_> {
    let (number, detail) = (&value.value, value.float.as_ref().map(float));
    (
        value.expression,
        value.variable,
        &number.decimal,
        &number.hex,
        detail,
    )
}

fn float(float: &FloatDetail) -> Float<'_> {
    let exact = float.exact.as_deref();
    (
        &float.bits,
        float.width,
        float.exponent_bits,
        exact,
        float.bits_lost,
    )
}
