//! The commands in the README and the manual work, and print what is shown below them.
//!
//! A command is a line of an indented block, or code in the running text that names a file. Its
//! comment may name its verdict. A fenced `text` block has lines of the last command's output.

use crate::support::{corpus, skip};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// How the commands start that build or measure, and so take minutes.
const SLOW: [&str; 4] = [
    "cargo ",
    "benchmarks/",
    "python3 benchmarks/",
    "../shared/tools/",
];
const QUICK: [&str; 5] = ["fpverify ", "cp ", "sed ", "mkdir ", "cc "];

#[derive(Default)]
struct Example {
    command: String,
    output: Vec<String>,
}

fn pages() -> Vec<PathBuf> {
    let files = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let mut pages: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.push(Path::new(ROOT).join("README.md"));
    pages.sort();
    pages
}

/// The examples of a page that start in one of these ways. A synopsis is none.
fn examples(page: &Path, starts: &[&str]) -> Vec<Example> {
    let text = std::fs::read_to_string(page).unwrap().replace("\\\n", "");
    let (mut examples, mut fence) = (Vec::<Example>::new(), None);
    for line in text.lines() {
        let commands: Vec<_> = match (line.strip_prefix("```"), fence) {
            (Some(language), _) => {
                fence = fence.is_none().then_some(language);
                continue;
            }
            (None, Some(language)) => {
                let last = examples
                    .last_mut()
                    .filter(|_| language == "text" && line != "...");
                last.into_iter()
                    .for_each(|example| example.output.push(line.into()));
                continue;
            }
            (None, None) => match line.strip_prefix("    ") {
                Some(command) => vec![command],
                None => (line.split('`').skip(1).step_by(2))
                    .filter(|code| code.contains(' '))
                    .filter(|code| {
                        code.contains(".c ") || code.ends_with(".c") || code.ends_with("--help")
                    })
                    .collect(),
            },
        };
        let is_wanted = |command: &&str| {
            starts.iter().any(|start| command.starts_with(start)) && !command.contains("FILE")
        };
        examples.extend(
            commands
                .into_iter()
                .filter(is_wanted)
                .map(|command| Example {
                    command: command.into(),
                    ..Example::default()
                }),
        );
    }
    examples
}

/// Runs a command as a shell does, and gives its exit code and all that it printed.
fn shell(folder: &Path, command: &str) -> (i32, String) {
    let binaries = Path::new(env!("CARGO_BIN_EXE_fpverify")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(folder);
    let output = shell
        .env("PATH", path)
        .env("HOME", folder)
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
fn every_use_in_the_manual_works() {
    let mut count = 0;
    for page in pages() {
        let folder = TempDir::new().unwrap();
        assert_eq!(
            shell(folder.path(), &format!("cp -r '{ROOT}/examples' .")).0,
            0
        );
        for Example { command, output } in examples(&page, &QUICK) {
            let (code, printed) = shell(folder.path(), &command);
            let allowed = match command.rsplit_once("# ").map(|(_, comment)| comment) {
                Some("SAFE") => 0..=0,
                Some("UNSAFE") => 1..=1,
                Some("UNKNOWN") => 3..=3,
                _ => 0..=i32::from(command.starts_with("fpverify ")),
            };
            let context = format!("{}: {command}\n{printed}", page.display());
            assert!(allowed.contains(&code), "exit code {code} in {context}");
            for line in output {
                assert!(
                    printed.contains(line.trim()),
                    "no line `{line}` in {context}"
                );
            }
            count += 1;
        }
    }
    assert!(count >= 15, "only {count} commands were found");
}

/// `cargo test` is what runs this, and `.ci/install` tries `cargo install`.
#[test]
#[ignore = "the benchmarks"]
fn every_measurement_in_the_manual_works() {
    if corpus("floats").is_none() {
        return skip("the measurements need the corpus");
    }
    let found = pages().into_iter().flat_map(|page| examples(&page, &SLOW));
    let mut commands: Vec<_> = found.map(|example| example.command).collect();
    commands.retain(|command| {
        !command.starts_with("cargo test") && !command.starts_with("cargo install")
    });
    // First what the others need: the release build, and the peer.
    commands.sort_by_key(|command| {
        !(command.starts_with("cargo build") || command.contains("get-cbmc"))
    });
    for command in commands {
        println!("$ {command}");
        let status = Command::new("bash")
            .args(["-c", &command])
            .current_dir(ROOT)
            .status();
        assert!(status.unwrap().success(), "{command}");
    }
}
