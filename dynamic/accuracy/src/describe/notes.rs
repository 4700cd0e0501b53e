//! What a search could not do, in words.

use super::given::inputs;
use crate::goal::Goal;
use crate::{Explanation, Measurement, Outcome, Skip, Skipped, Subject};
use fpverify_cfa::Span;
use fpverify_interpreter::Obstacle;
use fpverify_report::html::count;
use fpverify_report::{Diagnostic, Place};

/// The most inputs of a point that a note names.
const MAX_INPUTS: usize = 6;

const REFERENCE: &str = "name a function that gives the right results with --reference";

fn out_of_time() -> Diagnostic {
    let message = "out of time: the search ended early, and may not repeat";
    Diagnostic::advice(message, "raise --timeout, or narrow the ranges")
}

/// Why an outcome decides nothing, if so.
pub(crate) fn doubt(subject: &Subject, goal: &Goal, outcome: &Outcome) -> Option<Diagnostic> {
    let explain = |cause: &Skipped| skipped(subject, goal, cause);
    // What happens once the assumptions hold says more than that they often fail.
    let commonest = (outcome.skipped.iter()).max_by_key(|own| (own.is_notable(), own.count));
    let find = |test: fn(&Skip) -> bool| outcome.skipped.iter().find(|own| test(&own.reason));
    let doubtful = find(Skip::leaves_doubt);
    let Some(worst) = &outcome.worst else {
        return Some(doubtful.or(commonest).map_or_else(out_of_time, explain));
    };
    // The worst of a small part of the domain says little of the function.
    if let Some(most) = doubtful.filter(|it| 2 * it.count > outcome.points) {
        return Some(explain(most));
    }
    let has_limit = !goal.limits.is_empty();
    match find(if has_limit {
        Skip::defies_limits
    } else {
        Skip::leaves_doubt
    }) {
        _ if !has_limit && !goal.exhaustive => None,
        _ if outcome.is_cut_short => Some(out_of_time()),
        Some(cause) => Some(explain(cause)),
        None if goal.exhaustive && !outcome.is_exhaustive => Some(Diagnostic::new(
            "the largest bound on the error was not confirmed",
        )),
        None if !has_limit => None,
        None if outcome.is_mostly_skipped => commonest.map(explain),
        None => dissection(subject, worst),
    }
}

/// That a limit holds only if some sums are meant to round.
pub(crate) fn guess(subject: &Subject) -> Diagnostic {
    let message = "the limit is met only if this sum is meant to round, which is a guess";
    let place = (subject.deliberate.first()).map(|&span| Place::new(&subject.program, span));
    Diagnostic::advice(message, REFERENCE).at(place)
}

fn dissection(subject: &Subject, measured: &Measurement) -> Option<Diagnostic> {
    let message = "this reads the bits of an inexact result, which the exact run sees rounded; if a \
                   float is rebuilt from them, the error found may be too small or too large";
    Some(Diagnostic {
        place: Some(Place::new(&subject.program, measured.dissection?)),
        help: (!subject.has_reference()).then(|| REFERENCE.into()),
        message: message.into(),
    })
}

/// The points that were left out, except by the program's own assumptions.
pub(crate) fn on_search(subject: &Subject, goal: &Goal, outcome: &Outcome) -> Vec<Diagnostic> {
    let notable = outcome.skipped.iter().filter(|own| own.is_notable());
    let notes = notable.map(|own| skipped(subject, goal, own));
    notes
        .chain(outcome.is_cut_short.then(out_of_time))
        .collect()
}

/// What the right result is taken to be.
pub fn on_truth(subject: &Subject, goal: &Goal) -> Vec<String> {
    let mut sentences = vec![match &goal.reference {
        Some(name) => format!("the exact result is that of `{name}`, with nothing rounded"),
        None => "only rounding counts as error: constants and approximations are taken as right, \
                 unless a --reference is named"
            .into(),
    }];
    sentences.extend(subject.has_unmeasured_outputs.then(|| {
        "only what is returned is measured: name a float that is written to memory with --output".into()
    }));
    let places = subject
        .deliberate
        .iter()
        .map(|&span| Place::new(&subject.program, span));
    let mut lines: Vec<_> = places
        .map(|at| format!("{}:{}", at.file, at.line))
        .collect();
    lines.dedup();
    if !lines.is_empty() {
        let lines = lines.join(", ");
        sentences.push(format!(
            "these sums are meant to round, even when exact: {lines}"
        ));
    }
    sentences
}

