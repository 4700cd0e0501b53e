//! The pipeline of a verification.

use crate::prepare::Prepared;
use crate::{
    Error, Limit, Monitor, Request, describe, every_check, localization, reproduce, termination,
    vacuity,
};
use fpverify_cfa::work::{self, Work};
use fpverify_cfa::{Indeterminate, RoundingMode, Site, Sites, Span, Task, Value};
use fpverify_frontend::Cache;
use fpverify_interpreter::{Ending, Machine, Obstacle, Oracle, Script, Setup, Violation};
pub(crate) use fpverify_localize::script;
use fpverify_report::{Conclusion, Engine, ReasonKind, Verification};
use fpverify_solver::{Budget, EngineKind, Outcome, Unknown, Verdict};
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

/// The work of the first attempt at a task that has to share with others, and how it then grows.
pub(crate) const FIRST_ATTEMPT: Work = Work::seconds(1.0);
pub(crate) const GROWTH: u64 = 4;

/// Verifies a program. Only the engines heed the monitor's deadline: to bound all the work,
/// call [`Monitor::give_up`] from another thread.
pub fn verify(request: &Request, monitor: &Monitor) -> Result<Verification, Error> {
    verify_with(request, monitor, &Cache::default())
}

/// Verifies each way in which the files are built, until one is not safe.
pub(crate) fn verify_with(
    request: &Request,
    monitor: &Monitor,
    cache: &Cache,
) -> Result<Verification, Error> {
    request.solver.sat.backend().check_installed()?;
    let mut request = request.clone();
    request.compile.way = 0;
    let mut prepared = Prepared::with_cache(&request, monitor, cache)?.with_checks()?;
    let digest = fpverify_system::digest::finish();
    let mut assumptions = Vec::new();
    loop {
        prepared.summary.digest = digest.clone();
        let count = prepared.program.way.count;
        let result = verify_way(&request, prepared, &assumptions, monitor)?;
        request.compile.way += 1;
        if result.verdict != fpverify_report::Verdict::Safe || request.compile.way >= count {
            return Ok(result);
        }
        assumptions = result.assumptions;
        prepared = Prepared::with_cache(&request, monitor, cache)?;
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

fn verify_way(
    request: &Request,
    prepared: Prepared,
    earlier: &[String],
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
    let (finding, results, failures) = match request.every_check {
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
    let (is_safe, way) = (finding.verdict == Verdict::Safe, &prepared.program.way);
    if is_safe {
        join_proofs(&mut result, &prepared, earlier);
    }
    if is_safe && way.number + 1 < way.count {
        // It must not stand yet: the time may run out on another way.
        return Ok(result);
    } else if !monitor.settle(&result, finding.failure()) {
        return Ok(monitor.give_up(Limit::Time));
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
        monitor.timed(localization::STAGE, explain);
    }
    Ok(result)
}

/// Compiles the program, and gives only the [digest](Verification::digest) that verifying it would.
#[doc(hidden)]
pub fn digest(request: &Request, monitor: &Monitor) -> Result<Option<String>, Error> {
    request.solver.sat.backend().check_installed()?;
    Prepared::new(request, monitor).map(|_| fpverify_system::digest::finish())
}

/// A verification whose program is ready.
pub(crate) struct Session<'a> {
    pub request: &'a Request,
    pub prepared: &'a Prepared,
    pub monitor: &'a Monitor,
}

/// A verdict over all the rounding modes asked for.
#[derive(Clone)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub engine: EngineKind,
    /// The mode of a failing run.
    pub rounding: RoundingMode,
    /// Whether a safe verdict has not shown that the loops end.
    pub assumes_termination: bool,
}

impl Finding {
    /// The failing run, and the mode that it starts in.
    pub fn failure(&self) -> Option<(&Violation, RoundingMode)> {
        match &self.verdict {
            Verdict::Unsafe(run) => Some((run, self.rounding)),
            _ => None,
        }
    }
}

impl Session<'_> {
    /// Verifies some sites in each rounding mode. A mode that uses up its share of the work while
    /// others wait is tried again after them, with more.
    pub fn decide(&self, sites: Sites, budget: &Budget) -> Finding {
        let modes = self.request.modes();
        let mut pending: VecDeque<_> = modes.iter().map(|&mode| (mode, FIRST_ATTEMPT)).collect();
        let mut weakest = Finding {
            verdict: Verdict::Safe,
            engine: EngineKind::Execute,
            rounding: modes[0],
            assumes_termination: false,
        };
        while let Some((rounding, work)) = pending.pop_front() {
            let task = self.prepared.task(rounding, sites);
            let share = budget.slice(if pending.is_empty() { Work::MAX } else { work });
            let (Outcome { verdict, engine }, spent) = work::measure(|| {
                fpverify_solver::verify(task, &self.request.solver, &share, &self.monitor.progress)
            });
            let finding = Finding {
                verdict,
                engine,
                rounding,
                assumes_termination: false,
            };
            let mut finding = termination::settle(self, task, finding, spent, &share);
            finding.assumes_termination |= weakest.assumes_termination;
            finding.verdict = doubt_made_up_text(finding.verdict);
            match finding.verdict {
                Verdict::Unsafe(run) => {
                    let verdict = Verdict::Unsafe(Box::new(fuse_least(task, *run, budget)));
                    return Finding { verdict, ..finding };
                }
                Verdict::Unknown(Unknown::OutOfWork) if !budget.is_spent() => {
                    pending.push_back((rounding, work * GROWTH))
                }
                _ if weakest.verdict == Verdict::Safe => weakest = finding,
                _ => {}
            }
        }
        weakest
    }

    pub fn summarize(&self, finding: &Finding) -> Verification {
        let verdict = match &finding.verdict {
            Verdict::Safe => Conclusion::Safe,
            Verdict::Unsafe(run) => Conclusion::failure(describe::counterexample(
                self.prepared,
                run,
                finding.rounding,
            )),
            Verdict::Unknown(why) => {
                let snapshot = self.monitor.progress.snapshot();
                let mut reason = describe::unknown(&self.prepared.program, why, &snapshot);
                reason.diagnostic.help = self.prepared.advice(why).or(reason.diagnostic.help);
                Conclusion::Unknown { reason }
            }
        };
        let mut result = Verification {
            verdict,
            engine: Engine::Solver(finding.engine),
            ..self.prepared.summary.clone()
        };
        if finding.verdict == Verdict::Safe && finding.assumes_termination {
            result.assumptions.push(termination::ASSUMPTION.into());
        }
        result
    }
}

