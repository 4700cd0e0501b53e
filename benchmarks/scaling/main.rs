//! Times each feature at a usual size and at ten times that, as a command and as a library.
//!
//! `cargo bench --bench scaling -- [FILTER]... [--binary FILE] [--keep FOLDER]`

mod cases;
mod job;
mod library;
mod measure;
mod program;

use cases::Case;
use clap::Parser;
use measure::Usage;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// The large input of a case is this many times its usual one.
const FACTOR: u32 = 10;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Arguments {
    /// Run only the cases whose names contain one of these
    filters: Vec<String>,
    /// Time this binary as the command, and leave out the library
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Leave the inputs and outputs in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Be the child that runs the case named by the filter through the library, at this size
    #[arg(long, hide = true)]
    child: Option<u32>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let mut cases = cases::all();
    if let Some(size) = arguments.child {
        let case = cases.iter().find(|it| arguments.filters.contains(&it.name));
        return library::run(case.ok_or("no such case")?, size).map(ExitCode::from);
    }
    let filters = &arguments.filters;
    cases.retain(|case| filters.is_empty() || filters.iter().any(|it| case.name.contains(it)));
    if cases.is_empty() {
        return Err("no case has such a name".into());
    }
    let temporary = tempfile::tempdir()?;
    let root = arguments.keep.as_deref().unwrap_or(temporary.path());
    let binary = arguments.binary.map(std::fs::canonicalize).transpose()?;

    println!(
        "| case | n | CPU s, n | CPU s, 10 n | growth | wall s | MB, n | MB, 10 n | library: CPU s | growth | MB |"
    );
    println!("|---|{}", "--:|".repeat(10));
    let mut code = ExitCode::SUCCESS;
    for case in &cases {
        match row(case, root, binary.as_deref()) {
            Ok(cells) => println!("| {} | {} | {cells} |", case.name, case.size),
            Err(why) => {
                println!("| {} | {} | **{why}** |", case.name, case.size);
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

/// The measurements of a case, as cells of the table.
fn row(case: &Case, root: &Path, binary: Option<&Path>) -> Result<String> {
    let [usual, large] = both_sizes(case, &root.join("command"), |size| {
        let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_fpverify").as_ref()));
        command.args(job::arguments(case, size));
        command
    })?;
    let command = format!(
        "{:.2} | {:.2} | {:.1} | {:.2} | {} | {}",
        usual.cpu,
        large.cpu,
        large.cpu / usual.cpu,
        large.wall,
        usual.megabytes,
        large.megabytes
    );
    if binary.is_some() {
        return Ok(command + " | | |");
    }
    let this = std::env::current_exe()?;
    let [usual, large] = both_sizes(case, &root.join("library"), |size| {
        let mut command = Command::new(&this);
        command.args([&case.name, "--child", &size.to_string()]);
        command
    })?;
    Ok(format!(
        "{command} | {:.2} | {:.1} | {}",
        large.cpu,
        large.cpu / usual.cpu,
        large.megabytes
    ))
}

/// Runs a case at each size in a folder of its own, and checks its answer.
fn both_sizes(case: &Case, root: &Path, command: impl Fn(u32) -> Command) -> Result<[Usage; 2]> {
    let run = |size: u32| -> Result<Usage> {
        let name = case.name.replace(|c: char| !c.is_alphanumeric(), "_");
        let folder = root.join(format!("{name}_{size}"));
        case.program.write(size, &folder)?;
        let (code, usage) = measure::run(command(size), &folder)?;
        case.check(code, &folder)
            .map_err(|why| format!("at {size}, after {:.1} s of CPU: {why}", usage.cpu))?;
        Ok(usage)
    };
    Ok([run(case.size)?, run(case.size * FACTOR)?])
}
