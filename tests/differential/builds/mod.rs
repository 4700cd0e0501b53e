//! Whatever a real build of a program computes, fpverify must allow for that build.

mod generate;
mod libraries;
mod toolchain;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;
use toolchain::Toolchain;

/// How many programs are compiled at once, and how many are then verified at once.
const COMPILED: usize = 250;
const VERIFIED: usize = 10;

/// fpverify's verdicts on the claims that the programs do not give these results.
fn verdicts(folder: &Path, options: &[&str], results: &[(u64, f64)]) -> Vec<String> {
    let mut text = generate::prelude()
        + "void reach_error(void); int __VERIFIER_nondet_int(void);
        static int is(double value, unsigned long long bits) {
          union { double value; unsigned long long bits; } own = {value}, other = {.bits = bits};
          return own.bits == bits || value != value && other.value != other.value;
        }\n";
    text.extend(results.iter().map(|&(seed, _)| generate::program(seed)));
    text += "int main(void) { switch (__VERIFIER_nondet_int()) {\n";
    for (seed, result) in results {
        let bits = result.to_bits();
        text += &format!("case {seed}: if (is(p{seed}(), {bits:#x})) reach_error(); break;\n");
    }
    std::fs::write(folder.join("claims.c"), text + "} }\n").unwrap();
    // Another binary, such as an optimized one, can stand in.
    let binary = std::env::var("FPVERIFY").unwrap_or(env!("CARGO_BIN_EXE_fpverify").into());
    let output = Command::new(binary)
        .args("claims.c --property reach --all --verdict-only --json --jobs 1 --work 60".split(' '))
        .args(options)
        .current_dir(folder)
        .output()
        .unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let checks = report["results"]
        .as_array()
        .unwrap_or_else(|| panic!("{report}"));
    assert_eq!(checks.len(), results.len());
    checks
        .iter()
        .map(|check| check["verdict"].as_str().unwrap().into())
        .collect()
}

fn native_results(toolchain: Toolchain, folder: &Path, seeds: &[u64]) -> Vec<(u64, f64)> {
    let programs: String = seeds.iter().map(|&seed| generate::program(seed)).collect();
    let calls: String = seeds
        .iter()
        .map(|seed| format!("out(p{seed}());"))
        .collect();
    let source = format!(
        "{}{programs}void run(void) {{ {calls} }}",
        generate::prelude()
    );
    let results = toolchain.run(folder, &source);
    assert_eq!(results.len(), seeds.len());
    seeds.iter().copied().zip(results).collect()
}

fn compare(seeds: Range<u64>) {
    let (folder, seeds) = (TempDir::new().unwrap(), Vec::from_iter(seeds));
    let mut missed = 0;
    for toolchain in toolchain::ALL.into_iter().filter(|own| own.is_installed()) {
        for seeds in seeds.chunks(COMPILED) {
            for results in native_results(toolchain, folder.path(), seeds).chunks(VERIFIED) {
                let verdicts = verdicts(folder.path(), &["--cc", toolchain.cc], results);
                for (&(seed, result), verdict) in results.iter().zip(verdicts) {
                    if verdict != "unsafe" {
                        missed += 1;
                        let program = generate::program(seed);
                        eprintln!(
                            "{verdict}, but `{}` gives {result:e}: {program}",
                            toolchain.cc
                        );
                    }
                }
            }
        }
    }
    assert_eq!(missed, 0);
}

#[test]
fn a_few_programs() {
    compare(0..20);
}

#[test]
#[ignore = "takes minutes"]
fn many_programs() {
    let number = |name, default| std::env::var(name).map_or(default, |own| own.parse().unwrap());
    compare(number("FIRST_SEED", 0)..number("END_SEED", 2000));
}

/// If it allowed everything, the comparison would pass too.
#[test]
fn a_result_of_another_build_is_not_allowed() {
    let (folder, toolchain) = (TempDir::new().unwrap(), toolchain::AARCH64);
    if toolchain.is_installed() {
        let results = native_results(toolchain, folder.path(), &Vec::from_iter(0..30));
        let verdicts = verdicts(folder.path(), &["--cc", "gcc -O0"], &results);
        assert!(verdicts.iter().any(|verdict| verdict == "safe"));
    }
}
