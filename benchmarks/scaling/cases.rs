//! Every case, with its usual size and its right answer.

use crate::job::{Job, Output, rounding_name};
use crate::program::{FAULT, Program};
use crate::{Result, measure};
use fpverify_cfa::{Property, RoundingMode};
use fpverify_interpreter::stochastic::Rounding;
use fpverify_localize::Localizer;
use fpverify_solver::sat::QueryFormat;
use std::path::Path;

pub struct Case {
    pub name: String,
    pub program: Program,
    pub size: u32,
    pub job: Job,
    answer: Answer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    /// Exit code 0.
    Passes,
    /// Exit code 1.
    Fails,
    /// It fails, and the output shows the line that is marked as the fault.
    Blames,
    /// It fails, and the output has a repair that is proved, or passes the tests.
    Repairs,
}

macro_rules! written {
    ($name:literal) => {
        Program::Written(include_str!(concat!("programs/", $name, ".c")))
    };
}

#[rustfmt::skip]
pub fn all() -> Vec<Case> {
    use Answer::{Blames, Fails, Passes, Repairs};
    let mut cases = Vec::new();
    let mut add = |name: &str, program, size, job, answer| {
        cases.push(Case { name: name.into(), program, size, job, answer });
    };
    add("parsing: functions", Program::Functions, 5_000, Job::Prove, Passes);
    add("parsing: nesting", Program::Nesting, 500, Job::Prove, Passes);
    add("many files", Program::Files, 10, Job::Prove, Passes);
    add("straight line: assignments", Program::Assignments, 10_000, Job::Prove, Passes);
    add("straight line: branches", Program::Branches, 3_000, Job::Prove, Passes);
    add("straight line: switch", Program::Switch, 1_000, Job::Prove, Passes);
    add("straight line: exits", Program::Exits, 1_000, Job::Prove, Passes);
    add("loop: one after another", Program::Loops, 100, Job::Prove, Passes);
    add("loop: no input", written!("orbit"), 1_000_000, Job::Prove, Passes);
    add("loop: filter", written!("smoothing"), 100_000, Job::Prove, Passes);
    add("loop: fill and sum", written!("fill_and_sum"), 10_000, Job::Prove, Passes);
    add("loop: late failure", written!("late_failure"), 50_000, Job::Verdict, Fails);
    add("array: table", Program::Table { has_outlier: false }, 10_000, Job::Prove, Passes);
    add("array: one entry", Program::Table { has_outlier: true }, 10_000, Job::Verdict, Fails);
    add("array: writes", written!("histogram"), 10_000, Job::Prove, Passes);
    add("array: updates", written!("counters"), 3_000, Job::Prove, Passes);
    add("array: ring buffer", written!("ring_buffer"), 1_000, Job::Prove, Passes);
    add("array: peak of any length", written!("peak"), 1_000, Job::AnyLength("peak"), Passes);
    add("array: mean of any length", written!("mean"), 1_000, Job::AnyLength("mean"), Passes);
    add("array: butterflies", written!("butterflies"), 400, Job::Prove, Passes);
    add("array: text", written!("text"), 80, Job::Prove, Passes);
    add("signals: one step", Program::Signals, 5_000, Job::Steps("1"), Passes);
    add("signals: for ever", Program::Signals, 500, Job::Steps("forever"), Passes);
    add("relation: rounding errors", written!("twins"), 30, Job::Prove, Passes);
    add("relation: order", written!("shares"), 30, Job::Prove, Passes);
    for property in Property::ALL {
        let name = format!("property: {}", property.name());
        add(&name, Program::Checks, 1_000, Job::Property(property), Passes);
    }
    for mode in RoundingMode::ALL.map(Some).into_iter().chain([None]) {
        let name = format!("rounding: {}", rounding_name(mode));
        add(&name, Program::Checks, 1_000, Job::Rounding(mode), Passes);
    }
    add("every check", Program::Assertions, 100, Job::EveryCheck, Fails);
    for (name, localizer) in Localizer::ALL {
        let job = Job::Localize(name);
        // Alone, the others cannot tell one addition from the next.
        let answer = if localizer == Localizer::Combined { Blames } else { Fails };
        add(&format!("localizer: {name}, statements"), Program::Slip, 20, job, answer);
        add(&format!("localizer: {name}, iterations"), written!("drift"), 1_000, job, Blames);
    }
    add("failing tests", Program::Tested, 100, Job::Tests, Repairs);
    add("repair", written!("clamp"), 100, Job::Localize("combined"), Repairs);
    for (name, output) in [
        ("terminal", Output::Terminal),
        ("JSON", Output::Json),
        ("HTML", Output::Html),
        ("SARIF", Output::Sarif),
        ("YAML witness", Output::Witness("witness.yml")),
        ("GraphML witness", Output::Witness("witness.graphml")),
        ("harness", Output::Harness),
    ] {
        let size = if output.shows_faults() { 3_000 } else { 10_000 };
        add(&format!("output: {name}"), written!("late_failure"), size, Job::Output(output), Fails);
    }
    for (name, format) in [("DIMACS", QueryFormat::Dimacs), ("SMT-LIB", QueryFormat::Smt2)] {
        let job = Job::Output(Output::Query(format));
        add(&format!("output: {name}"), Program::Slip, 100, job, Passes);
    }
    if cfg!(target_arch = "x86_64") {
        for (mode, _) in Rounding::ALL {
            let name = format!("stochastic: {mode}");
            add(&name, written!("series"), 1_000_000, Job::Stochastic(mode), Passes);
        }
        add("stochastic: a built program", Program::Built, 1_000_000, Job::Built, Passes);
        add("delta debugging", Program::Cancellation, 200, Job::DeltaDebugging, Blames);
    }
    add("search", written!("exponential"), 10, Job::Search, Passes);
    add("bound", written!("dot"), 10_000, Job::Bound, Passes);
    add("project: files, and half as many checks", Program::Project, 100, Job::Check, Passes);
    add("batch", Program::Tasks, 20, Job::Batch, Passes);
    cases
}

impl Case {
    /// Whether a run that has ended with this code has left the right answer in a folder.
    pub fn check(&self, code: Option<i32>, folder: &Path) -> Result<()> {
        let expected = i32::from(self.answer != Answer::Passes);
        match code {
            None => return Err("killed by a signal".into()),
            Some(code) if code != expected => {
                return Err(format!("exit code {code}, not {expected}").into());
            }
            Some(_) => {}
        }
        let asked_for = match self.job {
            Job::Output(output) => output.file().map(|(_, file)| file),
            _ => None,
        };
        for file in [measure::OUTPUT].into_iter().chain(asked_for) {
            if !std::fs::metadata(folder.join(file)).is_ok_and(|it| it.len() > 0) {
                return Err(format!("nothing in {file}").into());
            }
        }
        let wanted = match self.answer {
            Answer::Passes | Answer::Fails => return Ok(()),
            Answer::Blames => FAULT,
            Answer::Repairs if matches!(self.job, Job::Tests) => "passes all",
            Answer::Repairs => "repair, proved",
        };
        match std::fs::read_to_string(folder.join(measure::OUTPUT))?.contains(wanted) {
            true => Ok(()),
            false => Err(format!("no `{wanted}` in the output").into()),
        }
    }
}
