//! The proved ranges and errors of a function's results.

mod figure;
mod page;
mod terminal;

pub use figure::Figure;
pub use page::bound_page;
pub use terminal::render_bounds;

use crate::html::Tone;
use crate::{Diagnostic, Input, Place, SourceText};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All that `fpverify bound` proved.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Bounds {
    /// The function.
    pub function: String,
    /// What it comes to.
    pub status: BoundStatus,
    /// Each float of the result.
    pub outputs: Vec<BoundedOutput>,
    /// The limits that were given.
    pub limits: Vec<BoundLimit>,
    /// The worst point that the search found: in the metric of a limit that it exceeds, or else in
    /// absolute error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst: Option<Occurrence>,
    /// Why the status is unknown, if it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Diagnostic>,
    /// What else to know.
    pub notes: Vec<Diagnostic>,
    /// What the bounds take for granted.
    pub assumptions: Vec<String>,
    /// The page that was written, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    /// The program's files.
    #[serde(skip)]
    pub sources: Vec<SourceText>,
}

/// What a proof of bounds comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BoundStatus {
    /// Every result has a bound on its error, and there is no limit.
    Bounded,
    /// Every limit is proved.
    Within,
    /// An input is beyond a limit.
    Beyond,
    /// A result has no bound, or a limit is neither proved nor exceeded.
    #[default]
    Unknown,
}

/// What holds of one float in every run. A figure that is not proved is left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct BoundedOutput {
    /// Its name, such as `result`, `result.x` or `out[2]`.
    pub name: String,
    /// It is at least this, and never a NaN.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<Figure>,
    /// It is at most this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub high: Option<Figure>,
    /// Its error is at most this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absolute: Option<Figure>,
    /// Its error over the exact result is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relative: Option<Figure>,
    /// Its error in units in the last place of the exact result is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ulps: Option<Figure>,
    /// An absolute error of at least this occurs. Only the worst output has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<Figure>,
    /// What each place adds to the bound on the absolute error, the largest first.
    pub shares: Vec<BoundShare>,
    /// The comparisons and conversions that rounding may turn. The bounds cover both outcomes.
    pub turns: Vec<Place>,
    /// Why its error has no bound, if it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Diagnostic>,
}

/// What one place adds to a bound.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BoundShare {
    /// The place.
    #[serde(flatten)]
    pub place: Place,
    /// The kind of operation.
    pub operation: String,
    /// Its text.
    pub expression: String,
    /// Its part of the bound, of which the whole is one.
    pub share: f64,
}

/// A limit on the error of every output, in one metric.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BoundLimit {
    /// `ulps`, `relative` or `absolute`.
    pub metric: String,
    /// The most that is allowed.
    pub limit: f64,
    /// The largest bound of an output, if all have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<Figure>,
    /// The most that the search found, if it looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<Figure>,
    /// Whether the bound is within the limit.
    pub proved: bool,
    /// Whether what was found is beyond it.
    pub exceeded: bool,
}

/// An error that occurs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Occurrence {
    /// The output that has it.
    pub output: String,
    /// `ulps`, `relative` or `absolute`.
    pub metric: String,
    /// It is at least this.
    pub error: Figure,
    /// Where.
    pub inputs: Vec<Input>,
    /// How the function fails there, if it gives no result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Diagnostic>,
}

/// The most inputs that a sentence names.
const MAX_NAMED: usize = 4;

/// An error with its unit.
fn measured(metric: &str, error: impl std::fmt::Display) -> String {
    match metric {
        "ulps" => format!("{error} ULPs"),
        "absolute" => error.to_string(),
        _ => format!("{error} ({metric})"),
    }
}

impl Bounds {
    /// The exit code of the command.
    pub fn exit_code(&self) -> u8 {
        match self.status {
            BoundStatus::Bounded | BoundStatus::Within => 0,
            BoundStatus::Beyond => 1,
            BoundStatus::Unknown => 3,
        }
    }

    /// Whether its status is worse than that of another result, or else its largest error.
    pub fn is_worse_than(&self, other: &Self) -> bool {
        let rank = |it: &Self| {
            let error = it.weakest().and_then(|it| it.absolute.as_ref());
            (
                it.status == BoundStatus::Beyond,
                it.status == BoundStatus::Unknown,
                error.map_or(f64::INFINITY, Figure::value),
            )
        };
        rank(self) > rank(other)
    }

