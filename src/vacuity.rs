//! Finds what a proof has left untested: assumptions that no run satisfies, and checks that no run
//! reaches.
//!
//! Each such point gets a probe, a check that always fails. A run that fails one clears all those
//! that it passes, and a safe verdict shows that the rest are never reached.

use crate::Error;
use crate::verify::{Session, replay};
use fpverify_cfa::pass::{self, Probe};
use fpverify_cfa::work::Work;
use fpverify_cfa::{Check, Program, Site, Sites, Span, Task};
use fpverify_report::{CheckResult, Conclusion, Diagnostic, Place};
use fpverify_solver::{Budget, Progress, Verdict};
use std::collections::BTreeSet;

/// The work for the warnings, beyond as much again as the proof took.
const ALLOWANCE: Work = Work::seconds(1.0);
/// The work to find a contradiction, beyond twice what the proof took, which would rest on it.
const CONTRADICTION_ALLOWANCE: Work = Work::millis(30);
/// The work to find the checks that are never reached, beyond as much again as their verdicts took.
const PLACES_ALLOWANCE: Work = Work::millis(100);
/// How many places are named that were neither reached nor proved unreachable.
const MAX_SUSPICIONS: usize = 3;

const CONTRADICTION: &str = "the assumptions contradict each other: no run gets past this one";
const UNSATISFIED: &str = "no run that satisfies this assumption was found in time";

/// A copy of the program with probes, and what is known of them.
struct Survey<'a> {
    session: &'a Session<'a>,
    program: Program,
    probes: Vec<Probe>,
    /// The probes that no run has been seen to reach.
    unreached: BTreeSet<Site>,
}

impl<'a> Survey<'a> {
    fn new(session: &'a Session<'a>, insert: impl FnOnce(&mut Program) -> Vec<Probe>) -> Self {
        let mut program = session.prepared.program.clone();
        let probes = insert(&mut program);
        let unreached = probes.iter().map(|probe| probe.site()).collect();
        Self {
            session,
            program,
            probes,
            unreached,
        }
    }

    /// Looks for runs to some probes. Tells whether those that are left are proved unreachable.
    fn explore(&mut self, is_wanted: impl Fn(&Probe) -> bool, budget: &Budget) -> bool {
        let (request, prepared) = (self.session.request, self.session.prepared);
        let options = fpverify_solver::Options {
            engine: None,
            ..request.solver.clone()
        };
        let mut wanted: BTreeSet<_> = self.missed().filter(is_wanted).map(Probe::site).collect();
        let mut is_proved = true;
        for &rounding in request.modes() {
            while !wanted.is_empty() {
                let plain = prepared.task(rounding, Sites::Only(&wanted));
                let task = Task {
                    program: &self.program,
                    properties: plain.properties.with_check(Check::Probe),
                    ..plain
                };
                match fpverify_solver::verify(task, &options, budget, &Progress::default()).verdict
                {
                    Verdict::Unsafe(run) => {
                        let onward = Task {
                            sites: Sites::NONE,
                            ..task
                        };
                        let (_, passed) =
                            replay(onward, run.script(), &budget.slice(ALLOWANCE / 50));
                        for site in passed.iter().chain([&run.site]) {
                            self.unreached.remove(site);
                            wanted.remove(site);
                        }
                    }
                    verdict => {
                        is_proved &= verdict == Verdict::Safe;
                        break;
                    }
                }
            }
        }
        is_proved
    }

    fn missed(&self) -> impl Iterator<Item = Probe> {
        self.probes
            .iter()
            .copied()
            .filter(|probe| self.unreached.contains(&probe.site()))
    }

    /// Whether a probe follows an assumption that a run has reached.
    fn is_behind_reached(&self, probe: &Probe) -> bool {
        matches!(*probe, Probe::AfterAssumption(span, number)
            if !self.unreached.contains(&Probe::BeforeAssumption(span, number).site()))
    }

    fn diagnostic(&self, message: &str, span: Option<Span>) -> Diagnostic {
        Diagnostic::new(message).at(span.map(|span| Place::new(&self.program, span)))
    }
}

