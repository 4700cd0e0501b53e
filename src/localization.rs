//! Localizes a failure, and puts the findings into the terms of a report.

use crate::prepare::Prepared;
use crate::verify::{Finding, Session, replay};
use crate::{Error, Monitor, Request};
use fpverify_cfa::work::{Work, charge};
use fpverify_cfa::{FileId, Program, RoundingMode, Sites, SourceFile, Value};
use fpverify_interpreter::{Ending, Violation};
use fpverify_localize::{self as localize, Build, Host, Subject, names_file};
use fpverify_report as report;
use fpverify_report::number::show;
use fpverify_solver::{Budget, Verdict};
use std::time::Duration;

/// The time that is left for describing the findings before the verification's deadline.
const RESERVE: Duration = Duration::from_millis(300);
/// The work of compiling an edited file, and more for each of its bytes.
const COMPILATION: Work = Work::millis(10);
const COMPILED_BYTE: Work = Work::nanos(300);
/// How many failures besides the first are localized, when every check gets a verdict.
const MAX_OTHERS: usize = 9;

/// Refuses a `--trust` that names nothing: a misspelt one would silently trust nothing.
pub(crate) fn check_names(request: &Request, program: &Program) -> Result<(), Error> {
    let is_known = |name: &&String| {
        program.functions_named(name).next().is_some()
            || program
                .sources
                .iter()
                .any(|file| names_file(name, &file.path))
    };
    match request
        .localization
        .trusted
        .iter()
        .find(|name| !is_known(name))
    {
        Some(name) => Err(Error::NothingToTrust(name.clone())),
        None => Ok(()),
    }
}

/// Localizes the failure of the verdict, and then some of the others in `result.results`, which
/// are given with their positions there. Those share as much time again.
pub(crate) fn explain(
    session: &Session,
    run: &Violation,
    rounding: RoundingMode,
    failures: &[(usize, Finding)],
    result: &mut report::Verification,
) {
    // Within a time-out, a ranking that is finished is better than one that is cut off.
    let left = session.monitor.planned_time_left();
    let time = session.request.localization.time.min(left / 2);
    result
        .verdict
        .localize(explain_one(session, run, rounding, time));
    let others = failures.iter().filter_map(|(at, it)| match &it.verdict {
        Verdict::Unsafe(other) if other.site != run.site => Some((*at, other, it.rounding)),
        _ => None,
    });
    let others: Vec<_> = others.take(MAX_OTHERS).collect();
    for &(at, other, rounding) in &others {
        session.monitor.state().settled = Some(result.clone());
        // A run that has failed an earlier check on its way is explained by that one.
        let (task, budget) = (
            session.prepared.task(rounding, Sites::ALL),
            deadline(session),
        );
        let (verdict, time) = (&mut result.results[at].verdict, time / others.len() as u32);
        match replay(task, other.script(), &budget).0 {
            Some(Ending::Violation(first)) if first.site == other.site => {
                verdict.localize(explain_one(session, other, rounding, time))
            }
            Some(Ending::Violation(first)) => {
                follow_up(session, (other, rounding), &first, time, verdict)
            }
            _ => {}
        }
    }
}

/// Gives a failure whose run has failed another check `first` its trace, and says so.
fn follow_up(
    session: &Session,
    (run, rounding): (&Violation, RoundingMode),
    first: &Violation,
    time: Duration,
    verdict: &mut report::Conclusion,
) {
    let site = [run.site].into();
    let subject = Subject {
        task: session.prepared.task(rounding, Sites::Only(&site)),
        violation: run,
        tests: &[],
        jobs: session.request.solver.jobs,
        seed: session.request.solver.seed,
        host: session,
    };
    let options = localize::Options {
        time,
        ..session.request.localization.clone()
    };
    let found = localize::trace_only(subject, &options, &deadline(session), first.site.span);
    let place = report::Place::new(&session.prepared.program, first.site.span);
    let (file, line, what) = (place.file, place.line, first.site.check.failure());
    if let report::Conclusion::Unsafe { run, localization } = verdict {
        run.notes.push(match found {
            Some((_, true)) => {
                format!("this follows from the failure at {file}:{line}, where {what}")
            }
            _ => format!("this run has failed before, at {file}:{line}, where {what}"),
        });
        *localization = found.map(|(found, _)| Box::new(found));
    }
}

fn deadline(session: &Session) -> Budget {
    let mut allowance = session.monitor.budget().allowance();
    allowance.deadline = allowance
        .deadline
        .map(|end| end.checked_sub(RESERVE).unwrap_or(end));
    allowance.start()
}

fn explain_one(
    session: &Session,
    run: &Violation,
    rounding: RoundingMode,
    time: Duration,
) -> report::Localization {
    let subject = Subject {
        task: session.prepared.task(rounding, Sites::ALL),
        violation: run,
        tests: session
            .prepared
            .suite
            .as_ref()
            .map_or(&[], |suite| &suite.scripts),
        jobs: session.request.solver.jobs,
        seed: session.request.solver.seed,
        host: session,
    };
    let options = localize::Options {
        time,
        ..session.request.localization.clone()
    };
    localize::localize(subject, &options, &deadline(session))
}

impl Prepared {
    /// The program with one file's text replaced. The others are as they were when first read.
    pub(crate) fn with_text(&self, request: &Request, file: FileId, text: &[u8]) -> Option<Self> {
        let sources = &self.program.sources;
        let unit = |path: &std::path::PathBuf| {
            let (id, stored) = sources.entries().find(|(_, stored)| stored.path == *path)?;
            let text = if id == file { text } else { &stored.text };
            Some(SourceFile::new(path.clone(), text.to_vec()))
        };
        let texts = request.files.iter().map(unit).collect::<Option<_>>()?;
        let prepared = self.with_texts(request, texts).ok();
        charge(COMPILATION + COMPILED_BYTE * text.len() as u64);
        prepared
    }
}

impl Session<'_> {
    fn edited(&self, file: FileId, text: &[u8]) -> Option<Prepared> {
        self.prepared
            .with_text(self.request, file, text)?
            .with_checks()
            .ok()
    }
}

impl Host for Session<'_> {
    fn can_edit(&self, file: FileId) -> bool {
        self.request
            .files
            .contains(&self.prepared.program.sources[file].path)
    }

    fn rebuild(&self, file: FileId, text: Vec<u8>) -> Option<Build> {
        let Prepared { program, entry, .. } = self.edited(file, &text)?;
        Some(Build {
            program,
            entry: entry.function,
        })
    }

    fn verify(
        &self,
        file: FileId,
        text: Vec<u8>,
        admits: &dyn Fn(&Program) -> bool,
        budget: &Budget,
    ) -> Option<Verdict> {
        let session = Session {
            request: self.request,
            prepared: &self.edited(file, &text).filter(|it| admits(&it.program))?,
            monitor: &Monitor::new(Duration::MAX),
        };
        let Some(suite) = &self.prepared.suite else {
            return Some(session.decide(Sites::ALL, budget).verdict);
        };
        let task = session.prepared.task(self.request.modes()[0], Sites::ALL);
        Some(suite.judge(task, self.request.solver.jobs, budget).verdict)
    }

    fn decimal(&self, value: Value, signed: bool) -> String {
        show(value, signed).decimal
    }
}
