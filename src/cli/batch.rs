//! `fpverify batch`.

use super::arguments::Verify;
use super::output::Output;
use super::report::output_path;
use super::values;
use clap::parser::ValueSource;
use clap::{Args, value_parser};
use fpverify_report::batch::{self as report, Grade, Status};
use fpverify_report::{Diagnostic, json_or};
use fpverify_svcomp::batch::{
    self, Error, Limits, Request, Selection, Settings, SlurmOptions, Watcher,
};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

/// The groups of a verification's options that may follow `--`, and the other options that may.
const PASSED_GROUPS: &[&str] = &["Compiling", "Inputs", "Target", "Engines"];
const PASSED_ON: &[&str] = &["error_label", "seed", "work"];
/// Those in the groups that a task has from its definition, or that would leave it with no verdict.
const KEPT_BACK: &[&str] = &["compile_commands", "data_model", "emit", "unwind"];

#[derive(Args)]
pub struct Batch {
    /// Sets (.set), task definitions (.yml), C files, and folders of the last two
    #[arg(required_unless_present = "slurm_element")]
    tasks: Vec<PathBuf>,
    /// Run only this property, such as unreach-call or a .prp file; repeatable [default: all that
    /// a definition lists]
    #[arg(long, value_name = "P")]
    property: Vec<String>,
    /// The data model of a C file that has no definition [default: this machine's]
    #[arg(long, value_name = "MODEL", value_parser = ["LP64", "ILP32"])]
    data_model: Option<String>,
    /// The folder for the results
    #[arg(long, value_name = "FOLDER", default_value = "fpverify-out/batch")]
    output: PathBuf,
    /// Keep the folder's results whose inputs, options and binary are unchanged
    #[arg(long)]
    resume: bool,
    /// Show what changed since an earlier batch: its folder, or its results.json
    #[arg(long, value_name = "EARLIER")]
    compare: Option<PathBuf>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    /// Write the page of the whole batch here too
    #[arg(long, value_name = "FILE.html", value_parser = output_path)]
    report: Option<PathBuf>,
    /// Write no page for each task
    #[arg(long)]
    no_report: bool,
    /// Write each verdict's witnesses, in YAML and GraphML
    #[arg(long)]
    witnesses: bool,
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
    jobs: Option<u16>,
    /// Submit the tasks to Slurm as a job array, and follow it
    #[arg(long, help_heading = "Slurm")]
    slurm: bool,
    /// An option for sbatch, as in --sbatch=--partition=short; repeatable
    #[arg(
        long,
        value_name = "OPTION",
        requires = "slurm",
        allow_hyphen_values = true,
        help_heading = "Slurm"
    )]
    sbatch: Vec<String>,
    /// The tasks of one element of the array
    #[arg(long, value_name = "N", default_value_t = 10, requires = "slurm", value_parser = value_parser!(u16).range(1..), help_heading = "Slurm")]
    chunk: u16,
    /// Be an element of the array with this plan
    #[arg(long, hide = true, exclusive = true)]
    slurm_element: Option<PathBuf>,
    /// Options for each verification, such as -I, --function, --rounding or --engine
    #[arg(last = true, value_name = "VERIFY_OPTIONS", help_heading = None)]
    options: Vec<String>,
}

impl Batch {
    pub fn run(self) -> ! {
        let output = Output::untimed(self.json);
        let refuse = |message: String| -> ! { output.refuse(Diagnostic::new(message)) };
        if let Some(option) = self.barred_option() {
            refuse(format!("{option} cannot follow `--`"));
        }
        let answer = match &self.slurm_element {
            Some(plan) => batch::run_element(plan).map(|()| (String::new(), 0)),
            None => self.answer(),
        };
        match answer {
            Ok((text, code)) => output.conclude_with(&text, code),
            Err(error) => {
                if let Error::Interrupted = error {
                    tell(&error.to_string());
                }
                refuse(error.to_string())
            }
        }
    }

