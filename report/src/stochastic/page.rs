//! A sampling as a page.

use super::number::{PrintedNumber, STDERR};
use super::sampling::{OutputText, Sampling, SamplingVerdict, ShownLine};
use super::spread::Spread;
use crate::Place;
use crate::html::{Listing, Tone, count, prose};
use crate::wording::sentence;
use askama::Template;

/// How many lines of a long output are shown from each end, and from among the worst.
const SHOWN_LINES: usize = 1000;
const WORST_NUMBERS: usize = 6;
const CONTEXT_LINES: usize = 4;

#[derive(Template)]
#[template(path = "stochastic.html")]
struct Page<'a> {
    result: &'a Sampling,
    /// The least accurate numbers, the worst first.
    worst: Vec<Spread<'a>>,
}

/// A line of the output.
struct Row<'a> {
    number: usize,
    /// How many lines before it are left out.
    skipped: usize,
    /// Each number, after the text that comes before it.
    pieces: Vec<(&'a str, &'a PrintedNumber)>,
    rest: &'a str,
}

/// The page of a sampling.
pub fn sampling_page(result: &Sampling) -> String {
    let worst = result.least_accurate(WORST_NUMBERS).into_iter();
    let worst = Vec::from_iter(worst.map(|own| Spread::new(own, result.sample_count)));
    Page { result, worst }.to_string()
}

fn tone(number: &PrintedNumber) -> Tone {
    match number.significant_digits {
        _ if number.relative_error == 0.0 => Tone::Muted,
        ..2.0 => Tone::Bad,
        ..5.0 => Tone::Warn,
        _ => Tone::Good,
    }
}

impl Sampling {
    /// The verdict as a colour and a word.
    pub(super) fn badge(&self) -> (Tone, &'static str) {
        match self.verdict {
            SamplingVerdict::Unknown => (Tone::Warn, "UNKNOWN"),
            SamplingVerdict::Pass => (Tone::Good, "PASS"),
            SamplingVerdict::Fail => (Tone::Bad, "FAIL"),
            SamplingVerdict::Sampled => (Tone::Accent, "SAMPLED"),
        }
    }
}

impl<'a> Page<'a> {
    fn has_unstable_faults(&self) -> bool {
        let mut faults = self.result.faults.iter();
        faults.any(|fault| !fault.unstable_branches.is_empty())
    }

    fn rows(&self, output: &'a OutputText) -> Vec<Row<'a>> {
        let mut last = 0;
        let row = |line: ShownLine<'a>| {
            let mut done = 0;
            let piece = |number: &'a PrintedNumber| {
                let start = std::mem::replace(&mut done, number.bytes.end);
                (&line.text[start..number.bytes.start], number)
            };
            Row {
                number: line.position,
                skipped: line.position - 1 - std::mem::replace(&mut last, line.position),
                pieces: line.numbers.iter().copied().map(piece).collect(),
                rest: &line.text[done..],
            }
        };
        let lines = self.result.shown_lines(output, SHOWN_LINES);
        lines.into_iter().map(row).collect()
    }

    /// The standard error, unless it is shown among the outputs: its start, and how many lines follow.
    fn standard_error(&self) -> Option<(String, usize)> {
        let text = &self.result.reference.stderr;
        let is_shown = self.result.shown_texts().any(|own| own.name == STDERR);
        let start = Vec::from_iter(text.lines().take(SHOWN_LINES)).join("\n");
        let rest = text.lines().count().saturating_sub(SHOWN_LINES);
        (!is_shown && !text.is_empty()).then_some((start, rest))
    }

    /// How many outputs there is no room for.
    fn other_outputs(&self) -> usize {
        let all = self.result.texts.iter().filter(|own| !own.text.is_empty());
        all.count() - self.result.shown_texts().count()
    }

    /// Where a number is, with its position in a line that has several.
    fn whereabouts(&self, number: &PrintedNumber) -> String {
        let all = self.result.outputs.iter().chain(&self.result.left_out);
        let beside = all.filter(|own| (own.line, &own.output) == (number.line, &number.output));
        let before = (beside.clone()).filter(|own| own.bytes.start < number.bytes.start);
        let line = sentence(&number.line_phrase());
        match beside.count() {
            1 => line,
            _ => format!("{line}, number {}", before.count() + 1),
        }
    }

    /// What was found in code that no listing can show.
    fn unlisted(&self) -> Vec<(&'a Place, String)> {
        let result = self.result;
        let origins = result.origins.iter().map(|own| (&own.place, own.message()));
        let branches = (result.unstable_branches.iter()).map(|own| (&own.place, own.message()));
        let has_source = |place: &Place| result.sources.iter().any(|own| own.path == place.file);
        let all = origins.chain(branches);
        all.filter(|(place, _)| !has_source(place)).collect()
    }

    /// The parts of each file in which something was found.
    fn listings(&self) -> Vec<(&'a str, Listing<'a>)> {
        let result = self.result;
        Listing::of_noted(&result.sources, CONTEXT_LINES, |listing| {
            for fault in &result.faults {
                for place in &fault.locations {
                    let text = format!("Fault {}: {}", fault.rank, fault.message());
                    listing.note(place, Tone::Bad, text);
                }
            }
            for branch in &result.unstable_branches {
                let text = format!("Unstable: {}", branch.message());
                listing.note(&branch.place, Tone::Warn, text);
            }
            for origin in &result.origins {
                listing.note(&origin.place, Tone::Accent, origin.message());
            }
            for note in result.doubts.iter().chain(&result.warnings) {
                if let Some(place) = &note.place {
                    listing.note(place, Tone::Warn, &note.message);
                }
            }
        })
    }
}
