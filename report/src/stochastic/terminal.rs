//! A sampling as styled text.

use super::number::{STDERR, STDOUT};
use super::sampling::{Culprit, OutputText, Sampling, SamplingVerdict, ShownLine};
use crate::Place;
use crate::html::count;
use crate::terminal::{abridged, coloured, column, diagnostic, group, plain, table, written};
use annotate_snippets::renderer::Style;
use annotate_snippets::{Group, Level, Origin, Renderer};

/// How many lines of a long output are shown from each end, and from among the worst.
const SHOWN_LINES: usize = 20;
/// How many unstable branches are shown in their source.
const SHOWN_BRANCHES: usize = 8;
/// The column beyond which digits are no longer aligned.
const MAX_WIDTH: usize = 72;

/// The outputs with their digits, and all that was found.
pub fn render_sampling(result: &Sampling) -> String {
    render_sampling_output(result) + &render_sampling_summary(result)
}

/// The outputs with their digits.
pub fn render_sampling_output(result: &Sampling) -> String {
    let texts = result.shown_texts();
    texts.map(|text| output(result, text) + "\n\n").collect()
}

/// A message about a place, with its line if that could be read.
fn located<'a>(level: Level<'a>, title: &str, id: Option<&'a str>, place: &'a Place) -> Group<'a> {
    match place.excerpt.text.is_empty() {
        true => group(level, title, id, None).element(Origin::path(plain(&place.to_string()))),
        false => group(level, title, id, Some(place)),
    }
}

/// What was found, without the program's own output.
pub fn render_sampling_summary(result: &Sampling) -> String {
    let render = |groups: &[_]| Renderer::styled().render(groups);
    let differences = result.differences.iter().map(|difference| {
        vec![
            count(difference.samples.len(), "sample"),
            difference.what.clone(),
        ]
    });
    let mut paragraphs = Vec::from_iter(table("differences", abridged(differences)));
    let warning =
        |title: String, id, place| render(&[located(Level::WARNING, &title, Some(id), place)]);
    let origins = result.origins.iter();
    paragraphs.extend(origins.map(|own| warning(own.message(), own.kind, &own.place)));
    let (shown, others) = result
        .unstable_branches
        .split_at(result.unstable_branches.len().min(SHOWN_BRANCHES));
    let shown = shown.iter();
    paragraphs.extend(shown.map(|own| warning(own.message(), "unstable-branch", &own.place)));
    let others = others
        .iter()
        .map(|own| vec![own.place.to_string(), own.message()]);
    paragraphs.extend(table("more unstable branches", abridged(others)));
    paragraphs.extend(result.faults.iter().map(culprit));
    let warnings = result.warnings.iter().chain(&result.doubts);
    paragraphs.extend(warnings.map(|warning| diagnostic(Level::WARNING, warning)));
    let redirected = abridged(column(&result.reference.redirected));
    paragraphs.extend(table("changed only in each run's own folder", redirected));
    let counts = result.operations.iter().map(|own| {
        vec![
            own.format.clone(),
            own.operation.into(),
            format!("{:>12}", own.count),
        ]
    });
    paragraphs.extend(table("operations", counts));
    paragraphs.extend(written(&[("report", &result.report)]));
    paragraphs.push(conclusion(result));
    paragraphs.join("\n\n") + "\n"
}

fn conclusion(result: &Sampling) -> String {
    let (tone, word) = result.badge();
    let verdict = match result.verdict {
        SamplingVerdict::Unknown | SamplingVerdict::Pass => coloured(tone, word) + ": ",
        SamplingVerdict::Fail => {
            let (failed, all) = (result.failed_samples.unwrap_or(0), result.sample_count);
            coloured(tone, &format!("{word} ({failed} of {all})")) + ": "
        }
        SamplingVerdict::Sampled => String::new(),
    };
    let advice = result.advice().map(|advice| format!("\n{advice}"));
    verdict + &plain(&result.summary()) + &advice.unwrap_or_default()
}

fn culprit(culprit: &Culprit) -> String {
    let id = format!("fault {}", culprit.rank);
    let mut places = culprit.locations.iter();
    let first = match places.next() {
        Some(place) => located(Level::ERROR, &culprit.message(), Some(&id), place),
        None => group(Level::ERROR, &culprit.message(), Some(&id), None),
    };
    let branches = culprit.unstable_branches.iter().take(SHOWN_BRANCHES);
    let notes = branches.map(|branch| format!("then {} is decided differently", branch.place));
    let mut groups = vec![first.elements(notes.map(|note| Level::NOTE.message(plain(&note))))];
    groups.extend(places.map(|place| located(Level::NOTE, "with", None, place)));
    Renderer::styled().render(&groups)
}

fn spaced(text: &str) -> String {
    plain(&text.replace('\t', "  "))
}

/// The lines of an output, with doubtful digits dimmed and the digits of each number after them.
fn output(result: &Sampling, output: &OutputText) -> String {
    let lines = result.shown_lines(output, SHOWN_LINES);
    let length = |line| spaced(line).chars().count();
    let width = lines.iter().map(|line| length(line.text)).max();
    let width = width.unwrap_or(0).min(MAX_WIDTH);
    let gutter = lines
        .last()
        .map_or(0, |line| line.position.to_string().len());
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    let heading = match output.name.as_str() {
        STDOUT => "output".into(),
        STDERR => "standard error".into(),
        file => plain(file),
    };
    let has_numbers = lines.iter().any(|line| !line.numbers.is_empty());
    let digits = if has_numbers {
        ", and the significant digits of its numbers"
    } else {
        ""
    };
    let mut text = format!("{bold}{heading}{digits}:{bold:#}");
    let mut next = 1;
    for ShownLine {
        position,
        text: line,
        numbers,
    } in lines
    {
        if position > next {
            text += &format!("\n  ... {} more, which --json lists", position - next);
        }
        next = position + 1;
        text += &format!("\n  {position:gutter$} | ");
        let mut done = 0;
        for number in &numbers {
            let [trusted, doubted, exponent] = number.parts();
            text += &spaced(&line[done..number.bytes.start]);
            text += &format!("{trusted}{dim}{doubted}{dim:#}{exponent}");
            done = number.bytes.end;
        }
        text += &spaced(&line[done..]);
        if !numbers.is_empty() {
            text += &" ".repeat(width.saturating_sub(length(line)) + 1);
            text += "|";
            text.extend(numbers.iter().map(|own| format!(" {:>4}", own.digits())));
        }
    }
    text
}
