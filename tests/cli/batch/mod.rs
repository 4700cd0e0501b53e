//! The `batch` command, witnesses, and BenchExec.

mod benchexec;
mod local;
mod slurm;
mod witness;

use crate::support::{Project, Run, run_in, skip};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const FAILS: &str = "float x = any_float(); if (x == 0.1f) reach_error();";
const HOLDS: &str = "float x = any_float(); if (x * x < 0) reach_error();";
/// Reads a pipe that nobody writes, and so lasts until it is stopped.
const WAITS: &str = "\n#include \"pipe.h\"\n";

/// Tasks in `t/` of these names, bodies and expected verdicts.
fn suite(tasks: &[(&str, &str, bool)]) -> Project {
    let project = Project::new("");
    std::fs::create_dir(project.folder().join("t")).unwrap();
    project.write(
        "call.prp",
        "CHECK( init(main()), LTL(G ! call(reach_error())) )\n",
    );
    project.write("end.prp", "CHECK( init(main()), LTL(F end) )\n");
    project.write("all.set", "\u{feff}# all\r\n\r\nt/*.yml\r\n");
    for (name, body, holds) in tasks {
        write_body(&project, name, body);
        let definition = format!(
            "format_version: '2.0'\ninput_files: ['{name}.c']\n\
             options: {{language: C, data_model: LP64}}\nproperties:\n\
             - {{property_file: ../call.prp, expected_verdict: {holds}}}\n\
             - {{property_file: ../end.prp, expected_verdict: true}}\n"
        );
        project.write(&format!("t/{name}.yml"), &definition);
    }
    let pipe = project.folder().join("t/pipe.h");
    assert!(Command::new("mkfifo").arg(pipe).status().unwrap().success());
    project
}

fn write_body(project: &Project, name: &str, body: &str) {
    let text = format!("#include \"../prelude.h\"\nint main(void) {{ {body} }}\n");
    project.write(&format!("t/{name}.c"), &text);
}

fn batch(project: &Project, options: &str) -> Run {
    run_in(
        project.folder(),
        &format!("batch all.set --output out {options}"),
    )
}

fn text(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let is_met = (0..2400).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        condition()
    });
    assert!(is_met, "waited in vain");
}

fn has(tool: &str) -> bool {
    let is_there = Command::new(tool).arg("--version").output().is_ok();
    if !is_there {
        skip(&format!("{tool} is not installed"));
    }
    is_there
}
