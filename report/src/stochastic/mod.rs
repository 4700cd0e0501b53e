//! What sampling a program under perturbed rounding showed.

mod page;
mod terminal;

pub use page::sampling_page;
pub use terminal::{render_sampling, render_sampling_summary};

use crate::html::count;
use crate::{Diagnostic, Place, SourceText};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use std::ops::Range;

/// The result of `fpverify stochastic`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Sampling {
    /// The name of the way of rounding.
    pub rounding: String,
    /// The number of perturbed runs. It is zero if the reference run did not finish.
    pub sample_count: usize,
    /// Where all random choices came from.
    pub seed: u64,
    /// The run with nothing perturbed.
    pub reference: Reference,
    /// The numbers that it printed.
    pub outputs: Vec<PrintedNumber>,
    /// How samples differed from it other than in their numbers.
    pub differences: Vec<Difference>,
    /// A relative tolerance that a test of this output can use, if some finite one would do.
    pub suggested_tolerance: Option<f64>,
    /// How many samples failed the user's test, if there is one.
    pub failed_samples: Option<usize>,
    /// How many operations that round the reference run did.
    pub operations: Vec<OperationCount>,
    /// Where exceptional results first arose.
    pub origins: Vec<Origin>,
    /// The decisions that went differently in some sample.
    pub unstable_branches: Vec<UnstableBranch>,
    /// The minimal sets whose perturbation fails the test, the most often failing first.
    pub faults: Vec<Culprit>,
    /// What else the user should know.
    pub warnings: Vec<Diagnostic>,
    /// The page that was written.
    pub report: Option<String>,
    /// The files that places refer to.
    #[serde(skip)]
    pub sources: Vec<SourceText>,
}

/// The run with nothing perturbed.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Reference {
    /// How it ended, as a phrase.
    pub ending: String,
    /// What it printed.
    pub stdout: String,
    /// The same, as the bytes that they were.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// The start of its standard error.
    pub stderr: String,
    /// The paths whose changes were redirected.
    pub redirected: Vec<String>,
}

/// A number in the output.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct PrintedNumber {
    /// Its line in the output, from 1.
    pub line: usize,
    /// Its bytes within that line.
    #[serde(skip)]
    pub bytes: Range<usize>,
    /// Its text in the reference run.
    pub reference: String,
    /// How many of its digits the samples agree on. They never exceed those printed.
    pub significant_digits: f64,
    /// The greatest distance of a sample from it, over its magnitude.
    #[serde(serialize_with = "finite_or_text")]
    #[schemars(with = "crate::search::Magnitude")]
    pub relative_error: f64,
    /// Its text in each sample that printed it.
    #[schemars(with = "Vec<String>")]
    pub samples: Words,
}

/// Many short texts with no space in them, stored as one.
#[derive(Clone, Debug, Default)]
pub struct Words(String);

/// A way in which samples did something else than the reference run.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Difference {
    /// What they did, as a phrase.
    pub what: String,
    /// Which samples, from 1.
    pub samples: Vec<usize>,
}

/// How often one kind of operation was done.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OperationCount {
    /// The kind, such as `add`.
    pub operation: &'static str,
    /// The format of its result.
    pub format: String,
    /// How often.
    pub count: u64,
}

/// The first operation with some kind of exceptional result.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Origin {
    /// `nan`, `infinity`, `subnormal` or `cancellation`.
    pub kind: &'static str,
    /// The operation.
    #[serde(flatten)]
    pub place: Place,
    /// The sample, if it did not happen in the reference run.
    pub sample: Option<usize>,
}

/// A comparison of floats, or a conversion to an integer, whose results changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UnstableBranch {
    /// The expression.
    #[serde(flatten)]
    pub place: Place,
    /// In how many samples they changed.
    pub samples: usize,
}

/// A minimal set of things whose perturbation fails the test.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Culprit {
    /// Its position, from 1.
    pub rank: usize,
    /// What is in the set, as phrases.
    pub members: Vec<String>,
    /// Where they are.
    pub locations: Vec<Place>,
    /// The share of samples that fail with only this set perturbed.
    pub failure_ratio: f64,
    /// The decisions that then go differently.
    pub unstable_branches: Vec<UnstableBranch>,
}

fn finite_or_text<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match number.is_finite() {
        true => serializer.serialize_f64(*number),
        false => serializer.serialize_str("inf"),
    }
}

impl Words {
    /// Adds a text.
    pub fn push(&mut self, word: &str) {
        self.0.extend([word, " "]);
    }

    /// The texts, in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator(' ')
    }
}

