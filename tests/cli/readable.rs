//! Counterexamples as a person reads them.

use crate::support::Project;
use serde_json::{Value, json};

/// The inputs that are shown, as equations.
fn shown(result: &Value) -> Vec<String> {
    let inputs = result["inputs"].as_array().unwrap().iter();
    let text = |it: &Value, member: &str| it[member].as_str().unwrap().to_owned();
    let inputs = inputs.filter(|it| it["incidental"] != true);
    inputs
        .map(|it| format!("{} = {}", text(it, "name"), text(it, "decimal")))
        .collect()
}

#[test]
fn only_the_inputs_that_matter_are_shown() {
    let project = Project::new(
        "struct { float table[470], gain; int mode; } s;
         float f(void) { float sum = 0; for (int i = 0; i < 470; i++) sum += s.table[i]; assert(s.mode || s.gain < 9.5f); return sum; }
         float ratio(float a, float b, float spare) { return 1 / (a - b) + spare; }
         void sum(const float v[100]) { float all = 0; for (int i = 0; i < 100; i++) all += v[i]; assert(all < 50); }",
    );
    let result = project.expect(
        "unsafe",
        "--function f --property reach --range s.table=-1..1",
    );
    assert_eq!(shown(&result), ["s.gain = 10", "s.mode = 0"]);
    assert_eq!(result["inputs"].as_array().unwrap().len(), 472);
    let text = project
        .run("--function f --property reach --range s.table=-1..1 --verdict-only")
        .stdout;
    assert!(
        text.contains("470 inputs are left out") && !text.contains("s.table[0]"),
        "{text}"
    );

    let result = project.expect("unsafe", "--function ratio --property div-by-zero");
    assert_eq!(shown(&result), ["a = 0", "b = 0"]);
    let result = project.expect(
        "unsafe",
        "--function sum --range v=-100..100 --property reach",
    );
    assert!(shown(&result).len() <= 4, "{:?}", shown(&result));
}

#[test]
fn the_values_are_the_simplest_that_fail() {
    for (condition, value) in [
        ("x > 9.5e22", "1e23"),
        ("x > 0 && x < 2e-9", "1e-9"),
        ("x > 1.2341 && x < 1.2358", "1.235"),
        ("x < -0.5", "-1"),
    ] {
        let project = Project::new(&format!("void f(double x) {{ assert(!({condition})); }}"));
        assert_eq!(
            shown(&project.expect("unsafe", "--function f")),
            [format!("x = {value}")]
        );
    }
}

#[test]
fn a_box_that_is_given_is_wide_and_safe() {
    let project = Project::new(
        "float unit(float x, float spare) { return x / sqrtf(x * x) + spare; }
         short scale(float a, float b) { return a * 1000 + b; }
         short always(float a) { return a; }",
    );
    let result =
        project.json("--function unit --range x=-9..9 --property nan --property div-by-zero");
    assert_eq!(
        result["safe_box"],
        json!([{"name": "x", "low": "3e-23", "high": "9", "magnitude": true}])
    );
    assert!(
        result["notes"]
            .to_string()
            .contains("safe when |x| ≥ 3e-23"),
        "{result:#}"
    );

    let result = project.json("--function scale --range a=0..100 --range b=0..1000");
    assert_eq!(
        result["safe_box"],
        json!([{"name": "a", "low": "0", "high": "31", "magnitude": false}])
    );
    project.expect("safe", "--function scale --range a=0..31 --range b=0..1000");
    assert_eq!(
        project.json("--function always --range a=4e4..5e4")["safe_box"],
        Value::Null
    );
}
