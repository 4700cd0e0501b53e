//! Finds the long loops of a trace, and plots what goes on in them.

use crate::html::{Axis, Plot, Series, Tone};
use crate::{Extent, Fault, Trace, TraceStep, TraceValue};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A statement that runs this often in one call makes a long loop.
const LONG: usize = 6;

pub(super) struct Loop {
    /// The positions of the steps between its first turn and its last.
    pub folded: Range<usize>,
    /// The line that it starts on.
    pub line: u32,
    /// The files and lines of its steps.
    pub lines: BTreeSet<(usize, u32)>,
    /// How many steps it takes, with those that the trace leaves out.
    pub steps: usize,
    pub plots: Vec<Plot>,
}

/// The outermost long loops, in order.
pub(super) fn find(trace: &Trace, faults: &[Fault]) -> Vec<Loop> {
    // The steps around a call are one run of their statement.
    let resumes = |at: usize| {
        let caller = at
            .checked_sub(1)
            .and_then(|before| trace.frames[trace.steps[before].frame].caller);
        caller.is_some_and(|(frame, _)| frame == trace.steps[at].frame)
    };
    let key = |step: &TraceStep| (step.statement, step.frame);
    let mut runs = BTreeMap::<_, Vec<usize>>::new();
    for (at, step) in trace
        .steps
        .iter()
        .enumerate()
        .filter(|&(at, _)| !resumes(at))
    {
        runs.entry(key(step)).or_default().push(at);
    }
    let (mut loops, mut at) = (Vec::new(), 0);
    while let Some(step) = trace.steps.get(at) {
        let all = runs.get(&key(step)).map_or(&[][..], Vec::as_slice);
        let turns = &all[all.partition_point(|&turn| turn < at)..];
        if let [_, second, .., last_but_one, last] = *turns
            && turns.len() >= LONG
        {
            let steps = &trace.steps[at..=last];
            let extents = steps.iter().map(|step| trace.extents[step.statement]);
            loops.push(Loop {
                folded: second..last_but_one,
                line: trace.extents[step.statement].line,
                lines: extents.map(|extent| (extent.file, extent.line)).collect(),
                steps: trace.steps[last].number - step.number + 1,
                plots: plots(trace, at..last + 1, faults),
            });
            at = last;
        }
        at += 1;
    }
    loops
}

/// The most telling assignment: that of the likeliest fault, or else one of a float that the failure
/// depends on and that loses the most.
fn plots(trace: &Trace, positions: Range<usize>, faults: &[Fault]) -> Vec<Plot> {
    type Write<'a> = (usize, &'a TraceValue);
    let mut histories = BTreeMap::<_, Vec<Write>>::new();
    for at in positions {
        let step = &trace.steps[at];
        for (name, value) in trace.writes(step) {
            if value.value.decimal.parse::<f64>().is_ok() {
                let history = histories.entry((step.statement, name)).or_default();
                history.push((at, value));
            }
        }
    }
    let float = |value: &TraceValue| value.float.clone().filter(|_| !trace.lacks_exact_values);
    let lost = |value: &TraceValue| Some(float(value)?.bits_lost);
    let interest = |statement: Extent, history: &[Write]| {
        let is_within = |it: &Extent| {
            it.file == statement.file && (statement.start..statement.end).contains(&it.start)
        };
        let is_blamed = faults
            .iter()
            .take(1)
            .flat_map(|it| &it.extents)
            .any(is_within);
        let is_relevant = history.iter().any(|&(at, _)| trace.steps[at].relevant);
        let (first, last) = (history[0].1, history[history.len() - 1].1);
        let tenths = lost(last).map(|bits| (bits * 10.0) as u32);
        (first.value != last.value, is_blamed, is_relevant, tenths)
    };
    let long = histories
        .iter()
        .filter(|(_, history)| history.len() + 2 >= LONG);
    let best = long.max_by_key(|(key, history)| interest(trace.extents[key.0], history));
    let Some((&(statement, name), history)) = best else {
        return Vec::new();
    };
    let iteration = |at: usize| trace.steps[at].iteration as f64;
    let points = |measure: &dyn Fn(&TraceValue) -> Option<f64>| -> Vec<(f64, f64)> {
        let point = |&(at, value): &Write| Some((iteration(at), measure(value)?));
        history.iter().filter_map(point).collect()
    };
    let plot = |title: String| {
        let across = Axis::counting(format!(
            "iteration of line {}",
            trace.extents[statement].line
        ));
        let links = history.iter().map(|&(at, _)| (iteration(at), at));
        Plot::new(across, Axis::linear(title))
            .size(320, 170)
            .linked(links)
    };
    let computed = points(&|value| value.value.decimal.parse().ok());
    let exact = points(&|value| {
        let exact = float(value)?.exact;
        exact.as_ref().unwrap_or(&value.value.decimal).parse().ok()
    });
    let values = match are_apart(&computed, &exact) {
        true => plot(name.to_string())
            .with(Series::line(exact).tone(Tone::Good).named("exact"))
            .with(Series::line(computed).named("computed")),
        false => plot(name.to_string()).with(Series::line(computed)),
    };
    let losses = points(&lost);
    let has_losses = losses.iter().any(|&(_, bits)| bits > 0.0);
    let losses = plot(format!("bits lost in {name}")).with(Series::line(losses).tone(Tone::Bad));
    [values]
        .into_iter()
        .chain(has_losses.then_some(losses))
        .collect()
}

/// Whether a plot could show one line beside the other.
fn are_apart(line: &[(f64, f64)], other: &[(f64, f64)]) -> bool {
    let heights = || line.iter().map(|point| point.1);
    let range = heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min);
    let mut gaps = heights()
        .zip(other)
        .map(|(height, point)| (height - point.1).abs());
    gaps.any(|gap| gap > range / 100.0 || gap.is_infinite())
}
