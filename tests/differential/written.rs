//! The programs in `programs/`, which try each part of the language and of the library.

use crate::native;
use crate::ours::{Given, Subject};

/// Compares every `void test_NAME(void)` of a program, in each data model.
fn compare(name: &str) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/differential/programs");
    let text = std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let text = text.replace("common.h", &format!("{folder}/common.h"));
    let names = text
        .lines()
        .filter_map(|line| line.strip_prefix("void test_")?.split_once('('));
    let entries: Vec<_> = names.map(|(name, _)| format!("test_{name}")).collect();
    assert!(!entries.is_empty());
    let mut differences = Vec::new();
    for target in native::targets() {
        for (entry, records) in entries.iter().zip(native::run(&text, &entries, target)) {
            let mut subject = Subject::new(&text, entry, target, Given::Inputs, &records).unwrap();
            // What `lround` gives for a misfit is compared too.
            subject.checks_casts = name != "math.c";
            differences.extend(
                subject
                    .interpret()
                    .err()
                    .map(|why| format!("{entry}, {target:?}: {why}")),
            );
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn language() {
    compare("language.c");
}

#[test]
fn extensions() {
    compare("extensions.c");
}

#[test]
fn math() {
    compare("math.c");
}

#[test]
fn library() {
    compare("library.c");
}
