//! The invariants engine alone: it proves loops of each kind that it is for, and none that can fail.

mod controllers;
mod firmware;
mod generated;
mod kinds;
mod members;
mod seeded;
mod signals;
mod state;

use std::process::Command;

const PRELUDE: &str = "
int __VERIFIER_nondet_int(void);
double __VERIFIER_nondet_double(void);
float __VERIFIER_nondet_float(void);
void __VERIFIER_assume(int), reach_error(void);
int coin(void) { return __VERIFIER_nondet_int(); }
void check(int holds) { if (!holds) reach_error(); }
float input(float low, float high) {
  float x = __VERIFIER_nondet_float();
  __VERIFIER_assume(x >= low && x <= high);
  return x;
}
";

/// More work than any proof here takes.
const AMPLE: f64 = 30.0;

/// The work in which the engine proves a preprocessed program, if that is within a limit.
fn work_of_proof(text: &str, limit: f64) -> Option<f64> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("loop.i");
    std::fs::write(&file, text).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_fpverify"))
        .arg(&file)
        .args(["--property", "reach", "--verdict-only", "--jobs", "1"])
        .args(["--engine", "invariants", "--json", "--stats"])
        .args(["--work", &limit.to_string()])
        .output()
        .unwrap();
    assert!(
        matches!(output.status.code(), Some(0 | 3)),
        "{output:?}\n{text}"
    );
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let total = result["stats"].as_array().unwrap().last().unwrap();
    (output.status.success()).then(|| total["work"].as_f64().unwrap())
}

/// Checks that a program is proved, and gives the work to allow its faulty twins: enough for the
/// method that proved it to have its say on them too.
#[track_caller]
fn prove(text: &str) -> f64 {
    let Some(work) = work_of_proof(text, AMPLE) else {
        panic!("not proved:\n{text}");
    };
    allowance(work)
}

fn allowance(work_of_twin: f64) -> f64 {
    2.0 * work_of_twin + 0.02
}

#[track_caller]
fn fail_to_prove(text: &str, work: f64) {
    assert!(work_of_proof(text, work).is_none(), "proved:\n{text}");
}
