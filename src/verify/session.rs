//! A prepared program, and the verdicts on its checks.

use super::choices;
use crate::prepare::Prepared;
use crate::proved::Proved;
use crate::{Monitor, Request, describe};
use fpverify_cfa::work::{self, Work};
use fpverify_cfa::{Indeterminate, RoundingMode, Sites};
use fpverify_interpreter::{Obstacle, Violation};
use fpverify_report::{Conclusion, Engine, Verification};
use fpverify_solver::{Budget, EngineKind, Unknown, Verdict};
use std::collections::VecDeque;

/// The work of the first attempt at a task that has to share with others, and how it then grows.
pub(crate) const FIRST_ATTEMPT: Work = Work::seconds(1.0);
pub(crate) const GROWTH: u64 = 4;

/// What a verdict lists if it was not shown that the loops end.
const LOOPS_END: &str = "the loops that have an exit, and read no input, end: this was not shown";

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
    pub proved: Proved,
}

impl Finding {
    /// A verdict that no other engine has had a part in.
    pub fn by_execution(verdict: Verdict, rounding: RoundingMode) -> Self {
        Self {
            verdict,
            engine: EngineKind::Execute,
            rounding,
            assumes_termination: false,
            proved: Proved::default(),
        }
    }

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
        let mut weakest = Finding::by_execution(Verdict::Safe, modes[0]);
        // What the solver knows of one mode, or of some checks, is not true of the whole.
        let is_whole = modes.len() == 1 && !self.request.every_check;
        while let Some((rounding, work)) = pending.pop_front() {
            let task = self.prepared.task(rounding, sites);
            let share = budget.slice(if pending.is_empty() { Work::MAX } else { work });
            self.monitor.state().is_solving_whole = is_whole;
            let (outcome, spent) = work::measure(|| {
                fpverify_solver::verify(task, &self.request.solver, &share, &self.monitor.progress)
            });
            self.monitor.state().is_solving_whole = false;
            let proved = match outcome.verdict {
                _ if !is_whole => Proved::default(),
                Verdict::Unknown(Unknown::OutOfTime | Unknown::OutOfWork) => {
                    Proved::so_far(self.prepared, &self.monitor.progress.snapshot())
                }
                _ => Proved::whole(&self.prepared.program, &outcome.invariants),
            };
            let finding = Finding {
                proved,
                verdict: outcome.verdict,
                engine: outcome.engine,
                rounding,
                assumes_termination: false,
            };
            let mut finding = self.settle_termination(task, finding, spent, &share);
            finding.assumes_termination |= weakest.assumes_termination;
            finding.verdict = match doubt_made_up_text(finding.verdict) {
                Verdict::Unsafe(run) => choices::judge(task, *run, budget),
                verdict => verdict,
            };
            match finding.verdict {
                Verdict::Unsafe(_) => return finding,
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
            invariants: finding.proved.invariants.clone(),
            progress: finding.proved.progress.clone(),
            ..self.prepared.summary.clone()
        };
        if finding.verdict == Verdict::Safe && finding.assumes_termination {
            result.assumptions.push(LOOPS_END.into());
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
