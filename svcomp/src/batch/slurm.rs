//! Runs jobs as a Slurm job array.
//!
//! The nodes share the output folder. Each element of the array takes its jobs from a plan there,
//! and writes a journal of its own, which is merged into the batch's.

use super::error::{Error, at};
use super::job::{Job, Limits, Settings};
use super::journal::{self, Journal, Results};
use super::local::{self, Watcher};
use super::task::SPARE_MEGABYTES;
use fpverify_report::batch::{Outcome, Status};
use fpverify_system::{MAX_FILE_BYTES, Runner, digest, output, signals};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// The most elements that Slurm allows an array by default.
const MOST_ELEMENTS: usize = 1000;
/// How many arrays in a row may bring no result.
const ATTEMPTS: u32 = 3;
/// How long the controller may be out of reach.
const PATIENCE: Duration = Duration::from_secs(120);
/// How often a wait looks for Ctrl-C.
const TICK: Duration = Duration::from_millis(50);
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
pub struct SlurmOptions<'a> {
    /// More options for `sbatch`.
    pub sbatch: &'a [String],
    /// How many jobs an element runs, one after another.
    pub chunk: usize,
    /// The command that calls [`run_element`], given the path of a plan as one more argument.
    pub worker: Vec<PathBuf>,
}

impl SlurmOptions<'_> {
    /// Whether the user has asked for memory in a way that `sbatch` refuses beside `--mem`.
    fn sets_memory(&self) -> bool {
        let variables = ["SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"];
        self.sbatch.iter().any(|it| it.starts_with("--mem-per-"))
            || variables.iter().any(|it| std::env::var_os(it).is_some())
    }

    /// The clusters that `sbatch` is told to use instead of the local one.
    fn clusters(&self) -> Option<String> {
        let value = |(at, option): (usize, &String)| match option.as_str() {
            "-M" | "--cluster" | "--clusters" => self.sbatch.get(at + 1).cloned(),
            _ => (["-M", "--cluster=", "--clusters="].iter())
                .find_map(|name| Some(option.strip_prefix(name)?.into())),
        };
        let given = self.sbatch.iter().enumerate().rev().find_map(value);
        given.or_else(|| std::env::var("SBATCH_CLUSTERS").ok())
    }
}

/// The arrays of one output folder.
pub(super) struct Cluster<'a> {
    folder: PathBuf,
    /// The arrays' job name, by which a resumed batch finds them again.
    name: String,
    settings: &'a Settings,
    options: &'a SlurmOptions<'a>,
    /// The most elements that run at once.
    at_once: Option<usize>,
}

