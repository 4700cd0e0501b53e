//! Describes a failing run as a witness does.

use super::constraint::{self, subject, text};
use super::model::{self as witness, Constraint, Location, RESULT};
use super::statements::{Receiver, Statements};
use fpverify_cfa::work::{Budget, Work};
use fpverify_cfa::{Indeterminate, Program, Sort, Span, Task, Value};
use fpverify_interpreter::{ChoiceMade, InputRead, Machine, Oracle, Scripted, Setup, Violation};
use std::path::PathBuf;

/// The work of running a failure again, to learn the order of its inputs and choices.
const ORDERING: Work = Work::millis(1000);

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

/// The inputs and choices of a failing run, in order, and where it fails. `files` are those that
/// the user has named.
pub fn record(task: Task, run: &Violation, files: &[PathBuf]) -> witness::Violation {
    let program = task.program;
    let statements = &Statements::of(program);
    let mut inputs = run
        .inputs
        .iter()
        .map(|read| of_input(program, statements, read));
    let mut choices = run
        .choices
        .iter()
        .map(|made| vec![of_choice(program, statements, made)]);
    let mut constraints = Vec::new();
    if !run.inputs.is_empty() && !run.choices.is_empty() {
        let oracle = Interleaving(run.script().into_oracle(), Vec::new());
        let mut machine = Machine::new(task, Setup::default(), oracle);
        machine.run_within(&Budget::new(ORDERING));
        for &is_input in &machine.oracle_mut().1 {
            let next = if is_input {
                inputs.next()
            } else {
                choices.next()
            };
            constraints.extend(next.into_iter().flatten());
        }
    }
    constraints.extend(inputs.chain(choices).flatten());
    // A validator wants the failing call itself, even inside `__VERIFIER_assert`.
    let path = &program.sources[run.span.file].path;
    let target = match files.contains(path) {
        true => run.span,
        false => run.site.span,
    };
    witness::Violation {
        constraints,
        other_waypoints: 0,
        target: Some(location(
            program,
            target,
            statements.full_expression_start(target),
        )),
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

fn of_input(program: &Program, statements: &Statements, read: &InputRead) -> Vec<Constraint> {
    let signed = program.types.is_signed(read.ty);
    let source = text(program, read.span);
    let callee = source.strip_suffix(')').and_then(|call| {
        let name = call.trim_end().strip_suffix('(')?.trim_end();
        let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name.then(|| name.to_string())
    });
    // The format places a call's result at its closing parenthesis.
    let (subject, offset) = match callee {
        Some(_) => (RESULT, read.span.end - 1),
        None => (&*read.name, statements.statement_start(read.span)),
    };
    let mut all = vec![Constraint {
        location: location(program, read.span, offset),
        expression: constraint::write(subject, read.value, signed),
        callee,
    }];
    // Format 2.0 cannot say that a call gives a NaN, but it can say that a variable holds one.
    if read.value.sort().format().is_some()
        && read.value.is_nan()
        && let Some(Receiver {
            name,
            next: Some(next),
        }) = statements.receiver(read.span)
    {
        all.push(Constraint {
            location: location(program, next, next.start),
            expression: constraint::write(&name, read.value, signed),
            callee: None,
        });
    }
    all
}

fn of_choice(program: &Program, statements: &Statements, made: &ChoiceMade) -> Constraint {
    Constraint {
        location: location(program, made.span, statements.statement_start(made.span)),
        expression: constraint::write(&subject(program, made.span), made.value, true),
        callee: None,
    }
}
