//! The result of verifying a program.

use crate::{Localization, Place};
use serde::Serialize;

/// Whether any run violates the checked properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// None does.
    Safe,
    /// One does, and it has been replayed.
    Unsafe,
    /// Neither was shown.
    #[default]
    Unknown,
}

impl Verdict {
    /// The verdict as a heading.
    pub fn word(self) -> &'static str {
        match self {
            Self::Safe => "SAFE",
            Self::Unsafe => "UNSAFE",
            Self::Unknown => "UNKNOWN",
        }
    }
}

/// All that a verification found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verification {
    /// The verdict.
    pub verdict: Verdict,
    /// The engine that reached it, or that ran last.
    pub engine: &'static str,
    /// The properties that were checked.
    pub properties: Vec<String>,
    /// How many checks they come to.
    pub checks: usize,
    /// What the verdict takes for granted.
    pub assumptions: Vec<String>,
    /// The failing run, if the verdict is unsafe.
    #[serde(flatten)]
    pub counterexample: Option<Counterexample>,
    /// Where that failure comes from, if it was localized.
    #[serde(flatten)]
    pub localization: Option<Localization>,
    /// Why the verdict is unknown, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Diagnostic>,
    /// Why a safe verdict may say less than it seems to.
    pub warnings: Vec<Diagnostic>,
    /// A verdict for each check, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<CheckResult>,
    /// The file that reproduces the failure, if one was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harness: Option<String>,
    /// The HTML page, if one was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    /// The SARIF log, if one was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sarif: Option<String>,
    /// What the compiled program did, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native: Option<Native>,
    /// Where the time went, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stats: Vec<StageTime>,
}

/// Something to tell the user about a place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// What.
    pub message: String,
    /// Where, if anywhere.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// What to try.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

/// A failing run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Counterexample {
    /// What fails.
    pub violation: Violation,
    /// The inputs, in the order of reading.
    pub inputs: Vec<Input>,
    /// The arbitrary values that the run used.
    pub choices: Vec<Choice>,
    /// The rounding mode that it starts in.
    pub rounding: &'static str,
    /// What else the failure depends on.
    pub notes: Vec<String>,
}

/// A failed check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    /// The property that it belongs to.
    pub property: &'static str,
    /// What has happened.
    pub message: &'static str,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
    /// The calls that led there, the innermost first.
    pub calls: Vec<Call>,
}

/// A call in progress.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Call {
    /// The function that is called.
    pub function: String,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
}

/// An integer or a float, as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Number {
    /// The shortest decimal that reads back as this value.
    pub decimal: String,
    /// A float in C's `%a` form, or an integer's bits.
    pub hex: String,
    /// The bits of a NaN, which the other two do not show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<String>,
}

/// A value that the program reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Input {
    /// The variable that receives it.
    pub name: String,
    /// Its C type.
    #[serde(rename = "type")]
    pub ty: &'static str,
    /// The value.
    #[serde(flatten)]
    pub value: Number,
}

/// A value that C leaves open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Choice {
    /// Why it is open.
    pub reason: &'static str,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
    /// The value taken.
    #[serde(flatten)]
    pub value: Number,
}

/// The verdict on one check.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckResult {
    /// The property that it belongs to.
    pub property: &'static str,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// The verdict.
    pub verdict: Verdict,
    /// The failing run, if it is unsafe.
    #[serde(flatten)]
    pub counterexample: Option<Counterexample>,
    /// Where that failure comes from, if it was localized and is not that of the whole verdict.
    #[serde(flatten)]
    pub localization: Option<Localization>,
    /// Why it is unknown, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Diagnostic>,
}

impl Verification {
    /// Each failing run with its faults: that of the verdict, and then those of the other checks.
    pub(crate) fn failures(
        &self,
    ) -> impl Iterator<Item = (&Counterexample, Option<&Localization>)> {
        let first = self.counterexample.as_ref();
        let others = self.results.iter().filter_map(move |check| {
            let run = check
                .counterexample
                .as_ref()
                .filter(|&run| Some(run) != first)?;
            Some((run, check.localization.as_ref()))
        });
        first
            .map(|run| (run, self.localization.as_ref()))
            .into_iter()
            .chain(others)
    }
}

/// What the compiled program did on a counterexample.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Native {
    /// Whether it failed in the same way.
    pub confirmed: bool,
    /// What it did, or why it was not run.
    pub detail: String,
}

/// The time spent on one stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StageTime {
    /// The stage or engine.
    pub stage: &'static str,
    /// The time, summed over threads.
    pub seconds: f64,
    /// The counted work, in the units of `--work`.
    pub work: f64,
}
