//! From C files to the program that the engines see.

mod advice;
mod assumptions;
mod study;

pub(crate) use assumptions::NO_LATER_CALL;

use crate::property_file::Selection;
use crate::suite::Suite;
use crate::{Error, Request};
use fpverify_bounds::Arithmetic;
use fpverify_cfa::pass::{self, Entry, Fusion, Instrumentation};
use fpverify_cfa::{
    Action, Check, ClauseKind, Contraction, Function, GlobalId, Library, Program, RoundingMode,
    Site, Sites, SourceFile, Task,
};
use fpverify_frontend::{self as frontend, Cache, Preparation};
use fpverify_report::{Place, Verification};

/// Notes how long each stage takes.
pub(crate) trait Stopwatch {
    fn timed<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T;
}

/// An instrumented program with its entry.
#[derive(Clone)]
pub(crate) struct Prepared {
    pub program: Program,
    pub entry: Entry,
    pub selection: Selection,
    pub preparation: Preparation,
    /// The globals that no file defines.
    pub undefined: Vec<GlobalId>,
    /// Where a run might fail, in order.
    pub sites: Vec<Site>,
    /// Whether the program has a check, reachable or not.
    has_checks: bool,
    /// The tests that stand in for its inputs.
    pub suite: Option<Suite>,
    /// What is known before any engine runs.
    pub summary: Verification,
}

impl Prepared {
    pub fn new(request: &Request, monitor: &impl Stopwatch) -> Result<Self, Error> {
        Self::even_without_checks(request, monitor, &Cache::default())?.with_checks()
    }

    pub fn with_checks(self) -> Result<Self, Error> {
        match self.has_checks || self.selection.allows_no_checks {
            true => Ok(self),
            false => Err(Error::NothingToCheck(self.selection.names.join(", "))),
        }
    }

    /// The `cache` has what earlier compilations of the files have found.
    pub fn even_without_checks(
        request: &Request,
        monitor: &impl Stopwatch,
        cache: &Cache,
    ) -> Result<Self, Error> {
        let (program, selection) = monitor.timed("compile", || Self::compile(request, cache))?;
        Self::of_compiled(program, selection, request, monitor)
    }

    /// The program of a request, and what is to be checked in it.
    pub fn compile(request: &Request, cache: &Cache) -> Result<(Program, Selection), Error> {
        let mut selection = Selection::new(&request.properties)?;
        if request.tests.is_some() {
            selection.require_normal_end();
        }
        if request.inputs.has(ClauseKind::Ensure) {
            selection.properties = selection.properties.with_check(Check::Ensure);
            selection.names.push("ensure".into());
        }
        // A condition on the command line that nothing satisfies is never meant.
        selection.allows_contradictions &= !request.inputs.has(ClauseKind::Assume);
        let mut options = compile_options(request);
        if let Some(label) = &selection.error_label
            && options.error_label.get_or_insert_with(|| label.clone()) != label
        {
            return Err(Error::Conflict(
                "--error-label and the property file name different labels",
            ));
        }
        let program = frontend::compile_with(&request.files, &[], &options, cache)?;
        Ok((program, selection))
    }

    pub fn of_compiled(
        program: Program,
        selection: Selection,
        request: &Request,
        monitor: &impl Stopwatch,
    ) -> Result<Self, Error> {
        let suite = request.tests.as_ref().map(Suite::read).transpose()?;
        let prepare = || Self::from_program(program, request, selection);
        Ok(Self {
            suite,
            ..monitor.timed("prepare", prepare)?
        })
    }

    /// The program as it is written, with this machine's arithmetic and library, and how the target
    /// departs from that. A bound on errors allows for those departures by itself.
    pub fn plainly(
        request: &Request,
        cache: &Cache,
        monitor: &impl Stopwatch,
    ) -> Result<(Self, Arithmetic), Error> {
        let compile = || Self::compile(request, cache);
        let (mut program, selection) = monitor.timed("compile", compile)?;
        let mut target = program.target();
        target.flushes_subnormals |= request.flush_subnormals;
        let may_fuse = match request.fusion {
            Some(fusion) => fusion == Fusion::Any,
            None => target.build.fusing() != Contraction::Off,
        };
        let arithmetic = Arithmetic {
            may_fuse,
            flushes: target.flushes_subnormals,
            library: target.library,
            libm_ulps: request.libm_ulps,
        };
        program.types.target.flushes_subnormals = false;
        program.types.target.library = Library::ThisMachine;
        let plain = Request {
            flush_subnormals: false,
            libm_ulps: None,
            as_written: true,
            ..request.clone()
        };
        let prepare = || Self::from_program(program, &plain, selection);
        let mut prepared = monitor.timed("prepare", prepare)?;
        let prepared_target = &mut prepared.program.types.target;
        prepared_target.flushes_subnormals = target.flushes_subnormals;
        prepared_target.library = target.library;
        prepared.summary.assumptions = prepared.assumptions(request);
        Ok((prepared, arithmetic))
    }

