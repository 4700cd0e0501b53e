//! What is printed.

use crate::support::{Project, command, main_with, pseudo_terminal, run_in};
use insta::assert_snapshot;
use std::io::Read;
use std::process::Stdio;

const FAILING: &str = "static float half(float x) {
  assert(x != 0.1f);
  return x / 2;
}
int main(void) {
  int count = any_int();
  float level = any_float();
  if (count == -3) half(level);
}";

/// The engine that wins a race is not part of what is tested.
const ONE_ENGINE: &str = "--engine sat";

#[test]
fn unsafe_verdict() {
    assert_snapshot!(Project::new(FAILING).run(ONE_ENGINE).stdout);
}

#[test]
fn unsafe_verdict_in_json() {
    assert_snapshot!(
        Project::new(FAILING)
            .run(&format!("{ONE_ENGINE} --json"))
            .stdout
    );
}

#[test]
fn safe_verdict() {
    let project = Project::new("void f(float x, float *p) {\n  assert(x + *p >= *p);\n}");
    assert_snapshot!(
        project
            .run(&format!("--function f --range x=0..1 {ONE_ENGINE}"))
            .stdout
    );
}

#[test]
fn unknown_verdict() {
    let run = main_with("\n  void mystery(void);\n  mystery();\n  assert(any_int());\n").run("");
    assert_eq!(run.code, 3);
    assert_snapshot!(run.stdout);
}

#[test]
fn every_check() {
    let project = main_with(
        "\n  float x = any_float();\n  assume(x >= 0 && x <= 256);\n  assert(x < 300);\n  unsigned char c = x;\n  int i = x;\n  assert(x != 3);\n",
    );
    assert_snapshot!(project.run(&format!("--all {ONE_ENGINE}")).stdout);
}

#[test]
fn every_check_tells_the_unknown_from_the_rest() {
    let project = main_with(
        "void mystery(void); int x = any_int();\nassert(x != 1);\nif (x == 2) mystery();\nassert(x != 1);",
    );
    let result = project.expect("unsafe", "--all");
    let verdicts: Vec<_> = result["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|check| &check["verdict"])
        .collect();
    assert_eq!(verdicts, ["unsafe", "unknown"]);
}

#[test]
fn a_safe_verdict_says_what_it_left_untested() {
    let warnings = |body: &str| {
        let result = main_with(&format!("float x = any_float();\n{body}")).json("--property reach");
        assert_eq!(result["verdict"], "safe");
        let warnings = result["warnings"].as_array().unwrap().iter();
        warnings
            .map(|warning| {
                format!(
                    "{}: {}",
                    warning["line"],
                    warning["message"].as_str().unwrap()
                )
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(
        warnings("assume(x > 1);\nassume(x < 0);\nassume(x < 5);\nassert(x == 7);"),
        [
            "4: the assumptions contradict each other: no run gets past this one",
            "6: this assertion is never reached",
        ]
    );
    assert_eq!(
        warnings("#include <assert.h>\nif (x * x < 0) assert(x == 7);"),
        ["4: this assertion is never reached"]
    );
    assert_eq!(
        warnings("if (x * x < 0)\nif (x != 7) reach_error();"),
        ["4: this assertion is never reached"]
    );
    assert!(warnings("if (x == 1234.5f) assert(x > 0); else assert(x != 1234.5f);").is_empty());
    assert!(warnings("if (x * x < 0) reach_error();").is_empty());
    assert!(warnings("if (x * x < 0) assert(0);").is_empty());
}

#[test]
fn a_failure_in_the_library_is_shown_at_its_call() {
    let result = main_with("\n  char a[2];\n  __builtin_memset(a, 0, 3);").expect("unsafe", "");
    let violation = &result["violation"];
    assert_eq!(
        (&violation["file"], &violation["line"], &violation["column"]),
        (&"a.c".into(), &4.into(), &3.into())
    );
}

#[test]
fn bad_input() {
    let project = main_with("\n  float x = missing + 1;");
    assert_snapshot!(project.refusal(""));
    assert_eq!(project.json("")["error"]["line"], 3);
    let run = run_in(project.folder(), "absent.c");
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("absent.c"));
    for options in [
        "--property none",
        "--timeout 0",
        "--timeout nan",
        "--jobs 0",
        "--rounding up",
        "--property absent.prp",
    ] {
        main_with("assert(1);").refusal(options);
    }
}

#[test]
fn macros_are_defined_and_undefined_in_order() {
    let project = main_with("\n#ifdef BAD\nreach_error();\n#endif\nassert(any_int() * 0 == 0);");
    project.expect("safe", "-DBAD -UBAD");
    project.expect("unsafe", "-UBAD -D BAD");
}

#[test]
fn escape_sequences_in_the_source_are_not_printed() {
    let project = main_with("");
    project.write(
        "\x1b[2J.c",
        "void reach_error(void); int main(void) { /* \x1b[2J */ reach_error(); }",
    );
    let output = command(project.folder(), "'\x1b[2J.c'")
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(!String::from_utf8_lossy(&output.stdout).contains("\x1b[2J"));
}

#[test]
fn colour_needs_a_terminal_and_no_objection() {
    let project = main_with("assert(any_int());");
    let on_terminal = |no_color: &str| {
        let [mut screen, terminal] = pseudo_terminal();
        let mut command = command(project.folder(), "a.c --verdict-only");
        command
            .env_remove("CLICOLOR")
            .envs([("TERM", "xterm"), ("NO_COLOR", no_color)]);
        command.stdout(terminal).output().unwrap();
        let mut first = [0];
        screen.read_exact(&mut first).unwrap();
        first[0]
    };
    assert_eq!(on_terminal(""), 0x1b);
    assert_eq!(on_terminal("1"), b'U');
    assert!(!project.run("").stdout.contains('\x1b'));
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = Project::new(FAILING);
    let output = command(project.folder(), "a.c")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(1), &[][..])
    );
}

#[test]
fn stats_list_the_stages() {
    let result = Project::new(FAILING).json("--stats --engine sat");
    let stages: Vec<_> = result["stats"]
        .as_array()
        .unwrap()
        .iter()
        .map(|time| time["stage"].as_str().unwrap())
        .collect();
    assert!(
        ["compile", "encode", "sat", "total"]
            .iter()
            .all(|stage| stages.contains(stage)),
        "{stages:?}"
    );
}

#[test]
fn a_safe_verdict_says_when_no_check_is_called() {
    let result =
        Project::new("void unused(int x) { assert(x); } int main(void) { return 0; }").json("");
    assert!(
        result["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .starts_with("nothing was left to prove")
    );
}
