//! Proves the range of a function's results, and bounds on their rounding errors.

mod describe;
mod proof;

pub use fpverify_accuracy::{Goal, Mapping, Metric};
pub use fpverify_bounds::InputError;

use crate::{Cache, Error, Limit, Monitor, Request, Work};
use fpverify_accuracy::{Measurement, Settings, on_truth};
use fpverify_report::Diagnostic;
use fpverify_report::bound::{BoundStatus, Bounds, Figure};
use fpverify_report::search::Search;
use proof::Proof;
use std::time::Instant;

/// The share of the time that the proof may take. The search gets the rest.
const PROOF_TIME: f64 = 0.7;
/// The shares of its time in which a search looks for points, and in which it has confirmed them.
const SEARCH_TIME: [f64; 2] = [0.6, 0.9];
/// The effort of a search that only shows how tight a bound is.
const GLANCE: f64 = 0.1;
/// The most work on the proof that a search with limits tries.
const ATTEMPT: Work = Work::seconds(1.0);

/// A function to bound.
#[derive(Clone)]
pub struct Question {
    /// The program, the function and its inputs.
    pub request: Request,
    /// What to measure, and the limits.
    pub goal: Goal,
    /// The error of each input with that name, or within it.
    pub errors: Vec<(String, InputError)>,
}

/// Bounds a function, and searches it for an error that occurs. If its files are built in several
/// ways, the result is that of the worst.
///
/// `keep` is told what has been proved before the search starts, for a caller that may have to give up.
pub fn bound(
    question: &Question,
    monitor: &Monitor,
    keep: impl FnOnce(&Bounds),
) -> Result<Bounds, Error> {
    let (cache, mut question) = (Cache::default(), question.clone());
    question.request.compile.way = 0;
    let first = prove(&question, &cache, monitor)?;
    let ways = first.subject.program.way.count;
    if ways <= 1 {
        return Ok(confirm(&first, &question, monitor, keep));
    }
    let mut worst = confirm(&first, &question, monitor, |_| {});
    for way in 1..ways {
        question.request.compile.way = way;
        let result = bound_way(&question, &cache, monitor)?;
        if result.is_worse_than(&worst) {
            worst = result;
        }
    }
    Ok(worst)
}

/// As [`bound`], for only the way to build the files that the request names.
pub fn bound_way(question: &Question, cache: &Cache, monitor: &Monitor) -> Result<Bounds, Error> {
    let proof = prove(question, cache, monitor)?;
    Ok(confirm(&proof, question, monitor, |_| {}))
}

fn prove(question: &Question, cache: &Cache, monitor: &Monitor) -> Result<Proof, Error> {
    let Question {
        request,
        goal,
        errors,
    } = question;
    Proof::new(
        request,
        goal,
        errors,
        cache,
        monitor,
        (PROOF_TIME, Work::MAX),
    )
}

/// Describes a proof, and sets the errors that a search finds beside its bounds.
fn confirm(
    proof: &Proof,
    Question { request, goal, .. }: &Question,
    monitor: &Monitor,
    keep: impl FnOnce(&Bounds),
) -> Bounds {
    let subject = &proof.subject;
    let mut result = Bounds {
        function: request.function.clone().unwrap_or_default(),
        outputs: proof
            .bounds
            .iter()
            .map(|(at, bound)| describe::output(subject, *at, bound))
            .collect(),
        limits: goal
            .limits
            .iter()
            .map(|&(metric, limit)| proof.judge(metric, limit))
            .collect(),
        assumptions: [proof.assumptions.clone(), on_truth(subject, goal)].concat(),
        sources: subject.program.sources.iter().map(Into::into).collect(),
        ..Bounds::default()
    };
    conclude(proof, &mut result);
    keep(&result);

    let open: Vec<_> = goal
        .limits
        .iter()
        .zip(&result.limits)
        .filter(|it| !it.1.proved)
        .map(|it| it.0.0)
        .collect();
    let glance = (!open.contains(&Metric::Absolute)).then_some((Metric::Absolute, GLANCE));
    let searches: Vec<_> = open
        .iter()
        .map(|&metric| (metric, 1.0))
        .chain(glance)
        .collect();
    for (done, &(metric, effort)) in searches.iter().enumerate() {
        let time = monitor.remaining() / (searches.len() - done) as u32;
        let settings = Settings {
            metric,
            effort: effort * goal.effort,
            exhaustive: false,
            seed: request.solver.seed,
            jobs: request.solver.jobs,
            deadlines: SEARCH_TIME.map(|share| Instant::now() + time.mul_f64(share)),
        };
        let outcome = monitor.timed("search", || {
            fpverify_accuracy::search(subject, settings, &[])
        });
        if let Some(measured) = &outcome.worst {
            record(proof, goal, &mut result, metric, measured);
        }
    }
    conclude(proof, &mut result);
    result
}

