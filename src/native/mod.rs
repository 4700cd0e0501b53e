//! Reproduces a counterexample with the real compiler.

mod call;
mod harness;
mod recipe;
mod run;

use crate::verify::Session;
use crate::write_output;
use fpverify_cfa::RoundingMode;
use fpverify_interpreter::Violation;
use fpverify_report::{Diagnostic, Verification};
use recipe::Recipe;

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
        result.native = Some(
            session
                .monitor
                .timed("native", || run::confirm(session.monitor, &recipe, &text)),
        );
    }
}
