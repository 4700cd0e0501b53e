//! The `batch` command: many tasks, each in its own process, here or under Slurm.

mod child;
mod options;
mod running;

pub use options::Batch;

use super::output::Output;
use super::{process, watchdog};
use fpverify::{refuse_to_overwrite, write_output};
use fpverify_report::batch::{self as report, Earlier, Grade, Outcome, Run, Status};
use fpverify_report::{Diagnostic, to_json};
use fpverify_svcomp::batch::slurm::{self, Cluster};
use fpverify_svcomp::batch::{Job, Journal, Selection, Settings, Task, collect};
use indicatif::ProgressBar;
use running::Progress;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const RESULTS: &str = "results.json";
const PAGE: &str = "index.html";

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Batch(#[from] fpverify_svcomp::batch::Error),
    #[error(transparent)]
    File(#[from] fpverify::Error),
    #[error("cannot start a task: {0}")]
    Start(io::Error),
    #[error("{0} is not the results of a batch: {1}")]
    Earlier(PathBuf, serde_json::Error),
    #[error("{0} cannot follow `--`")]
    Barred(String),
}

/// A task as the batch runs it.
struct Entry {
    task: Task,
    /// Its path below the root.
    name: String,
    job: Result<Job, Outcome>,
}

impl Entry {
    /// One of its files, within the output folder.
    fn file(name: &str, task: &Task, extension: &str) -> String {
        let parts = [name, &task.property, extension];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        format!("tasks/{}", parts.join("."))
    }

    fn into_run(self, folder: &Path, journal: &Journal) -> Run {
        let outcome = match &self.job {
            Ok(job) => journal.results[&job.fingerprint].clone(),
            Err(outcome) => outcome.clone(),
        };
        let written = |extension| {
            let file = Self::file(&self.name, &self.task, extension);
            let path = folder.join(&file).into_os_string();
            let is_asked = self
                .job
                .as_ref()
                .is_ok_and(|job| job.outputs.contains(&path));
            (is_asked && Path::new(&path).is_file()).then_some(file)
        };
        Run {
            report: written("html"),
            witness: written("witness.yml"),
            grade: Grade::new(outcome.verdict, self.task.expected),
            task: self.name,
            property: self.task.property,
            expected: self.task.expected,
            outcome,
        }
    }
}

impl Batch {
    pub fn run(self) -> ! {
        let output = Output::untimed(self.json);
        let answer = match &self.slurm_element {
            Some(plan) => run_element(plan).map(|()| (String::new(), 0)),
            None => self.answer(),
        };
        match answer {
            Ok((text, code)) => output.conclude_with(&text, code),
            Err(failure) => output.refuse(Diagnostic {
                message: failure.to_string(),
                ..Diagnostic::default()
            }),
        }
    }

    fn answer(&self) -> Result<(String, i32), Failure> {
        let settings = self.settings()?;
        let earlier = self.compare.as_deref().map(read_earlier).transpose()?;
        let selection = Selection {
            properties: &self.property,
            data_model: &self.data_model,
        };
        let collection = collect(&self.tasks, &selection)?;
        let programs = collection.tasks.iter().flat_map(|task| &task.program);
        let named = programs.flat_map(|program| program.files.iter().chain(&program.property));
        let definitions = collection.tasks.iter().map(|task| &task.path);
        let inputs: Vec<_> = named
            .chain(definitions)
            .chain(&self.tasks)
            .cloned()
            .collect();
        if let Some(path) = &self.report {
            refuse_to_overwrite(path, &inputs)?;
        }
        let mut journal = Journal::open(&self.output, self.resume)?;
        let folder = self.output.canonicalize();
        let folder = folder.map_err(|error| fpverify::Error::Write(self.output.clone(), error))?;
        let entry = |task| self.entry(task, &collection.root, &folder, &settings);
        let entries: Vec<_> = collection.tasks.into_iter().map(entry).collect();
        let jobs: Vec<_> = entries.iter().flat_map(|entry| &entry.job).collect();
        self.complete(&jobs, &folder, &settings, &mut journal)?;

        let runs = entries
            .into_iter()
            .map(|entry| entry.into_run(&folder, &journal));
        let root = collection.root.display().to_string();
        let batch = report::Batch::new(root, runs.collect(), earlier.as_ref());
        let json = to_json(&batch) + "\n";
        let write = |name, content: &[u8]| write_output(&folder.join(name), content, &inputs);
        write(RESULTS, json.as_bytes())?;
        write("results.csv", &report::csv(&batch))?;
        write(PAGE, report::page(&batch).as_bytes())?;
        if let Some(path) = &self.report {
            let page = page_elsewhere(batch.clone(), path, &folder);
            write_output(path, page.as_bytes(), &inputs)?;
        }
        let page = self.report.clone().unwrap_or(self.output.join(PAGE));
        tell(&format!("results written to {}", page.display()));
        let text = if self.json {
            json
        } else {
            report::summary(&batch)
        };
        Ok((text, exit_code(&batch)))
    }

    fn entry(&self, task: Task, root: &Path, folder: &Path, settings: &Settings) -> Entry {
        let name = task
            .path
            .strip_prefix(root)
            .unwrap_or(&task.path)
            .display()
            .to_string();
        let wanted = [
            ("--report", "html", !self.no_report),
            ("--witness", "witness.yml", self.witnesses),
            ("--witness", "witness.graphml", self.witnesses),
        ];
        let outputs = wanted.into_iter().filter(|&(.., is_wanted)| is_wanted);
        let outputs: Vec<_> = outputs
            .map(|(option, extension, _)| {
                (option, folder.join(Entry::file(&name, &task, extension)))
            })
            .collect();
        let job = task
            .program
            .clone()
            .map(|program| settings.job(&program, &outputs));
        Entry { task, name, job }
    }

    /// Gets each job a result in the journal. If interrupted, it ends the process.
    fn complete(
        &self,
        jobs: &[&Job],
        folder: &Path,
        settings: &Settings,
        journal: &mut Journal,
    ) -> Result<(), Failure> {
        let is_pending = |job: &&Job| !journal.results.contains_key(&job.fingerprint);
        let pending: Vec<_> = jobs.iter().copied().filter(is_pending).collect();
        if self.resume {
            let (kept, all) = (jobs.len() - pending.len(), jobs.len());
            tell(&format!("resuming with {kept} of {all} results"));
        }
        process::catch_signals();
        let (mut progress, limits) = (Progress::new(&pending), settings.limits);
        let at_once = self.jobs.map(usize::from);
        let ran = if self.slurm {
            let binary = std::env::current_exe().map_err(Failure::Start)?;
            let options = slurm::Options {
                sbatch: &self.sbatch,
                chunk: self.chunk.into(),
                at_once,
                worker: &[binary, "batch".into(), "--slurm-element".into()],
            };
            let cluster = Cluster::new(folder, settings, options);
            cluster
                .run(&pending, journal, self.resume, &mut progress)
                .map_err(Failure::from)
        } else {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let at_once = at_once.unwrap_or((cores / usize::from(limits.threads)).max(1));
            running::run(&pending, limits, at_once, journal, &progress.bar)
        };
        progress.bar.finish_and_clear();
        if process::pending_signal().is_some() {
            tell("interrupted: add --resume to finish the rest");
            process::obey_signal();
        }
        watchdog::answer_signals();
        ran
    }
}

/// The page to store at `path`, whose links lead from there into the output folder.
fn page_elsewhere(mut batch: report::Batch, path: &Path, folder: &Path) -> String {
    let here = Path::new(".").join(path).with_file_name("");
    // If this fails, so will writing the page.
    let here = std::fs::create_dir_all(&here).and_then(|()| here.canonicalize());
    let here = here.unwrap_or_default();
    let mut ancestors = here.ancestors().enumerate();
    let way = ancestors.find_map(|(ups, shared)| {
        let down = folder.strip_prefix(shared).ok()?;
        Some(Path::new(&"../".repeat(ups)).join(down))
    });
    let way = way.unwrap_or_default();
    for run in &mut batch.runs {
        for link in run.report.iter_mut().chain(&mut run.witness) {
            *link = way.join(&link).display().to_string();
        }
    }
    report::page(&batch)
}

/// A note on standard error. One that cannot be written is no reason to stop.
fn tell(note: &str) {
    let _ = writeln!(io::stderr(), "{note}");
}

fn run_element(plan: &Path) -> Result<(), Failure> {
    let (jobs, limits, mut journal) = slurm::element(plan)?;
    process::catch_signals();
    let jobs: Vec<_> = jobs.iter().collect();
    running::run(&jobs, limits, 1, &mut journal, &ProgressBar::hidden())
}

fn read_earlier(path: &Path) -> Result<Earlier, Failure> {
    let path = if path.is_dir() {
        path.join(RESULTS)
    } else {
        path.into()
    };
    let json = std::fs::read(&path).map_err(|error| fpverify::Error::Read(path.clone(), error))?;
    serde_json::from_slice(&json).map_err(|error| Failure::Earlier(path, error))
}

fn exit_code(batch: &report::Batch) -> i32 {
    let codes = batch
        .runs
        .iter()
        .filter_map(|run| match (run.grade, run.outcome.verdict) {
            (Grade::Wrong, _) | (Grade::Unlabelled, Status::Unsafe) => Some(1),
            (Grade::Error, _) => Some(2),
            (Grade::Unknown, _) if run.expected.is_none() => Some(3),
            _ => None,
        });
    codes.min().unwrap_or(0)
}