    /// The same preparation of other texts for the request's files.
    pub fn with_texts(&self, request: &Request, texts: Vec<SourceFile>) -> Result<Self, Error> {
        let mut options = compile_options(request);
        options.error_label = options.error_label.or(self.selection.error_label.clone());
        let program = frontend::compile_with(&request.files, &texts, &options, &Cache::default())?;
        Self::from_program(program, request, self.selection.clone())
    }

    fn from_program(
        mut program: Program,
        request: &Request,
        selection: Selection,
    ) -> Result<Self, Error> {
        program.types.target.flushes_subnormals |= request.flush_subnormals;
        let properties = selection.properties;
        // SV-COMP's tasks name no compiler.
        let build = program.target().build;
        let is_about_language = selection.is_from_file
            && !build.is_stated
            && build.fusing() == Contraction::Off
            && request.fusion.is_none();
        let preparation = Preparation {
            function: request.function.clone(),
            inputs: request.inputs.clone(),
            stubs: request.stubs.clone(),
            is_tested: request.tests.is_some(),
            fusion: request.fusion,
            instrumentation: Instrumentation {
                properties,
                past_failures: request.every_check,
                directed_rounding: request.modes() != [RoundingMode::NearestEven],
                covers_compiler: !request.as_written
                    && !is_about_language
                    && request.tests.is_none(),
                libm_ulps: request.libm_ulps,
                ..Instrumentation::default()
            },
        };
        let frontend::Prepared {
            program,
            entry,
            undefined,
            stubs,
            settled,
        } = frontend::prepare(program, &preparation)?;
        let start = &program.functions[entry.callee];
        let summary = Verification {
            warnings: crate::acsl::warning(&program).into_iter().collect(),
            properties: selection.names.clone(),
            start: Some((start.name.clone(), Place::new(&program, start.span))),
            ..Verification::default()
        };
        let mut prepared = Self {
            program,
            entry,
            selection,
            preparation: Preparation {
                stubs,
                ..preparation
            },
            undefined,
            sites: Vec::new(),
            has_checks: false,
            suite: None,
            summary,
        };
        let task = prepared.task(RoundingMode::default(), Sites::ALL);
        let users = |mut functions: Vec<_>| {
            functions.retain(|&id| id != task.entry);
            pass::sites(&task, &functions)
        };
        let sites = users(pass::reachable_functions(task.program, task.entry));
        // A `__VERIFIER_assert` that is never called has checks, though they have no site.
        let is_covered = |action: &Action| matches!(action, Action::Check { check, .. } if properties.covers(*check));
        let is_checked =
            |function: &Function| !function.is_model && function.actions().any(is_covered);
        let has_checks = !sites.is_empty()
            || settled > 0
            || task.program.functions.iter().any(is_checked)
            || !users(task.program.functions.ids().collect()).is_empty();
        prepared.has_checks = has_checks;
        prepared.sites = sites;
        prepared.summary.checks = prepared.checks().count();
        prepared.summary.assumptions = prepared.assumptions(request);
        Ok(prepared)
    }

    pub fn task<'a>(&'a self, rounding: RoundingMode, sites: Sites<'a>) -> Task<'a> {
        let (program, entry) = (&self.program, self.entry.function);
        Task {
            program,
            entry,
            properties: self.selection.properties,
            sites,
            rounding,
        }
    }

    /// The sites, grouped as the user counts them: by place and property.
    pub fn checks(&self) -> impl Iterator<Item = &[Site]> {
        self.sites
            .chunk_by(|a, b| (a.span, a.check.property()) == (b.span, b.check.property()))
    }
}

fn compile_options(request: &Request) -> frontend::Options {
    frontend::Options {
        entry: request.function.clone(),
        clauses: request.inputs.clauses.clone(),
        jobs: request.solver.jobs.max(request.compile.jobs),
        ..request.compile.clone()
    }
}
