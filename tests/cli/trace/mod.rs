//! Every value of a trace is what gcc's build of the program has there.

mod checking;
mod generated;

use crate::support::{Project, main_with};
use fpverify::report::{Localization, Trace};
use fpverify::{Localizer, Monitor, Property, PropertyChoice, Request, verify};
use std::process::Command;
use std::time::Duration;

fn localize(project: &Project, localizer: Localizer) -> Localization {
    let mut request = Request {
        files: vec![project.folder().join("a.c")],
        properties: vec![PropertyChoice::Named(Property::Reach)],
        ..Request::default()
    };
    request.localization.localizer = localizer;
    request.localization.time = Duration::from_secs(900);
    let result = verify(&request, &Monitor::new(Duration::MAX)).unwrap();
    let found = result.verdict.localization();
    found.unwrap_or_else(|| panic!("{result:?}")).clone()
}

/// Returns the trace, and how many of its values the compiled program has confirmed.
fn compare(source: &str) -> (Trace, usize) {
    let project = Project::new(source);
    let trace = localize(&project, Localizer::Rounding).trace;
    let text = checking::with_checks(&project.read("a.c"), &trace);
    project.write("checked.c", &format!("{}{text}", include_str!("checks.h")));
    let mut shell = Command::new("sh");
    shell.args(["-c", "gcc -w -ffp-contract=off checked.c -lm && ./a.out"]);
    let output = shell.current_dir(project.folder()).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let count = said.trim().parse();
    (trace, count.unwrap_or_else(|_| panic!("{source}\n{said}")))
}

#[test]
fn a_written_program() {
    let (trace, count) = compare(include_str!("written.c"));
    assert!(count > 1400, "{count}");
    let names = "copy.history[1] exponent whole word.bits flags.gain self->gain *slot list->next->value \
                 calls grid[1][0] cimag(turn) values[2]";
    for name in names.split_whitespace() {
        assert!(trace.parts.iter().any(|part| part.name == name), "{name}");
    }
}

#[test]
fn generated_programs() {
    for seed in 0..6 {
        let count = compare(&generated::program(seed)).1;
        assert!(count > 1000, "seed {seed}: {count}");
    }
}

#[test]
#[ignore = "long"]
fn long_generated_programs() {
    (6..300).for_each(|seed| drop(compare(&generated::program(seed))));
}

#[test]
fn every_element_is_up_to_date_after_a_gap() {
    let (trace, count) = compare(
        "int main(void) {
  float cell[100] = {0};
  for (int t = 0; t < 25; t++) {
    for (int i = 0; i < 100; i++) {
      cell[i] += 0.1f;
    }
  }
  reach_error();
}",
    );
    assert!(trace.steps.last().unwrap().number > 2 * trace.steps.len());
    assert!(count > 100 * trace.steps.len() / 4, "{count}");
}

#[test]
fn a_run_of_over_a_million_instructions_has_true_counts_and_exact_values() {
    let project = main_with(
        "float t = 0; unsigned h = 1;
        for (int i = 0; i < 1000; i++) {
          t += 0.1f;
          for (int k = 0; k < 200; k++) h = h * 3 + 1;
        }
        assert(t > 99.9999f);",
    );
    let (mut t, mut roundings) = (0f32, 0);
    for _ in 0..1000 {
        roundings += usize::from(f64::from(t + 0.1) != f64::from(t) + f64::from(0.1f32));
        t += 0.1;
    }
    let found = localize(&project, Localizer::Rounding);
    assert!(found.trace.steps.last().unwrap().time > 1_100_000);
    let story = &found.faults[0].story[0];
    let truth = format!(
        "rounds {roundings} times, and comes to {t} where exact arithmetic gives 100.000001"
    );
    assert!(story.contains(&truth), "{story}");
}

#[test]
fn an_invariant_names_its_iteration_and_only_what_is_in_scope() {
    let project = Project::new(
        "static int next(int k) { int step = 1020; return k + step; }
        int main(void) {
          float t = 0; int k = 0;
          for (int i = 0; i < 10; i++) t += 0.1f;
          k = next(k);
          assert(t <= 1 || k < 5);
        }",
    );
    let all = localize(&project, Localizer::Invariants).abstract_trace;
    let line = |it: &fpverify::report::Stretch| it.statements.last().unwrap().line;
    assert!(
        all.iter()
            .any(|it| line(it) == 5 && it.iteration >= Some(10)),
        "{all:#?}"
    );
    for stretch in &all {
        let hidden = if line(stretch) == 2 { "t >" } else { "step" };
        let is_clean = !stretch.invariant.contains(hidden) && !stretch.invariant.contains("214748");
        assert!(is_clean, "{stretch:?}");
    }
}
