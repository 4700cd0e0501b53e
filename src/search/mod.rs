//! Finds the input on which a function is least accurate.

mod notes;
mod worst;

pub use fpverify_accuracy::Metric;

use crate::prepare::Prepared;
use crate::{Error, Limit, Monitor, PropertyChoice, Request};
use fpverify_accuracy::{MAX_EXHAUSTIVE, Outcome, Reference, Settings, Study, Subject, explain};
use fpverify_cfa::Property;
use fpverify_cfa::pass::{self, Fusion};
use fpverify_report::search::{ErrorLimit, Magnitude, Search, Status};
use std::time::Instant;

/// The parts of the time left that go into searching, and into that and confirming.
const TIME_SHARES: [f64; 2] = [0.8, 0.95];

/// What to search for.
#[derive(Clone, Debug)]
pub struct Goal {
    /// What to maximize.
    pub metric: Metric,
    /// The most that the error may be. Each of these metrics gets a search too.
    pub limits: Vec<(Metric, f64)>,
    /// The function that gives the right results: one of `math.h`, or else of the program.
    pub reference: Option<String>,
    /// The floats to measure, or what they are part of; if empty, the function's results.
    pub outputs: Vec<String>,
    /// Whether to try every point.
    pub exhaustive: bool,
    /// A factor on the work.
    pub effort: f64,
    /// The most instructions of one run.
    pub max_steps: u64,
}

/// Searches the function of a request. Its properties, and all that concerns a verdict, play no
/// part. If a limit is exceeded, the result is about that limit's metric.
pub fn search(request: &Request, goal: &Goal, monitor: &Monitor) -> Result<Search, Error> {
    let (subject, mut result) = study(request, goal, monitor)?;
    let mut metrics = vec![goal.metric];
    metrics.extend(
        goal.limits
            .iter()
            .map(|limit| limit.0)
            .filter(|&own| own != goal.metric),
    );
    let mut outcomes = Vec::new();
    for (done, &metric) in metrics.iter().enumerate() {
        let time = monitor.remaining() / (metrics.len() - done) as u32;
        let settings = Settings {
            metric,
            effort: goal.effort,
            exhaustive: goal.exhaustive,
            seed: request.solver.seed,
            jobs: request.solver.jobs,
            deadlines: TIME_SHARES.map(|share| Instant::now() + time.mul_f64(share)),
        };
        let outcome = monitor.timed("search", || fpverify_accuracy::search(&subject, settings));
        outcomes.push((metric, outcome));
    }

    let limit_on = |metric| goal.limits.iter().find(|limit| limit.0 == metric);
    let judge = |(metric, outcome): &(Metric, Outcome)| {
        let (&(_, limit), found) = (
            limit_on(*metric)?,
            outcome.worst.as_ref().map(|it| it.score),
        );
        Some(ErrorLimit {
            metric: metric.name(),
            limit,
            found: found.map(Magnitude),
            exceeded: found.is_some_and(|found| found > limit),
        })
    };
    result.limits = outcomes.iter().filter_map(judge).collect();
    let exceeded = outcomes
        .iter()
        .find(|own| judge(own).is_some_and(|limit| limit.exceeded));
    let is_claim = goal.exhaustive || !goal.limits.is_empty();
    let mut doubts = outcomes
        .iter()
        .filter_map(|own| notes::doubt(&subject, goal, &own.1, is_claim));
    result.reason = doubts.next().filter(|_| exceeded.is_none());
    result.status = match (exceeded, &result.reason) {
        (Some(_), _) => Status::Beyond,
        (None, Some(_)) => Status::Unknown,
        (None, None) if goal.limits.is_empty() => Status::Measured,
        (None, None) => Status::Within,
    };

    let (metric, outcome) = exceeded.unwrap_or(&outcomes[0]);
    (result.metric, result.points) = (metric.name(), outcome.points);
    result.notes = notes::on_search(&subject, goal, outcome);
    result
        .notes
        .retain(|note| Some(note) != result.reason.as_ref());
    if let Some(measured) = &outcome.worst {
        let deadline = Instant::now() + monitor.remaining().mul_f64(TIME_SHARES[0]);
        let explanation = monitor.timed("explain", || explain(&subject, measured, deadline));
        result
            .notes
            .splice(..0, notes::on_worst(&subject, measured, &explanation));
        result.worst = Some(worst::worst(
            &subject,
            measured,
            &explanation,
            outcome.is_exhaustive,
        ));
        result.map = worst::map(&subject, measured, &outcome.map);
    }
    Ok(result)
}

/// The result of a search that had to be stopped from outside.
pub fn abandoned(function: &str, goal: &Goal, limit: Limit) -> Search {
    Search {
        function: function.into(),
        metric: goal.metric.name(),
        reason: Some(notes::abandoned(limit)),
        ..Search::default()
    }
}

/// The function as the search sees it, and what is known of the result beforehand.
fn study(request: &Request, goal: &Goal, monitor: &Monitor) -> Result<(Subject, Search), Error> {
    let function = request.function.clone();
    let function = function.ok_or(Error::Conflict(
        "name the function to search with --function",
    ))?;
    // A run that fails an assertion or makes a bad cast has no result to measure.
    let request = Request {
        properties: [Property::Reach, Property::Cast]
            .map(PropertyChoice::Named)
            .into(),
        ..request.clone()
    };
    let prepared = Prepared::even_without_checks(&request, monitor)?;
    if prepared.fusion == Some(Fusion::Any) {
        return Err(Error::Conflict(
            "the compile commands let the compiler fuse products; choose --fp-contract off or on",
        ));
    }
    let &[rounding] = request.modes() else {
        return Err(Error::Conflict(
            "a search takes one rounding mode, not `any`",
        ));
    };
    let reference = goal
        .reference
        .as_deref()
        .map(|name| match Reference::of_library(name) {
            Some(function) => Ok(function),
            None => pass::defined(&prepared.program, name).map(Reference::Function),
        });
    let study = Study {
        properties: prepared.selection.properties,
        max_steps: goal.max_steps,
        rounding,
        reference: reference.transpose()?,
        outputs: &goal.outputs,
    };
    let subject = Subject::new(prepared.program, &prepared.entry, study)?;
    let mut assumptions = prepared.summary.assumptions;
    assumptions.extend(notes::on_truth(&subject, goal));
    let result = Search {
        function,
        assumptions,
        sources: subject.program.sources.iter().map(Into::into).collect(),
        ..Search::default()
    };
    if goal.exhaustive && subject.size() > MAX_EXHAUSTIVE {
        return Err(Error::Conflict(
            "--exhaustive can try at most 2^32 points, which is one `float` or two `_Float16`; \
             narrow the ranges",
        ));
    }
    Ok((subject, result))
}