fn call(
    program: &'static str,
    prepare: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String, Error> {
    let limits = fpverify_system::Limits {
        wall: PATIENCE,
        ..fpverify_system::Limits::NONE
    };
    let runner = Runner::new(prepare(&mut Command::new(program))).limits(limits);
    let finished = runner.capture(MAX_FILE_BYTES).run();
    let finished = finished.map_err(|error| Error::Slurm(program, error.to_string()))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_string();
    match finished.exceeded {
        Some(limit) => Err(Error::Slurm(program, limit.to_string())),
        None if finished.succeeded() => Ok(text(&finished.stdout)),
        None => Err(Error::Slurm(program, text(&finished.stderr))),
    }
}

impl<'a> Cluster<'a> {
    /// The cluster as the batch in `output`, an absolute path, uses it.
    pub fn new(
        output: &Path,
        settings: &'a Settings,
        options: &'a SlurmOptions<'a>,
        at_once: Option<usize>,
    ) -> Result<Self, Error> {
        let hash = digest::hash([output.as_os_str().as_encoded_bytes()]);
        let folder = output.join("slurm");
        std::fs::create_dir_all(&folder).map_err(at(&folder))?;
        Ok(Self {
            folder,
            name: format!("fpverify-{}", &hash[..12]),
            settings,
            options,
            at_once,
        })
    }

    /// Waits for the array that a killed batch has left, and takes its results for the `wanted`
    /// jobs. If none is wanted, the array is cancelled. Tells whether it was followed.
    pub fn settle_earlier_array(
        &self,
        wanted: &[&Job],
        journal: &mut Journal,
        watcher: &mut impl Watcher,
    ) -> Result<bool, Error> {
        if !self.is_queued()? {
            return self.merge(wanted, journal).map(|()| false);
        } else if wanted.is_empty() {
            watcher.tell("cancelling the array of an earlier batch");
            self.cancel()?;
        } else {
            watcher.tell("following the array that is still in the queue");
        }
        self.follow(wanted, journal, watcher)?;
        Ok(!wanted.is_empty())
    }

    /// Gets every job a result in the journal. They may have been submitted before.
    pub fn run(
        &self,
        jobs: &[&Job],
        were_submitted: bool,
        journal: &mut Journal,
        watcher: &mut impl Watcher,
    ) -> Result<(), Error> {
        let (mut left, mut fruitless) = (were_submitted.then_some(jobs.len()), 0);
        loop {
            for file in self.journals()? {
                output::remove(&file, &[]).map_err(at(&file))?;
            }
            let pending = journal.pending(jobs);
            fruitless = if left == Some(pending.len()) {
                fruitless + 1
            } else {
                0
            };
            if pending.is_empty() || fruitless == ATTEMPTS {
                let folder = self.folder.display();
                let why = format!("Slurm lost it {ATTEMPTS} times: see {folder}");
                let lost = Outcome::new(Status::Crashed, why);
                for job in pending {
                    job.remove_outputs();
                    journal.record(&job.fingerprint, lost.clone(), None)?;
                }
                return Ok(());
            }
            // Sent again alone, a job that brings its node down takes no other with it.
            let (chunk, verb) =
                left.map_or((self.options.chunk, "submitted"), |_| (1, "resubmitted"));
            let id = self.submit(&pending, chunk)?;
            let runs = fpverify_report::html::count(pending.len(), "run");
            watcher.tell(&format!("{verb} {runs} as Slurm job {id}"));
            left = Some(pending.len());
            self.follow(jobs, journal, watcher)?;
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
        output::write(&plan_file, &plan, &[])?;
        output::write(&script, SCRIPT.as_bytes(), &[])?;
        let minutes = jobs.len().div_ceil(elements) as u64 * (limits.wall.as_secs() + 6) / 60 + 2;
        let throttle = self.at_once.map(|most| format!("%{most}"));
        let logs = self.folder.to_string_lossy().replace('%', "%%");
        let defaults = [
            format!("--time={minutes}"),
            format!("--cpus-per-task={}", limits.threads),
            format!("--output={logs}/%A_%a.log"),
        ];
        let needed = [
            format!("--array=0-{}{}", elements - 1, throttle.unwrap_or_default()),
            format!("--job-name={}", self.name),
            "--no-requeue".into(),
            "--parsable".into(),
        ];
        let megabytes = limits.megabytes.saturating_add(2 * SPARE_MEGABYTES);
        let memory = (!self.options.sets_memory()).then(|| format!("--mem={megabytes}M"));
        let options = defaults
            .iter()
            .chain(&memory)
            .chain(self.options.sbatch)
            .chain(&needed);
        call("sbatch", |sbatch| {
            sbatch
                .args(options)
                .arg(script)
                .args(&self.options.worker)
                .arg(plan_file)
        })
    }

    /// Runs `squeue` or `scancel` on the whole of this folder's array, wherever it was submitted.
    fn call_on_array(&self, program: &'static str, arguments: &[&str]) -> Result<String, Error> {
        let own_prefix = format!("{}_", program.to_uppercase());
        call(program, |command| {
            // Defaults such as SQUEUE_STATES would hide some of its elements.
            for (name, _) in std::env::vars_os() {
                if name.as_encoded_bytes().starts_with(own_prefix.as_bytes()) {
                    command.env_remove(name);
                }
            }
            let clusters = self.options.clusters();
            command.args(clusters.map(|names| format!("--clusters={names}")));
            command.args(arguments).args(["--name", &self.name])
        })
    }

    fn is_queued(&self) -> Result<bool, Error> {
        let ids = self.call_on_array("squeue", &["--noheader", "--all", "--me", "--format=%i"])?;
        // With --clusters, each of them has a heading.
        let is_job = |line: &str| !line.trim().is_empty() && !line.starts_with("CLUSTER:");
        Ok(ids.lines().any(is_job))
    }

    fn cancel(&self) -> Result<(), Error> {
        self.call_on_array("scancel", &[]).map(drop)
    }

    /// Merges the jobs' results until the array has left the queue. Ctrl-C cancels it.
    fn follow(
        &self,
        jobs: &[&Job],
        journal: &mut Journal,
        watcher: &mut impl Watcher,
    ) -> Result<(), Error> {
        let (started, mut answered) = (Instant::now(), Instant::now());
        loop {
            let interval =
                (started.elapsed() / 20).clamp(Duration::from_millis(250), Duration::from_secs(15));
            watcher.show(jobs.len() - journal.pending(jobs).len(), jobs.len());
            let end = Instant::now() + interval;
            while Instant::now() < end {
                std::thread::sleep(TICK);
                if signals::pending_signal().is_some() {
                    self.merge(jobs, journal)?;
                    return self.cancel().and(Err(Error::Interrupted));
                }
            }
            let is_queued = self.is_queued();
            self.merge(jobs, journal)?;
            match is_queued {
                Ok(false) => return Ok(()),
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
                && let Some(record) = found.remove(fingerprint)
            {
                journal.record(fingerprint, record.outcome, record.digest)?;
            }
        }
        Ok(())
    }
}

/// Runs the jobs of this process, which is an element of an array.
pub fn run_element(plan_file: &Path) -> Result<(), Error> {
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
    let mut journal = Journal::create(plan_file.with_file_name(format!("{index}.jsonl")))?;
    let jobs = Vec::from_iter(plan.jobs.iter().skip(index).step_by(plan.elements));
    signals::catch_signals();
    local::run(&jobs, plan.limits, 1, &mut journal, |_| {})
}
