//! What every algorithm starts from: the failing run, and which statements may be blamed.

use crate::runs::{finish, start};
use crate::source::Source;
use crate::trace::{Slice, StepId, Trace};
use crate::tuning::TEST_STEPS;
use crate::{Options, Subject};
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Action, Check, FunctionId, IdVec, Sort, Value};
use fpverify_interpreter::{Ending, Script};
use std::collections::BTreeSet;
use std::path::Path;

/// What a statement is to the failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It can be at fault.
    Code,
    /// It reads an input.
    Input,
    /// It asserts or assumes.
    Specification,
    /// The user has ruled it out.
    Trusted,
}

pub(crate) struct Case<'a> {
    pub subject: Subject<'a>,
    pub source: Source<'a>,
    pub script: Script,
    /// The instructions that the failing run takes.
    pub length: u64,
    pub trace: Trace,
    pub slice: Slice,
    pub roles: IdVec<StatementId, Role>,
    pub owners: IdVec<StatementId, Option<FunctionId>>,
    /// The failing step, or the branch that leads to an error that has no condition of its own.
    pub decision: StepId,
    /// The function that asserts, if what it asserts is computed in others.
    pub driver: Option<FunctionId>,
    /// The statements that compute what is expected, or measure the error.
    pub oracle: BTreeSet<StatementId>,
}

impl<'a> Case<'a> {
    /// None if the run cannot be recorded in time.
    pub fn new(subject: Subject<'a>, options: &Options, budget: &Budget) -> Option<Self> {
        let (task, script) = (subject.task, subject.violation.script());
        let mut machine = start(task, &script);
        let Ending::Violation(_) = finish(|n| machine.run(n), u64::MAX, budget)? else {
            return None;
        };
        let (source, length) = (Source::new(task.program), machine.steps());
        let trace = Trace::record(task, &source, script.clone(), length, budget)?;
        let count = source.statements.len();
        let mut case = Self {
            subject,
            script,
            length,
            slice: Slice::new(&trace, &source),
            decision: decision(&trace),
            roles: vec![Role::Code; count].into(),
            owners: vec![None; count].into(),
            driver: None,
            oracle: BTreeSet::new(),
            source,
            trace,
        };
        case.read_roles();
        case.find_specification();
        case.oracle = case.expectations();
        case.apply(options);
        Some(case)
    }

    /// Whether the failure is of the program's own assertion, rather than of one operation.
    pub fn is_asserted(&self) -> bool {
        self.subject.violation.site.check.is_assertion()
    }

    /// Whether tests say what the program should do.
    pub fn is_tested(&self) -> bool {
        !self.subject.tests.is_empty()
    }

    /// The statement whose outcome is the failure.
    pub fn deciding(&self) -> Option<StatementId> {
        self.trace.steps[self.decision].statement
    }

    pub fn is_code(&self, statement: StatementId) -> bool {
        self.roles[statement] == Role::Code
    }

    /// Whether an assertion or an assumption has this identifier in it.
    pub fn is_in_specification(&self, name: &str) -> bool {
        let mut all = self
            .source
            .statements
            .ids()
            .filter(|&id| self.roles[id] == Role::Specification);
        all.any(|id| self.source.words(id).any(|word| word == name))
    }

    /// The most instructions that a run on other inputs, or of an edited program, may take.
    pub fn step_limit(&self) -> u64 {
        // Tests differ in length far more than runs on nearby inputs do.
        let slack = if self.is_tested() { TEST_STEPS } else { 20_000 };
        self.length.saturating_mul(8).saturating_add(slack)
    }

    /// How many runs fit in a number of instructions: at least one, and at most `most`.
    pub fn runs_in(&self, instructions: u64, most: usize) -> usize {
        ((instructions / self.length.max(1)) as usize).clamp(1, most)
    }

    /// A value as a C constant.
    pub fn literal(&self, value: Value, is_unsigned: bool) -> String {
        let decimal = self.subject.host.decimal(value, !is_unsigned);
        let suffix = match value.sort() {
            Sort::Int(_) | Sort::Pointer => return decimal,
            Sort::F32 => "f",
            Sort::Float(format) if format.width() > 64 => "L",
            Sort::Float(_) => "",
        };
        match decimal.trim_start_matches('-') {
            "inf" => decimal.replace("inf", "INFINITY"),
            "nan" => "NAN".into(),
            digits if digits.contains(['.', 'e']) => decimal + suffix,
            _ => format!("{decimal}.0{suffix}"),
        }
    }

