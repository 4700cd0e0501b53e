//! Runs jobs as a Slurm job array.
//!
//! The nodes share the output folder. Each element of the array takes its jobs from a plan there,
//! and writes a journal of its own, which is merged into the batch's.

use crate::batch::fingerprint::Fingerprint;
use crate::batch::{Error, Job, Journal, Limits, Results, Settings, at, journal};
use fpverify_report::batch::{Outcome, Status};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The most elements that Slurm allows an array by default.
const MOST_ELEMENTS: usize = 1000;
/// How many arrays in a row may bring no result.
const ATTEMPTS: u32 = 3;
/// How long the controller may be out of reach.
const PATIENCE: Duration = Duration::from_secs(120);
/// The memory of an element beside its task's.
const SPARE_MEGABYTES: u64 = 128;
/// The batch script. The paths come as its arguments, so no shell reads them.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";

/// The jobs of one array. Only the binary that wrote it reads it.
#[derive(Serialize, Deserialize)]
struct Plan {
    binary: String,
    limits: Limits,
    elements: usize,
    jobs: Vec<Job>,
}

/// How to submit.
pub struct Options<'a> {
    /// More options for `sbatch`.
    pub sbatch: &'a [String],
    /// How many jobs an element runs, one after another.
    pub chunk: usize,
    /// The most elements that run at once.
    pub at_once: Option<usize>,
    /// The command that runs an element, given the path of a plan as one more argument.
    pub worker: &'a [PathBuf],
}

/// The caller's view of an array while it is followed.
pub trait Watcher {
    /// Shows the results so far, and waits. Returns false to cancel the array.
    fn pause(&mut self, results: &Results, time: Duration) -> bool;
    /// Tells the user what is going on.
    fn tell(&mut self, message: String);
}

/// The arrays of one output folder.
pub struct Cluster<'a> {
    folder: PathBuf,
    /// The arrays' job name, by which a resumed batch finds them again.
    name: String,
    settings: &'a Settings,
    options: Options<'a>,
}

fn call(
    program: &'static str,
    prepare: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String, Error> {
    let output = prepare(Command::new(program).stdin(Stdio::null())).output();
    let output = output.map_err(|error| Error::Slurm(program, error.to_string()))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_string();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(Error::Slurm(program, text(&output.stderr))),
    }
}

impl<'a> Cluster<'a> {
    /// The cluster as the batch in `output`, an absolute path, uses it.
    pub fn new(output: &Path, settings: &'a Settings, options: Options<'a>) -> Self {
        let mut hash = Fingerprint::default();
        let hash = hash.add(output.as_os_str().as_encoded_bytes()).finish();
        Self {
            folder: output.join("slurm"),
            name: format!("fpverify-{}", &hash[..12]),
            settings,
            options,
        }
    }

    /// Gets every job a result in the journal, unless the watcher cancels. A batch that resumes
    /// first follows the array that it had left running.
    pub fn run(
        &self,
        jobs: &[&Job],
        journal: &mut Journal,
        resume: bool,
        watcher: &mut impl Watcher,
    ) -> Result<(), Error> {
        std::fs::create_dir_all(&self.folder).map_err(at(&self.folder))?;
        let (mut left, mut fruitless) = (None, 0);
        if self.is_queued()? {
            if resume {
                watcher.tell("following the array that is still in the queue".into());
                left = Some(jobs.len());
            } else {
                watcher.tell("cancelling the array of an earlier batch".into());
                self.cancel()?;
            }
            if !self.follow(if resume { jobs } else { &[] }, journal, watcher)? {
                return Ok(());
            }
        }
        if resume {
            self.merge(jobs, journal)?;
        }
        loop {
            self.journals()?
                .iter()
                .try_for_each(|file| std::fs::remove_file(file).map_err(at(file)))?;
            let is_pending = |job: &&Job| !journal.results.contains_key(&job.fingerprint);
            let pending: Vec<_> = jobs.iter().copied().filter(is_pending).collect();
            fruitless = if left == Some(pending.len()) {
                fruitless + 1
            } else {
                0
            };
            if pending.is_empty() || fruitless == ATTEMPTS {
                let why = format!(
                    "Slurm lost it {ATTEMPTS} times: see {}",
                    self.folder.display()
                );
                let lost = Outcome::new(Status::Crashed, why);
                return pending
                    .iter()
                    .try_for_each(|job| journal.record(&job.fingerprint, lost.clone()));
            }
            // Sent again alone, a job that brings its node down takes no other with it.
            let (chunk, verb) =
                left.map_or((self.options.chunk, "submitted"), |_| (1, "resubmitted"));
            let id = self.submit(&pending, chunk)?;
            let runs = fpverify_report::html::count(pending.len(), "run");
            watcher.tell(format!("{verb} {runs} as Slurm job {id}"));
            left = Some(pending.len());
            if !self.follow(jobs, journal, watcher)? {
                return Ok(());
            }
        }
    }

