//! The result of searching for a function's worst error.

mod map;
mod page;
mod regions;
mod terminal;

pub use map::{ErrorMap, MapAxis, MapScale};
pub use page::search_page;
pub use regions::{Improvement, InputRange, Region, RegionKind};
pub use terminal::render_search;

use crate::bound::Figure;
use crate::html::Tone;
use crate::{Diagnostic, Input, Number, Place, SourceText};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use std::fmt;

/// All that a search found.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Search {
    /// The function.
    pub function: String,
    /// What was maximized: `ulps`, `relative` or `absolute`.
    pub metric: &'static str,
    /// What it comes to.
    pub status: Status,
    /// The worst error, if any was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst: Option<Worst>,
    /// Where the error is large: the unstable regions and then the ill-conditioned ones, each the worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// A better formula for the unstable ones, if one was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Improvement>,
    /// Why the status is unknown, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Diagnostic>,
    /// The limits that were given.
    pub limits: Vec<ErrorLimit>,
    /// How many points were tried.
    pub points: u64,
    /// What else to know: above all, which points were skipped.
    pub notes: Vec<Diagnostic>,
    /// What the result takes for granted.
    pub assumptions: Vec<String>,
    /// The page that was written, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    /// The error over the domain.
    #[serde(skip)]
    pub map: ErrorMap,
    /// The program's files.
    #[serde(skip)]
    pub sources: Vec<SourceText>,
}

/// What a search comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// An error was measured, and there is no limit.
    Measured,
    /// No error beyond a limit was found.
    Within,
    /// One was.
    Beyond,
    /// No error was measured, or too little is known to hold it to what was asked.
    #[default]
    Unknown,
}

/// The size of an error. In JSON an infinite one is the string `inf`.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[schemars(extend("type" = ["number", "string"], "pattern" = "^-?inf$"))]
pub struct Magnitude(pub f64);

impl Serialize for Magnitude {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.is_finite() {
            true => serializer.serialize_f64(self.0),
            false => serializer.collect_str(&self.0),
        }
    }
}

impl fmt::Display for Magnitude {
    /// With four significant digits.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded: f64 = format!("{:.3e}", self.0).parse().unwrap_or(self.0);
        match rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
            true => write!(f, "{rounded}"),
            false => write!(f, "{rounded:e}"),
        }
    }
}

/// A confirmed error, and its causes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Worst {
    /// Where it is.
    pub inputs: Vec<Input>,
    /// The result that has it, such as `f()`, `f().x` or `out[2]`.
    pub output: String,
    /// That result as the program computes it.
    pub computed: Number,
    /// How the function fails there, if it gives no result. Then `computed` is a NaN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Diagnostic>,
    /// That result with exact operations, in decimal.
    pub exact: String,
    /// The error in units in the last place of the exact result.
    pub ulps: Magnitude,
    /// The error over the exact result, unless that is zero.
    pub relative: Option<Magnitude>,
    /// The error itself.
    pub absolute: Magnitude,
    /// The bits that it spoils.
    pub bits: Magnitude,
    /// Whether every point was tried, so that none is worse.
    pub exhaustive: bool,
    /// The bits of precision at which the exact result was stable.
    pub precision: u64,
    /// The first comparison or conversion that the exact run decides otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Place>,
    /// What each operation adds to the error, the largest first.
    pub shares: Vec<Share>,
    /// The sums that magnify it, likewise.
    pub cancellations: Vec<Cancellation>,
}

/// What the roundings at one place add to an error.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Share {
    /// The place.
    #[serde(flatten)]
    pub place: Place,
    /// The kind of operation.
    pub operation: &'static str,
    /// Its text.
    pub expression: String,
    /// Its part of the error, of which the whole is one.
    pub share: Magnitude,
}

/// A sum that loses leading bits.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cancellation {
    /// The place.
    #[serde(flatten)]
    pub place: Place,
    /// The kind of operation.
    pub operation: &'static str,
    /// How many bits.
    pub bits: i64,
}

/// A limit on the error in one metric.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ErrorLimit {
    /// The metric.
    pub metric: &'static str,
    /// The most that is allowed.
    pub limit: f64,
    /// The most that was found.
    pub found: Option<Magnitude>,
    /// Whether that is more.
    pub exceeded: bool,
    /// A bound that is proved for every input, if one was tried and found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<Figure>,
    /// Whether that is within the limit.
    #[serde(default)]
    pub proved: bool,
}

