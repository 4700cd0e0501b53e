//! Describes a verdict as a witness.

use super::{constraint, text};
use crate::files::read_text;
use crate::verify::{Session, follow, script};
use crate::{Error, Monitor, PropertyChoice, Request};
use fpverify_cfa::work::{Budget, Work};
use fpverify_cfa::{
    CType, Check, Indeterminate, Program, RoundingMode, Sites, Sort, SourceFile, Span, Value,
};
use fpverify_interpreter::{ChoiceMade, InputRead, Machine, Oracle, Scripted, Setup, Violation};
use fpverify_report::Verdict;
use fpverify_svcomp::witness::{self as witness, Constraint, InputFile, Location, RESULT, Witness};

/// The work of running a failure again, to learn the order of its inputs and choices.
const ORDERING: Work = Work::millis(1000);

/// The witness of the monitor's verification. An unknown verdict has none.
pub fn witness(request: &Request, monitor: &Monitor) -> Result<Option<Witness>, Error> {
    let state = monitor.state();
    let is_decided = (state.settled.as_ref()).is_some_and(|it| it.verdict != Verdict::Unknown);
    let (Some(prepared), true) = (state.prepared.clone(), is_decided) else {
        return Ok(None);
    };
    let failure = state.failure.clone();
    drop(state);
    let session = &Session {
        request,
        prepared: &prepared,
        monitor,
    };
    let (program, run) = (&prepared.program, failure.as_ref().map(|(run, _)| &**run));
    let is_compiled = |source: &&SourceFile| match &request.files[..] {
        // The compile commands have named them.
        [] => (source.path.extension()).is_some_and(|ending| ending == "c" || ending == "i"),
        named => named.contains(&source.path),
    };
    let files = program.sources.iter().filter(is_compiled);
    let files = files.map(|source| InputFile::new(&source.path, &source.text));
    Ok(Some(Witness {
        files: files.collect(),
        specification: specification(session, run)?,
        is_32_bit: program.target().pointer_width() == 32,
        violation: (failure.as_ref()).map(|(run, rounding)| violation(session, *rounding, run)),
    }))
}

/// The property in SV-COMP's terms, or by our names where it has no such terms.
fn specification(session: &Session, run: Option<&Violation>) -> Result<String, Error> {
    let check = |formula| format!("CHECK( init(main()), LTL(G ! {formula}) )");
    let properties = &session.request.properties[..];
    Ok(match (properties, run.map(|run| run.site.check)) {
        ([PropertyChoice::File(path)], _) => read_text(path)?.trim().into(),
        (_, Some(Check::ErrorCall)) => check("call(reach_error())"),
        (_, Some(Check::SignedOverflow | Check::DivisionOverflow)) => check("overflow"),
        _ => session.prepared.selection.names.join(", "),
    })
}

/// Follows a script, and notes for each question whether it was for an input.
struct Interleaving(Scripted, Vec<bool>);

impl Oracle for Interleaving {
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value> {
        self.1.push(true);
        self.0.input(sort, span)
    }

    fn choice(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Option<Value> {
        self.1.push(false);
        self.0.choice(sort, reason, span)
    }
}

fn violation(session: &Session, rounding: RoundingMode, run: &Violation) -> witness::Violation {
    let program = &session.prepared.program;
    let mut inputs = run.inputs.iter().map(|read| of_input(program, read));
    let mut choices = run.choices.iter().map(|made| of_choice(program, made));
    let mut constraints = Vec::new();
    if !run.inputs.is_empty() && !run.choices.is_empty() {
        let task = session.prepared.task(rounding, Sites::ALL);
        let oracle = Interleaving(script(run).into_oracle(), Vec::new());
        let mut machine = Machine::new(task, Setup::default(), oracle);
        follow(&mut machine, &Budget::new(ORDERING));
        for &is_input in &machine.oracle_mut().1 {
            constraints.extend(if is_input {
                inputs.next()
            } else {
                choices.next()
            });
        }
    }
    constraints.extend(inputs.chain(choices));
    // A validator wants the failing call itself, even inside `__VERIFIER_assert`.
    let path = &program.sources[run.span.file].path;
    let target = match session.request.files.contains(path) {
        true => run.span,
        false => run.site.span,
    };
    witness::Violation {
        constraints,
        other_waypoints: 0,
        target: Some(location(program, target, target.start)),
    }
}

fn location(program: &Program, span: Span, offset: u32) -> Location {
    let file = &program.sources[span.file];
    let place = file.locate(offset);
    Location {
        file: Some(file.path.display().to_string()),
        line: place.line,
        column: Some(place.column),
    }
}

fn of_input(program: &Program, read: &InputRead) -> Constraint {
    let signed = matches!(program.types[read.ty], CType::Int { signed: true, .. });
    let source = text(program, read.span);
    let callee = source.strip_suffix(')').and_then(|call| {
        let name = call.trim_end().strip_suffix('(')?.trim_end();
        let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name.then(|| name.to_string())
    });
    // The format places a call's result at its closing parenthesis.
    let (subject, offset) = match callee {
        Some(_) => (RESULT, read.span.end - 1),
        None => (&*read.name, read.span.start),
    };
    Constraint {
        location: location(program, read.span, offset),
        expression: constraint::write(subject, read.value, signed),
        callee,
    }
}

fn of_choice(program: &Program, made: &ChoiceMade) -> Constraint {
    Constraint {
        location: location(program, made.span, made.span.start),
        expression: constraint::write(&super::subject(program, made.span), made.value, true),
        callee: None,
    }
}
