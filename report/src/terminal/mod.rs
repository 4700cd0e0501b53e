//! Results as a compiler would print them. The text is styled; strip that where it is not wanted.

pub(crate) mod faults;
mod parts;

pub(crate) use parts::{
    abridged, badged, coloured, column, diagnostic, group, note, note_at, plain, table, written,
};

use crate::{CheckProgress, Counterexample, Diagnostic, Number, Verdict, Verification};
use annotate_snippets::{Level, Renderer};

/// A refusal: bad usage or bad input.
pub fn render_error(error: &Diagnostic) -> String {
    diagnostic(Level::ERROR, error) + "\n"
}

/// A warning that belongs to no verdict.
pub fn render_warning(warning: &Diagnostic) -> String {
    diagnostic(Level::WARNING, warning) + "\n"
}

/// A verdict with all that belongs to it.
pub fn render_verification(result: &Verification) -> String {
    let mut paragraphs = vec![headline(result)];
    for (run, faults) in result.failures() {
        paragraphs.extend(counterexample(run));
        let explain = |found| self::faults::paragraphs(found, result.tests.is_some());
        paragraphs.extend(faults.into_iter().flat_map(explain));
    }
    paragraphs.extend(result.verdict.reason().map(note));
    let warnings = result.warnings.iter();
    paragraphs.extend(warnings.map(|it| diagnostic(Level::WARNING, it)));
    let checks = result.results.iter().map(|check| {
        let remark = if check.never_reached {
            "never reached"
        } else {
            ""
        };
        let reason = check
            .verdict
            .reason()
            .map_or(remark, |reason| &reason.message);
        vec![
            check.verdict.kind().word().into(),
            check.property.name().into(),
            check.place.to_string(),
            reason.into(),
        ]
    });
    paragraphs.extend(table("checks", checks));
    for (heading, proved) in [("open", false), ("proved, if the open checks hold", true)] {
        let row = |check: &CheckProgress| {
            let operands = check.operands.join("; ");
            let known = if operands.is_empty() {
                operands
            } else {
                format!("operands: {operands}")
            };
            vec![check.property.name().into(), check.place.to_string(), known]
        };
        let checks = result
            .progress
            .iter()
            .filter(|check| check.proved == proved);
        paragraphs.extend(table(heading, abridged(checks.map(row))));
    }
    for invariant in &result.invariants {
        let heading = format!(
            "invariant of the loop at {}, from iteration {} on",
            plain(&invariant.place.to_string()),
            invariant.from_iteration
        );
        paragraphs.extend(table(&heading, abridged(column(&invariant.conjuncts))));
    }
    paragraphs.extend(table("assuming", column(&result.assumptions)));
    paragraphs.extend(written(&[("harness", &result.harness)]));
    paragraphs.extend(result.native.iter().map(|native| {
        let outcome = if native.confirmed {
            "confirmed"
        } else {
            "not confirmed"
        };
        format!("{outcome} natively: {}", plain(&native.detail))
    }));
    let times = result.stats.iter().map(|time| {
        vec![
            time.stage.clone(),
            format!("{:9.3} ms", time.seconds * 1e3),
            format!("work {:.6}", time.work),
        ]
    });
    paragraphs.extend(table("time", times));
    let documents = [("report", &result.report), ("SARIF", &result.sarif)];
    paragraphs.extend(written(&documents));
    paragraphs.join("\n\n") + "\n"
}

fn headline(result: &Verification) -> String {
    let Verification { engine, checks, .. } = result;
    let properties = plain(&result.properties.join(", "));
    let verdict = result.verdict.kind();
    let summary = match verdict {
        Verdict::Safe => {
            let dead = result.results.iter().filter(|it| it.never_reached).count();
            let checks = match checks.saturating_sub(dead) {
                1 => "1 check proved".into(),
                checks => format!("{checks} checks proved"),
            };
            let dead = if dead > 0 {
                format!(", {dead} never reached")
            } else {
                String::new()
            };
            format!(": {checks}{dead} ({properties}), by the {engine} engine")
        }
        Verdict::Unsafe => format!(": a failing run was found by the {engine} engine"),
        Verdict::Unknown => String::new(),
    };
    let summary = result.tests.map_or(summary, |tests| format!(": {tests}"));
    coloured(verdict.tone(), verdict.word()) + &summary
}

pub(crate) fn counterexample(run: &Counterexample) -> Vec<String> {
    let violation = &run.violation;
    let calls = violation
        .calls
        .iter()
        .map(|call| vec![format!("in `{}`, called at {}", call.function, call.place)]);
    let notes = abridged(calls)
        .into_iter()
        .flatten()
        .chain(run.notes.iter().cloned());
    let failure = group(
        Level::ERROR,
        &violation.message,
        Some(violation.property.name()),
        Some(&violation.place),
    )
    .elements(notes.map(|note| Level::NOTE.message(plain(&note))));
    let row = |name: String, value: &Number| {
        let exact = value.bits.as_ref().unwrap_or(&value.hex);
        vec![name, format!("= {}", value.decimal), format!("({exact})")]
    };
    let inputs = run.rows().into_iter();
    let inputs = inputs.map(|it| row(format!("{} {}", it.input.ty, it.label()), &it.input.value));
    let choices = run.choices.iter().map(|choice| {
        row(
            format!("{} at {}", choice.reason, choice.place),
            &choice.value,
        )
    });
    let tables = [
        table("inputs", abridged(inputs)),
        table("choices", abridged(choices)),
    ];
    std::iter::once(Renderer::styled().render(&[failure]))
        .chain(tables.into_iter().flatten())
        .collect()
}
