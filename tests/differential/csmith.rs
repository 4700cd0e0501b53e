//! Csmith's programs, whose checksums the interpreter must reproduce.

use crate::native::{self, Record};
use crate::ours::{Given, Subject};
use fpverify_cfa::Target;
use std::ops::Range;
use std::process::Command;
use tempfile::TempDir;

const HEADER: &str = "/usr/include/csmith/csmith.h";

fn compare(seeds: Range<u64>) {
    if !std::path::Path::new(HEADER).exists() {
        return fpverify_system::testing::skip("csmith and libcsmith-dev are not installed");
    }
    let folder = TempDir::new().unwrap();
    let (source, binary) = (folder.path().join("a.c"), folder.path().join("a"));
    let targets = native::targets();
    let (mut compared, mut differences) = (0, Vec::new());
    for seed in seeds.clone() {
        let target: Target = targets[seed as usize % targets.len()];
        let mut csmith = Command::new("csmith");
        csmith.current_dir(&folder).args([
            "--no-argc",
            // Each read of a volatile is an input.
            "--no-volatiles",
            "--no-volatile-pointers",
            "--max-funcs",
            "4",
            "--seed",
            &seed.to_string(),
        ]);
        let text = String::from_utf8(csmith.output().unwrap().stdout).unwrap();
        let text = text.replace("csmith.h", HEADER);
        std::fs::write(&source, &text).unwrap();
        assert!(native::compile(&source, target, &[], &binary));
        // Some of the programs never end.
        let output = Command::new("sh")
            .args(["-c", "ulimit -t 1; exec \"$0\""])
            .arg(&binary)
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let Some(checksum) = printed.trim().strip_prefix("checksum = ") else {
            continue;
        };
        let record = Record {
            is_input: false,
            value: u64::from_str_radix(checksum, 16).unwrap(),
        };
        let text = "void out(unsigned long long);\n".to_owned()
            + &text
                .replace("int main (", "int test(")
                .replace("platform_main_end(", "(out)((unsigned)(");
        let text = text.replace("0xFFFFFFFFUL, print_hash_value);", "0xFFFFFFFFUL));");
        let subject = Subject::new(&text, "test", target, Given::Constants, &[record]);
        let outcome = subject.and_then(|subject| subject.interpret());
        differences.extend(
            outcome
                .err()
                .map(|why| format!("seed {seed}, {target:?}: {why}")),
        );
        compared += 1;
    }
    eprintln!("compared {compared} of {} programs", seeds.count());
    assert!(
        compared > 0 && differences.is_empty(),
        "{}",
        differences.join("\n")
    );
}

#[test]
fn a_few_programs() {
    compare(1..5);
}

#[test]
#[ignore = "long"]
fn long_many_programs() {
    compare(1..151);
}
