//! Reproduces a counterexample with the real compiler.

use crate::number::show;
use crate::verify::Session;
use crate::write_output;
use fpverify_cfa::RoundingMode;
use fpverify_harness::{self as harness, Failure, Recipe};
use fpverify_interpreter::Violation;
use fpverify_report::{Diagnostic, Verification};
use std::path::Path;
use std::time::Instant;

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
    let prepared = session.prepared;
    let failure = Failure {
        files: &request.files,
        compile: &request.compile,
        preparation: &prepared.preparation,
        program: &prepared.program,
        entry: &prepared.entry,
        undefined: &prepared.undefined,
        run,
        rounding,
        decimal: |value, is_signed| show(value, is_signed).decimal,
    };
    let recipe = Recipe::new(&failure);
    let path = request.harness.as_deref();
    let text = harness::write(&failure, &recipe, path.unwrap_or(Path::new("harness.c")));
    if let Some(path) = &request.harness {
        match write_output(path, text.as_bytes(), &session.monitor.inputs(request)) {
            Ok(()) => result.harness = Some(path.display().to_string()),
            Err(error) => result.warnings.push(error.diagnostic()),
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
        let deadline = Instant::now() + session.monitor.remaining();
        result.native = Some(
            session
                .monitor
                .timed("native", || harness::confirm(&recipe, &text, deadline)),
        );
    }
}
