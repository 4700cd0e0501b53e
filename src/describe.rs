//! Puts what the engines found into the terms of a report.

use crate::limit::{Limit, exhausted};
use crate::prepare::Prepared;
use fpverify_cfa::{BuildChoice, Check, Indeterminate, Program, RoundingMode, Sort};
use fpverify_interpreter::{Obstacle, Violation};
use fpverify_report::number::show;
use fpverify_report::{
    self as report, Call, Choice, Counterexample, Diagnostic, Input, Place, Reason, ReasonKind,
    rounding_name,
};
use fpverify_solver::{Snapshot, Unknown};
use std::collections::BTreeSet;
use std::num::NonZero;

pub(crate) fn counterexample(
    prepared: &Prepared,
    run: &Violation,
    rounding: RoundingMode,
) -> Counterexample {
    let program = &prepared.program;
    let check = run.site.check;
    // The first two frames are the generated entry and its one call.
    let frames = run
        .stack
        .iter()
        .skip(2)
        .rev()
        .map(|frame| (&program.functions[frame.function], frame.call));
    let calls = frames.skip_while(|(function, _)| function.is_opaque());
    let calls = calls.map(|(function, call)| Call {
        function: function.name.clone(),
        place: Place::bare(program, call),
    });
    let inputs = run.inputs.iter();
    let inputs = inputs.map(|read| Input {
        call: NonZero::new(read.call),
        ..Input::new(program, &read.name, read.ty, read.value)
    });
    let made = run.choices.iter().filter(|choice| {
        !matches!(choice.reason, Indeterminate::Build(_)) || choice.departure().is_some()
    });
    let choices = made.map(|choice| Choice {
        reason: match choice.reason {
            Indeterminate::Uninitialized => "uninitialized value",
            Indeterminate::BadCast => "cast out of range",
            Indeterminate::BadShift => "shift by too much",
            Indeterminate::MissingReturn => "missing return value",
            Indeterminate::Library | Indeterminate::Text => "library result",
            Indeterminate::Order => "order of evaluation",
            Indeterminate::Build(kind) => kind.name(),
            Indeterminate::Nan => "bits of a NaN",
        }
        .into(),
        place: Place::bare(program, choice.user_span),
        value: show(choice.value, choice.value.sort() != Sort::BOOL),
    });

    let mut notes = Vec::new();
    let failing_call = NonZero::new(run.call);
    let function = &program.functions[prepared.entry.callee].name;
    notes.extend(failing_call.map(|call| format!("this is call {call} of `{function}`")));
    if rounding != RoundingMode::NearestEven {
        notes.push(format!(
            "the run starts in rounding mode `{}`",
            rounding_name(rounding)
        ));
    }
    notes.extend(needed_choices(program, run));
    if check == Check::Bounds {
        notes.extend(prepared.length_advice(run.site.span));
    }
    if run.saw_address {
        notes.push(
            "this run depends on where objects lie in memory, which varies between real runs"
                .into(),
        );
    }
    Counterexample {
        violation: report::Violation {
            property: check.property(),
            message: check.failure().into(),
            place: Place::new(program, run.site.span),
            calls: calls.collect(),
        },
        failing_call,
        inputs: inputs.collect(),
        choices: choices.collect(),
        rounding,
        notes,
        safe_box: Vec::new(),
    }
}

pub(crate) fn unknown(program: &Program, why: &Unknown, snapshot: &Snapshot) -> Reason {
    let (kind, message, span, help) = match why {
        Unknown::OutOfTime => return exhausted(Some(program), Limit::Time, snapshot),
        Unknown::OutOfWork => return exhausted(Some(program), Limit::Work, snapshot),
        Unknown::Obstacle(obstacle, span) => {
            let (kind, help) = match obstacle {
                Obstacle::Unsupported(_) => (
                    ReasonKind::Unsupported,
                    "give every file of the program, rewrite this, or replace a function with --stub",
                ),
                Obstacle::LostTrack(_) => (
                    ReasonKind::LostTrack,
                    "add --property undefined to get the inputs that lead here",
                ),
                Obstacle::CallDepth | Obstacle::Memory => (
                    ReasonKind::TooLarge,
                    "narrow the inputs that decide this size",
                ),
            };
            (kind, obstacle.to_string(), Some(span), help)
        }
        Unknown::NotReplayed(span) => (
            ReasonKind::NotReplayed,
            "a failure here seems possible, but running the program did not reproduce it".into(),
            Some(span),
            "it may depend on addresses or on uninitialized memory: try --property undefined",
        ),
        Unknown::Unbounded(span) => (
            ReasonKind::Unbounded,
            "this loop or recursion can go on for longer than can be unwound".into(),
            Some(span),
            "bound its length with an assumption or a --range",
        ),
        Unknown::MayNotEnd(span) => (
            ReasonKind::Unbounded,
            "it was not shown that this loop ends".into(),
            Some(span),
            "--property termination gives that proof all the time there is",
        ),
        Unknown::GaveUp(reason) => (
            ReasonKind::GaveUp,
            reason.clone(),
            None,
            "try another --engine or --solver, or none",
        ),
    };
    let place = span.map(|&span| Place::new(program, span));
    let diagnostic = Diagnostic::advice(message, help).at(place);
    Reason { kind, diagnostic }
}

/// A sentence for each line on which a failure needs a choice.
fn needed_choices(program: &Program, run: &Violation) -> Vec<String> {
    let needed = run.choices.iter().filter_map(|choice| {
        let file = &program.sources[choice.user_span.file];
        Some((
            &file.path,
            file.locate(choice.user_span.focus).line,
            choice.departure()?,
        ))
    });
    let note = |(path, line, kind): (&std::path::PathBuf, _, BuildChoice)| {
        format!(
            "these inputs fail once {} line {line} of {}",
            kind.condition(),
            path.display()
        )
    };
    BTreeSet::from_iter(needed).into_iter().map(note).collect()
}