    fn answer(&self) -> Result<(String, i32), Error> {
        let slurm = self.slurm.then(|| {
            let binary = std::env::current_exe().map_err(Error::Start)?;
            Ok::<_, Error>(SlurmOptions {
                sbatch: &self.sbatch,
                chunk: self.chunk.into(),
                worker: vec![binary, "batch".into(), "--slurm-element".into()],
            })
        });
        let request = Request {
            tasks: &self.tasks,
            selection: Selection {
                properties: &self.property,
                data_model: self.data_model.as_deref(),
            },
            settings: self.settings()?,
            at_once: self.jobs.map(usize::from),
            slurm: slurm.transpose()?,
            output: &self.output,
            resume: self.resume,
            compare: self.compare.as_deref(),
            page: self.report.as_deref(),
            task_pages: !self.no_report,
            witnesses: self.witnesses,
        };
        let (batch, is_all_written) = batch::run(&request, &mut Progress(None))?;
        if !is_all_written {
            tell("error: the page or a witness of a task could not be written");
        }
        let text = json_or(self.json, &batch, report::summary);
        Ok((text, self.exit_code(&batch, is_all_written)))
    }

    fn exit_code(&self, batch: &report::Batch, is_all_written: bool) -> i32 {
        let fails = |run: &report::Run| {
            let ending = (run.grade, run.outcome.verdict);
            matches!(
                ending,
                (Grade::Wrong, _) | (Grade::Unlabelled, Status::Unsafe)
            )
        };
        let is_request_unmet = !self.property.is_empty() && batch.total.unsupported > 0;
        if batch.runs.iter().any(fails) {
            1
        } else if batch.total.errors > 0 || !is_all_written {
            2
        } else if batch.undecided() > 0 || is_request_unmet {
            3
        } else {
            0
        }
    }

    /// An option after `--` that a task cannot be given. One that is no option ends the process.
    fn barred_option(&self) -> Option<String> {
        let command = Verify::augment_args(clap::Command::new("fpverify"));
        let start = ["fpverify", "task.c"].map(String::from);
        let matches = command
            .clone()
            .get_matches_from(start.iter().chain(&self.options));
        let is_barred = |option: &&clap::Arg| match option.get_id().as_str() {
            "files" => matches
                .get_many::<PathBuf>("files")
                .is_some_and(|files| files.len() > 1),
            id => {
                let group = option.get_help_heading().unwrap_or_default();
                let is_in_group = PASSED_GROUPS.contains(&group) && !KEPT_BACK.contains(&id);
                !(is_in_group || PASSED_ON.contains(&id))
                    && matches.value_source(id) == Some(ValueSource::CommandLine)
            }
        };
        let name = command.get_arguments().find(is_barred)?.get_long();
        Some(name.map_or("a file".into(), |name| format!("--{name}")))
    }

    fn settings(&self) -> Result<Settings, Error> {
        let no_faults = (!self.localize).then(|| "--task-skip-localization".into());
        let options = self.options.iter().cloned().chain(no_faults);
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
            binary: Settings::hash_binary()?,
        })
    }
}

/// A note on standard error. One that cannot be written is no reason to stop.
fn tell(note: &str) {
    let _ = writeln!(io::stderr(), "{note}");
}

/// A bar on standard error, if that is a terminal. It goes when this is dropped.
struct Progress(Option<ProgressBar>);

impl Watcher for Progress {
    fn show(&mut self, done: usize, all: usize) {
        let bar = self.0.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:40} {pos}/{len} runs, {elapsed}");
            let bar =
                ProgressBar::new(all as u64).with_style(style.expect("the template is valid"));
            bar.enable_steady_tick(Duration::from_millis(250));
            bar
        });
        bar.set_position(done as u64);
    }

    fn tell(&mut self, message: &str) {
        match &self.0 {
            Some(bar) => bar.suspend(|| tell(message)),
            None => tell(message),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}
