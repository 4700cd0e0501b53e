//! Results as a compiler would print them. The text is styled; strip that where it is not wanted.

use crate::{Counterexample, Diagnostic, Excerpt, Number, Place, Verdict, Verification};
use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The most rows of a list that are shown; the JSON has them all.
const MAX_ROWS: usize = 24;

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
        paragraphs.extend(
            faults
                .into_iter()
                .flat_map(crate::terminal_faults::paragraphs),
        );
    }
    paragraphs.extend(
        result
            .verdict
            .reason()
            .map(|reason| diagnostic(Level::NOTE, reason)),
    );
    paragraphs.extend(
        result
            .warnings
            .iter()
            .map(|warning| diagnostic(Level::WARNING, warning)),
    );
    let checks = result.results.iter().map(|check| {
        let reason = check.verdict.reason().map_or("", |reason| &reason.message);
        vec![
            check.verdict.kind().word().into(),
            check.property.name().into(),
            check.place.to_string(),
            reason.into(),
        ]
    });
    paragraphs.extend(table("checks", checks.collect()));
    paragraphs.extend(table(
        "assuming",
        result
            .assumptions
            .iter()
            .map(|text| vec![text.clone()])
            .collect(),
    ));
    paragraphs.extend(
        result
            .harness
            .iter()
            .map(|path| format!("harness written to {}", plain(path))),
    );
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
    paragraphs.extend(table("time", times.collect()));
    let documents = [("report", &result.report), ("SARIF", &result.sarif)].into_iter();
    let written = documents
        .filter_map(|(kind, path)| Some(format!("{kind} written to {}", plain(path.as_ref()?))));
    paragraphs.extend(written.reduce(|all, line| all + "\n" + &line));
    paragraphs.join("\n\n") + "\n"
}

/// Text with no character that a terminal would act on.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn headline(result: &Verification) -> String {
    let Verification { engine, checks, .. } = result;
    let properties = plain(&result.properties.join(", "));
    let (colour, summary) = match result.verdict.kind() {
        Verdict::Safe => {
            let checks = if *checks == 1 {
                "1 check".into()
            } else {
                format!("{checks} checks")
            };
            (
                AnsiColor::Green,
                format!(": {checks} proved ({properties}), by the {engine} engine"),
            )
        }
        Verdict::Unsafe => (
            AnsiColor::Red,
            format!(": a failing run was found by the {engine} engine"),
        ),
        Verdict::Unknown => (AnsiColor::Yellow, String::new()),
    };
    let style = colour.on_default().bold();
    format!("{style}{}{style:#}{summary}", result.verdict.kind().word())
}

pub(crate) fn group<'a>(
    level: Level<'a>,
    title: &str,
    id: Option<&'a str>,
    place: Option<&'a Place>,
) -> Group<'a> {
    let title = level.primary_title(plain(title));
    let group = Group::with_title(match id {
        Some(id) => title.id(id),
        None => title,
    });
    let Some(Place {
        file,
        line,
        column,
        excerpt,
    }) = place
    else {
        return group;
    };
    // The heading gives the column of the primary mark, which is an expression's operator.
    let Excerpt { text, marked } = excerpt;
    let focus = Excerpt::at_column(text.clone(), *column).marked;
    let (primary, around) = match marked.start < focus.start && focus.end <= marked.end {
        true => (
            focus.clone(),
            [marked.start..focus.start, focus.end..marked.end],
        ),
        false => (focus.start..marked.end.max(focus.end), [0..0, 0..0]),
    };
    let around = around.into_iter().filter(|part| !part.is_empty());
    let snippet = Snippet::source(&**text)
        .path(plain(file))
        .line_start(*line as usize);
    let snippet = snippet.annotation(AnnotationKind::Primary.span(primary));
    group.element(snippet.annotations(around.map(|part| AnnotationKind::Context.span(part))))
}

pub(crate) fn diagnostic(level: Level, diagnostic: &Diagnostic) -> String {
    let help = diagnostic
        .help
        .iter()
        .map(|help| Level::HELP.message(plain(help)));
    Renderer::styled().render(&[
        group(level, &diagnostic.message, None, diagnostic.place.as_ref()).elements(help),
    ])
}

fn counterexample(run: &Counterexample) -> Vec<String> {
    let violation = &run.violation;
    let calls = violation
        .calls
        .iter()
        .map(|call| vec![format!("in `{}`, called at {}", call.function, call.place)]);
    let notes = abridged(calls.collect())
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
    let inputs = run
        .inputs
        .iter()
        .map(|input| row(format!("{} {}", input.ty, input.name), &input.value));
    let choices = run.choices.iter().map(|choice| {
        row(
            format!("{} at {}", choice.reason, choice.place),
            &choice.value,
        )
    });
    let tables = [
        table("inputs", abridged(inputs.collect())),
        table("choices", abridged(choices.collect())),
    ];
    std::iter::once(Renderer::styled().render(&[failure]))
        .chain(tables.into_iter().flatten())
        .collect()
}

/// The first and last rows of a long list.
pub(crate) fn abridged(mut rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
    if rows.len() > MAX_ROWS {
        let hidden = MAX_ROWS / 2..rows.len() - MAX_ROWS / 2;
        let note = format!("... {} more, which --json lists", hidden.len());
        rows.splice(hidden, [vec![note]]);
    }
    rows
}

/// Aligned rows under a heading, if there are any.
pub(crate) fn table(heading: &str, rows: Vec<Vec<String>>) -> Option<String> {
    let columns = rows.iter().map(Vec::len).max()?;
    let width = |column: usize| {
        let cells = rows
            .iter()
            .filter(|row| row.len() == columns)
            .map(|row| row[column].chars().count());
        cells.max().unwrap_or(0).min(200)
    };
    let widths: Vec<_> = (0..columns).map(width).collect();
    let bold = Style::new().bold();
    let mut text = format!("{bold}{heading}:{bold:#}");
    for row in &rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{:width$}", plain(cell)));
        text += "\n  ";
        text += cells.collect::<Vec<_>>().join(" ").trim_end();
    }
    Some(text)
}