/// How to read the figures of the worst point.
pub(crate) fn on_worst(
    subject: &Subject,
    measured: &Measurement,
    explanation: &Explanation,
) -> Vec<Diagnostic> {
    let errors = measured.errors;
    let is_at_zero = errors.is_finite && errors.relative.is_none() && errors.ulps > 0.0;
    let notes = [
        dissection(subject, measured),
        is_at_zero.then(|| {
            let message = "the exact result is zero, so relative error has no meaning, and a ULP \
                           is the least subnormal number";
            Diagnostic::advice(message, "try --metric absolute")
        }),
        (errors.is_finite && errors.ulps.is_infinite())
            .then(|| Diagnostic::new("the error in ULPs is finite, but too large for a double")),
        (!explanation.is_complete)
            .then(|| Diagnostic::new("the run is too long to tell every operation's share apart")),
    ];
    notes.into_iter().flatten().collect()
}

/// What happens at a point that has no result.
pub fn reason(subject: &Subject, goal: &Goal, skip: &Skip) -> Diagnostic {
    let ranges = Some("narrow the ranges, or verify the function with the same options");
    let (what, span, help): (String, Option<Span>, _) = match skip {
        Skip::Assumption(span) => (
            "this assumption is false".into(),
            Some(*span),
            Some("give each input a --range in which the assumptions can hold"),
        ),
        Skip::Exit => ("the function never returns: it ends the program".into(), None, None),
        Skip::Failure(site) => (site.check.failure().into(), Some(site.span), ranges),
        Skip::Arbitrary(span) => ("this uses a value that C leaves undefined".into(), Some(*span), ranges),
        Skip::ReadsInput(span) => (
            "the function reads an input that is not a parameter or a global".into(),
            Some(*span),
            Some("pass the value in as a parameter"),
        ),
        Skip::Stuck(obstacle @ Obstacle::LostTrack(_), span) => (
            obstacle.to_string(),
            Some(*span),
            Some("narrow the ranges, and give each array a --length"),
        ),
        Skip::Stuck(obstacle, span) => (
            obstacle.to_string(),
            Some(*span),
            Some("give every file of the program, or narrow the ranges"),
        ),
        Skip::Endless(span) => ("the function never returns".into(), *span, None),
        Skip::TooLong(span) => (
            format!("the function did not return within {}", count(goal.max_steps as usize, "step")),
            *span,
            Some("if it ever does, raise --max-steps, or give what decides the length a --range"),
        ),
        Skip::Undefined => ("the exact result is undefined or infinite".into(), None, None),
        Skip::Overflow => ("the exact result is itself too large for its type".into(), None, None),
        Skip::Unwritten => ("only one of the computed and the exact run writes the result".into(), None, None),
        Skip::ExactZero => (
            "the exact result is zero and the computed one is not, so relative error has no meaning".into(),
            None,
            Some("try --metric absolute"),
        ),
        Skip::Unsettled => (
            "the exact run did not end, or its result did not settle as the precision rose".into(),
            None,
            Some(REFERENCE).filter(|_| !subject.has_reference()),
        ),
    };
    Diagnostic {
        place: span.map(|span| Place::new(&subject.program, span)),
        help: help.map(Into::into),
        message: what,
    }
}

fn skipped(subject: &Subject, goal: &Goal, skipped: &Skipped) -> Diagnostic {
    let given = inputs(
        subject,
        &skipped.point,
        0..subject.inputs.len().min(MAX_INPUTS),
    );
    let given = given
        .iter()
        .map(|input| format!("{} = {}", input.label(), input.value.decimal));
    let mut example = given.collect::<Vec<_>>().join(", ");
    example += if subject.inputs.len() > MAX_INPUTS {
        ", ..."
    } else {
        ""
    };
    let points = count(skipped.count as usize, "point");
    let mut note = reason(subject, goal, &skipped.reason);
    if !example.is_empty() {
        note.message += &format!(" ({points} skipped, such as {example})");
    }
    note
}
