//! The pipeline of a verification.

mod choices;
mod session;
mod termination;
mod tests_given;

pub(crate) use choices::replay;
pub(crate) use session::{FIRST_ATTEMPT, Finding, GROWTH, Session};

use crate::monitor::LOCALIZING;
use crate::prepare::Prepared;
use crate::property_file::Selection;
use crate::{
    Error, Limit, Monitor, Request, counterexample, every_check, localization, reproduce, vacuity,
};
use fpverify_cfa::{Program, Sites, Way};
use fpverify_frontend::Cache;
use fpverify_report::{Conclusion, ReasonKind, Verification};
use fpverify_solver::Verdict;
use std::path::PathBuf;
use std::sync::Arc;

/// Verifies a program, in each way that its files are built, until one is not safe. Only the engines
/// heed the monitor's deadline: to bound all the work, call [`Monitor::give_up`] from another thread.
pub fn verify(request: &Request, monitor: &Monitor) -> Result<Verification, Error> {
    let cache = &Cache::default();
    request.solver.sat.backend().check_installed()?;
    let mut request = request.clone();
    request.compile.way = 0;
    let mut prepared = Prepared::even_without_checks(&request, monitor, cache)?.with_checks()?;
    let digest = fpverify_system::digest::finish();
    let mut assumptions = Vec::new();
    loop {
        prepared.summary.digest = digest.clone();
        let count = prepared.program.way.count;
        let result = verify_way(&request, prepared, Some(&assumptions), monitor)?;
        request.compile.way += 1;
        if result.verdict != fpverify_report::Verdict::Safe || request.compile.way >= count {
            return Ok(result);
        }
        assumptions = result.assumptions;
        prepared = Prepared::even_without_checks(&request, monitor, cache)?;
    }
}

/// Makes the proof of one way stand for those before it too, which have the `earlier` assumptions.
fn join_proofs(result: &mut Verification, prepared: &Prepared, earlier: &[String]) {
    let (Some(own), way) = (prepared.way_assumption(), &prepared.program.way) else {
        return;
    };
    result.assumptions.retain(|text| *text != own);
    for text in earlier {
        if !result.assumptions.contains(text) {
            result.assumptions.push(text.clone());
        }
    }
    if way.number + 1 == way.count {
        let count = way.count;
        result
            .assumptions
            .insert(1, format!("each of the {count} ways to build it"));
    }
}

/// One way to build the files of a request. With this, many requests can share the work of
/// preprocessing, and each way can have a verdict of its own.
#[derive(Clone)]
pub struct Compiled {
    program: Program,
    selection: Selection,
}

impl Compiled {
    /// Compiles the way that the request names.
    pub fn new(request: &Request, cache: &Cache) -> Result<Self, Error> {
        request.solver.sat.backend().check_installed()?;
        let (program, selection) = Prepared::compile(request, cache)?;
        Ok(Self { program, selection })
    }

    /// Which way it is, and how many there are.
    pub fn way(&self) -> &Way {
        &self.program.way
    }

    /// The sources and headers that it is compiled from.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let sources = self.program.sources.iter().map(|source| &source.path);
        sources.chain(&self.program.headers).cloned()
    }

    /// As [`verify`], for this way alone. The request must compile as the one that this came from.
    pub fn verify(self, request: &Request, monitor: &Monitor) -> Result<Verification, Error> {
        let prepared = Prepared::of_compiled(self.program, self.selection, request, monitor)?;
        verify_way(request, prepared.with_checks()?, None, monitor)
    }
}

/// With `earlier` assumptions, a proof is one of a row that covers all ways.
fn verify_way(
    request: &Request,
    prepared: Prepared,
    earlier: Option<&[String]>,
    monitor: &Monitor,
) -> Result<Verification, Error> {
    let prepared = Arc::new(prepared);
    localization::check_names(request, &prepared.program)?;
    monitor.state().prepared = Some(prepared.clone());
    let session = Session {
        request,
        prepared: &prepared,
        monitor,
    };
    if let Some(suite) = &prepared.suite {
        return session.run_tests(suite);
    }
    let (mut finding, results, mut failures) = match request.every_check {
        true => every_check::decide(&session),
        false => (
            session.decide(Sites::ALL, &monitor.budget()),
            Vec::new(),
            Vec::new(),
        ),
    };
    monitor.work_done();
    let mut result = Verification {
        results,
        ..session.summarize(&finding)
    };
    if finding.verdict == Verdict::Safe
        && !prepared.selection.allows_contradictions
        && let Some(reason) = monitor.timed("vacuity", || vacuity::check_assumptions(&session))?
    {
        result.verdict = Conclusion::unknown(ReasonKind::MayBeVacuous, reason);
        return Ok(result);
    }
    if let (Verdict::Safe, Some(earlier)) = (&finding.verdict, earlier) {
        join_proofs(&mut result, &prepared, earlier);
        if prepared.program.way.number + 1 < prepared.program.way.count {
            // It must not stand yet: the time may run out on another way.
            return Ok(result);
        }
    }
    if !monitor.settle(&result, finding.failure()) {
        return Ok(monitor.give_up(Limit::Time));
    }
    if finding.failure().is_some() {
        let improve =
            || counterexample::improve(&session, &mut finding, &mut failures, &mut result);
        monitor.timed("simplify", improve);
    }
    if request.every_check && !request.verdict_only {
        monitor.timed("vacuity", || {
            vacuity::mark_unreached(&session, &mut result.results)
        });
    }
    match &finding.verdict {
        Verdict::Safe if !request.verdict_only => {
            let warnings = monitor.timed("vacuity", || vacuity::warnings(&session));
            result.warnings.extend(warnings);
        }
        Verdict::Unsafe(run) if request.confirm_native => {
            result.native = Some(reproduce::confirm(&session, run, finding.rounding));
        }
        _ => {}
    }
    let is_wanted = !request.verdict_only && !request.skip_localization;
    if let (Verdict::Unsafe(run), true) = (&finding.verdict, is_wanted) {
        monitor.state().settled = Some(result.clone());
        let explain =
            || localization::explain(&session, run, finding.rounding, &failures, &mut result);
        monitor.timed(LOCALIZING, explain);
    }
    Ok(result)
}

/// Compiles the program, and gives only the [digest](Verification::digest) that verifying it would.
#[doc(hidden)]
pub fn digest(request: &Request, monitor: &Monitor) -> Result<Option<String>, Error> {
    request.solver.sat.backend().check_installed()?;
    Prepared::new(request, monitor).map(|_| fpverify_system::digest::finish())
}
