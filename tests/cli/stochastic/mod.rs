//! `fpverify stochastic`.

mod built;
mod files;
mod instructions;
mod libraries;
mod localize;
mod machine_code;
mod results;
mod unmeasured;

use crate::support::{Project, Run, command, run_in};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cli/stochastic/programs")
        .join(name)
}

/// A project whose `a.c` can print.
fn project(source: &str) -> Project {
    Project::new(&format!("int printf(const char *, ...); {source}"))
}

fn run(project: &Project, options: &str) -> Run {
    run_in(project.folder(), &format!("stochastic a.c {options}"))
}

fn json(project: &Project, options: &str) -> Value {
    run_in(
        project.folder(),
        &format!("stochastic a.c --json --no-report {options}"),
    )
    .json()
}

/// The lines of the places in a list.
fn lines(places: &Value) -> Vec<u64> {
    let places = places
        .as_array()
        .unwrap_or_else(|| panic!("no list: {places}"));
    places
        .iter()
        .map(|place| place["line"].as_u64().unwrap())
        .collect()
}

fn gcc(folder: &Path, arguments: &str) {
    let flags = [
        "-w",
        "-O0",
        "-ffp-contract=off",
        "-frounding-math",
        "-fno-builtin",
        "-fwrapv",
    ];
    let mut gcc = Command::new("gcc");
    gcc.current_dir(folder)
        .args(flags)
        .args(shlex::split(arguments).unwrap());
    assert!(gcc.arg("-lm").status().unwrap().success());
}

/// What gcc's build of a file does in `folder`.
fn natively(folder: &Path, file: &Path, arguments: &[&str]) -> Output {
    gcc(folder, &format!("'{}' -o native", file.display()));
    Command::new(folder.join("native"))
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap()
}

/// What the same file does with nothing perturbed.
fn at_nearest(folder: &Path, file: &Path, arguments: &[&str]) -> Output {
    let options = format!("stochastic '{}' --rounding nearest --", file.display());
    command(folder, &options).args(arguments).output().unwrap()
}
