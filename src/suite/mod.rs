//! A verdict from tests: the program is run on each, and its output is compared with the expected one.

mod folder;
mod run;

pub use folder::Tests;

use crate::Error;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Check, Task};
use fpverify_frontend::Test;
use fpverify_interpreter::{Machine, Script, Setup};
use fpverify_report::TestCounts;
use fpverify_solver::Verdict;
use run::{Feed, run_all};
use std::path::PathBuf;

/// What a verdict from tests takes for granted.
pub(crate) const ASSUMPTION: &str = "the inputs are those of the tests; each is run once, with every \
                                     operation rounded as it is written";
/// The most characters of a line that are quoted.
const MAX_QUOTED: usize = 120;

/// The tests of a folder.
#[derive(Clone)]
pub(crate) struct Suite {
    tests: Vec<(PathBuf, Test)>,
    /// The inputs that stand for each.
    pub scripts: Vec<Script>,
}

/// What the tests say of a program.
pub(crate) struct Judgement {
    pub verdict: Verdict,
    pub counts: TestCounts,
    /// Which test the verdict is about, and how its output differs.
    pub notes: Vec<String>,
}

impl Suite {
    pub fn read(given: &Tests) -> Result<Self, Error> {
        let tests = given.read()?;
        let script = |(_, test): &(_, Test)| Script {
            inputs: test.inputs(),
            ..Script::default()
        };
        let scripts = tests.iter().map(script).collect();
        Ok(Self { tests, scripts })
    }

    pub fn judge(&self, task: Task, jobs: usize, budget: &Budget) -> Judgement {
        let tally = run_all(task, &self.scripts, jobs, budget);
        let name = |at: usize| self.tests[at].0.with_extension("").display().to_string();
        let mut notes = Vec::from_iter(tally.test.map(|at| format!("the test is {}", name(at))));
        if let (Verdict::Unsafe(run), Some(at)) = (&tally.verdict, tally.test)
            && run.site.check == Check::Output
        {
            notes.extend(self.difference(task, at).into_iter().flatten());
        }
        let counts = TestCounts {
            all: self.tests.len(),
            passed: tally.passed,
            failed: tally.failed,
        };
        Judgement {
            verdict: tally.verdict,
            counts,
            notes,
        }
    }

    /// The first line of a failing test's output that differs, as expected and as printed.
    fn difference(&self, task: Task, at: usize) -> Option<[String; 2]> {
        let mut machine = Machine::new(task, Setup::default(), Feed::new(&self.scripts[at]));
        machine.run(u64::MAX)?;
        let [matched, printed] = Test::difference(task.program)?.map(|id| machine.bytes_of(id));
        let matched = matched
            .iter()
            .rev()
            .fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let (before, wanted) = self.tests[at].1.expected.split_at_checked(matched)?;
        let mut lines = before.split(|&byte| byte == b'\n');
        let (start, number) = (lines.next_back()?, lines.count() + 1);
        let start = &start[start.len().saturating_sub(MAX_QUOTED / 2)..];
        let quote = |rest: &[u8]| {
            let rest = rest.split(|&byte| byte == 0).next().unwrap_or_default();
            let line = rest
                .split_inclusive(|&byte| byte == b'\n')
                .next()
                .unwrap_or_default();
            let text = [start, &line[..line.len().min(MAX_QUOTED)]].concat();
            match text.is_empty() {
                true => "nothing, as the output has ended".into(),
                false => format!("{:?}", String::from_utf8_lossy(&text)),
            }
        };
        Some([
            format!("line {number} should be {}", quote(wanted)),
            format!("but what is printed is {}", quote(printed)),
        ])
    }
}
