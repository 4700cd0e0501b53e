//! Reproduces a counterexample with the real compiler.

use crate::prepare::Prepared;
use crate::verify::Session;
use crate::{Monitor, Request};
use fpverify_cfa::RoundingMode;
use fpverify_harness::{self as harness, Failure, Recipe};
use fpverify_interpreter::Violation;
use fpverify_report::number::show;
use fpverify_report::{Diagnostic, Native};
use std::path::Path;
use std::time::Instant;

/// A C file that gives a program its failing inputs.
#[derive(Clone, Debug)]
pub struct Harness {
    /// Its content. The first comment has the command that builds it.
    pub text: String,
    /// Why the compiled program may not fail.
    pub warnings: Vec<Diagnostic>,
}

/// The harness of the failure that the monitor's verification has found, if it has found one.
/// `name` is what the command in it calls the file.
pub fn harness(request: &Request, monitor: &Monitor, name: &Path) -> Option<Harness> {
    let prepared = monitor.state().prepared.clone()?;
    let (run, rounding) = monitor.state().failure.clone()?;
    let failure = failure(request, &prepared, &run, rounding);
    let recipe = Recipe::new(&failure);
    let warning = |doubt| Diagnostic::new(format!("the harness may not fail: {doubt}"));
    let text = harness::write(&failure, &recipe, name);
    Some(Harness {
        text: fpverify_system::output::seal_harness(&text),
        warnings: recipe.doubts.iter().map(warning).collect(),
    })
}

/// Builds the program with its harness, and runs it. The verdict stands either way.
pub(crate) fn confirm(session: &Session, run: &Violation, rounding: RoundingMode) -> Native {
    let failure = failure(session.request, session.prepared, run, rounding);
    let recipe = Recipe::new(&failure);
    let text = harness::write(&failure, &recipe, Path::new("harness.c"));
    let deadline = Instant::now() + session.monitor.remaining();
    (session.monitor).timed("native", || harness::confirm(&recipe, &text, deadline))
}

fn failure<'a>(
    request: &'a Request,
    prepared: &'a Prepared,
    run: &'a Violation,
    rounding: RoundingMode,
) -> Failure<'a> {
    Failure {
        files: &request.files,
        compile: &request.compile,
        preparation: &prepared.preparation,
        program: &prepared.program,
        entry: &prepared.entry,
        undefined: &prepared.undefined,
        run,
        rounding,
        decimal: |value, is_signed| show(value, is_signed).decimal,
    }
}
