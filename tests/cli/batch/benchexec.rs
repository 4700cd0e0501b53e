//! The tool-info module and the benchmark definition, under the real BenchExec.

use super::{FAILS, HOLDS, has, suite, text};
use std::path::Path;
use std::process::Command;

#[test]
fn benchexec_runs_the_benchmark() {
    if !has("benchexec") {
        return;
    }
    let project = suite(&[("a", HOLDS, true), ("b", FAILS, false)]);
    let module = Path::new(env!("CARGO_MANIFEST_DIR")).join("benchmarks/benchexec");
    let definition = text(module.join("fpverify.xml"))
        .replace("sv-benchmarks/c/Floats.set", "all.set")
        .replace("sv-benchmarks/c/properties/unreach-call.prp", "call.prp");
    project.write("b.xml", &definition);
    // Without limits, BenchExec needs no control groups.
    let output = Command::new("benchexec")
        .args("b.xml --no-container -T-1 -M-1 -c-1 --tool-directory".split(' '))
        .arg(Path::new(env!("CARGO_BIN_EXE_fpverify")).parent().unwrap())
        .env("PYTHONPATH", module)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .current_dir(project.folder())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(said.contains("correct true: 1 correct false: 1"), "{said}");
}
