//! What a result says when a limit has ended the work.

use fpverify_cfa::Program;
use fpverify_report::{Conclusion, Diagnostic, Place, Reason, ReasonKind, Verification};
use fpverify_solver::{Cost, Snapshot};

/// What ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The wall time.
    Time,
    /// The counted work.
    Work,
    /// The memory.
    Memory,
}

/// Says what ran out and on what. There is no program while it is being compiled.
pub(crate) fn exhausted(program: Option<&Program>, limit: Limit, snapshot: &Snapshot) -> Reason {
    let (resource, option) = names(limit);
    let (cause, span) = match (program, snapshot.costliest, snapshot.bound) {
        (None, ..) => (" while compiling the program".into(), None),
        (_, Some(Cost::Loop(span)), Some(bound)) => (
            format!("; this loop or recursion cost the most, and had not ended at bound {bound}"),
            Some(span),
        ),
        (_, Some(Cost::Loop(span)), None) => {
            ("; this loop or recursion cost the most".into(), Some(span))
        }
        (_, Some(Cost::Operation(span)), _) => {
            ("; this operation cost the most".into(), Some(span))
        }
        (_, None, _) => (String::new(), None),
    };
    let kind = match limit {
        Limit::Time => ReasonKind::OutOfTime,
        Limit::Work => ReasonKind::OutOfWork,
        Limit::Memory => ReasonKind::OutOfMemory,
    };
    let help = format!("raise {option}, narrow the inputs, or verify a part with --function");
    let place = program.zip(span).map(|(it, span)| Place::new(it, span));
    let diagnostic = Diagnostic::advice(format!("out of {resource}{cause}"), help).at(place);
    Reason { kind, diagnostic }
}

/// A verdict that stands, with a word on the work after it that a limit has ended.
pub(crate) fn cut_short(
    mut result: Verification,
    limit: Limit,
    is_localizing: bool,
) -> Verification {
    let (resource, option) = names(limit);
    let work = match is_localizing {
        true => "localizing",
        false => "the work after the verdict",
    };
    if let (Conclusion::Unsafe { localization, .. }, true) = (&mut result.verdict, is_localizing) {
        localization.get_or_insert_default().out_of_time = true;
    }
    let message = format!("{work} was cut short: out of {resource}");
    let warning = Diagnostic::advice(message, format!("raise {option}"));
    result.warnings.push(warning);
    result
}

/// What has run out, and the option that gives more of it.
fn names(limit: Limit) -> (&'static str, &'static str) {
    match limit {
        Limit::Time => ("time", "--timeout"),
        Limit::Work => ("work", "--work"),
        Limit::Memory => ("memory", "--memory"),
    }
}
