//! Built programs whose tables are damaged. Their code is left whole, so that they still run.

use crate::campaign::is_accepted;
use fastrand::Rng;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, elf};
use std::mem::offset_of;
use std::ops::Range;
use std::process::{Command, Output};
use tempfile::TempDir;

/// It loses its digits in a function with only two operations, and the rest of it is stable.
const SOURCE: &str = r#"#include <math.h>
#include <stdio.h>
__attribute__((noinline)) double lossy(double x) { return (x + 1e15) - 1e15; }
int main(int count, char **words) {
  double sum = 0;
  for (int i = 1; i < 40 * count; i++) sum += i < 30 ? sin(i * 0.1) / i : lossy(i * 0.1);
  printf("%.17g\n", sum);
}"#;

/// The program, built in a folder of its own.
struct Built {
    folder: TempDir,
    whole: Vec<u8>,
}

fn run(folder: &TempDir, program: &str, words: &str) -> Output {
    let mut command = Command::new(program);
    command.args(words.split(' ')).current_dir(folder);
    command.output().unwrap()
}

impl Built {
    fn new(flags: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.c"), SOURCE).unwrap();
        let compiled = run(&folder, "cc", &format!("{flags} a.c -o built -lm"));
        assert!(compiled.status.success());
        let whole = std::fs::read(folder.path().join("built")).unwrap();
        Self { folder, whole }
    }

    /// Samples a damaged copy, which must not pass. Tells whether the loss was measured.
    fn is_measured(&self, bytes: &[u8], case: &str) -> bool {
        std::fs::write(self.folder.path().join("built"), bytes).unwrap();
        let options = "stochastic --samples 3 --tolerance 1e-9 --no-report -- ./built";
        let output = run(&self.folder, env!("CARGO_BIN_EXE_fpverify"), options);
        assert!(
            !is_accepted(&output) || !output.status.success(),
            "{case} passes: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        output.status.code() == Some(1)
    }
}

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
    let builds = ["-O2 -g", "-O2 -s -Wl,-z,noseparate-code"].map(Built::new);
    let mut measured = 0;
    for seed in crate::seeds(cases) {
        let rng = &mut Rng::with_seed(seed).fork();
        let built = rng.choice(&builds).unwrap();
        let mut bytes = built.whole.clone();
        let table = rng.choice(tables(&bytes)).unwrap();
        for _ in 0..1 << rng.u8(..5) {
            let values = [0, 0x7f, 0xff, rng.u8(..)];
            bytes[rng.usize(table.clone())] = rng.choice(values).unwrap();
        }
        measured += u64::from(built.is_measured(&bytes, &format!("seed {seed}")));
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

#[test]
fn code_that_its_section_disowns_does_not_pass() {
    type Header = elf::SectionHeader64<LittleEndian>;
    // With no symbols and no unwinding tables, only the sections tell of the code.
    let built = Built::new("-O2 -s -fno-asynchronous-unwind-tables");
    assert!(built.is_measured(&built.whole, "the whole file"));
    let file = ElfFile64::<LittleEndian>::parse(&built.whole[..]).unwrap();
    let header = |name| file.section_by_name(name).unwrap().elf_section_header();
    let [text, stubs, frames] = [".text", ".plt", ".eh_frame"].map(header);
    let size = text.sh_size(LittleEndian);
    let damages = [
        (offset_of!(Header, sh_flags), 0),
        (offset_of!(Header, sh_flags), 2),
        (offset_of!(Header, sh_addr), file.entry()),
        (offset_of!(Header, sh_size), size - 32),
    ];
    for (field, value) in damages {
        let mut bytes = built.whole.clone();
        let mut set = |header: &Header, field: usize, value: u64| {
            let at = std::ptr::from_ref(header).addr() - built.whole.as_ptr().addr() + field;
            bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
        };
        set(text, field, value);
        // Neither the entry point nor the start-up code's own frame gives the damage away.
        set(stubs, offset_of!(Header, sh_addr), file.entry());
        set(frames, offset_of!(Header, sh_size), 0);
        built.is_measured(&bytes, &format!("{value} at byte {field} of the header"));
    }
}