impl Search {
    /// The worst error in the metric that was maximized.
    fn error(&self) -> Option<Magnitude> {
        let worst = self.worst.as_ref()?;
        Some(match self.metric {
            "ulps" => worst.ulps,
            // With an exact result of zero, the worst error is none or an infinite one.
            "relative" => worst.relative.unwrap_or(worst.absolute),
            _ => worst.absolute,
        })
    }

    /// The status as a colour and a word.
    fn badge(&self) -> (Tone, &'static str) {
        match self.status {
            Status::Measured => (Tone::Accent, "WORST"),
            Status::Within => (Tone::Good, "WITHIN"),
            Status::Beyond => (Tone::Bad, "BEYOND"),
            Status::Unknown => (Tone::Warn, "UNKNOWN"),
        }
    }

    /// The result in one sentence.
    fn summary(&self) -> String {
        let (Some(worst), Some(error)) = (&self.worst, self.error()) else {
            return format!("no error of {} was measured", self.function);
        };
        let points = crate::html::count(self.points as usize, "point");
        let extent = match worst.exhaustive {
            true => format!("the maximum over all {points}"),
            false => format!("the most found among {points}"),
        };
        let error = match worst.computed.decimal.trim_start_matches('-') {
            _ if worst.failure.is_some() => "fails where the exact result is finite".into(),
            "inf" | "nan" => format!(
                "is {} where the exact result is finite",
                worst.computed.decimal
            ),
            _ => format!("is off by {}", measured(self.metric, error)),
        };
        format!("{} {error}, {extent}", worst.output)
    }
}

/// An error with its unit.
fn measured(metric: &str, error: Magnitude) -> String {
    match metric {
        "ulps" => format!("{error} ULPs"),
        _ => format!("{error} ({metric})"),
    }
}

impl Worst {
    /// The result that the program gives.
    fn computed_text(&self) -> String {
        match &self.failure {
            Some(failure) => format!("none: {}", failure.message),
            None => format!("{} ({})", self.computed.decimal, self.computed.hex),
        }
    }

    /// Each way to measure the error, with its name.
    fn figures(&self) -> [(&'static str, String); 4] {
        let meaningless = || "has no meaning: the exact result is zero".into();
        [
            ("ULPs", self.ulps.to_string()),
            (
                "relative",
                self.relative
                    .map_or_else(meaningless, |error| error.to_string()),
            ),
            ("absolute", self.absolute.to_string()),
            ("bits", format!("{:.1}", self.bits.0)),
        ]
    }

    /// What magnifies the error, and where.
    fn remarks(&self) -> Vec<(&Place, String)> {
        let branch = "the exact run decides otherwise here, and takes another branch or step";
        let branch = self.divergence.iter().map(|place| (place, branch.into()));
        let sums = self.cancellations.iter().take(2).map(|sum| {
            let Cancellation {
                operation, bits, ..
            } = sum;
            let text =
                format!("this {operation} cancels {bits} bits, which magnifies earlier errors");
            (&sum.place, text)
        });
        let failure = self.failure.iter();
        let failure = failure.filter_map(|it| Some((it.place.as_ref()?, it.message.clone())));
        failure.chain(branch).chain(sums).collect()
    }
}

impl Share {
    fn percentage(&self) -> String {
        match 100.0 * self.share.0 {
            percent if percent.abs() < 1e5 => format!("{percent:.1}%"),
            percent => format!("{}%", Magnitude(percent)),
        }
    }

    /// Whether it shows as more than zero.
    fn is_visible(&self) -> bool {
        self.share.0.abs() >= 0.0005
    }
}

impl ErrorLimit {
    fn sentence(&self) -> String {
        let limit = measured(self.metric, Magnitude(self.limit));
        match (self.found, self.exceeded) {
            (Some(found), true) => format!("{limit} is exceeded: {found} was found"),
            (Some(found), false) => {
                let proof = match (&self.bound, self.proved) {
                    (Some(bound), true) => format!("it is proved, with a bound of {bound}"),
                    (Some(bound), false) => format!("only a bound of {bound} is proved"),
                    (None, _) => "no bound is derived from the code".into(),
                };
                format!("{limit} is not exceeded: {found} was found, and {proof}")
            }
            (None, _) => format!("{limit}: nothing was measured"),
        }
    }
}
