//! Localization where a run is long, or where several checks fail.

use crate::support::main_with;
use serde_json::Value;
use std::collections::BTreeSet;

const AMPLE: &str = "--localize-time 600 --timeout 900";

#[test]
fn the_abstract_trace_tells_of_each_statement_of_a_loop_once() {
    let project = main_with(
        "float sum = any_float();
         assume(sum >= 0 && sum <= 1);
         for (int turn = 0; turn < 200; turn++)
           sum += 0.25f;
         assert(sum < 50.5f);",
    );
    let result = project.json(&format!("--localizer invariants {AMPLE}"));
    let stretches = result["abstract_trace"].as_array().unwrap();
    let end = |it: &Value| {
        it["statements"]
            .as_array()
            .unwrap()
            .last()
            .map(Value::to_string)
    };
    let ends: BTreeSet<_> = stretches.iter().map(end).collect();
    assert_eq!(ends.len(), stretches.len(), "{result:#}");
    let mut invariants = stretches.iter().map(|it| it["invariant"].as_str().unwrap());
    assert!(
        invariants.clone().all(|it| !it.contains("turn")),
        "{result:#}"
    );
    let least = invariants
        .next_back()
        .and_then(|it| it.strip_prefix("sum >= "));
    let least: f32 = least.unwrap().trim_end_matches('f').parse().unwrap();
    assert!((50.5..=51.0).contains(&least));
}

#[test]
fn each_failing_check_has_its_own_faults() {
    let project = main_with(
        "float x = any_float(), y = any_float();
         assume(x >= 1 && x <= 2 && y >= 1 && y <= 2);
         float twice = x * 2.5f;
         float half = y * 0.75f;
         assert(twice <= 4);
         assert(half <= 1);",
    );
    let result = project.json(&format!("--all {AMPLE}"));
    let checks = result["results"].as_array().unwrap().iter();
    let blamed = |it: &Value| {
        let fault = &it["faults"][0]["locations"][0];
        Some((it["violation"]["line"].as_u64()?, fault["line"].as_u64()?))
    };
    let found: BTreeSet<_> = checks.chain([&result]).filter_map(blamed).collect();
    assert_eq!(found, [(6, 4), (7, 5)].into(), "{result:#}");
}

#[test]
fn a_run_that_goes_on_after_a_failure_fails_only_the_checks_that_it_can() {
    let project = main_with(
        "float x = any_float();
         assume(x >= 1 && x <= 1e30f);
         float square = x * x;
         float half = x * 0.5f;
         float scaled = x * 1e20f;",
    );
    let result = project.expect("unsafe", "--all --property overflow");
    let verdict = |it: &Value| format!("{} {}", it["line"], it["verdict"].as_str().unwrap());
    let verdicts: Vec<_> = result["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(verdict)
        .collect();
    assert_eq!(verdicts, ["4 unsafe", "5 safe", "6 unsafe"]);
}
