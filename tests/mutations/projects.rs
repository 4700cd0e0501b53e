//! The files of a project, which only the command reads.

use crate::campaign::Target;
use crate::formats::{JSON_BRACKETS, material};
use std::path::Path;
use std::process::Command;

const PROGRAM: (&str, &str) = (
    "a.i",
    "struct s { float y, limit; }; void start(struct s *f) { f->y = 0; }
     float step(struct s *f, float x) { return f->y = 0.5f * f->y + x; }
     short pack(float x) { return (short)x; }",
);

/// Whether `check` takes the folder of a file. It may never crash.
fn is_checked(file: &Path) -> bool {
    let output = Command::new(env!("CARGO_BIN_EXE_fpverify"))
        .args(["check", "--no-report", "--jobs", "1", "--work", "0.01"])
        .current_dir(file.parent().unwrap())
        .output()
        .unwrap();
    crate::campaign::is_accepted(&output)
}

pub fn project_files() -> Target {
    let valid = [
        r#"files = ["a.i"] # all
range.x = "-1..1"
[[check]]
name = 'a "b"'
function = "step"
init = "start(f)"
repeat = 2
range = { "f->limit" = 100 }
property = ["overflow", "nan"]
[[check]]
function = "pack"
all = false
"#,
        r#"localize = true
[[check]]
files = "a.i"
function = """step"""
range = ["x=0..3.5", "f->y=0..1"]
max-absolute = 1e-4
effort = 0.5
"#,
    ];
    let words = "true forever any check length stub assume ensure target rounding seed unwind jobs \
                 define baseline max-ulps [[check]] [range] \\u0000 1979-05-27 . ' #";
    Target {
        name: "fpverify.toml",
        beside: &[PROGRAM],
        material: material(&valid, words, &[("[", "]"), ("{a=", "}"), ("a.", "")]),
        read: is_checked,
    }
}

pub fn baselines() -> Target {
    const PROJECT: (&str, &str) = (
        "fpverify.toml",
        "files = 'a.i'\n[[check]]\nfunction = 'pack'",
    );
    let valid = [r#"{"fpverify_baseline": 1, "findings": [
        {"check": "pack", "kind": "cast", "file": "a.i", "what": "(short)x", "reason": "clamped"},
        {"check": "gone", "kind": "nan", "file": "b.c", "what": "x/y", "reason": ""}]}"#];
    Target {
        name: "fpverify-baseline.json",
        beside: &[PROGRAM, PROJECT],
        material: material(
            &valid,
            "null true unknown accuracy \\u0000 \\ud800",
            JSON_BRACKETS,
        ),
        read: is_checked,
    }
}