    /// Returns the array's job id.
    fn submit(&self, jobs: &[&Job], chunk: usize) -> Result<String, Error> {
        let limits = self.settings.limits;
        let elements = jobs.len().div_ceil(chunk).min(MOST_ELEMENTS);
        let plan = Plan {
            binary: self.settings.binary.clone(),
            limits,
            elements,
            jobs: jobs.iter().copied().cloned().collect(),
        };
        let (plan_file, script) = (
            self.folder.join("plan.json"),
            self.folder.join("element.sh"),
        );
        let plan = serde_json::to_vec(&plan).expect("a plan is JSON");
        std::fs::write(&plan_file, plan).map_err(at(&plan_file))?;
        std::fs::write(&script, SCRIPT).map_err(at(&script))?;
        let minutes = jobs.len().div_ceil(elements) as u64 * (limits.wall.as_secs() + 3) / 60 + 2;
        let throttle = self.options.at_once.map(|most| format!("%{most}"));
        let logs = self.folder.to_string_lossy().replace('%', "%%");
        let defaults = [
            format!("--time={minutes}"),
            format!(
                "--mem={}M",
                limits.megabytes.saturating_add(SPARE_MEGABYTES)
            ),
            format!("--cpus-per-task={}", limits.threads),
            format!("--output={logs}/%A_%a.log"),
        ];
        let needed = [
            format!("--array=0-{}{}", elements - 1, throttle.unwrap_or_default()),
            format!("--job-name={}", self.name),
            "--no-requeue".into(),
            "--parsable".into(),
        ];
        let options = defaults.iter().chain(self.options.sbatch).chain(&needed);
        call("sbatch", |sbatch| {
            sbatch
                .args(options)
                .arg(script)
                .args(self.options.worker)
                .arg(plan_file)
        })
    }

    fn is_queued(&self) -> Result<bool, Error> {
        let arguments = [
            "--noheader",
            "--all",
            "--me",
            "--format=%i",
            "--name",
            &self.name,
        ];
        Ok(!call("squeue", |squeue| squeue.args(arguments))?.is_empty())
    }

    fn cancel(&self) -> Result<(), Error> {
        call("scancel", |scancel| scancel.args(["--name", &self.name])).map(drop)
    }

    /// Merges the jobs' results until the array has left the queue. Returns false if cancelled.
    fn follow(
        &self,
        jobs: &[&Job],
        journal: &mut Journal,
        watcher: &mut impl Watcher,
    ) -> Result<bool, Error> {
        let (started, mut answered) = (Instant::now(), Instant::now());
        loop {
            let interval =
                (started.elapsed() / 20).clamp(Duration::from_millis(250), Duration::from_secs(15));
            if !watcher.pause(&journal.results, interval) {
                self.merge(jobs, journal)?;
                return self.cancel().map(|()| false);
            }
            let is_queued = self.is_queued();
            self.merge(jobs, journal)?;
            match is_queued {
                Ok(false) => return Ok(true),
                Ok(true) => answered = Instant::now(),
                Err(error) if answered.elapsed() > PATIENCE => return Err(error),
                Err(_) => {}
            }
        }
    }

    fn journals(&self) -> Result<Vec<PathBuf>, Error> {
        let entries = std::fs::read_dir(&self.folder).map_err(at(&self.folder))?;
        let paths = entries.flatten().map(|entry| entry.path());
        Ok(paths
            .filter(|path| path.extension() == Some("jsonl".as_ref()))
            .collect())
    }

    fn merge(&self, jobs: &[&Job], journal: &mut Journal) -> Result<(), Error> {
        // A journal that a lost node has garbled holds no results.
        let parts = self
            .journals()?
            .into_iter()
            .flat_map(|file| journal::read(&file));
        let mut found: Results = parts.flatten().collect();
        for Job { fingerprint, .. } in jobs {
            if !journal.results.contains_key(fingerprint)
                && let Some(outcome) = found.remove(fingerprint)
            {
                journal.record(fingerprint, outcome)?;
            }
        }
        Ok(())
    }
}

/// The work of this process, which is an element of an array: its jobs, limits and journal.
pub fn element(plan_file: &Path) -> Result<(Vec<Job>, Limits, Journal), Error> {
    const INDEX: &str = "SLURM_ARRAY_TASK_ID";
    let index = std::env::var(INDEX)
        .ok()
        .and_then(|index| index.parse().ok());
    let index: usize =
        index.ok_or_else(|| Error::Slurm("an element", format!("it has no {INDEX}")))?;
    let plan = std::fs::read(plan_file).map_err(at(plan_file))?;
    let binary = Settings::hash_binary()?;
    let plan = serde_json::from_slice::<Plan>(&plan).ok();
    let plan = plan.filter(|plan| plan.binary == binary && plan.elements > 0);
    let plan = plan.ok_or_else(|| Error::Version(plan_file.into()))?;
    let journal = Journal::create(plan_file.with_file_name(format!("{index}.jsonl")))?;
    let jobs = plan.jobs.into_iter().skip(index).step_by(plan.elements);
    Ok((jobs.collect(), plan.limits, journal))
}
