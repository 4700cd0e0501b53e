//! Writing and replaying witnesses.

use super::{FAILS, text};
use crate::support::{Project, corpus, main_with, run_in};

#[test]
fn a_witness_replays_and_a_changed_value_is_rejected() {
    let project = main_with(FAILS);
    project.expect("unsafe", "--witness w.yml --witness w.graphml");
    for name in ["w.yml", "w.graphml"] {
        let check = format!("--check-witness {name}");
        project.expect("unsafe", &check);
        let witness = text(project.folder().join(name));
        project.write(
            name,
            &witness.replace("== 0.100000001490116119384765625", "== 0.2"),
        );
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

/// Its lines start at 2.
const NESTED: &str = "int main(void) {
  int n = any_int();
  double x = any_double();
  if (x != x && n > 5)
    n = 1 +
        (reach_error(), 2);
}";

#[test]
fn waypoints_keep_to_format_2() {
    let project = Project::new(NESTED);
    project.expect("unsafe", "--property reach --witness w.yml");
    let witness = project.read("w.yml").replace(['\'', '"', '\\'], "");
    let words = witness.split_whitespace().collect::<Vec<_>>().join(" ");
    let nan = "value: result != 0.0/0.0";
    let assumption =
        "value: x != x format: c_expression location: file_name: a.c line: 5 column: 3";
    let target = "type: target action: follow location: file_name: a.c line: 6 column: 5";
    assert!(
        [nan, assumption, target]
            .iter()
            .all(|it| words.contains(it)),
        "{witness}"
    );
    let result = project.expect("unsafe", "--check-witness w.yml");
    assert!(
        result.to_string().contains("the witness is confirmed"),
        "{result:#}"
    );
}

#[test]
fn other_ways_to_state_a_value_are_followed() {
    let project = Project::new(NESTED);
    project.expect("unsafe", "--property reach --witness w.graphml");
    let witness = project.read("w.graphml");
    let at = witness.find("\\result == ").unwrap();
    let (before, after) = (
        &witness[..at],
        &witness[at + witness[at..].find(';').unwrap()..],
    );
    let next_line = before.replace(r#""startline">3<"#, r#""startline">4<"#);
    for (before, constraint, verdict) in [
        (before, "(\\result == 9)", "unsafe"),
        (before, "\\result &gt; 5", "unsafe"),
        (before, "n == 9", "unsafe"),
        (&next_line, "n == 9", "unsafe"),
        (&next_line, "n == 5", "unknown"),
    ] {
        project.write("other.graphml", &format!("{before}{constraint}{after}"));
        project.expect(verdict, "--check-witness other.graphml");
    }
}