    /// What is said of a limit that is not proved, at the place that adds the most to the error.
    pub(crate) fn about(&self, limit: &BoundLimit) -> Diagnostic {
        let mut message = format!("in {}, the limit of {}", self.function, limit.sentence());
        let worst = self.worst.as_ref();
        let worst = worst.filter(|it| limit.exceeded && it.metric == limit.metric);
        let reason = self.reason.as_ref();
        if let Some(reason) = reason {
            message += &format!("; {}", reason.message);
        }
        let largest_share = self.weakest().and_then(|it| it.shares.first());
        Diagnostic {
            message,
            place: (reason.and_then(|it| it.place.clone()))
                .or(largest_share.map(|it| it.place.clone())),
            help: (worst.map(Occurrence::sentence)).or(reason.and_then(|it| it.help.clone())),
        }
    }

    /// The status as a colour and a word.
    fn badge(&self) -> (Tone, &'static str) {
        match self.status {
            BoundStatus::Bounded => (Tone::Good, "BOUNDED"),
            BoundStatus::Within => (Tone::Good, "WITHIN"),
            BoundStatus::Beyond => (Tone::Bad, "BEYOND"),
            BoundStatus::Unknown => (Tone::Warn, "UNKNOWN"),
        }
    }

    /// The output with the largest error, or with no bound on it.
    fn weakest(&self) -> Option<&BoundedOutput> {
        let error = |it: &BoundedOutput| it.absolute.as_ref().map_or(f64::INFINITY, Figure::value);
        self.outputs
            .iter()
            .rev()
            .max_by(|a, b| error(a).total_cmp(&error(b)))
    }

    /// The result in one sentence.
    pub fn summary(&self) -> String {
        let (function, weakest) = (
            &self.function,
            self.weakest().and_then(|it| it.absolute.as_ref()),
        );
        let limit = self
            .limits
            .iter()
            .find(|it| it.exceeded)
            .or(self.limits.iter().find(|it| !it.proved));
        match (self.status, limit, weakest) {
            (BoundStatus::Within, ..) => {
                format!("the error of {function} is proved to be within its limits")
            }
            (_, Some(limit), _) => format!("in {function}, the limit of {}", limit.sentence()),
            (BoundStatus::Bounded, _, Some(error)) => {
                format!("the error of {function} is at most {error}")
            }
            (_, _, Some(_)) => format!("the bounds of {function} are in doubt"),
            _ => format!("the error of {function} has no proved bound"),
        }
    }
}

impl BoundedOutput {
    fn range(&self) -> Option<String> {
        Some(format!("[{}, {}]", self.low.as_ref()?, self.high.as_ref()?))
    }

    /// The shares that show as more than zero.
    fn visible_shares(&self) -> impl Iterator<Item = &BoundShare> {
        self.shares.iter().filter(|it| it.share >= 0.0005)
    }
}

impl BoundShare {
    fn percentage(&self) -> String {
        format!("{:.1}%", 100.0 * self.share)
    }
}

impl BoundLimit {
    fn sentence(&self) -> String {
        let limit = measured(&self.metric, crate::search::Magnitude(self.limit));
        let found = self.found.as_ref().map(|found| format!("{found} occurs"));
        let bound = self
            .bound
            .as_ref()
            .map_or("there is no bound".into(), |it| {
                format!("the bound is {it}")
            });
        match (self.exceeded, self.proved, found) {
            (true, _, Some(found)) => format!("{limit} is exceeded: {found}"),
            (_, true, _) => format!("{limit} is proved: {bound}"),
            (_, _, Some(found)) => {
                format!("{limit} is neither proved nor exceeded: {bound}, and {found}")
            }
            _ => format!("{limit} is not proved: {bound}"),
        }
    }
}

impl Occurrence {
    fn sentence(&self) -> String {
        let named = self
            .inputs
            .iter()
            .take(MAX_NAMED)
            .map(|it| format!("{} = {}", it.name, it.value.decimal));
        let rest = (self.inputs.len() > MAX_NAMED).then(|| {
            format!(
                "and {} more, which --json lists",
                self.inputs.len() - MAX_NAMED
            )
        });
        let point = named.chain(rest).collect::<Vec<_>>().join(", ");
        let at = if point.is_empty() { "" } else { " at " };
        match &self.failure {
            Some(failure) => format!("{}{at}{point}", failure.message),
            None if self.error.value().is_infinite() => {
                format!("{} is infinite or NaN{at}{point}", self.output)
            }
            None => format!("{} occurs{at}{point}", measured(&self.metric, &self.error)),
        }
    }
}

/// What is said of a decision that rounding may turn.
const TURN: &str = "rounding may turn this decision; the bounds cover both outcomes";
