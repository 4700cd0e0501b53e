//! Whether the loops of a program end, once nothing else can fail.
//!
//! The main proof passes over this question, which can be far harder than the others.

use super::session::{Finding, Session};
use fpverify_cfa::work::Work;
use fpverify_cfa::{Check, Site, Sites, Task, pass};
use fpverify_solver::{Budget, EngineKind, Options, Verdict};
use std::collections::BTreeSet;

/// The work of each attempt, beyond as much as the proof took, unless the user asked for it.
const ALLOWANCE: Work = Work::millis(30);
/// The same where each loop gets a verdict of its own.
const ALLOWANCE_FOR_EACH: Work = Work::millis(300);

impl Session<'_> {
    /// Completes a finding on a task, which took `spent`.
    pub(super) fn settle_termination(
        &self,
        task: Task,
        mut finding: Finding,
        spent: Work,
        budget: &Budget,
    ) -> Finding {
        // Any other engine has followed every run to its end.
        if finding.verdict != Verdict::Safe || finding.engine != EngineKind::Invariants {
            return finding;
        }
        let is_open = |site: &Site| {
            site.check == Check::Termination
                && task.consequence(*site) == fpverify_cfa::Consequence::Violation
        };
        let loops: BTreeSet<_> = self
            .prepared
            .sites
            .iter()
            .copied()
            .filter(is_open)
            .collect();
        if loops.is_empty() {
            return finding;
        }
        let watched = Task {
            sites: Sites::Only(&loops),
            ..task
        };
        let mut program = task.program.clone();
        pass::count_iterations(&mut program);
        let counted = Task {
            program: &program,
            properties: task.properties.assuming_termination(false),
            ..watched
        };
        let options = &self.request.solver;
        // Only runs show a long cycle, and they must not be counted, or no state would repeat.
        let runs = Options {
            engine: Some(EngineKind::Execute),
            ..options.clone()
        };
        let short = ALLOWANCE + spent;
        let proving = match self.request.every_check {
            true => ALLOWANCE_FOR_EACH + spent,
            false => short,
        };
        let mut attempts = vec![(counted, options, proving), (watched, &runs, short)];
        let is_demanded = !self.prepared.selection.is_default;
        attempts.extend(is_demanded.then(|| (counted, options, budget.remaining())));
        let mut doubt = None;
        for (task, options, work) in attempts {
            let share = budget.slice(work);
            let outcome = fpverify_solver::verify(task, options, &share, &self.monitor.progress);
            match outcome.verdict {
                Verdict::Safe => return finding,
                Verdict::Unsafe(_) => {
                    return Finding {
                        verdict: outcome.verdict,
                        engine: outcome.engine,
                        ..finding
                    };
                }
                Verdict::Unknown(why) => doubt = Some(why),
            }
        }
        match doubt.filter(|_| is_demanded) {
            Some(why) => finding.verdict = Verdict::Unknown(why),
            None => finding.assumes_termination = true,
        }
        finding
    }
}