/// A run on a text that `sprintf` might not make is no counterexample.
fn doubt_made_up_text(verdict: Verdict) -> Verdict {
    match &verdict {
        Verdict::Unsafe(run)
            if run
                .choices
                .iter()
                .any(|it| it.reason == Indeterminate::Text) =>
        {
            let failure = run.site.check.failure();
            let what = format!("the exact text that `sprintf` makes; with some, {failure}");
            Verdict::Unknown(Unknown::Obstacle(
                Obstacle::Unsupported(what.into()),
                run.site.span,
            ))
        }
        _ => verdict,
    }
}

/// Follows a script for as long as the budget lasts. Returns the ending and the checks reached.
pub(crate) fn replay(task: Task, script: Script, budget: &Budget) -> (Option<Ending>, Vec<Site>) {
    let setup = Setup {
        detect_repeats: true,
        ..Setup::default()
    };
    let mut machine = Machine::new(task, setup, script.into_oracle());
    let ending = follow(&mut machine, budget);
    (ending, machine.checks_reached().collect())
}

/// Runs a machine until it ends or the budget does.
pub(crate) fn follow(machine: &mut Machine<impl Oracle>, budget: &Budget) -> Option<Ending> {
    const SLICE: u64 = 1 << 16;
    let mut ending = machine.run(SLICE);
    while ending.is_none() && !budget.is_spent() {
        ending = machine.run(SLICE);
    }
    ending
}

/// The same failure with no sum fused that it does not need, so that the report blames only those.
fn fuse_least(task: Task, mut run: Violation, budget: &Budget) -> Violation {
    const WORK: Work = Work::millis(500);
    let budget = budget.slice(WORK);
    let fusions = run
        .choices
        .iter()
        .filter(|choice| choice.reason == Indeterminate::Contraction);
    let spans: BTreeSet<Span> = fusions.map(|choice| choice.span).collect();
    let all = std::iter::once(spans.clone()).filter(|spans| spans.len() > 1);
    for unfused in all.chain(spans.iter().map(|&span| BTreeSet::from([span]))) {
        let mut script = script(&run);
        for (span, value) in &mut script.choices {
            if unfused.contains(span) {
                *value = Value::from(false);
            }
        }
        match replay(task, script, &budget.slice(WORK / 8)).0 {
            Some(Ending::Violation(simpler)) if simpler.site == run.site => run = simpler,
            _ if budget.is_spent() => break,
            _ => {}
        }
    }
    run
}
