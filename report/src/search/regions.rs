//! Where a function's error is large, and what can be done about it.

use super::Magnitude;
use crate::{Input, Repair};
use schemars::JsonSchema;
use serde::Serialize;

/// The most inputs whose ranges are spelt out.
const MAX_RANGES: usize = 3;

/// A part of the domain in which large errors were found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Region {
    /// Why they are large.
    pub kind: RegionKind,
    /// The least box that holds those points. Not all of it need be bad.
    pub ranges: Vec<InputRange>,
    /// The worst of them.
    pub inputs: Vec<Input>,
    /// The result that is worst there.
    pub output: String,
    /// Its error.
    pub ulps: Magnitude,
    /// The ULPs by which its exact value moves when each float input moves by one ULP; 0 if the
    /// error is infinite.
    pub sensitivity: Magnitude,
}

/// Why an error is large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RegionKind {
    /// The formula loses far more than rounding its inputs would.
    Unstable,
    /// Rounding the inputs would lose about as much.
    IllConditioned,
}

/// Some values of one input.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct InputRange {
    /// The input.
    pub name: String,
    /// The least.
    pub low: Magnitude,
    /// The greatest.
    pub high: Magnitude,
}

/// An edit that makes the function more accurate.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Improvement {
    /// The edit. It is measured, and never `verified`.
    #[serde(flatten)]
    pub repair: Repair,
    /// The worst error in ULPs that was found outside ill-conditioned regions.
    pub before: Magnitude,
    /// The same with the edit, against the exact results of the original.
    pub after: Magnitude,
}

impl Region {
    /// Its kind, its place and its error.
    pub(super) fn cells(&self) -> [String; 3] {
        let range = |it: &InputRange| match (it.low.to_string(), it.high.to_string()) {
            (low, high) if low == high => format!("{} near {low}", it.name),
            (low, high) => format!("{} from {low} to {high}", it.name),
        };
        let mut ranges: Vec<_> = self.ranges.iter().take(MAX_RANGES).map(range).collect();
        ranges.extend((self.ranges.len() > MAX_RANGES).then(|| "...".into()));
        let kind = match self.kind {
            RegionKind::Unstable => "unstable formula",
            RegionKind::IllConditioned => "ill-conditioned",
        };
        let error = match self.ulps.0.is_finite() {
            true => format!(
                "up to {} ULPs, where a ULP of input makes {}",
                self.ulps, self.sensitivity
            ),
            false => "no finite result".into(),
        };
        [kind.into(), ranges.join(", "), error]
    }
}

impl Improvement {
    pub(super) fn heading(&self) -> String {
        format!(
            "repair that takes the worst error found outside ill-conditioned regions from {} to {} ULPs",
            self.before, self.after
        )
    }
}
