//! `--json` keeps to docs/schema.json.

use crate::support::{Project, main_with, skip};
use fpverify_report::batch::Batch;
use fpverify_report::{Verdict, Verification, from_json, to_json};
use serde_json::{Value, json};
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Output};
use tempfile::TempDir;

const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/schema.json");

/// What the validator says, if it is installed.
fn validate(schema: &Path, values: &[Value]) -> Option<Output> {
    let folder = TempDir::new().unwrap();
    let files = values.iter().enumerate().map(|(number, value)| {
        let file = folder.path().join(format!("{number}.json"));
        std::fs::write(&file, value.to_string()).unwrap();
        file
    });
    let mut command = Command::new("check-jsonschema");
    command
        .args(["--verbose", "--regex-variant=nonunicode", "--schemafile"])
        .arg(schema)
        .args(files);
    match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            skip("no check-jsonschema on PATH");
            None
        }
        output => Some(output.unwrap()),
    }
}

#[track_caller]
pub fn check_against(schema: &Path, values: &[Value]) {
    if let Some(output) = validate(schema, values) {
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(output.status.success(), "{stdout}{stderr}");
    }
}

/// Checks some outputs of `--json`.
#[track_caller]
pub fn check(values: &[Value]) {
    check_against(SCHEMA.as_ref(), values);
}

/// `serde_json` may read the last digit of a number otherwise than it wrote it.
fn rounded(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64().unwrap() as f32),
        Value::Array(all) => all.iter().map(rounded).collect(),
        Value::Object(all) => all.iter().map(|(name, it)| (name, rounded(it))).collect(),
        _ => value.clone(),
    }
}

/// Fails by rounding alone, and `double` mends it.
pub const DRIFT: &str = "static float total(int count) {
  float sum = 0;
  for (int i = 0; i < count; i++)
    sum += 0.1f;
  return sum;
}
int main(void) {
  float result = total(100);
  assert(result < 10.0000015);
}";

#[test]
fn every_kind_of_result_keeps_to_the_schema() {
    let mixed = main_with(
        "void mystery(void); float x = any_float(); int unset;
        assert(x == x); if (x == 2) mystery(); assert(unset != 5); int i = x;",
    );
    let safe = main_with("float x = any_float(); if (x * x < 0) assert(x == 7);");
    let results = [
        Project::new(DRIFT).json("--stats --harness h.c --confirm-native --sarif a.sarif"),
        mixed.json("--all --property reach --property cast"),
        safe.json("--all"),
        main_with("void mystery(void); mystery(); assert(any_int());").json(""),
        main_with("assert(").json(""),
        main_with("").json(""),
    ];
    let all = Value::from(&results[..]).to_string();
    let members = "violation faults repair stochastic invariant stats native harness report \
                   sarif results bits reason help error";
    for member in members.split(' ') {
        assert!(
            all.contains(&format!("\"{member}\":")),
            "no {member} in {all}"
        );
    }
    check(&results);
    for result in results.iter().filter(|it| it["error"].is_null()) {
        let read: Verification = from_json(&result.to_string()).unwrap();
        let again: Value = serde_json::from_str(&to_json(&read)).unwrap();
        assert_eq!(rounded(&again), rounded(result));
    }
    assert_eq!(results[3]["reason"]["kind"], "unsupported");
}

#[test]
fn the_schema_refuses_a_missing_or_unknown_member() {
    let result = main_with("assert(any_int());").expect("unsafe", "");
    let (mut missing, mut unknown) = (result.clone(), result);
    missing["violation"].as_object_mut().unwrap().remove("line");
    unknown["inputs"][0]["extra"] = json!(1);
    if let Some(output) = validate(SCHEMA.as_ref(), &[missing, unknown]) {
        let text = String::from_utf8_lossy(&output.stdout);
        for complaint in ["'line' is a required property", "'extra' was unexpected"] {
            assert!(text.contains(complaint), "{text}");
        }
    }
}

#[test]
fn the_schema_is_that_of_the_types() {
    let derived = fpverify_report::json_schema();
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(SCHEMA, &derived).unwrap();
    }
    let is_current = std::fs::read_to_string(SCHEMA).unwrap() == derived;
    assert!(is_current, "run this test with UPDATE_SCHEMA=1");
}

#[test]
fn the_results_of_the_first_release_keep_to_the_schema_and_are_read() {
    let [batch, unknown] = [
        include_str!("released/out/results.json"),
        include_str!("released/unknown.json"),
    ];
    check(&[batch, unknown].map(|json| serde_json::from_str(json).unwrap()));
    assert_eq!(from_json::<Batch>(batch).unwrap().total.correct, 2);
    assert_eq!(
        from_json::<Verification>(unknown).unwrap().verdict,
        Verdict::Unknown
    );
    assert!(from_json::<Batch>(&batch.replace("\"schema\":1", "\"schema\":2")).is_err());
}
