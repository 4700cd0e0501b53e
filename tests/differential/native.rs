//! Runs programs as gcc compiles them.

use fpverify_cfa::Target;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const RECORDER: &str = r#"
int printf(const char *, ...);
void out(unsigned long long value) { printf("%llx ", value); }
unsigned long long in(unsigned long long value) { printf("<%llx ", value); return value; }
"#;

/// A value that a program passed to `in` or `out`.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub is_input: bool,
    pub value: u64,
}

/// Compiles for the default target. It is false if gcc refuses, and then says why.
pub fn compile(source: &Path, target: Target, flags: &[&str], binary: &Path) -> bool {
    let mut gcc = Command::new("gcc");
    gcc.args([
        "-O0",
        "-ffp-contract=off",
        "-frounding-math",
        "-fno-builtin",
        "-fwrapv",
        "-w",
    ]);
    gcc.arg("-Wno-packed-bitfield-compat");
    if target == Target::I386 {
        gcc.args([
            "-m32",
            "-msse2",
            "-mfpmath=sse",
            "-idirafter/usr/include/x86_64-linux-gnu",
        ]);
    }
    let output = gcc
        .args(flags)
        .arg(source)
        .args(["-lm", "-o"])
        .arg(binary)
        .output()
        .unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success()
}

/// The data models that gcc can link here.
pub fn targets() -> Vec<Target> {
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("a.c");
    std::fs::write(&source, "int main(void) {}").unwrap();
    if compile(&source, Target::I386, &[], &folder.path().join("a")) {
        return vec![Target::X86_64, Target::I386];
    }
    fpverify_system::testing::skip("gcc cannot link for ILP32");
    vec![Target::X86_64]
}

/// Calls each entry of `text` in turn, and gives what each recorded.
pub fn run(text: &str, entries: &[String], target: Target) -> Vec<Vec<Record>> {
    let folder = TempDir::new().unwrap();
    let (source, binary) = (folder.path().join("a.c"), folder.path().join("a"));
    let calls: String = entries
        .iter()
        .map(|entry| format!("{entry}(); printf(\"\\n\");\n"))
        .collect();
    std::fs::write(
        &source,
        format!("{RECORDER}#line 1\n{text}\nint main(void) {{\n{calls}}}"),
    )
    .unwrap();
    assert!(compile(&source, target, &[], &binary));
    let output = Command::new(binary).output().unwrap();
    assert!(output.status.success(), "{}", output.status);
    let record = |word: &str| Record {
        is_input: word.starts_with('<'),
        value: u64::from_str_radix(word.trim_start_matches('<'), 16).unwrap(),
    };
    let lines = String::from_utf8(output.stdout).unwrap();
    let records: Vec<_> = lines
        .lines()
        .map(|line| line.split_whitespace().map(record).collect())
        .collect();
    assert_eq!(records.len(), entries.len());
    records
}