/// Tries to prove the limits that a search has not seen exceeded, and notes of each whether it has.
pub(crate) fn try_limits(
    request: &Request,
    goal: &Goal,
    monitor: &Monitor,
    result: &mut Search,
) -> Result<(), Error> {
    let proof = Proof::new(
        request,
        goal,
        &[],
        &Cache::default(),
        monitor,
        (PROOF_TIME, ATTEMPT.scaled(goal.effort)),
    )?;
    for limit in &mut result.limits {
        let metric = Metric::ALL.into_iter().find(|it| it.name() == limit.metric);
        let judged = proof.judge(metric.unwrap_or_default(), limit.limit);
        // A bound below an error that occurs is refuted.
        let is_borne_out =
            |bound: &Figure| limit.found.is_none_or(|found| found.0 <= bound.value());
        limit.bound = judged.bound.filter(is_borne_out);
        limit.proved = judged.proved && limit.bound.is_some();
    }
    Ok(())
}

/// Adds what a search has found.
fn record(proof: &Proof, goal: &Goal, result: &mut Bounds, metric: Metric, measured: &Measurement) {
    let has_exceeded = result.limits.iter().any(|it| it.exceeded);
    let mut exceeds = false;
    for limit in result
        .limits
        .iter_mut()
        .filter(|it| it.metric == metric.name())
    {
        (limit.found, limit.exceeded) = (
            Some(Figure::below(measured.score)),
            measured.score > limit.limit,
        );
        exceeds = limit.exceeded;
    }
    if !has_exceeded && (exceeds || metric == Metric::Absolute) {
        result.worst = Some(describe::occurrence(&proof.subject, goal, metric, measured));
    }
    let position = proof.bounds.iter().position(|it| it.0 == measured.output);
    let Some(position) = position.filter(|_| measured.failure.is_none()) else {
        return;
    };
    let (output, bound) = (&mut result.outputs[position], &proof.bounds[position].1);
    if metric == Metric::Absolute {
        output.found = Some(Figure::below(measured.score));
    }
    // The search does not rest on the stated accuracy of the library, and so can refute it.
    if measured.errors.absolute > bound.absolute.next_up() {
        let message = format!(
            "an error of {} occurs, above the bound that was derived",
            Figure::below(measured.errors.absolute)
        );
        let help =
            "the C library is less accurate than docs/libm.md states, or this is a bug in fpverify";
        *output = fpverify_report::bound::BoundedOutput {
            name: std::mem::take(&mut output.name),
            found: output.found.take(),
            reason: Some(Diagnostic::advice(message, help)),
            ..Default::default()
        };
        for limit in &mut result.limits {
            (limit.proved, limit.bound) = (false, None);
        }
    }
}

/// Sets the status, and the reason for an unknown one.
fn conclude(proof: &Proof, result: &mut Bounds) {
    let has_run = result.worst.is_some() || proof.bounds.iter().any(|it| it.1.has_run);
    let reasons = [
        result.outputs.iter().find_map(|it| it.reason.clone()),
        proof.doubt(),
        (!has_run).then(|| {
            Diagnostic::advice(
                "no input was found on which the function returns",
                "check that the assumptions can hold within the ranges",
            )
        }),
        result
            .limits
            .iter()
            .find(|it| !it.proved)
            .map(|limit| match limit.bound {
                Some(_) => Diagnostic::advice(
                    "the bound is above the limit, but no input beyond it was found",
                    "raise --effort or the limit, or narrow the ranges",
                ),
                None => Diagnostic::advice(
                    "the exact result may be zero, where only an absolute error has a bound",
                    "use --max-absolute, or narrow the ranges",
                ),
            }),
    ];
    let is_beyond = result.limits.iter().any(|it| it.exceeded);
    result.reason = reasons.into_iter().flatten().next().filter(|_| !is_beyond);
    result.status = match &result.reason {
        _ if is_beyond => BoundStatus::Beyond,
        Some(_) => BoundStatus::Unknown,
        None if result.limits.is_empty() => BoundStatus::Bounded,
        None => BoundStatus::Within,
    };
}

/// The result of a command that had to be stopped from outside before it had proved anything.
pub fn abandoned(function: &str, limit: Limit) -> Bounds {
    let (message, help) = match limit {
        Limit::Time | Limit::Work => ("out of time", "raise --timeout"),
        Limit::Memory => ("out of memory", "raise --memory, or shorten the loops"),
    };
    Bounds {
        function: function.into(),
        reason: Some(Diagnostic::advice(message, help)),
        ..Bounds::default()
    }
}
