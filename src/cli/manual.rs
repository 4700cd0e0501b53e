//! The help in other forms: man pages and shell completions.

use clap::Command;
use clap_complete::Shell;

/// The end of each command's help.
pub const VERIFY: &str = "\
A run starts in `main`, whose inputs come from __VERIFIER_nondet_float() and its kin, or in a --function. \
Your code is not run natively.

Examples:
  fpverify prog.c
  fpverify f.c --function f --range x=0..1 --property nan
  fpverify prog.c --rounding any --fp-contract any

Exit codes: 0 safe, 1 unsafe, 2 bad usage or bad input, 3 unknown.";

pub const INIT: &str = "\
With neither files nor --compile-commands, it reads the compile_commands.json in this folder or one \
folder down.

Examples:
  fpverify init
  fpverify init --compile-commands build/compile_commands.json
  fpverify init src/*.c -I include --target cortex-m4f

Exit codes: 0 the file is written, 2 bad usage or bad input.";

pub const CHECK: &str = "\
Examples:
  fpverify check --sarif findings.sarif
  fpverify check --only lp_step --localize
  fpverify check --update-baseline

Exit codes: 2 bad usage, or a check that could not be run; else 1 a new failure; else 3 a new UNKNOWN; \
else 0.";

pub const BATCH: &str = "\
Examples:
  fpverify batch Floats.set --timeout 20
  fpverify batch tasks/ --resume -- -I include

Exit codes: 1 a wrong verdict; else 2 bad usage, a malformed task or a crash; else 3 a run with no \
verdict; else 0. A task with no expected verdict adds 1 if it is unsafe.";

pub const COMPLETIONS: &str = "\
Examples:
  fpverify completions bash > ~/.local/share/bash-completion/completions/fpverify
  fpverify completions fish > ~/.config/fish/completions/fpverify.fish
  source <(fpverify completions zsh)";

pub const MAN: &str = "\
Examples:
  fpverify man | man -l -
  fpverify man search > ~/.local/share/man/man1/fpverify-search.1";

/// The commands that have pages of their own.
pub const DOCUMENTED: [&str; 6] = ["init", "check", "search", "bound", "stochastic", "batch"];

pub fn completions(mut command: Command, shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    let name = command.get_name().to_owned();
    clap_complete::generate(shell, &mut command, name, &mut script);
    script
}

/// The page of a subcommand, or else of the command itself, in roff.
pub fn page(command: Command, subcommand: Option<&str>) -> Vec<u8> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let chosen = subcommand.and_then(|name| command.find_subcommand(name));
    let mut text = Vec::new();
    clap_mangen::Man::new(chosen.unwrap_or(&command).clone())
        .source(concat!("fpverify ", env!("CARGO_PKG_VERSION")))
        .render(&mut text)
        .expect("memory can be written");
    text
}
