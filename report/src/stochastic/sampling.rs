//! The result of sampling, and what it says in words.

use super::number::PrintedNumber;
use crate::html::count;
use crate::{Diagnostic, Place, SourceText};
use schemars::JsonSchema;
use serde::Serialize;

/// The result of `fpverify stochastic`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Sampling {
    /// What was run: its files or its path, and its arguments.
    #[serde(skip)]
    pub program: String,
    /// What it comes to.
    pub verdict: SamplingVerdict,
    /// Why samples that agree show nothing, or less than they seem to.
    pub doubts: Vec<Diagnostic>,
    /// The name of the way of rounding.
    pub rounding: String,
    /// The number of perturbed runs. It is zero if the reference run did not finish.
    pub sample_count: usize,
    /// Where all random choices came from.
    pub seed: u64,
    /// The run with nothing perturbed.
    pub reference: Reference,
    /// The numbers that it wrote, and that were compared.
    pub outputs: Vec<PrintedNumber>,
    /// The numbers that were not, because they vary with nothing perturbed.
    pub left_out: Vec<PrintedNumber>,
    /// The texts that the numbers are in.
    #[serde(skip)]
    pub texts: Vec<OutputText>,
    /// How samples differed from it other than in their numbers.
    pub differences: Vec<Difference>,
    /// A relative tolerance that a test of this output can use, if some finite one would do.
    pub suggested_tolerance: Option<f64>,
    /// The absolute tolerance that goes with it, if a printed zero changed.
    pub suggested_absolute_tolerance: Option<f64>,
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

/// What a sampling comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum SamplingVerdict {
    /// Every sample passed the test.
    Pass,
    /// A sample failed it.
    Fail,
    /// There is no test, and the digits were measured.
    Sampled,
    /// There are doubts, and no sample failed.
    #[default]
    Unknown,
}

/// An output of the reference run.
#[derive(Clone, Debug)]
pub struct OutputText {
    /// `stdout`, `stderr`, or a file's path.
    pub name: String,
    /// What was written there.
    pub text: String,
}

/// A line of an output, with the numbers in it.
pub(super) struct ShownLine<'a> {
    /// From 1.
    pub position: usize,
    pub text: &'a str,
    pub numbers: Vec<&'a PrintedNumber>,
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
    /// Its standard error.
    pub stderr: String,
    /// The paths whose changes were redirected.
    pub redirected: Vec<String>,
}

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

impl SamplingVerdict {
    /// The exit code of the command.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass | Self::Sampled => 0,
            Self::Fail => 1,
            Self::Unknown => 3,
        }
    }
}

impl Sampling {
    /// Sets the verdict. A sample that failed stands, whatever else was not measured.
    pub fn conclude(&mut self, doubts: Vec<Diagnostic>) {
        self.verdict = match self.failed_samples {
            Some(1..) => SamplingVerdict::Fail,
            _ if !doubts.is_empty() => SamplingVerdict::Unknown,
            Some(0) => SamplingVerdict::Pass,
            None => SamplingVerdict::Sampled,
        };
        self.doubts = doubts;
    }

    /// The places that it shows.
    pub fn places(&mut self) -> Vec<&mut Place> {
        let (mut places, mut branches) = (Vec::new(), vec![&mut self.unstable_branches]);
        places.extend(self.origins.iter_mut().map(|origin| &mut origin.place));
        for fault in &mut self.faults {
            places.extend(&mut fault.locations);
            branches.push(&mut fault.unstable_branches);
        }
        places.extend(
            branches
                .into_iter()
                .flatten()
                .map(|branch| &mut branch.place),
        );
        places
    }

    /// The number with the greatest relative error, of those that varied and that a sample printed.
    /// If only zeros varied, it is the one that moved farthest.
    pub fn worst(&self) -> Option<&PrintedNumber> {
        self.varying().max_by_key(|own| inaccuracy(own))
    }

    /// So many numbers, from the [worst](Self::worst) on.
    pub(super) fn least_accurate(&self, count: usize) -> Vec<&PrintedNumber> {
        let mut numbers: Vec<_> = self.varying().collect();
        numbers.sort_by_cached_key(|own| inaccuracy(own));
        numbers.into_iter().rev().take(count).collect()
    }

