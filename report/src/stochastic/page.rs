//! A sampling as a page.

use super::number::PrintedNumber;
use super::sampling::{OutputText, Sampling, SamplingVerdict, ShownLine};
use crate::html::{Axis, Listing, Plot, Series, Tone, count};
use crate::wording::sentence;
use askama::Template;

/// How many lines of a long output are shown from each end, and from among the worst.
const SHOWN_LINES: usize = 300;
const HISTOGRAMS: usize = 6;
const CONTEXT_LINES: usize = 4;

#[derive(Template)]
#[template(path = "stochastic.html")]
struct Page<'a> {
    result: &'a Sampling,
}

/// A line of the output.
struct Row<'a> {
    number: usize,
    /// Each number, after the text that comes before it.
    pieces: Vec<(&'a str, &'a PrintedNumber)>,
    rest: &'a str,
}

/// The page of a sampling.
pub fn sampling_page(result: &Sampling) -> String {
    Page { result }.to_string()
}

fn tone(number: &PrintedNumber) -> Tone {
    match number.significant_digits {
        _ if number.relative_error == 0.0 => Tone::Muted,
        ..2.0 => Tone::Bad,
        ..5.0 => Tone::Warn,
        _ => Tone::Good,
    }
}

fn histogram(number: &PrintedNumber) -> Option<Plot> {
    let finite = |text: &str| text.parse::<f64>().ok().filter(|value| value.is_finite());
    let reference = finite(&number.reference)?;
    let samples = number.samples.iter().filter_map(finite);
    let deviations: Vec<_> = samples.map(|sample| sample - reference).collect();
    let bins = (2 * deviations.len().isqrt()).clamp(5, 40);
    let plot = Plot::new(
        Axis::linear("sample minus reference"),
        Axis::linear("samples"),
    );
    let marker = Series::marker(0.0, 0.0).tone(Tone::Bad).named("reference");
    (!deviations.is_empty()).then(|| {
        plot.size(480, 220)
            .with(Series::histogram(&deviations, bins))
            .with(marker)
    })
}

impl<'a> Page<'a> {
    fn badge(&self) -> (Tone, &'static str) {
        match self.result.verdict {
            SamplingVerdict::Unknown => (Tone::Warn, "UNKNOWN"),
            SamplingVerdict::Pass => (Tone::Good, "PASS"),
            SamplingVerdict::Fail => (Tone::Bad, "FAIL"),
            SamplingVerdict::Sampled => (Tone::Accent, "SAMPLED"),
        }
    }

    fn has_unstable_faults(&self) -> bool {
        let mut faults = self.result.faults.iter();
        faults.any(|fault| !fault.unstable_branches.is_empty())
    }

    fn rows(&self, output: &'a OutputText) -> Vec<Row<'a>> {
        let row = |line: ShownLine<'a>| {
            let mut done = 0;
            let piece = |number: &'a PrintedNumber| {
                let start = std::mem::replace(&mut done, number.bytes.end);
                (&line.text[start..number.bytes.start], number)
            };
            Row {
                number: line.position,
                pieces: line.numbers.iter().copied().map(piece).collect(),
                rest: &line.text[done..],
            }
        };
        let lines = self.result.shown_lines(output, SHOWN_LINES);
        lines.into_iter().map(row).collect()
    }

    /// The spread of the least accurate numbers.
    fn histograms(&self) -> Vec<(&'a PrintedNumber, Plot)> {
        let varying = self
            .result
            .outputs
            .iter()
            .filter(|own| own.relative_error > 0.0);
        let mut worst: Vec<_> = varying.collect();
        worst.sort_by(|a, b| b.relative_error.total_cmp(&a.relative_error));
        let plots = worst
            .into_iter()
            .filter_map(|own| Some((own, histogram(own)?)));
        plots.take(HISTOGRAMS).collect()
    }

    /// The parts of each file in which something was found.
    fn listings(&self) -> Vec<(&'a str, Listing<'a>)> {
        let result = self.result;
        let listings = result.sources.iter().filter_map(|source| {
            let mut listing = Listing::new(source);
            for fault in &result.faults {
                for place in &fault.locations {
                    listing.note(
                        place,
                        Tone::Bad,
                        format!("Fault {}: {}", fault.rank, fault.message()),
                    );
                }
            }
            for branch in &result.unstable_branches {
                listing.note(
                    &branch.place,
                    Tone::Warn,
                    format!("Unstable: {}", branch.message()),
                );
            }
            for origin in &result.origins {
                listing.note(&origin.place, Tone::Accent, origin.message());
            }
            Some((source.path.as_str(), listing.around_notes(CONTEXT_LINES)?))
        });
        listings.collect()
    }
}
