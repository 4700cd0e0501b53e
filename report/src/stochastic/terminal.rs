//! A sampling as styled text.

use super::{Culprit, Sampling};
use crate::html::count;
use crate::terminal::{abridged, diagnostic, group, plain, table};
use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Level, Renderer};

/// How many lines of a long output are shown from each end, and from among the worst.
const SHOWN_LINES: usize = 20;
/// How many unstable branches are shown in their source.
const SHOWN_BRANCHES: usize = 8;
/// The column beyond which digits are no longer aligned.
const MAX_WIDTH: usize = 72;

/// The output with its digits, and all that was found.
pub fn render_sampling(result: &Sampling) -> String {
    let errors = result
        .reference
        .stderr
        .lines()
        .map(|line| vec![spaced(line)]);
    let paragraphs = [
        output(result),
        table("standard error", abridged(errors.collect())),
    ];
    let paragraphs = paragraphs.into_iter().flatten();
    paragraphs.map(|text| text + "\n\n").collect::<String>() + &render_sampling_summary(result)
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
    let mut paragraphs = Vec::from_iter(table("differences", abridged(differences.collect())));
    paragraphs.extend(result.origins.iter().map(|origin| {
        render(&[group(
            Level::WARNING,
            &origin.message(),
            Some(origin.kind),
            Some(&origin.place),
        )])
    }));
    let (shown, others) = result
        .unstable_branches
        .split_at(result.unstable_branches.len().min(SHOWN_BRANCHES));
    paragraphs.extend(shown.iter().map(|branch| {
        let id = Some("unstable-branch");
        render(&[group(
            Level::WARNING,
            &branch.message(),
            id,
            Some(&branch.place),
        )])
    }));
    let others = others
        .iter()
        .map(|own| vec![own.place.to_string(), own.message()]);
    paragraphs.extend(table("more unstable branches", abridged(others.collect())));
    paragraphs.extend(result.faults.iter().map(culprit));
    let warnings = result.warnings.iter();
    paragraphs.extend(warnings.map(|warning| diagnostic(Level::WARNING, warning)));
    let redirected = result
        .reference
        .redirected
        .iter()
        .map(|path| vec![path.clone()]);
    paragraphs.extend(table(
        "changed only in each run's own folder",
        abridged(redirected.collect()),
    ));
    let counts = result.operations.iter().map(|own| {
        vec![
            own.format.clone(),
            own.operation.into(),
            format!("{:>12}", own.count),
        ]
    });
    paragraphs.extend(table("operations", counts.collect()));
    paragraphs.extend(
        result
            .report
            .iter()
            .map(|path| format!("report written to {}", plain(path))),
    );
    paragraphs.push(conclusion(result));
    paragraphs.join("\n\n") + "\n"
}

fn conclusion(result: &Sampling) -> String {
    let verdict = match result.failed_samples {
        _ if result.sample_count == 0 => Some((AnsiColor::Yellow, "UNKNOWN".into())),
        Some(0) => Some((AnsiColor::Green, "PASS".into())),
        Some(failed) => Some((
            AnsiColor::Red,
            format!("FAIL ({failed} of {})", result.sample_count),
        )),
        None => None,
    };
    let verdict = verdict.map_or(String::new(), |(colour, word): (_, String)| {
        let style = colour.on_default().bold();
        format!("{style}{word}{style:#}: ")
    });
    let advice = result
        .suggested_tolerance
        .map_or(String::new(), |tolerance| {
            format!("\na test of this output can use a relative tolerance of {tolerance:e}")
        });
    verdict + &plain(&result.summary()) + &advice
}

fn culprit(culprit: &Culprit) -> String {
    let id = format!("fault {}", culprit.rank);
    let mut places = culprit.locations.iter();
    let first = group(Level::ERROR, &culprit.message(), Some(&id), places.next());
    let branches = culprit.unstable_branches.iter().take(SHOWN_BRANCHES);
    let notes = branches.map(|branch| format!("then {} is decided differently", branch.place));
    let mut groups = vec![first.elements(notes.map(|note| Level::NOTE.message(plain(&note))))];
    groups.extend(places.map(|place| group(Level::NOTE, "with", None, Some(place))));
    Renderer::styled().render(&groups)
}

fn spaced(text: &str) -> String {
    plain(&text.replace('\t', "  "))
}

/// The lines of the output, with doubtful digits dimmed and the digits of each number after them.
fn output(result: &Sampling) -> Option<String> {
    let lines = result.shown_lines(SHOWN_LINES);
    let length = |line| spaced(line).chars().count();
    let width = lines
        .iter()
        .map(|line| length(line.1))
        .max()?
        .min(MAX_WIDTH);
    let gutter = (lines.last()?.0 + 1).to_string().len();
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    let mut text = format!("{bold}output, and the significant digits of its numbers:{bold:#}");
    let mut next = 0;
    for (index, line, numbers) in lines {
        if index > next {
            text += &format!("\n  ... {} more, which --json lists", index - next);
        }
        next = index + 1;
        text += &format!("\n  {next:gutter$} | ");
        let mut done = 0;
        for number in numbers {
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
    Some(text)
}
