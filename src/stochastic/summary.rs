//! From the outcomes of runs to the result that is reported.

use super::printed::{Distance, Printed, printed_digits};
use super::runner::Sample;
use super::{Request, branches, selection};
use crate::describe::place;
use fpverify_cfa::{Program, Span};
use fpverify_report::stochastic::{
    Difference, OperationCount, Origin, PrintedNumber, Reference, Sampling,
};
use fpverify_report::{Diagnostic, SourceText};
use fpverify_stochastic::{Catalog, Ending, Event, Note, Outcome};
use std::collections::BTreeMap;

pub(super) struct Summary<'a> {
    program: &'a Program,
    catalog: &'a Catalog,
    request: &'a Request,
    reference: &'a Outcome,
    pub result: Sampling,
}

/// The construct that ended a run because it cannot be run.
fn obstacle(outcome: &Outcome) -> Option<(&str, Span)> {
    outcome
        .observations
        .notes
        .iter()
        .find_map(|note| match note {
            Note::Unsupported(what, span) => Some((what.as_str(), *span)),
            _ => None,
        })
}

fn ending(outcome: &Outcome) -> String {
    match outcome.ending {
        _ if let Some((what, _)) = obstacle(outcome) => format!("reached {what}"),
        Ending::Exit(status) => format!("exited with status {status}"),
        Ending::Signal(libc::SIGABRT) => "aborted".into(),
        Ending::Signal(libc::SIGSEGV) => "crashed with a segmentation fault".into(),
        Ending::Signal(libc::SIGFPE) => "crashed in an integer division".into(),
        Ending::Signal(signal) => format!("was killed by signal {signal}"),
        Ending::OutOfTime => "ran out of time".into(),
        Ending::TooMuchOutput => "printed too much".into(),
    }
}

pub(super) fn warning(message: &str, help: &str) -> Diagnostic {
    Diagnostic {
        message: message.into(),
        place: None,
        help: Some(help.into()),
    }
}

impl<'a> Summary<'a> {
    /// What the reference run alone shows.
    pub fn new(
        program: &'a Program,
        catalog: &'a Catalog,
        request: &'a Request,
        reference: &'a Outcome,
    ) -> Self {
        let mut counts = BTreeMap::new();
        for (site, &count) in catalog
            .operations
            .iter()
            .zip(&*reference.observations.counts)
        {
            let total: &mut u64 = counts
                .entry((site.what.1, selection::kind(site.what.0)))
                .or_default();
            *total = total.saturating_add(count);
        }
        counts.retain(|_, &mut count| count > 0);
        let operations = counts
            .into_iter()
            .map(|((format, operation), count)| OperationCount {
                operation,
                format: format.to_string(),
                count,
            });
        let result = Sampling {
            rounding: request.rounding.to_string(),
            seed: request.seed,
            reference: Reference {
                ending: ending(reference),
                stdout: String::from_utf8_lossy(&reference.stdout).into(),
                bytes: reference.stdout.clone(),
                stderr: String::from_utf8_lossy(&reference.stderr).into(),
                redirected: reference
                    .changed
                    .iter()
                    .map(|path| path.display().to_string())
                    .collect(),
            },
            operations: operations.collect(),
            sources: Vec::from_iter(program.sources.iter().map(|file| SourceText {
                path: file.path.display().to_string(),
                text: file.text.clone(),
            })),
            ..Sampling::default()
        };
        let mut summary = Self {
            program,
            catalog,
            request,
            reference,
            result,
        };
        summary.add_origins(reference, None);
        summary.result.warnings.extend(summary.reference_warning());
        summary
    }

    /// Whether there is nothing to compare samples with.
    pub fn is_cut_short(&self) -> bool {
        !matches!(self.reference.ending, Ending::Exit(_)) || obstacle(self.reference).is_some()
    }

    fn reference_warning(&self) -> Option<Diagnostic> {
        let message = format!(
            "with nothing perturbed, the program {}",
            self.result.reference.ending
        );
        match self.reference.ending {
            _ if let Some((what, span)) = obstacle(self.reference) => Some(Diagnostic {
                message: format!("{what} cannot be run"),
                place: Some(place(self.program, span)),
                help: None,
            }),
            Ending::Exit(0) | Ending::Signal(_) => None,
            Ending::Exit(_) => Some(warning(&message, "its arguments go after `--`")),
            Ending::OutOfTime => Some(warning(&message, "raise --timeout")),
            Ending::TooMuchOutput => Some(warning(&message, "the limit is 64 MiB")),
        }
    }

