//! Tells fpverify's files from all others by their content, which survives a copy or a checkout.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// How much of a file is searched for its signature.
const HEAD_BYTES: u64 = 1 << 16;

/// For each kind of file: how it starts, and what else its head holds. A row is never removed,
/// since users keep the files of earlier versions. Without one, a new kind cannot be written twice.
const SIGNATURES: &[(&str, &str)] = &[
    // A page.
    (
        "<!doctype html>\n<html lang=\"en\">\n<head>\n",
        " · fpverify</title>\n<style>",
    ),
    // Witnesses.
    (
        "- entry_type: '",
        "\n    producer:\n      name: 'fpverify'\n",
    ),
    ("<?xml version=", "\n  <data key=\"producer\">fpverify "),
    // A batch: its results, its journal, and its plan for Slurm.
    ("{\"schema\":1,\"root\":\"", "\",\"total\":{\"correct\":"),
    (
        "task,property,expected,verdict,grade,engine,cpu_seconds,wall_seconds,memory_mb,detail",
        "",
    ),
    ("{\"fpverify_journal\":", ""),
    ("{\"binary\":\"", "\",\"limits\":{\"cpu\":{"),
];

/// The whole of the script that Slurm is given. A user's may well start in the same way.
const SLURM_SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";
const SARIF: &str = "{\n  \"$schema\": \"https://docs.oasis-open.org/sarif/";
const SARIF_TOOL: &str = "\n        \"driver\": {\n          \"name\": \"";
const HARNESS: &str = "/* Reproduces this at ";
const HARNESS_MACRO: &str = "\n#define FPVERIFY_ERROR \"fpverify: ";
const SEAL: &str = "/* fpverify replaces this file only while it has this checksum: ";

/// Whether fpverify wrote this file.
pub fn is_ours(path: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    let head = String::from_utf8_lossy(&head).replace("\r\n", "\n");
    Ok(if head.starts_with(SARIF) {
        // The tool is named after the results, and a merged log names several.
        let text = crate::read::read_text(path)?;
        let mut tools = text.split(SARIF_TOOL).skip(1);
        tools
            .next()
            .is_some_and(|name| name.starts_with("fpverify\""))
            && tools.next().is_none()
    } else if head.starts_with(HARNESS) {
        let text = crate::read::read_text(path)?;
        match text.rsplit_once(SEAL) {
            Some((body, _)) => text == seal_harness(body),
            // Version 0.1.0 sealed none.
            None => text.contains(HARNESS_MACRO),
        }
    } else {
        let fits = |&(start, part): &(&str, &str)| head.starts_with(start) && head.contains(part);
        head == SLURM_SCRIPT || SIGNATURES.iter().any(fits)
    })
}

/// A harness with its checksum as a last line. People edit a harness, and then it is theirs.
pub fn seal_harness(text: &str) -> String {
    let checksum = crate::digest::hash([text]);
    format!("{text}{SEAL}{} */\n", &checksum[..16])
}
