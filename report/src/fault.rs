//! Where a failure comes from, and why.

use crate::{Place, Trace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// What is known of a failure beyond its inputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Localization {
    /// The suspects, the likeliest first.
    pub faults: Vec<Fault>,
    /// What to do, if a repair was sought and none was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// The steps that matter, each followed by its error invariant.
    pub abstract_trace: Vec<Stretch>,
    /// Minimal sets of statements that together force the failure.
    pub cores: Vec<Vec<Place>>,
    /// Minimal sets of statements whose change avoids the failure, the smallest first.
    pub correction_sets: Vec<Vec<Place>>,
    /// Minimal sets of operations which, done exactly, remove the failure.
    pub exact_sets: Vec<Vec<Place>>,
    /// How many failing runs the ranking rests on.
    pub failing_runs: usize,
    /// How many passing ones.
    pub passing_runs: usize,
    /// Whether the time ran out, so that this is the best ranking so far.
    pub out_of_time: bool,
    /// The failing run, step by step. The JSON leaves it out.
    #[serde(skip)]
    pub trace: Trace,
}

impl Localization {
    /// The times in the failing run that the faults and the invariants speak of.
    pub fn moments(&self) -> Vec<u64> {
        let faults = self.faults.iter().filter_map(|fault| fault.moment);
        faults
            .chain(self.abstract_trace.iter().map(|it| it.moment))
            .collect()
    }

    /// Adds the trace, which has the steps at those times, and has each invariant name its iteration.
    pub fn attach(&mut self, trace: Trace) {
        for stretch in &mut self.abstract_trace {
            let step = trace.step_at(stretch.moment).map(|at| &trace.steps[at]);
            let repeated = step.filter(|step| step.iterations > 1 && trace.skipped == 0);
            stretch.iteration = repeated.map(|step| step.iteration);
        }
        self.trace = trace;
    }
}

/// What kind of fault leads to a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// The program is right in exact arithmetic.
    Rounding,
    /// A value overflows, underflows or does not fit.
    Range,
    /// The program is wrong in exact arithmetic too.
    #[default]
    Logic,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A statement that may be to blame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// Its place in the ranking, from 1.
    pub rank: usize,
    /// What the ranking sorts by; the higher, the likelier.
    pub score: f64,
    /// What kind of fault it is.
    pub cause: Cause,
    /// Whether stochastic rounding bears the fault out; none where it has nothing to say.
    pub confirmed: Option<bool>,
    /// The expressions, the most telling first.
    pub locations: Vec<Place>,
    /// The same as ranges of bytes in [`Trace::files`].
    #[serde(skip)]
    pub extents: Vec<crate::Extent>,
    /// How many instructions the failing run has taken when it happens.
    #[serde(skip)]
    pub moment: Option<u64>,
    /// What happens there, in numbers.
    pub story: Vec<String>,
    /// Why it ranks where it does.
    pub reasons: Vec<String>,
    /// What stochastic rounding showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stochastic: Option<Perturbations>,
    /// An edit that removes the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
}

/// How the asserted value moves when operations round at random.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Perturbations {
    /// How far the value is from its bound in the failing run; none if that is no finite number.
    pub distance: Option<f64>,
    /// With only the suspects perturbed.
    pub suspects: Spread,
    /// With all but the suspects perturbed.
    pub others: Spread,
    /// Whether the suspects alone move it by at least half the distance, or change the outcome, on
    /// most of the failing inputs that were tried.
    #[serde(skip)]
    pub is_sensitive: bool,
}

/// The effect of one choice of perturbed operations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    /// The farthest that the asserted value moved; none if that is no finite number.
    pub spread: Option<f64>,
    /// The decimal digits of the value that did not move.
    pub significant_digits: f64,
    /// The share of runs that no longer failed.
    pub outcomes_changed: f64,
    /// The number of runs.
    pub runs: usize,
}

/// A small edit that has been tried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    /// What it does.
    pub description: String,
    /// The edit, for `patch -p0`.
    pub diff: String,
    /// The same in the file's own encoding. It differs if a changed line is not UTF-8.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// The folder to run `patch` in, if the file is not below the current one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Whether the edited program is proved safe. If not, it passed all known runs, and verifying
    /// it found no failure in the time that there was.
    pub verified: bool,
}

/// Some statements of the failing run, and what holds after them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stretch {
    /// The statements, each once.
    pub statements: Vec<Place>,
    /// How many times they run here in all.
    pub steps: usize,
    /// A C condition that holds after the last of them. With it, and with the variables that it does
    /// not name as they were, the rest of the run fails.
    pub invariant: String,
    /// Which run of that last statement is meant, from 1, if it has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iteration: Option<usize>,
    /// How many instructions the failing run has taken by then.
    #[serde(skip)]
    pub moment: u64,
    /// How many of the following steps can be ignored, because it holds again after them.
    pub irrelevant_steps: usize,
}
