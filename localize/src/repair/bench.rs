//! One program that can act as any of many edited ones, so that they are compiled only once.
//!
//! Each edited expression becomes a choice among its versions. The program reads the number of
//! the version and a constant before its own inputs.
//!
//! This is a mutant schema (Untch, Offutt and Harrold, "Mutation Analysis Using Mutant Schemata", 1993).

use super::edit::{Change, Edit, apply, edited, moved};
use super::layout::before;
use crate::Build;
use crate::case::Case;
use crate::runs::{rerun, unrecorded};
use fpverify_cfa::pass::Emitter;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Access, FloatOp, Op, Operand, Sites, Sort, Span, Task, Value};
use fpverify_frontend::Test;
use fpverify_interpreter::{Arithmetic, Ending, Machine, Script, Scripted, Setup};
use std::collections::BTreeMap;

const VERSION: &str = "__fpverify_version";
const CONSTANT: &str = "__fpverify_constant";

/// Which program a [`Bench`] acts as.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Setting {
    /// Zero for the original; else one more than the position of the edit.
    pub version: usize,
    /// The edit's unknown, if it has one.
    pub constant: f64,
}

impl Setting {
    /// What a bench must read to make a run in this setting.
    pub fn before(self, script: &Script) -> Script {
        let first = [Value::int(32, self.version as i128), self.constant.into()];
        Script {
            inputs: [&first, &script.inputs[..]].concat(),
            choices: script.choices.clone(),
        }
    }
}

pub(super) struct Bench {
    pub build: Build,
    pub edits: Vec<Edit>,
    /// Where the statement that decides the failure has come to lie.
    pub deciding: Span,
    /// Whether version zero is the original.
    pub has_original: bool,
    /// How its text differs from the original's.
    changes: Vec<Change>,
}

/// The expression that an edit lies within, if it can share a program with others.
pub(super) fn host(case: &Case, edit: &Edit) -> Option<Span> {
    let [(changed, _)] = &edit.changes[..] else {
        return None;
    };
    let expressions = case.source.full_expressions(edit.statement);
    let mut spans = expressions.map(|it| it.span());
    spans.find(|it| it.start <= changed.start && changed.end <= it.end)
}

/// An edit's changes, with a variable for its unknown.
fn open_changes(edit: &Edit) -> Vec<Change> {
    let Some(unknown) = &edit.unknown else {
        return edit.changes.clone();
    };
    let ty = match unknown.original.sort() {
        Sort::F32 => "float",
        Sort::Float(_) => "double",
        _ => "int",
    };
    let (span, start) = &edit.changes[0];
    vec![(*span, format!("{start}(({ty}){CONSTANT})"))]
}

/// An expression that picks from versions in order of their numbers. It is a balanced tree.
fn choice(versions: &[(usize, String)]) -> String {
    match versions.split_at(versions.len() / 2) {
        ([], [(_, only)]) => format!("({only}\n)"),
        (low, high) => format!(
            "({VERSION} < {} ? {} : {})",
            high[0].0,
            choice(low),
            choice(high)
        ),
    }
}

impl Bench {
    /// For edits of one file that each have a [`host`].
    pub fn shared(case: &Case, edits: Vec<Edit>) -> Option<Self> {
        let mut versions = BTreeMap::<Span, Vec<(usize, String)>>::new();
        for (edit, version) in edits.iter().zip(1..) {
            let host = host(case, edit)?;
            let text = &case.subject.task.program.sources[host.file].text;
            let spell = |changes: &[Change]| {
                String::from_utf8_lossy(&apply(text, host.start..host.end, changes)).into_owned()
            };
            let all = versions
                .entry(host)
                .or_insert_with(|| vec![(0, spell(&[]))]);
            all.push((version, spell(&open_changes(edit))));
            all.push((version + 1, spell(&[])));
            // The original between two neighbours is never chosen.
            if all.len() > 3 && all[all.len() - 3].0 == version {
                all.remove(all.len() - 3);
            }
        }
        let changes = versions
            .iter()
            .map(|(&host, all)| (host, choice(all)))
            .collect();
        Self::compile(case, edits, changes, true)
    }

    /// For one edit of any kind.
    pub fn single(case: &Case, edit: Edit) -> Option<Self> {
        let changes = open_changes(&edit);
        Self::compile(case, vec![edit], changes, false)
    }

