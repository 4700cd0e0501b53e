//! Reproduces a counterexample with the real compiler.

mod call;
mod harness;
mod recipe;
mod run;

use crate::verify::Session;
use crate::{Error, PropertyChoice, Request};
use fpverify_cfa::{Program, RoundingMode};
use fpverify_dynamic::Violation;
use fpverify_report::{Diagnostic, Verification};
use recipe::Recipe;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Fails if `output` is, under any name, a file that the verification read.
pub(crate) fn refuse_to_overwrite(
    output: &Path,
    request: &Request,
    program: &Program,
) -> Result<(), Error> {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let property_files = request.properties.iter().filter_map(|choice| match choice {
        PropertyChoice::File(path) => Some(path),
        PropertyChoice::Named(_) => None,
    });
    let sources = program.sources.iter().map(|source| &source.path);
    let mut inputs = request
        .files
        .iter()
        .chain(&request.compile.compile_commands)
        .chain(property_files)
        .chain(sources);
    match identity(output) {
        Some(output_file) if inputs.any(|input| identity(input) == Some(output_file)) => {
            Err(Error::Overwrite(output.into()))
        }
        _ => Ok(()),
    }
}

/// Writes the harness and runs it, as far as the request asks. The verdict stands either way.
pub(crate) fn reproduce(
    session: &Session,
    run: &Violation,
    rounding: RoundingMode,
    result: &mut Verification,
) {
    let request = session.request;
    if request.harness.is_none() && !request.confirm_native {
        return;
    }
    let recipe = Recipe::new(session, run, rounding);
    let text = harness::write(session, run, &recipe);
    if let Some(path) = &request.harness {
        match std::fs::write(path, &text) {
            Ok(()) => result.harness = Some(path.display().to_string()),
            Err(error) => result
                .warnings
                .push(Error::Write(path.clone(), error).diagnostic()),
        }
        let doubts = recipe
            .doubts
            .iter()
            .map(|doubt| format!("the harness may not fail: {doubt}"));
        result.warnings.extend(doubts.map(|message| Diagnostic {
            message,
            ..Diagnostic::default()
        }));
        session.monitor.state().settled = Some(result.clone());
    }
    if request.confirm_native {
        result.native = Some(
            session
                .monitor
                .timed("native", || run::confirm(session.monitor, &recipe, &text)),
        );
    }
}
