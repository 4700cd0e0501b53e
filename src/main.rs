//! The `fpverify` command.

mod cli;

fn main() {
    cli::run()
}