    fn compile(
        case: &Case,
        edits: Vec<Edit>,
        mut changes: Vec<Change>,
        has_original: bool,
    ) -> Option<Self> {
        let first = changes.first()?.0;
        let file = first.file;
        let source = &case.subject.task.program.sources[file];
        let start = source.line_starts()[0];
        let declarations = format!("static int {VERSION}; static double {CONSTANT};\n");
        changes.insert(0, (before(Span { start, ..first }), declarations));
        let mut build = case.subject.host.rebuild(file, edited(source, &changes))?;
        let [version, constant] = [VERSION, CONSTANT].map(|name| {
            let globals = &build.program.globals;
            globals.ids().find(|&id| globals[id].variable.name == name)
        });
        read_setting(&mut build, |prelude, values| {
            for (global, value) in [version, constant].into_iter().zip(values) {
                if let Some(global) = global {
                    prelude.store(Access::at(Operand::Global(global), 0), value);
                }
            }
        });
        let deciding = Test::comparison(&build.program).unwrap_or(moved(deciding(case), &changes));
        Some(Self {
            build,
            edits,
            deciding,
            has_original,
            changes,
        })
    }

    /// For edits of the first values of static scalars, which C wants constant.
    pub fn initializing(case: &Case, edits: Vec<Edit>) -> Self {
        let Task { program, entry, .. } = case.subject.task;
        let mut build = Build {
            program: program.clone(),
            entry,
        };
        let unknowns = || edits.iter().filter_map(|edit| edit.unknown.as_ref());
        for (global, _) in unknowns().filter_map(|unknown| unknown.initializes) {
            build.program.globals[global].read_only = false;
        }
        read_setting(&mut build, |prelude, [version, constant]| {
            for (unknown, own) in unknowns().zip(1..) {
                let Some((global, offset)) = unknown.initializes else {
                    continue;
                };
                let conversion = match unknown.original.sort() {
                    Sort::Float(format) => FloatOp::Convert(format),
                    sort => FloatOp::ToInt {
                        signed: true,
                        width: sort.width() as u8,
                    },
                };
                let new = prelude.compute(Op::Float(conversion), &[constant]);
                let is_chosen =
                    prelude.compute(Op::Eq, &[version, Operand::Constant(Value::int(32, own))]);
                let value = prelude.compute(
                    Op::Select,
                    &[is_chosen, new, Operand::Constant(unknown.original)],
                );
                prelude.store(Access::at(Operand::Global(global), offset), value);
            }
        });
        Self {
            build,
            edits,
            deciding: deciding(case),
            has_original: true,
            changes: Vec::new(),
        }
    }

    /// Where a part of the original has come to lie.
    pub fn moved(&self, span: Span) -> Span {
        moved(span, &self.changes)
    }

    pub fn task<'a>(&'a self, case: &Case) -> Task<'a> {
        Task {
            program: &self.build.program,
            entry: self.build.entry,
            properties: case.subject.task.properties,
            sites: Sites::ALL,
            rounding: case.subject.task.rounding,
        }
    }

    pub fn runner<'a, A: Arithmetic>(&'a self, case: &Case, arithmetic: A) -> Runner<'a, A> {
        let task = self.task(case);
        let setup = Setup {
            max_depth: 1 << 12,
            ..unrecorded()
        };
        Runner {
            machine: Machine::with_arithmetic(
                task,
                setup,
                Script::default().into_oracle(),
                arithmetic,
            ),
            limit: case.step_limit(),
        }
    }
}

pub(super) fn deciding(case: &Case) -> Span {
    let statement = case.deciding().map(|it| case.source.statements[it].span);
    Test::comparison(case.subject.task.program)
        .or(statement)
        .unwrap_or_default()
}

/// Runs the versions of a [`Bench`].
pub(super) struct Runner<'a, A> {
    pub machine: Machine<'a, Scripted, A>,
    limit: u64,
}

impl<A: Arithmetic> Runner<'_, A> {
    pub fn run(&mut self, setting: Setting, script: &Script, budget: &Budget) -> Option<Ending> {
        rerun(
            &mut self.machine,
            setting.before(script),
            self.limit,
            budget,
        )
    }
}

/// Makes a program read a [`Setting`] first, and do with it what `install` writes.
fn read_setting(build: &mut Build, install: impl FnOnce(&mut Emitter, [Operand; 2])) {
    let function = &mut build.program.functions[build.entry];
    let (span, Some(body)) = (function.span, &mut function.body) else {
        return;
    };
    let mut prelude = Emitter::new(&mut body.registers, span);
    let values = [Sort::Int(32), Sort::F64].map(|sort| prelude.input(sort));
    install(&mut prelude, values);
    let (instructions, entry) = (prelude.instructions, body.entry());
    body.blocks[entry].instructions.splice(0..0, instructions);
}
