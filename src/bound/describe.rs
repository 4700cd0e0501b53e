//! Puts bounds, and the reasons why there are none, into the terms of a report.

use fpverify_accuracy::{
    Goal, Measurement, Metric, Subject, operation, quote, shown_inputs, skip_reason,
};
use fpverify_bounds::{Bound, Cause, Obstacle, Source};
use fpverify_cfa::Program;
use fpverify_report::bound::{BoundShare, BoundedOutput, Figure, Occurrence};
use fpverify_report::{Diagnostic, Place};

/// The name of an output. What a function returns is `result`, as in `--ensure`.
fn name(subject: &Subject, position: usize) -> String {
    let name = &subject.outputs[position].name;
    name.split_once("()")
        .map_or(name.clone(), |(_, part)| format!("result{part}"))
}

pub(super) fn output(subject: &Subject, position: usize, bound: &Bound) -> BoundedOutput {
    let program = &subject.program;
    let range = bound
        .range
        .is_finite()
        .then(|| Figure::around(bound.range.low, bound.range.high));
    let shares = bound.shares.iter().map(|share| {
        let (operation, expression) = match share.source {
            Source::Rounding(op) => (operation(op), None),
            Source::Constant => ("constants", None),
            Source::Input => ("input", Some("the error that it is given with")),
            Source::Decision => ("decision", None),
            Source::Method => ("method", Some("what is left with exact operations")),
        };
        BoundShare {
            place: Place::new(program, share.span),
            operation: operation.into(),
            expression: expression.map_or_else(|| quote(program, share.span), Into::into),
            share: share.fraction,
        }
    });
    let (low, high) = range.map(<(_, _)>::from).unzip();
    BoundedOutput {
        name: name(subject, position),
        low,
        high,
        absolute: Figure::above(bound.absolute),
        relative: Figure::above(bound.relative),
        // Next to zero, a ULP is the least subnormal number, and the figure says nothing.
        ulps: Figure::above(bound.ulps).filter(|_| bound.relative.is_finite() || bound.ulps < 1e6),
        found: None,
        shares: shares.collect(),
        turns: bound
            .turns
            .iter()
            .map(|&span| Place::new(program, span))
            .collect(),
        reason: bound.obstacle.as_ref().map(|it| obstacle(program, it)),
    }
}

pub(super) fn occurrence(
    subject: &Subject,
    goal: &Goal,
    metric: Metric,
    measured: &Measurement,
) -> Occurrence {
    Occurrence {
        output: name(subject, measured.output),
        metric: metric.name().into(),
        error: Figure::below(measured.score),
        inputs: shown_inputs(subject, &measured.point, measured.inputs.iter().copied()),
        failure: measured
            .failure
            .as_ref()
            .map(|skip| skip_reason(subject, goal, skip)),
    }
}

pub(super) fn obstacle(program: &Program, obstacle: &Obstacle) -> Diagnostic {
    const NARROW: &str = "narrow the ranges, or raise --effort if it cannot happen";
    let (message, help) = match &obstacle.cause {
        Cause::Input => (
            "this value may be infinite or NaN".into(),
            "make it a parameter or a global, with a --range",
        ),
        Cause::NotFinite => ("this infinity or NaN may reach the result".into(), NARROW),
        Cause::Divisor => (
            "this divisor may be zero, with rounding or without".into(),
            NARROW,
        ),
        Cause::Root => (
            "this may take the root of a negative number, with rounding or without".into(),
            NARROW,
        ),
        Cause::Function(function) => (
            format!(
                "`{}` may overflow, jump or leave its domain here",
                function.name()
            ),
            NARROW,
        ),
        Cause::Overflow => (
            "this may overflow".into(),
            "give each input a --range, or narrow it",
        ),
        Cause::Bits => (
            "this float is made from bits, and may be infinite or NaN".into(),
            NARROW,
        ),
        Cause::Failure(check) => (
            format!("it could not be ruled out that {}", check.failure()),
            "narrow the ranges, or verify the function with the same options",
        ),
        Cause::Unsupported(what) => (
            format!("no bound is known for {what}"),
            "give every file of the program, or narrow the ranges",
        ),
        Cause::Loop(count) => (
            format!(
                "this loop was not shown to end within {count} iterations, with rounding and without"
            ),
            "give what decides its length a --range, or give it a fixed number of iterations",
        ),
        Cause::Size(count) => (
            format!("the function takes more than {count} operations"),
            "shorten its loops, or bound one step with --repeat forever",
        ),
        Cause::Unstable => (
            "what the function keeps between calls, or its error, was not shown to stay bounded"
                .into(),
            "use --repeat N, or raise --effort for a slow filter",
        ),
        Cause::NoRun => (
            "no run gives a result".into(),
            "check that the assumptions can hold within the ranges",
        ),
        Cause::OutOfTime => (
            "out of time before a bound was found".into(),
            "raise --timeout or --effort, or name one --output",
        ),
    };
    Diagnostic::advice(message, help).at(obstacle.span.map(|span| Place::new(program, span)))
}
