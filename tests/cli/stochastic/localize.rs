//! Delta debugging in each of its spaces.

use super::*;
use crate::support::corpus;

const STAGES: &str = "
#include <fpverify.h>
static double sum(int n) { double total = 0;
  for (int i = 0; i < n; i++) total += 0.1 * i;
  return total; }
int main(void) {
  fpverify_phase(\"short\"); printf(\"first %.17g\\n\", sum(3) / 7);
  fpverify_phase(\"long\"); printf(\"second %.17g\\n\", sum(100000)); }";

#[test]
fn each_space_names_the_long_sum() {
    let project = project(STAGES);
    for (space, member) in [
        ("functions", "the function `sum`"),
        ("lines", "a.c:5"),
        ("operations", "the `add` at a.c:5:37"),
        // gcc gives a call among arguments the column of the outer call.
        ("stacks", "`sum`, called by `main` at a.c:9:27"),
        ("phases", "the phase `long`"),
        ("output", "what follows output `first *` number 1"),
    ] {
        let result = json(
            &project,
            &format!("--localize={space} --rounding upward --tolerance 1e-13"),
        );
        assert_eq!(result["faults"].as_array().unwrap().len(), 1, "{result}");
        assert_eq!(result["faults"][0]["members"], serde_json::json!([member]));
        assert_eq!(result["faults"][0]["failure_ratio"], 1.0);
    }
}

#[test]
fn lower_precision_shows_what_needs_double() {
    let project = project(
        "int main(int argc) { double third = argc / 3.0;
           double large = 1e9 + third;
           printf(\"%.17g %.17g\\n\", third * 5, __builtin_fmod(large, 1)); }",
    );
    let result = json(&project, "--localize --rounding float --tolerance 1e-4");
    assert_eq!(result["faults"].as_array().unwrap().len(), 1);
    assert_eq!(lines(&result["faults"][0]["locations"]), [3]);
}

/// Reads ../shared/corpus.
#[test]
fn rectangles_blames_its_two_sums() {
    let Some(kernels) = corpus("kernels") else {
        return;
    };
    let options = "stochastic rectangles.c --localize --tolerance 1e-5 --json --no-report";
    let result = run_in(&kernels, options).json();
    let faults = result["faults"].as_array().unwrap().iter();
    let found = faults.map(|own| (lines(&own["locations"]), lines(&own["unstable_branches"])));
    let mut found: Vec<_> = found.collect();
    found.sort();
    assert_eq!(found, [(vec![10], vec![9]), (vec![11], vec![])]);
}
