//! Finds the input on which a function is least accurate.

pub use fpverify_accuracy::{Goal, Mapping, Metric};

use crate::improvement::improve;
use crate::prepare::Prepared;
use crate::{Cache, Error, Limit, Monitor, PropertyChoice, Request};
use fpverify_accuracy::{Campaign, MAX_EXHAUSTIVE, Study, Subject};
use fpverify_cfa::axis::Key;
use fpverify_cfa::work::Work;
use fpverify_cfa::{Contraction, Property};
use fpverify_report::Diagnostic;
use fpverify_report::search::{Search, Status};
use fpverify_solver::Verdict;
use std::time::Instant;

/// The work in which the verifier looks for breakdowns, without a limit on the error and with one.
const VERIFIER_WORK: [Work; 2] = [Work::millis(2), Work::seconds(1.0)];
/// The most points that it is asked for. The first may be a pole, which the exact function has too.
const MAX_BREAKDOWNS: usize = 3;

/// Searches the function of a request. Its properties, and all that concerns a verdict, play no
/// part. If a limit is exceeded, the result is about that limit's metric.
pub fn search(request: &Request, goal: &Goal, monitor: &Monitor) -> Result<Search, Error> {
    let function = request.function.clone();
    let function = function.ok_or(Error::Conflict(
        "name the function to search with --function",
    ))?;
    // A run that fails an assertion or makes a bad cast has no result to measure.
    let (build, stated_fusion) = (&request.compile, request.fusion);
    let is_default_build =
        build.target.is_none() && build.cc.is_empty() && build.compile_commands.is_none();
    let request = &Request {
        // This machine's compiler may be one that fuses, as on AArch64.
        fusion: request
            .fusion
            .or(is_default_build.then_some(crate::Fusion::Off)),
        properties: [Property::Reach, Property::Cast]
            .map(PropertyChoice::Named)
            .into(),
        as_written: true,
        inputs: crate::InputSpec {
            is_unrolled: true,
            ..request.inputs.clone()
        },
        ..request.clone()
    };
    let prepared = Prepared::even_without_checks(request, monitor, &Cache::default())?;
    let study = study(request, goal, &prepared)?;
    let subject = Subject::new(prepared.program.clone(), &prepared.entry, study)?;
    if goal.exhaustive && subject.size() > MAX_EXHAUSTIVE {
        return Err(Error::Conflict(
            "--exhaustive can try at most 2^32 points, which is one `float` or two `_Float16`; \
             narrow the ranges",
        ));
    }
    let campaign = Campaign {
        goal,
        breakdowns: &breakdowns(&subject, request, goal, monitor),
        seed: request.solver.seed,
        jobs: request.solver.jobs,
        deadline: Instant::now() + monitor.remaining(),
    };
    let (mut result, instability) = monitor.timed("search", || campaign.assess(&subject));
    if let Some(unstable) = instability {
        let (build, budget) = ((request, &prepared), monitor.budget());
        let improve = || improve(build, (&campaign, study), &subject, &unstable, &budget);
        result.repair = monitor.timed("search", improve);
        if result.repair.is_none() {
            let message = "a more accurate formula was sought, and none was found";
            result.notes.push(Diagnostic::new(message));
        }
    }
    if result.status == Status::Within && !subject.deliberate.is_empty() && !subject.has_reference()
    {
        let study = Study {
            keeps_deliberate_rounding: false,
            ..study
        };
        let literal = Subject::new(prepared.program, &prepared.entry, study)?;
        result.reason = monitor.timed("search", || campaign.doubt_guess(&subject, &literal));
        if result.reason.is_some() {
            result.status = Status::Unknown;
        }
    }
    if !goal.limits.is_empty() && !goal.exhaustive && result.status == Status::Within {
        let request = &Request {
            fusion: stated_fusion,
            ..request.clone()
        };
        crate::bound::try_limits(request, goal, monitor, &mut result)?;
    }
    result.assumptions.splice(..0, prepared.summary.assumptions);
    Ok(Search { function, ..result })
}

/// Points at which the verifier finds that the function fails, or gives a NaN or an infinity.
fn breakdowns(
    subject: &Subject,
    request: &Request,
    goal: &Goal,
    monitor: &Monitor,
) -> Vec<Vec<Key>> {
    let work = VERIFIER_WORK[usize::from(!goal.limits.is_empty())].scaled(goal.effort);
    let (budget, mut found) = (monitor.budget().slice(work), Vec::new());
    while found.len() < MAX_BREAKDOWNS {
        let program = subject.with_finite_outputs(&found);
        let task = subject.task_on(&program);
        let outcome = fpverify_solver::verify(task, &request.solver, &budget, &monitor.progress);
        let Verdict::Unsafe(run) = outcome.verdict else {
            break;
        };
        match subject.point(run.inputs.iter().map(|read| read.value)) {
            Some(point) if !found.contains(&point) => found.push(point),
            _ => break,
        }
    }
    found
}

/// The result of a search that had to be stopped from outside.
pub fn abandoned(function: &str, goal: &Goal, limit: Limit) -> Search {
    let (message, help) = match limit {
        Limit::Time | Limit::Work => ("out of time", "raise --timeout, or lower --max-steps"),
        Limit::Memory => (
            "out of memory",
            "raise --memory, or lower --max-steps or --jobs",
        ),
    };
    Search {
        function: function.into(),
        metric: goal.metric.name(),
        reason: Some(Diagnostic::advice(message, help)),
        ..Search::default()
    }
}

/// How the function is run, and what is measured.
fn study<'a>(request: &Request, goal: &'a Goal, prepared: &Prepared) -> Result<Study<'a>, Error> {
    if prepared.program.target().build.fusing() != Contraction::Off {
        return Err(Error::Conflict(
            "this build lets the compiler fuse products; choose --fp-contract off or on",
        ));
    }
    let &[rounding] = request.modes() else {
        return Err(Error::Conflict(
            "a search takes one rounding mode, not `any`",
        ));
    };
    prepared.study(goal, rounding)
}
