//! The options of `batch`.

use super::Failure;
use crate::cli::report::output_path;
use crate::cli::{Command, values};
use clap::parser::ValueSource;
use clap::{Args, CommandFactory, value_parser};
use fpverify_svcomp::batch::{Limits, Settings};
use std::path::PathBuf;
use std::time::Duration;

/// The options of a verification that may follow `--`.
const PASSED_ON: [&str; 18] = [
    "include",
    "define",
    "undefine",
    "std",
    "error_label",
    "function",
    "range",
    "length",
    "initial_state",
    "stub",
    "rounding",
    "fp_contract",
    "flush_subnormals",
    "libm_ulps",
    "engine",
    "solver",
    "encoding",
    "seed",
];

#[derive(Args)]
pub struct Batch {
    /// Sets (.set), task definitions (.yml), C files, and folders of the last two
    #[arg(required_unless_present = "slurm_element")]
    pub tasks: Vec<PathBuf>,
    /// Run only this property, such as unreach-call or a .prp file; repeatable [default: all that
    /// a definition lists]
    #[arg(long, value_name = "P")]
    pub property: Vec<String>,
    /// The data model of a C file that has no definition
    #[arg(long, value_name = "MODEL", default_value = "LP64", value_parser = ["LP64", "ILP32"])]
    pub data_model: String,
    /// The folder for the results
    #[arg(long, value_name = "FOLDER", default_value = "fpverify-out/batch")]
    pub output: PathBuf,
    /// Keep the folder's results whose inputs, options and binary are unchanged
    #[arg(long)]
    pub resume: bool,
    /// Show what changed since an earlier batch: its folder, or its results.json
    #[arg(long, value_name = "EARLIER")]
    pub compare: Option<PathBuf>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    /// Write the page of the whole batch here too
    #[arg(long, value_name = "FILE.html", value_parser = output_path)]
    pub report: Option<PathBuf>,
    /// Write no page for each task
    #[arg(long)]
    pub no_report: bool,
    /// Write each verdict's witnesses, in YAML and GraphML
    #[arg(long)]
    pub witnesses: bool,
    /// Localize each failure for its page, within the task's time
    #[arg(long, conflicts_with = "no_report")]
    localize: bool,
    /// The CPU time of a task, in seconds
    #[arg(long, value_name = "S", default_value = "60", value_parser = values::seconds, help_heading = "Limits")]
    timeout: Duration,
    /// The wall time of a task, in seconds [default: three times --timeout, plus 10]
    #[arg(long, value_name = "S", value_parser = values::seconds, help_heading = "Limits")]
    wall_timeout: Option<Duration>,
    /// The memory of a task, in megabytes
    #[arg(long, value_name = "MB", default_value_t = 4000, value_parser = value_parser!(u64).range(1..), help_heading = "Limits")]
    memory: u64,
    /// The threads of a task
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024), help_heading = "Limits")]
    threads: u16,
    /// The most tasks at once [default: as many as the cores allow]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), help_heading = "Limits")]
    pub jobs: Option<u16>,
    /// Submit the tasks to Slurm as a job array, and follow it
    #[arg(long, help_heading = "Slurm")]
    pub slurm: bool,
    /// An option for sbatch, as in --sbatch=--partition=short; repeatable
    #[arg(
        long,
        value_name = "OPTION",
        requires = "slurm",
        allow_hyphen_values = true,
        help_heading = "Slurm"
    )]
    pub sbatch: Vec<String>,
    /// The tasks of one element of the array
    #[arg(long, value_name = "N", default_value_t = 10, requires = "slurm", value_parser = value_parser!(u16).range(1..), help_heading = "Slurm")]
    pub chunk: u16,
    /// Be an element of the array with this plan
    #[arg(long, hide = true, exclusive = true)]
    pub slurm_element: Option<PathBuf>,
    /// Options for each verification, such as -I, --function, --rounding or --engine
    #[arg(last = true, value_name = "VERIFY_OPTIONS", help_heading = None)]
    options: Vec<String>,
}

impl Batch {
    pub fn settings(&self) -> Result<Settings, Failure> {
        let command = Command::command();
        let start = ["fpverify", "task.c"].map(String::from);
        let matches = command
            .clone()
            .get_matches_from(start.iter().chain(&self.options));
        let is_barred = |option: &&clap::Arg| match option.get_id().as_str() {
            "files" => matches
                .get_many::<PathBuf>("files")
                .is_some_and(|files| files.len() > 1),
            id => {
                !PASSED_ON.contains(&id)
                    && matches.value_source(id) == Some(ValueSource::CommandLine)
            }
        };
        if let Some(option) = command.get_arguments().find(is_barred) {
            let name = option.get_long().map(|name| format!("--{name}"));
            return Err(Failure::Barred(name.unwrap_or("a file".into())));
        }
        let verdict_only = (!self.localize).then(|| "--verdict-only".into());
        let no_report = self.no_report.then(|| "--no-report".into());
        let options = self
            .options
            .iter()
            .cloned()
            .chain(verdict_only)
            .chain(no_report);
        Ok(Settings {
            limits: Limits {
                cpu: self.timeout,
                wall: self
                    .wall_timeout
                    .unwrap_or(3 * self.timeout + Duration::from_secs(10)),
                megabytes: self.memory,
                threads: self.threads,
            },
            options: options.collect(),
            include: matches
                .get_many("include")
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
            binary: Settings::hash_binary()?,
        })
    }
}
