//! Puts what the engines found into the terms of a report.

use crate::number::show;
use crate::prepare::Prepared;
use crate::{Limit, rounding_name};
use fpverify_cfa::{
    CType, Check, Indeterminate, Program, RoundingMode, SourceFile, Span, TypeId, Value,
};
use fpverify_interpreter::{Obstacle, Violation};
use fpverify_report::{
    self as report, Call, Choice, Counterexample, Diagnostic, Excerpt, Input, Place, SourceText,
};
use fpverify_solver::{Cost, Snapshot, Unknown};
use std::collections::BTreeSet;

/// A span's line and column, without its text.
fn position(program: &Program, span: Span) -> Place {
    let file = &program.sources[span.file];
    let location = file.locate(span.focus);
    Place {
        file: file.path.display().to_string(),
        line: location.line,
        column: location.column,
        excerpt: Excerpt::default(),
    }
}

pub(crate) fn place(program: &Program, span: Span) -> Place {
    let (place, file) = (position(program, span), &program.sources[span.file]);
    let text = file.line(place.line);
    let offset = |byte: u32| file.line_before(place.line, byte).len();
    let (from, to) = (offset(span.start), offset(span.end));
    let indent = text.len() - text.trim_start().len();
    let marked = from.max(indent).min(to)..to;
    Place {
        excerpt: Excerpt { text, marked },
        ..place
    }
}

pub(crate) fn source(file: &SourceFile) -> SourceText {
    SourceText {
        path: file.path.display().to_string(),
        text: file.text.clone(),
    }
}

pub(crate) fn input(program: &Program, name: &str, ty: TypeId, value: Value) -> Input {
    let (ty, signed) = match program.types[ty] {
        CType::Int { name, signed, .. } => (name, signed),
        CType::Float { name, .. } => (name, true),
        CType::Bool => ("_Bool", false),
        _ => ("void *", false),
    };
    Input {
        name: name.into(),
        ty,
        value: show(value, signed),
    }
}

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
        place: position(program, call),
    });
    let inputs = run.inputs.iter();
    let inputs = inputs.map(|read| input(program, &read.name, read.ty, read.value));
    let is_fusion = |reason| reason == Indeterminate::Contraction;
    let made = || {
        run.choices
            .iter()
            .filter(|choice| !is_fusion(choice.reason) || choice.value.is_true())
    };
    let choices = made().map(|choice| Choice {
        reason: match choice.reason {
            Indeterminate::Uninitialized => "uninitialized value",
            Indeterminate::BadCast => "cast out of range",
            Indeterminate::BadShift => "shift by too much",
            Indeterminate::MissingReturn => "missing return value",
            Indeterminate::Library | Indeterminate::Text => "library result",
            Indeterminate::Contraction => "fused product",
        },
        place: position(program, choice.user_span),
        value: show(choice.value, !is_fusion(choice.reason)),
    });

    let mut notes = Vec::new();
    if rounding != RoundingMode::NearestEven {
        notes.push(format!(
            "the run starts in rounding mode `{}`",
            rounding_name(rounding)
        ));
    }
    let fused = made()
        .filter(|choice| is_fusion(choice.reason))
        .map(|choice| position(program, choice.span));
    let lines: BTreeSet<_> = fused.map(|place| (place.file, place.line)).collect();
    notes.extend(lines.iter().map(|(file, line)| {
        format!("these inputs fail once the compiler fuses line {line} of {file}")
    }));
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
            property: check.property().name(),
            message: check.failure(),
            place: place(program, run.site.span),
            calls: calls.collect(),
        },
        inputs: inputs.collect(),
        choices: choices.collect(),
        rounding: rounding_name(rounding),
        notes,
    }
}

pub(crate) fn unknown(program: &Program, why: &Unknown, snapshot: &Snapshot) -> Diagnostic {
    let (message, span, help) = match why {
        Unknown::OutOfTime => return exhausted(Some(program), Limit::Time, snapshot),
        Unknown::OutOfWork => return exhausted(Some(program), Limit::Work, snapshot),
        Unknown::Obstacle(obstacle, span) => {
            let help = match obstacle {
                Obstacle::Unsupported(_) => {
                    "give every file of the program, rewrite this, or replace a function with --stub"
                }
                Obstacle::LostTrack(_) => {
                    "add --property undefined to get the inputs that lead here"
                }
                Obstacle::CallDepth | Obstacle::Memory => "narrow the inputs that decide this size",
            };
            (obstacle.to_string(), Some(span), help)
        }
        Unknown::NotReplayed(span) => (
            "a failure here seems possible, but running the program did not reproduce it".into(),
            Some(span),
            "it may depend on addresses or on uninitialized memory: try --property undefined",
        ),
        Unknown::Unbounded(span) => (
            "this loop or recursion can go on for longer than can be unwound".into(),
            Some(span),
            "bound its length with an assumption or a --range",
        ),
        Unknown::GaveUp(reason) => (
            reason.clone(),
            None,
            "try another --engine or --solver, or none",
        ),
    };
    Diagnostic {
        message,
        place: span.map(|&span| place(program, span)),
        help: Some(help.into()),
    }
}

/// Says what ran out and on what. There is no program while it is being compiled.
pub(crate) fn exhausted(
    program: Option<&Program>,
    limit: Limit,
    snapshot: &Snapshot,
) -> Diagnostic {
    let (resource, option) = match limit {
        Limit::Time => ("time", "--timeout"),
        Limit::Work => ("work", "--work"),
        Limit::Memory => ("memory", "--memory"),
    };
    let (cause, span) = match (program, snapshot.costliest, snapshot.bound) {
        (None, ..) => (" while compiling the program".into(), None),
        (_, Some(Cost::Loop(span)), Some(bound)) => (
            format!("; this loop cost the most, and had not ended at bound {bound}"),
            Some(span),
        ),
        (_, Some(Cost::Loop(span)), None) => ("; this loop cost the most".into(), Some(span)),
        (_, Some(Cost::Operation(span)), _) => {
            ("; this operation cost the most".into(), Some(span))
        }
        (_, None, _) => (String::new(), None),
    };
    Diagnostic {
        message: format!("out of {resource}{cause}"),
        place: program
            .zip(span)
            .map(|(program, span)| place(program, span)),
        help: Some(format!(
            "raise {option}, narrow the inputs, or verify a part with --function"
        )),
    }
}
