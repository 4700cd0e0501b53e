//! The invariants engine alone: it proves loops of each kind that it is for, and none that can fail.

mod generated;
mod kinds;
mod members;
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

/// Whether the engine proves a preprocessed program within some seconds.
fn proves(text: &str, seconds: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("loop.i");
    std::fs::write(&file, text).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_fpverify"))
        .arg(&file)
        .args(["--property", "reach", "--verdict-only", "--jobs", "1"])
        .args(["--engine", "invariants", "--timeout", seconds])
        .output()
        .unwrap();
    assert!(
        matches!(output.status.code(), Some(0 | 3)),
        "{output:?}\n{text}"
    );
    output.status.success()
}
