//! Every kind of input gives the same result however an editor saved it.

use crate::support::{Project, run_in};
use serde_json::Value;
use std::path::Path;

/// The folder of the program, within the project.
const FOLDER: &str = "mes modèles";

const FILES: [(&str, &str); 7] = [
    (
        "a.c",
        "// by Renée\n#include <gain.h>\nfloat __VERIFIER_nondet_float(void);\nvoid reach_error(void);
#define TWICE(x) \\\n  ((x) + (x))\nint main(void) {\n  float x = __VERIFIER_nondet_float();
  if (TWICE(x) == GAIN) /* café */ reach_error();\n}\n",
    ),
    (
        "b.i",
        "/* é */ void reach_error(void);\nint main(void) {\n  reach_error();\n}\n",
    ),
    ("include/gain.h", "/* é */\n#define GAIN \\\n  3\n"),
    (
        "call.prp",
        "CHECK( init(main()), LTL(G ! call(reach_error())) )\n",
    ),
    (
        "compile_commands.json",
        "[{\n  \"directory\": \"./tasks/..\", \"file\": \"./a.c\", \"output\": \"é.o\",
  \"arguments\": [\"cc\", \"-I./include\", \"a.c\"]\n}]\n",
    ),
    ("all.set", "# é\ntasks/*.yml\n"),
    (
        "tasks/b.yml",
        "# é\nformat_version: '2.0'\ninput_files: ../b.i\nproperties:
- property_file: ../call.prp\n  expected_verdict: false
options: {language: C, data_model: LP64}\n",
    ),
];

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    units.flat_map(bytes).collect()
}

/// A text as various editors save it.
fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = text.replace('\n', "\r\n");
    vec![
        ("Notepad", format!("\u{feff}{windows}").into()),
        ("classic Mac", text.replace('\n', "\r").into()),
        ("no last line end", text.trim_end().into()),
        (
            "tabs",
            text.replace(", ", ",\t").replace(") ", ")\t").into(),
        ),
        ("Latin-1", text.chars().map(|letter| letter as u8).collect()),
        ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE", utf16(text, u16::to_be_bytes)),
    ]
}

fn project() -> Project {
    let project = Project::new("");
    for (name, text) in FILES {
        let path = project.folder().join(FOLDER).join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    project
}

/// What a command found, without its times.
fn finding(folder: &Path, arguments: &str) -> (i32, Vec<Value>) {
    let run = run_in(folder, &format!("{arguments} --json --no-report"));
    let result = run.json();
    let members = [
        "/error",
        "/violation",
        "/inputs",
        "/warnings",
        "/total/score",
    ];
    let members = members.map(|member| result.pointer(member).cloned().unwrap_or_default());
    (run.code, members.into())
}

fn check(name: &str, arguments: &str, code: i32, prepare: &str) {
    let project = project();
    let folder = project.folder().join(FOLDER);
    if !prepare.is_empty() {
        run_in(&folder, prepare);
    }
    let clean = finding(&folder, arguments);
    assert_eq!(clean.0, code, "{clean:?}");
    let text = std::fs::read_to_string(folder.join(name)).unwrap();
    let mut forms = forms(&text);
    if name.ends_with(".h") {
        forms.retain(|(form, _)| !form.starts_with("UTF-16"));
    } else if [".set", ".yml", ".json"]
        .iter()
        .any(|it| name.ends_with(it))
    {
        let backslash = if name.ends_with(".json") {
            "\\\\"
        } else {
            "\\"
        };
        forms.push(("backslashes", text.replace('/', backslash).into()));
    }
    for (form, bytes) in forms {
        std::fs::write(folder.join(name), bytes).unwrap();
        assert_eq!(finding(&folder, arguments), clean, "{name}, {form}");
    }
}

const VERIFY: &str = "a.c -I include --verdict-only";

#[test]
fn programs() {
    check("a.c", VERIFY, 1, "");
    check("include/gain.h", VERIFY, 1, "");
    check("b.i", "b.i --verdict-only", 1, "");
}

#[test]
fn a_header_in_utf16_is_refused_by_name() {
    let project = project();
    let folder = project.folder().join(FOLDER);
    for text in ["#define GAIN 3\n", "enum { GAIN };\n", "/* nothing */"] {
        std::fs::write(folder.join("include/gain.h"), utf16(text, u16::to_le_bytes)).unwrap();
        let run = run_in(&folder, VERIFY);
        let is_named = run.stderr.contains("gain.h: this header is in UTF-16");
        assert!(run.code == 2 && is_named, "{}", run.stderr);
    }
}

#[test]
fn compile_commands() {
    let arguments = "--compile-commands compile_commands.json --verdict-only";
    check("compile_commands.json", arguments, 1, "");
}

#[test]
fn commands_that_cannot_be_honoured_are_refused() {
    let project = Project::new("");
    for (command, why) in [
        (
            &b"C:\\\\VC\\\\cl.exe /fp:fast a.c"[..],
            "cl.exe` is not gcc or clang",
        ),
        (b"cc -DNAME=Ren\xe9e a.c", "is not UTF-8"),
    ] {
        let start = br#"[{"directory": ".", "file": "a.c", "command": ""#;
        let database = [start, command, b"\"}]"].concat();
        std::fs::write(project.folder().join("c.json"), database).unwrap();
        let message = project.refusal("--compile-commands c.json");
        assert!(message.contains(why), "{message}");
    }
}

#[test]
fn properties_sets_and_definitions() {
    check("call.prp", "b.i --property call.prp --verdict-only", 1, "");
    let project = project();
    let folder = project.folder().join(FOLDER);
    std::fs::rename(folder.join("call.prp"), folder.join("CALL.PRP")).unwrap();
    for command in ["", "batch"] {
        let arguments = format!("{command} b.i --property CALL.PRP");
        assert_eq!(finding(&folder, &arguments).0, 1);
    }
    for name in ["call.prp", "all.set", "tasks/b.yml"] {
        check(name, "batch all.set", 0, "");
    }
}

#[test]
fn witnesses() {
    for name in ["w.yml", "w.graphml"] {
        let [write, replay] =
            ["witness", "check-witness"].map(|it| format!("{VERIFY} --{it} {name}"));
        check(name, &replay, 1, &write);
    }
}
