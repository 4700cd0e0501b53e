//! Built programs whose tables are damaged. Their code is left whole, so that they still run.

use crate::campaign::is_accepted;
use fastrand::Rng;
use object::{Object, ObjectSection};
use std::ops::Range;
use std::process::Command;

const SOURCE: &str = r#"#include <math.h>
#include <stdio.h>
static double term(double x) { return x < 3 ? sin(x) / x : (x + 1e15) - 1e15; }
int main(int count, char **words) {
  double sum = 0;
  for (int i = 1; i < 40 * count; i++) sum += term(i * 0.1);
  printf("%.17g\n", sum);
}"#;

/// What fpverify reads and the loader does not: unwinding tables, symbols, debug information, and the
/// section headers.
fn tables(bytes: &[u8]) -> Vec<Range<usize>> {
    let file = object::File::parse(bytes).unwrap();
    let is_table = |name: &str| {
        [".eh_frame", ".debug", ".symtab", "strtab"]
            .iter()
            .any(|it| name.contains(it))
    };
    let mut tables: Vec<_> = file
        .sections()
        .filter(|section| section.name().is_ok_and(is_table))
        .filter_map(|section| section.file_range())
        .map(|(start, size)| start as usize..(start + size) as usize)
        .collect();
    let headers = tables.iter().map(|table| table.end).max().unwrap();
    tables.push(headers..bytes.len());
    tables
}

fn sample_damaged(cases: u64) {
    let folder = tempfile::tempdir().unwrap();
    let run = |program: &str, words: &str| {
        let mut command = Command::new(program);
        command.args(words.split(' ')).current_dir(&folder);
        command.output().unwrap()
    };
    std::fs::write(folder.path().join("a.c"), SOURCE).unwrap();
    assert!(run("cc", "-O2 -g a.c -o built -lm").status.success());
    let built = folder.path().join("built");
    let whole = std::fs::read(&built).unwrap();
    let tables = tables(&whole);
    let mut measured = 0;
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed).fork();
        let mut bytes = whole.clone();
        let table = rng.choice(&tables).unwrap();
        for _ in 0..1 << rng.u8(..5) {
            let values = [0, 0x7f, 0xff, rng.u8(..)];
            bytes[rng.usize(table.clone())] = rng.choice(values).unwrap();
        }
        std::fs::write(&built, bytes).unwrap();
        println!("seed {seed}");
        let options = "stochastic --samples 3 --tolerance 1e-9 --no-report -- ./built";
        let output = run(env!("CARGO_BIN_EXE_fpverify"), options);
        // The program loses its digits, so no damage may let it pass.
        assert!(
            !is_accepted(&output) || !output.status.success(),
            "seed {seed} passes with damage in {table:?} of {tables:?}: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        measured += u64::from(output.status.code() == Some(1));
    }
    assert!(2 * measured > cases, "only {measured} were measured");
}

#[test]
fn executables() {
    sample_damaged(40);
}

#[test]
#[ignore = "long"]
fn long_executables() {
    sample_damaged(40 * crate::long_factor());
}