    fn varying(&self) -> impl Iterator<Item = &PrintedNumber> {
        let varying = self.outputs.iter().filter(|own| own.relative_error > 0.0);
        varying.filter(|own| own.samples.iter().next().is_some())
    }

    /// The outputs to show, which are not empty: all if they are few, else the first and the worst.
    pub(super) fn shown_texts(&self) -> impl Iterator<Item = &OutputText> {
        const SHOWN_OUTPUTS: usize = 8;
        let worst = self.worst().map(|worst| &*worst.output);
        let texts = self
            .texts
            .iter()
            .filter(|own| !own.text.is_empty())
            .zip(0..);
        let shown =
            texts.filter(move |(own, nth)| *nth < SHOWN_OUTPUTS || worst == Some(&own.name));
        shown.map(|(own, _)| own)
    }

    /// The lines of an output to show: all if they are few, and otherwise this many from each end
    /// and from among the worst.
    pub(super) fn shown_lines<'a>(
        &'a self,
        output: &'a OutputText,
        each: usize,
    ) -> Vec<ShownLine<'a>> {
        let line = |(text, position)| ShownLine {
            position,
            text,
            numbers: Vec::new(),
        };
        let mut lines: Vec<_> = output.text.lines().zip(1..).map(line).collect();
        let numbers = self.outputs.iter().chain(&self.left_out);
        for number in numbers.filter(|own| *own.output == output.name) {
            lines[number.line - 1].numbers.push(number);
        }
        if lines.len() > 3 * each {
            let error = |line: &ShownLine| {
                let errors = line.numbers.iter().map(|own| own.relative_error);
                errors.fold(0.0, f64::max)
            };
            let middle = lines.drain(each..lines.len() - each);
            let mut worst: Vec<_> = middle.filter(|line| error(line) > 0.0).collect();
            worst.sort_by(|a, b| error(b).total_cmp(&error(a)));
            lines.extend(worst.into_iter().take(each));
            lines.sort_by_key(|line| line.position);
        }
        for line in &mut lines {
            line.numbers.sort_by_key(|number| number.bytes.start);
        }
        lines
    }

    /// What was found, in a sentence.
    pub fn summary(&self) -> String {
        if let (SamplingVerdict::Unknown, [doubt, ..]) = (self.verdict, &self.doubts[..]) {
            return doubt.message.clone();
        }
        let found = match self.worst() {
            Some(worst) if worst.is_zero() => format!(
                "only zeros changed, and one on {} by as much as {:.1e}",
                worst.line_phrase(),
                worst.absolute_error
            ),
            Some(worst) => format!(
                "the least accurate number, on {}, has {} significant digits",
                worst.line_phrase(),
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

    /// The tolerances that a test can use, as a clause.
    pub(super) fn advice(&self) -> Option<String> {
        let tolerances = match (self.suggested_tolerance, self.suggested_absolute_tolerance) {
            _ if !self.doubts.is_empty() => return None,
            (None, None) => return None,
            (Some(relative), None) => format!("a relative tolerance of {relative:e}"),
            (None, Some(absolute)) => format!("an absolute tolerance of {absolute:e}"),
            (Some(relative), Some(absolute)) => format!(
                "a relative tolerance of {relative:e}, with an absolute one of {absolute:e} for its zeros"
            ),
        };
        Some(format!("a test of this output can use {tolerances}"))
    }
}

fn inaccuracy(number: &PrintedNumber) -> (bool, u64) {
    match number.is_zero() {
        true => (false, number.absolute_error.to_bits()),
        false => (true, number.relative_error.to_bits()),
    }
}

impl Place {
    /// The file and the line. Code that has no debug information has no line.
    pub fn line_text(&self) -> String {
        match self.line {
            0 => self.file.clone(),
            line => format!("{}:{line}", self.file),
        }
    }
}

impl Origin {
    /// What happened there.
    pub fn message(&self) -> String {
        let what = match self.kind {
            "nan" => "a NaN arises here",
            "infinity" => "an infinity arises here",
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
