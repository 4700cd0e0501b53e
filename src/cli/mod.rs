//! The command line: options in, a report and an exit code out.

mod arguments;
mod batch;
mod bound;
mod documents;
mod files;
mod limits;
mod localizing;
mod manual;
#[cfg(target_arch = "x86_64")]
mod narrator;
mod output;
mod project;
mod report;
mod search;
#[cfg(target_arch = "x86_64")]
mod stochastic;
mod values;

use arguments::Verify;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use fpverify::{Error, Monitor};
use output::Output;
use std::convert::Infallible;
use std::time::Duration;

/// Proves floating-point C programs safe, or finds failing inputs, bit-precisely
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    max_term_width = 100,
    after_help = manual::VERIFY
)]
struct Command {
    #[command(flatten)]
    verify: Verify,
    #[command(subcommand)]
    other: Option<Other>,
}

#[derive(Subcommand)]
enum Other {
    /// Write a project's fpverify.toml, with a check for each function that computes with floats
    #[command(after_help = manual::INIT)]
    Init(project::Init),
    /// Run the checks of a project's fpverify.toml
    #[command(after_help = manual::CHECK)]
    Check(project::Check),
    /// Find the input on which a function is least accurate
    Search(search::Search),
    /// Prove the range of a function's result, and a bound on its rounding error
    Bound(bound::Bound),
    /// RUN a program with perturbed rounding, to find how many digits of its output are right
    #[cfg(target_arch = "x86_64")]
    Stochastic(stochastic::Stochastic),
    /// Verify many tasks, as SV-COMP does, here or under Slurm
    #[command(after_help = manual::BATCH)]
    Batch(batch::Batch),
    /// Print the script that completes fpverify's options in a shell
    #[command(after_help = manual::COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = manual::MAN)]
    Man {
        /// The command whose page to print, instead of that of verifying
        #[arg(value_parser = manual::DOCUMENTED)]
        command: Option<String>,
    },
}

pub fn run() -> ! {
    fpverify_system::crash::catch();
    let matches = Command::command().get_matches();
    let Command { verify, other } =
        Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match verify.task_time {
        Some(_) => fpverify_system::digest::start(),
        None => fpverify_system::clear_abandoned(),
    }
    if let Some((other, (_, matches))) = other.zip(matches.subcommand()) {
        match other {
            Other::Batch(command) => command.run(),
            Other::Check(command) => command.run(matches),
            Other::Init(command) => command.run(matches),
            Other::Completions { shell } => print(&manual::completions(Command::command(), shell)),
            Other::Man { command } => print(&manual::page(Command::command(), command.as_deref())),
            Other::Bound(command) => command.run(matches),
            Other::Search(command) => command.run(matches),
            #[cfg(target_arch = "x86_64")]
            Other::Stochastic(command) => command.run(matches),
        }
    }
    let (time, work) = verify.time_and_work(&matches);
    let monitor = Monitor::new(time).with_work(work);
    let monitor = monitor.with_cpu_limit(verify.task_time.unwrap_or(Duration::MAX));
    let output = Output::new(verify.json, verify.stats, monitor);
    limits::enforce(output.clone(), verify.limits.memory, |output, limit| {
        output.conclude(output.monitor.give_up(limit))
    });
    let Err(error) = answer(verify, &matches, &output);
    output.refuse(error.diagnostic())
}

fn print(text: &[u8]) -> ! {
    Output::untimed(false).conclude_with_bytes(text, 0)
}

/// Ends the process with the result, unless the command is refused.
fn answer(verify: Verify, matches: &ArgMatches, output: &Output) -> Result<Infallible, Error> {
    let monitor = &output.monitor;
    let emission = verify.emission();
    let (documents, witness) = (verify.documents.clone(), verify.check_witness.clone());
    let (is_task, wants_digest) = (verify.task_time.is_some(), verify.task_digest);
    let request = verify.into_request(matches)?;
    if let Some(emission) = emission {
        let (query, warning) = fpverify::emit(&request, emission, monitor)?;
        output.write_file(&query, warning)
    } else if wants_digest {
        let digest = fpverify::digest(&request, monitor)?.unwrap_or_default();
        output.write_file(digest.as_bytes(), None)
    }
    (output.files()).add_inputs(witness.iter().map(|(path, _)| path.clone()));
    let documents = documents.prepare(&request, is_task, &mut output.files())?;
    output.expect_documents(documents);
    output.conclude(match witness {
        Some((path, _)) => fpverify::check_witness(&path, &request, monitor)?,
        None => fpverify::verify(&request, monitor)?,
    })
}
