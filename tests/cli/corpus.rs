//! Programs with known verdicts in `../shared/corpus`. These tests skip when it is missing.

use crate::support::{corpus, run_in};
use std::path::Path;
use std::process::Command;

/// The first two columns of a folder's table.
fn tasks(folder: &Path) -> Vec<(String, String)> {
    let table = std::fs::read_to_string(folder.join("tasks.tsv")).unwrap();
    let rows = table
        .lines()
        .skip(1)
        .map(|row| row.split('\t').map(String::from));
    let tasks: Vec<_> = rows
        .map(|mut cells| (cells.next().unwrap(), cells.next().unwrap()))
        .collect();
    assert!(!tasks.is_empty());
    tasks
}

/// Checks a verdict, and that a failure also happens when the program is built with the harness.
fn check(folder: &Path, file: &str, verdict: &str) {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::copy(folder.join(file), scratch.path().join("a.c")).unwrap();
    let result = run_in(
        scratch.path(),
        "a.c --property reach --harness h.c --json --verdict-only",
    )
    .json();
    assert_eq!(result["verdict"], verdict, "{file}: {result}");
    if verdict == "unsafe" {
        let build =
            "cc -O0 -ffp-contract=off -frounding-math -fno-builtin -fwrapv a.c h.c -lm && ./a.out";
        let output = Command::new("sh")
            .args(["-c", build])
            .env("LC_ALL", "C")
            .current_dir(scratch.path())
            .output()
            .unwrap();
        let failure = format!("a.c:{}: ", result["violation"]["line"]);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            stderr.contains(&failure) && stderr.contains("Assertion"),
            "{file}: {stderr}"
        );
    }
}

#[test]
fn pitfalls_are_right_and_reproduce() {
    let Some(folder) = corpus("pitfalls") else {
        return;
    };
    for (file, verdict) in tasks(&folder) {
        check(&folder, &file, &verdict);
    }
}

#[test]
fn numeric_faults_are_found_and_reproduce() {
    let Some(folder) = corpus("numeric-faults") else {
        return;
    };
    for (file, _) in tasks(&folder) {
        check(&folder, &file, "unsafe");
    }
}