/// Refuses assumptions that contradict each other. Gives the reason why a safe verdict cannot
/// stand, if one of them may.
pub(crate) fn check_assumptions(session: &Session) -> Result<Option<Diagnostic>, Error> {
    let (prepared, monitor) = (session.prepared, session.monitor);
    if pass::assuming(&prepared.program, &prepared.entry)
        .next()
        .is_none()
    {
        return Ok(None);
    }
    let mut survey = Survey::new(session, |program| {
        pass::probe_assumptions(program, &prepared.entry)
    });
    let (all, share) = (
        monitor.budget(),
        CONTRADICTION_ALLOWANCE + monitor.work_done() * 2,
    );
    // A whole run passes most assumptions, so it is looked for first.
    let is_end = |probe: &Probe| matches!(probe, Probe::End(_));
    let discards_all =
        survey.explore(is_end, &all.slice(share)) && survey.missed().any(|probe| is_end(&probe));
    let mut is_proved = survey.explore(|probe| !is_end(probe), &all.slice(share));
    let suspects = |survey: &Survey| -> Vec<_> {
        survey
            .missed()
            .filter(|probe| survey.is_behind_reached(probe))
            .collect()
    };
    if !is_proved && !discards_all {
        let open = suspects(&survey);
        is_proved = survey.explore(|probe| open.contains(probe), &all);
    }
    let refuse = |message, span| {
        Err(Error::Contradiction(Box::new(
            survey.diagnostic(message, span),
        )))
    };
    match suspects(&survey).first().map(|probe| probe.span()) {
        span @ Some(_) if is_proved => refuse(CONTRADICTION, span),
        _ if discards_all => refuse(
            "the assumptions contradict each other: they discard every run",
            None,
        ),
        None => Ok(None),
        span => Ok(Some(Diagnostic {
            help: Some(
                "if none does, nothing was shown: raise --timeout, or state it more simply".into(),
            ),
            ..survey.diagnostic(UNSATISFIED, span)
        })),
    }
}

/// Marks the checks that hold only because no run comes to them. The `results` are in the order of
/// the program's checks.
pub(crate) fn mark_unreached(session: &Session, results: &mut [CheckResult]) {
    let (prepared, monitor) = (session.prepared, session.monitor);
    let spans = prepared.checks().map(|sites| sites[0].span);
    let (proved, others): (Vec<_>, Vec<_>) = spans
        .zip(results)
        .partition(|(_, it)| it.verdict == Conclusion::Safe);
    let mut places: BTreeSet<_> = proved.iter().map(|&(span, _)| span).collect();
    for (span, _) in others {
        places.remove(&span);
    }
    let mut survey = Survey::new(session, |program| {
        pass::probe_places(program, prepared.entry.function, &places)
    });
    let budget = monitor
        .budget()
        .slice(PLACES_ALLOWANCE + monitor.work_done());
    if survey.explore(|_| true, &budget) {
        for (span, result) in proved {
            result.never_reached = survey.unreached.contains(&Probe::Assertion(span).site());
        }
    }
}

pub(crate) fn warnings(session: &Session) -> Vec<Diagnostic> {
    let (prepared, monitor) = (session.prepared, session.monitor);
    let budget = monitor.budget().slice(ALLOWANCE + monitor.work_done());
    let mut survey = Survey::new(session, |program| {
        let mut probes = pass::probe_assertions(program, prepared.entry.function);
        if prepared.selection.allows_contradictions {
            probes.extend(pass::probe_assumptions(program, &prepared.entry));
        }
        probes.sort_by_key(|probe| probe.span());
        probes
    });
    let is_proved = survey.explore(|probe| !matches!(probe, Probe::End(_)), &budget);
    let warning = |probe: Probe| {
        let (proved, suspected) = match probe {
            Probe::Assertion(_) => (
                "this assertion is never reached",
                "no run that reaches this assertion was found in time",
            ),
            _ if survey.is_behind_reached(&probe) => (CONTRADICTION, UNSATISFIED),
            _ => return None,
        };
        Some(survey.diagnostic(
            if is_proved { proved } else { suspected },
            Some(probe.span()),
        ))
    };
    let mut warnings: Vec<_> = survey.missed().filter_map(warning).collect();
    if warnings.len() > MAX_SUSPICIONS && !is_proved {
        let more = warnings.split_off(MAX_SUSPICIONS).len();
        warnings.push(survey.diagnostic(
            &format!("nor was a run found in time for {more} more such places"),
            None,
        ));
    }
    if prepared.sites.is_empty() {
        let message = "nothing was left to prove: the checks are in code that is never called, or hold by construction";
        warnings.push(survey.diagnostic(message, None));
    }
    warnings
}