impl Serialize for Words {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl PrintedNumber {
    /// Its significant digits, rounded down to a tenth; `all` if no sample differs.
    fn digits(&self) -> String {
        match self.relative_error {
            0.0 => "all".into(),
            _ => format!("{:.1}", (10.0 * self.significant_digits).floor() / 10.0),
        }
    }

    /// Its text in three parts, of which the second is the digits that cannot be trusted.
    pub fn parts(&self) -> [&str; 3] {
        let text = self.reference.as_str();
        let is_hex = text.contains(['x', 'X']);
        let marks: &[char] = if is_hex { &['p', 'P'] } else { &['e', 'E'] };
        let (mantissa, exponent) = text.split_at(text.find(marks).unwrap_or(text.len()));
        let each = if is_hex { 16f64.log10() } else { 1.0 };
        let leading = mantissa.find(|c: char| c.is_ascii_hexdigit() && c != '0');
        let mut digits = mantissa.char_indices().skip(leading.unwrap_or(0));
        let mut digits = digits.by_ref().filter(|(_, c)| c.is_ascii_hexdigit());
        let doubted = digits.nth((self.significant_digits / each) as usize);
        let end = doubted.filter(|_| self.relative_error > 0.0);
        let (trusted, rest) = mantissa.split_at(end.map_or(mantissa.len(), |(at, _)| at));
        [trusted, rest, exponent]
    }
}

impl Sampling {
    /// The number with the greatest relative error, of those that varied and that a sample printed.
    pub fn worst(&self) -> Option<&PrintedNumber> {
        let varying = self.outputs.iter().filter(|own| own.relative_error > 0.0);
        let printed = varying.filter(|own| own.samples.iter().next().is_some());
        printed.max_by(|a, b| a.relative_error.total_cmp(&b.relative_error))
    }

    /// The indices of the lines of output to show, and their numbers: all if they are few, and
    /// otherwise this many from each end and from among the worst.
    fn shown_lines(&self, each: usize) -> Vec<(usize, &str, &[PrintedNumber])> {
        let lines = self.reference.stdout.lines().enumerate();
        let mut lines: Vec<_> = lines.map(|(index, text)| (index, text, &[][..])).collect();
        for on_one_line in self.outputs.chunk_by(|a, b| a.line == b.line) {
            lines[on_one_line[0].line - 1].2 = on_one_line;
        }
        if lines.len() > 3 * each {
            let error = |line: &(usize, &str, &[PrintedNumber])| {
                line.2
                    .iter()
                    .map(|own| own.relative_error)
                    .fold(0.0, f64::max)
            };
            let middle = lines.drain(each..lines.len() - each);
            let mut worst: Vec<_> = middle.filter(|line| error(line) > 0.0).collect();
            worst.sort_by(|a, b| error(b).total_cmp(&error(a)));
            lines.extend(worst.into_iter().take(each));
            lines.sort_by_key(|line| line.0);
        }
        lines
    }

    /// What was found, in a sentence.
    pub fn summary(&self) -> String {
        if self.sample_count == 0 {
            return format!(
                "the program {} with nothing perturbed",
                self.reference.ending
            );
        }
        let found = match self.worst() {
            Some(worst) => format!(
                "the least accurate number, on line {}, has {} significant digits",
                worst.line,
                worst.digits()
            ),
            None if self.differences.is_empty() => "the output never changed".into(),
            None => "the program behaved differently".into(),
        };
        let samples = count(self.sample_count, "sample");
        let rest = match self.worst() {
            Some(_) if !self.differences.is_empty() => ", and the program behaved differently",
            _ => "",
        };
        format!(
            "in {samples} of `{}` rounding, {found}{rest}",
            self.rounding
        )
    }
}

impl Origin {
    /// What happened there.
    pub fn message(&self) -> String {
        let what = match self.kind {
            "nan" => "a NaN first arises here",
            "infinity" => "an infinity first arises here",
            "subnormal" => "a subnormal number first arises here",
            _ => "rounded operands first cancel half of their digits here",
        };
        match self.sample {
            Some(sample) => format!("in sample {sample}, {what}"),
            None => what.into(),
        }
    }
}

impl UnstableBranch {
    /// What happened there.
    pub fn message(&self) -> String {
        let samples = count(self.samples, "sample");
        format!("this is decided differently in {samples}")
    }
}

impl Culprit {
    /// What it is guilty of.
    pub fn message(&self) -> String {
        let (members, share) = (self.members.join(" and "), 100.0 * self.failure_ratio);
        format!("perturbing only {members} fails {share:.0}% of the samples")
    }
}
