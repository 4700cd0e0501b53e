//! The help in other forms: man pages and shell completions.

use super::Command;
use clap::CommandFactory;
use clap_complete::Shell;

/// The commands that have pages of their own.
pub const DOCUMENTED: [&str; 3] = ["search", "stochastic", "batch"];

pub fn completions(shell: Shell) -> Vec<u8> {
    let (mut command, mut script) = (Command::command(), Vec::new());
    let name = command.get_name().to_owned();
    clap_complete::generate(shell, &mut command, name, &mut script);
    script
}

/// The page of a subcommand, or else of the command itself, in roff.
pub fn page(subcommand: Option<&str>) -> Vec<u8> {
    let mut command = Command::command().disable_help_subcommand(true);
    command.build();
    let chosen = subcommand.and_then(|name| command.find_subcommand(name));
    let mut text = Vec::new();
    clap_mangen::Man::new(chosen.unwrap_or(&command).clone())
        .source(concat!("fpverify ", env!("CARGO_PKG_VERSION")))
        .render(&mut text)
        .expect("memory can be written");
    text
}
