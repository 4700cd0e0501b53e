//! Writing and replaying witnesses.

use super::{FAILS, text};
use crate::support::{corpus, main_with, run_in};

#[test]
fn a_witness_replays_and_a_changed_value_is_rejected() {
    let project = main_with(FAILS);
    project.expect("unsafe", "--witness w.yml --witness w.graphml");
    for name in ["w.yml", "w.graphml"] {
        let check = format!("--check-witness {name}");
        project.expect("unsafe", &check);
        let witness = text(project.folder().join(name));
        project.write(name, &witness.replace("== 0.1f", "== 0.2f"));
        let result = project.expect("unknown", &check);
        let reason = result["reason"]["message"].as_str().unwrap();
        assert!(reason.starts_with("the witness is rejected"), "{reason}");
    }
}

#[test]
fn special_and_uninitialized_values_replay() {
    let project = main_with(
        "int u; double x = any_double(), y = any_double();
         if (u == 7 && x != x && y < -1.7976931348623157e308 && any_int() == -3) reach_error();",
    );
    project.expect(
        "unsafe",
        "--property reach --witness w.yml --witness w.graphml",
    );
    project.expect("unsafe", "--check-witness w.yml");
    project.expect("unsafe", "--check-witness w.graphml");
}

#[test]
fn a_correctness_witness_is_not_replayed() {
    let project = main_with("assert(any_int() * 0 == 0);");
    project.expect("safe", "--property reach --witness w.yml");
    assert!(
        project
            .refusal("--check-witness w.yml")
            .contains("only a violation witness")
    );
}

#[test]
fn replays_another_tools_witness() {
    if let Some(folder) = corpus("witnesses") {
        let run = run_in(
            &folder,
            "example-2.i --check-witness violation.graphml --verdict-only",
        );
        assert_eq!(run.code, 1, "{}{}", run.stdout, run.stderr);
    }
}
