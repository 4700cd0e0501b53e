//! The result of verifying a program.

use crate::counterexample::Counterexample;
use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::fault::Localization;
use crate::named;
use crate::place::Place;
use crate::verdict::Conclusion;
use fpverify_cfa::Property;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All that a verification found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// The verdict, with its failing run or its reason.
    #[serde(flatten)]
    pub verdict: Conclusion,
    /// The engine that reached it, or that ran last.
    pub engine: Engine,
    /// The properties that were checked.
    pub properties: Vec<String>,
    /// How many checks they come to.
    pub checks: usize,
    /// If the program was run on tests, and on no other inputs, how they ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestCounts>,
    /// What the verdict takes for granted.
    pub assumptions: Vec<String>,
    /// Why a verdict may say less than it seems to, and what was cut short or could not be written.
    pub warnings: Vec<Diagnostic>,
    /// A verdict for each check, if that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<CheckResult>,
    /// The invariants that a safe verdict rests on, or that were proved before a limit was reached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<Invariant>,
    /// How far each check had come when a limit was reached, if that is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub progress: Vec<CheckProgress>,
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stats: Vec<StageTime>,
    /// In a task of a batch, a hash of all that the program was compiled from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The function that a run starts in, and where it is defined.
    #[serde(skip)]
    pub start: Option<(String, Place)>,
}

/// How a program's tests ended. Those that neither passed nor failed could not be run to their end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCounts {
    /// How many there are.
    pub all: usize,
    /// How many passed.
    pub passed: usize,
    /// How many failed.
    pub failed: usize,
}

impl std::fmt::Display for TestCounts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let all = crate::html::count(self.all, "test");
        match self.failed {
            0 => write!(f, "{} of {all} passed", self.passed),
            failed => write!(f, "{failed} of {all} failed"),
        }
    }
}

/// The verdict on one check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    /// The property that it belongs to.
    #[serde(with = "named")]
    #[schemars(with = "String", transform = named::restrict::<Property>)]
    pub property: Property,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// The verdict. The failure that is also that of the whole is not localized again.
    #[serde(flatten)]
    pub verdict: Conclusion,
    /// Whether it is safe because no run comes to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub never_reached: bool,
}

/// What holds whenever an iteration of a loop starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invariant {
    /// The loop.
    #[serde(flatten)]
    pub place: Place,
    /// The first iteration that it is about, from 1.
    pub from_iteration: u64,
    /// C expressions that all hold.
    pub conjuncts: Vec<String>,
    /// For a witness: the loop's keyword, and an expression that holds there in every iteration.
    #[serde(skip)]
    pub at_keyword: Option<(Place, String)>,
}

/// What is known of one check, in a verification that did not end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckProgress {
    /// The property that it belongs to.
    #[serde(with = "named")]
    #[schemars(with = "String", transform = named::restrict::<Property>)]
    pub property: Property,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// Whether it is shown that no run fails here without failing an open check before.
    pub proved: bool,
    /// For an open check, the range of each operand of its condition, if those are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operands: Vec<String>,
}

impl Verification {
    /// Each failing run with its faults: that of the verdict, and then those of the other checks.
    pub(crate) fn failures(
        &self,
    ) -> impl Iterator<Item = (&Counterexample, Option<&Localization>)> {
        let first = self.verdict.counterexample();
        let checks = self.results.iter().map(|check| &check.verdict);
        let others = checks.filter(move |check| check.counterexample() != first);
        let all = [&self.verdict].into_iter().chain(others);
        all.filter_map(|it| Some((it.counterexample()?, it.localization())))
    }
}

/// What the compiled program did on a counterexample.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Native {
    /// Whether it failed in the same way.
    pub confirmed: bool,
    /// What it did, or why it was not run.
    pub detail: String,
}

/// The time spent on one stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StageTime {
    /// The stage or engine.
    pub stage: String,
    /// The time, summed over threads.
    pub seconds: f64,
    /// The counted work, in the units of `--work`.
    #[serde(default)]
    pub work: f64,
}
