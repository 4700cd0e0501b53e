//! The pieces that every command's text is made of.

use crate::html::Tone;
use crate::{Diagnostic, Excerpt, Place};
use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The most rows of a list that are shown; the JSON has them all.
const MAX_ROWS: usize = 24;

/// Text with no character that a terminal would act on.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// The word for a result, in bold and in its colour.
pub(crate) fn coloured(tone: Tone, word: &str) -> String {
    let colour = match tone {
        Tone::Good => AnsiColor::Green,
        Tone::Warn => AnsiColor::Yellow,
        Tone::Bad => AnsiColor::Red,
        Tone::Accent => AnsiColor::Cyan,
        Tone::Muted => AnsiColor::BrightBlack,
    };
    let style = colour.on_default().bold();
    format!("{style}{word}{style:#}")
}

/// A result's word in its colour, and then the result in one sentence.
pub(crate) fn badged((tone, word): (Tone, &str), summary: &str) -> String {
    format!("{}: {}", coloured(tone, word), plain(summary))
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

pub(crate) fn note(note: &Diagnostic) -> String {
    diagnostic(Level::NOTE, note)
}

/// A note on a place in the source.
pub(crate) fn note_at(place: &Place, text: &str) -> String {
    Renderer::styled().render(&[group(Level::NOTE, text, None, Some(place))])
}

/// A line for each kind of document that has a path, if any has.
pub(crate) fn written(documents: &[(&str, &Option<String>)]) -> Option<String> {
    let lines = documents
        .iter()
        .filter_map(|(kind, path)| Some(format!("{kind} written to {}", plain(path.as_ref()?))));
    lines.reduce(|all, line| all + "\n" + &line)
}

/// Rows of one cell each.
pub(crate) fn column(cells: &[String]) -> impl Iterator<Item = Vec<String>> {
    cells.iter().map(|cell| vec![cell.clone()])
}

/// The first and last rows of a long list.
pub(crate) fn abridged(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    let mut rows = Vec::from_iter(rows);
    if rows.len() > MAX_ROWS {
        let hidden = MAX_ROWS / 2..rows.len() - MAX_ROWS / 2;
        let note = format!("... {} more, which --json lists", hidden.len());
        rows.splice(hidden, [vec![note]]);
    }
    rows
}

/// Aligned rows under a heading, if there are any.
pub(crate) fn table(heading: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Option<String> {
    let rows = Vec::from_iter(rows);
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