    /// Adds the first event of each kind that has no origin yet.
    pub fn add_origins(&mut self, outcome: &Outcome, sample: Option<usize>) {
        for note in &outcome.observations.notes {
            let &Note::Event(event, operation) = note else {
                continue;
            };
            let kind = match event {
                Event::Nan => "nan",
                Event::Infinity => "infinity",
                Event::Subnormal => "subnormal",
                Event::Cancellation => "cancellation",
            };
            if self.result.origins.iter().all(|origin| origin.kind != kind) {
                let place = place(self.program, self.catalog.operations[operation].span);
                self.result.origins.push(Origin {
                    kind,
                    place,
                    sample,
                });
            }
        }
    }

    /// The first sample that printed more NaNs and infinities than the reference run.
    pub fn first_with_new_special(&self, samples: &[Sample]) -> Option<usize> {
        let specials = |outcome: &Outcome| {
            let is_special = |word: &&[u8]| {
                [b"nan", b"inf"]
                    .iter()
                    .any(|own| word.eq_ignore_ascii_case(*own))
            };
            outcome.stdout.windows(3).filter(is_special).count()
        };
        let expected = specials(self.reference);
        samples
            .iter()
            .position(|sample| specials(&sample.outcome) > expected)
    }

    /// Says that a program which calls this function may vary by itself, if it did vary.
    pub fn warn_of_clock(&mut self, function: Option<&str>) {
        let varies = self.result.worst().is_some() || !self.result.differences.is_empty();
        if let Some(function) = function.filter(|_| varies) {
            self.result.warnings.push(warning(
                &format!(
                    "the program calls `{function}`, so not all that varies need come from rounding"
                ),
                "print times to the standard error, which is not compared",
            ));
        }
    }

    pub fn add_samples(&mut self, samples: &[Sample]) {
        let outcomes: Vec<_> = samples.iter().map(|sample| &sample.outcome).collect();
        let result = &mut self.result;
        let expected = Printed::new(&result.reference.stdout);
        result.outputs = Vec::from_iter(expected.numbers.iter().map(|number| PrintedNumber {
            line: number.line,
            bytes: number.start..number.start + number.text.len(),
            reference: number.text.into(),
            ..PrintedNumber::default()
        }));
        let mut differences: BTreeMap<String, (Option<String>, Vec<usize>)> = BTreeMap::new();
        for (outcome, position) in outcomes.iter().zip(1..) {
            let text = String::from_utf8_lossy(&outcome.stdout);
            // The last line of a run that was stopped may be cut in the middle of a number.
            let whole = match outcome.ending {
                Ending::Exit(_) => text.len(),
                _ => text.rfind('\n').unwrap_or(0),
            };
            let found = Printed::new(&text[..whole]);
            let other_ending = Some(ending(outcome)).filter(|own| *own != result.reference.ending);
            if let Some(what) = other_ending.or_else(|| expected.difference(&found)) {
                let new = || (expected.first_stray(&found), Vec::new());
                differences.entry(what).or_insert_with(new).1.push(position);
            }
            for (index, text) in expected.pair(&found) {
                let output = &mut result.outputs[index];
                let distance = Distance::between(&output.reference, text);
                output.relative_error = output.relative_error.max(distance.relative);
                output.samples.push(text);
            }
        }
        for output in &mut result.outputs {
            if output.samples.iter().next().is_none() {
                output.relative_error = f64::INFINITY;
            }
            let digits =
                (-output.relative_error.log10()).clamp(0.0, printed_digits(&output.reference));
            output.significant_digits = (100.0 * digits).floor() / 100.0 + 0.0;
        }
        let differences = differences
            .into_iter()
            .map(|(what, (stray, samples))| Difference {
                what: match stray {
                    Some(line) => format!("{what}; sample {} printed `{line}`", samples[0]),
                    None => what,
                },
                samples,
            });
        result.differences = differences.collect();
        result.sample_count = samples.len();
        let failed = samples.iter().filter(|sample| !sample.passes).count();
        result.failed_samples = self.request.test.as_ref().map(|_| failed);
        result.suggested_tolerance = suggested_tolerance(result);
        result.unstable_branches =
            branches::unstable(self.program, self.catalog, self.reference, &outcomes);
        if result.outputs.is_empty() && !matches!(self.request.test, Some(super::Test::Command(_)))
        {
            result.warnings.push(warning(
                "the program printed no number on its standard output",
                "print the results, or test the files that it writes with --compare",
            ));
        }
    }
}

/// The power of ten that leaves room for twice the worst error seen.
fn suggested_tolerance(result: &Sampling) -> Option<f64> {
    let power = (2.0 * result.worst()?.relative_error).log10().ceil();
    let tolerance = format!("1e{power}").parse().ok();
    tolerance.filter(|_| power < 0.0 && result.differences.is_empty())
}
