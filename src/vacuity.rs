//! Finds what a proof has left untested: assumptions that no run satisfies, and assertions that no
//! run reaches.
//!
//! Each such point gets a probe, a check that always fails. A run that fails one clears all those
//! that it passes, and a safe verdict shows that the rest are never reached.

use crate::describe;
use crate::verify::{Session, replay, script};
use fpverify_cfa::pass::{Probe, insert_probes};
use fpverify_cfa::work::Work;
use fpverify_cfa::{Check, Site, Sites, Task};
use fpverify_report::Diagnostic;
use fpverify_solver::{Progress, Verdict};
use std::collections::BTreeSet;

/// The work allowed, beyond as much again as the proof took.
const ALLOWANCE: Work = Work::seconds(1.0);
/// How many places are named that were neither reached nor proved unreachable.
const MAX_SUSPICIONS: usize = 3;

pub(crate) fn warnings(session: &Session) -> Vec<Diagnostic> {
    let Session {
        request,
        prepared,
        monitor,
    } = session;
    let budget = monitor.budget().slice(ALLOWANCE + monitor.work_done());
    let mut program = prepared.program.clone();
    let probes = insert_probes(&mut program, prepared.entry.function);
    let mut unreached: BTreeSet<Site> = probes.iter().map(|probe| probe.site()).collect();
    let options = fpverify_solver::Options {
        engine: None,
        ..request.solver.clone()
    };
    let mut is_proved = true;
    for &rounding in request.modes() {
        while !unreached.is_empty() {
            let plain = prepared.task(rounding, Sites::Only(&unreached));
            let task = Task {
                program: &program,
                properties: plain.properties.with_check(Check::Probe),
                ..plain
            };
            match fpverify_solver::verify(task, &options, &budget, &Progress::default()).verdict {
                Verdict::Unsafe(run) => {
                    let onward = Task {
                        sites: Sites::NONE,
                        ..task
                    };
                    let (_, passed) = replay(onward, script(&run), &budget.slice(ALLOWANCE / 50));
                    for site in passed.iter().chain([&run.site]) {
                        unreached.remove(site);
                    }
                }
                verdict => {
                    is_proved &= verdict == Verdict::Safe;
                    break;
                }
            }
        }
    }

    let missed = probes
        .iter()
        .filter(|probe| unreached.contains(&probe.site()));
    let warning = |probe: &Probe| {
        let (span, proved, suspected) = match *probe {
            Probe::Assertion(span) => (
                span,
                "this assertion is never reached",
                "no run that reaches this assertion was found in time",
            ),
            Probe::AfterAssumption(span)
                if !unreached.contains(&Probe::BeforeAssumption(span).site()) =>
            {
                (
                    span,
                    "the assumptions contradict each other: no run gets past this one",
                    "no run that satisfies this assumption was found in time",
                )
            }
            _ => return None,
        };
        let message = if is_proved { proved } else { suspected }.into();
        Some(Diagnostic {
            message,
            place: Some(describe::place(&program, span)),
            help: None,
        })
    };
    let nothing_checked = prepared.sites.is_empty().then(|| Diagnostic {
        message: "nothing was left to prove: the checks are in code that is never called, or hold by construction".into(),
        ..Diagnostic::default()
    });
    let mut warnings: Vec<_> = missed.filter_map(warning).collect();
    if warnings.len() > MAX_SUSPICIONS && !is_proved {
        let more = warnings.split_off(MAX_SUSPICIONS).len();
        warnings.push(Diagnostic {
            message: format!("nor was a run found in time for {more} more such places"),
            ..Diagnostic::default()
        });
    }
    warnings.extend(nothing_checked);
    warnings
}
