//! The help, the man pages and the shell completions.

use crate::support::run_in;
use std::process::Command;

fn printed(arguments: &str) -> String {
    let run = run_in(".".as_ref(), arguments);
    assert_eq!((run.code, run.stderr.as_str()), (0, ""), "{arguments}");
    run.stdout
}

/// The long options that a help lists, without their dashes.
fn options(help: &str) -> Vec<&str> {
    let lines = help
        .lines()
        .filter_map(|line| line.strip_prefix("      --"));
    let names: Vec<_> = lines.flat_map(|it| it.split([' ', '[']).next()).collect();
    assert!(names.len() > 4, "{help}");
    names
}

#[test]
fn the_pages_and_the_completions_know_every_option() {
    let scripts = ["bash", "zsh", "fish"].map(|shell| printed(&format!("completions {shell}")));
    let stochastic = cfg!(target_arch = "x86_64").then_some("stochastic");
    for command in ["", "init", "check", "search", "batch"]
        .into_iter()
        .chain(stochastic)
    {
        let help = printed(&format!("{command} --help"));
        let page = printed(&format!("man {command}")).replace("\\-", "-");
        let title = format!(".TH fpverify-{command}");
        assert!(page.contains(title.trim_end_matches('-')), "{page}");
        for text in [&help, &page] {
            assert!(text.contains("Examples:") && text.contains("Exit codes:"));
        }
        for option in options(&help) {
            assert!(page.contains(&format!("--{option}")), "{option}");
            assert!(scripts.iter().all(|it| it.contains(option)), "{option}");
        }
    }
}

#[test]
fn bash_completes_commands_options_and_values() {
    let script = printed("completions bash");
    for (words, expected) in [
        ("fpverify sea", "search"),
        ("fpverify --verd", "--verdict-only"),
        ("fpverify a.c --solver ca", "cadical"),
        ("fpverify batch --res", "--resume"),
    ] {
        let ask = format!(
            "COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _fpverify fpverify ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[*]}}"
        );
        let bash = Command::new("bash")
            .arg("-c")
            .arg(script.clone() + &ask)
            .output();
        assert_eq!(
            String::from_utf8_lossy(&bash.unwrap().stdout).trim(),
            expected
        );
    }
}
