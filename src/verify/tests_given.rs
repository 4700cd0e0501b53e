//! The pipeline of a verification whose inputs are tests.

use super::session::{Finding, Session};
use crate::monitor::LOCALIZING;
use crate::suite::{ASSUMPTION, Suite};
use crate::{Error, localization};
use fpverify_cfa::Sites;
use fpverify_interpreter::Violation;
use fpverify_report::{Conclusion, Verification};
use fpverify_solver::Verdict;

impl Session<'_> {
    /// Runs the tests, and localizes the failure that comes soonest.
    pub fn run_tests(&self, suite: &Suite) -> Result<Verification, Error> {
        let Self {
            request, monitor, ..
        } = *self;
        let (&[rounding], None, false) = (request.modes(), &request.function, request.every_check)
        else {
            return Err(Error::Conflict(
                "tests run `main` in one rounding mode, up to the first failure",
            ));
        };
        let task = self.prepared.task(rounding, Sites::ALL);
        let judged = monitor.timed("tests", || {
            suite.judge(task, request.solver.jobs, &monitor.budget())
        });
        // The inputs are the bytes of the test, which its name says better.
        let verdict = match &judged.verdict {
            Verdict::Unsafe(run) => Verdict::Unsafe(Box::new(Violation {
                inputs: Vec::new(),
                ..(**run).clone()
            })),
            other => other.clone(),
        };
        let mut result = self.summarize(&Finding::by_execution(verdict, rounding));
        result.tests = Some(judged.counts);
        result.assumptions.push(ASSUMPTION.into());
        match &mut result.verdict {
            Conclusion::Unsafe { run, .. } => _ = run.notes.splice(..0, judged.notes),
            Conclusion::Unknown { reason } => {
                reason
                    .diagnostic
                    .message
                    .extend(judged.notes.iter().map(|note| format!("; {note}")));
            }
            Conclusion::Safe => {}
        }
        let way = &self.prepared.program.way;
        if judged.verdict == Verdict::Safe && way.number + 1 < way.count {
            return Ok(result);
        } else if !monitor.settle(&result, None) {
            return Ok(monitor.give_up(crate::Limit::Time));
        }
        if let Verdict::Unsafe(run) = &judged.verdict
            && !request.verdict_only
            && !request.skip_localization
        {
            let explain = || localization::explain(self, run, rounding, &[], &mut result);
            monitor.timed(LOCALIZING, explain);
        }
        Ok(result)
    }
}