    fn read_roles(&mut self) {
        let program = self.subject.task.program;
        for (id, function) in program.functions.entries() {
            let Some(body) = function.body.as_ref().filter(|_| !function.is_model) else {
                continue;
            };
            for block in body.blocks.iter().filter(|_| id != self.subject.task.entry) {
                let actions = block
                    .instructions
                    .iter()
                    .map(|it| (it.span, Some(&it.action)));
                for (span, action) in actions.chain([(block.terminator.span, None)]) {
                    let Some(statement) = self.source.at(span) else {
                        continue;
                    };
                    self.owners[statement] = Some(id);
                    let role = &mut self.roles[statement];
                    match action {
                        Some(Action::Input { .. }) if *role == Role::Code => *role = Role::Input,
                        Some(Action::Assume(_)) => *role = Role::Specification,
                        Some(Action::Check { check, .. }) if check.is_assertion() => {
                            *role = Role::Specification;
                        }
                        _ if specifies(&function.name) => *role = Role::Specification,
                        _ => {}
                    }
                }
            }
        }
        for id in self.source.statements.ids() {
            if self.source.words(id).any(specifies) {
                self.roles[id] = Role::Specification;
            }
        }
    }

    /// Marks what decides the failure: that statement, and the calls of functions that only check.
    fn find_specification(&mut self) {
        let Some(deciding) = self.deciding() else {
            return;
        };
        if !self.is_asserted() || self.subject.violation.site.check == Check::Output {
            self.roles[deciding] = Role::Code;
            return;
        }
        self.roles[deciding] = Role::Specification;
        let mut frame = &self.trace.frames[self.trace.steps[self.decision].frame];
        let suspects: Vec<_> = self.slice.statements.keys().copied().collect();
        let is_suspect = |this: &Self, id| this.is_code(id) && this.owners[id].is_some();
        let computes = |this: &Self, function| {
            (suspects.iter()).any(|&id| is_suspect(this, id) && this.owners[id] == Some(function))
        };
        while let Some((caller, call)) = frame.caller
            && !computes(self, frame.function)
            && let Some(statement) = self.source.at(call)
        {
            self.roles[statement] = Role::Specification;
            frame = &self.trace.frames[caller];
        }
        let steps = self.slice.ids().map(|id| &self.trace.steps[id]);
        let calls_code = steps
            .filter(|step| step.frame != self.trace.steps[self.decision].frame)
            .any(|step| {
                let is_other = |id| is_suspect(self, id) && self.owners[id] != Some(frame.function);
                step.frame > self.trace.steps[self.decision].frame
                    && step.statement.is_some_and(is_other)
            });
        self.driver = calls_code.then_some(frame.function);
    }

    fn apply(&mut self, options: &Options) {
        let program = self.subject.task.program;
        for (id, statement) in self.source.statements.entries() {
            let path = &program.sources[statement.span.file].path;
            let function = self.owners[id].map(|id| &program.functions[id].name);
            let covers = |name: &String| function == Some(name) || names_file(name, path);
            let is_banned = |word: &str| options.banned.iter().any(|name| name == word);
            if options.trusted.iter().any(covers) || self.source.words(id).any(is_banned) {
                self.roles[id] = Role::Trusted;
            }
        }
    }

    /// Whether the check that fails is about the range of a format or a type.
    pub fn is_range_check(&self) -> bool {
        matches!(
            self.subject.violation.site.check,
            Check::Cast
                | Check::Overflow
                | Check::Underflow
                | Check::SignedOverflow
                | Check::DivisionOverflow
        )
    }
}

/// Whether a name that the user gave stands for the file at this path.
pub fn names_file(name: &str, path: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    path.ends_with(name) || real(Path::new(name)).is_some_and(|given| Some(given) == real(path))
}

fn specifies(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("assert") || name.contains("assume")
}

fn decision(trace: &Trace) -> StepId {
    let failure = trace.failure();
    let has_condition = trace.sources(failure).next().is_some();
    let guard = trace.open_branches().next().filter(|_| !has_condition);
    guard.unwrap_or(failure)
}
