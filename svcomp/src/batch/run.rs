//! A whole batch: from the names of its tasks to the files of its results.

use super::collect::{Selection, collect};
use super::definition::Task;
use super::error::{Error, at};
use super::folder::{self, GRAPHML, INDEX, PAGE, YAML, file_of};
use super::job::{Job, Settings};
use super::journal::Journal;
use super::local::{self, Watcher};
use super::slurm::{Cluster, SlurmOptions};
use fpverify_cfa::work::cores;
use fpverify_report::batch::{Batch, Grade, Outcome, Run};
use fpverify_system::{output, signals, watchdog};
use std::path::{Path, PathBuf};

/// A batch to run.
pub struct Request<'a> {
    /// Sets, definitions, C files and folders.
    pub tasks: &'a [PathBuf],
    /// Which of their tasks to take.
    pub selection: Selection<'a>,
    /// How to run each.
    pub settings: Settings,
    /// The most that run at once.
    pub at_once: Option<usize>,
    /// How to submit them, unless they run on this machine.
    pub slurm: Option<SlurmOptions<'a>>,
    /// The folder for the results.
    pub output: &'a Path,
    /// Whether to keep those of its results that still stand.
    pub resume: bool,
    /// An earlier batch to compare with.
    pub compare: Option<&'a Path>,
    /// A second place for the page of the whole.
    pub page: Option<&'a Path>,
    /// Whether each run gets a page.
    pub task_pages: bool,
    /// Whether each verdict gets its witnesses.
    pub witnesses: bool,
}

/// A task as the batch runs it.
struct Entry {
    task: Task,
    /// Its path below the root.
    name: String,
    job: Result<Job, Outcome>,
}

/// Runs a batch, and writes its results. Also tells whether every run's files were written.
pub fn run(request: &Request, watcher: &mut impl Watcher) -> Result<(Batch, bool), Error> {
    let earlier = request.compare.map(folder::read).transpose()?;
    let collection = collect(request.tasks, &request.selection)?;
    let programs = collection.tasks.iter().flat_map(|task| &task.program);
    let named = programs.flat_map(|program| program.files.iter().chain(&program.property));
    let definitions = collection.tasks.iter().map(|task| &task.path);
    let inputs = Vec::from_iter(named.chain(definitions).chain(request.tasks).cloned());
    (request.page.iter()).try_for_each(|path| output::check(path, &inputs))?;
    folder::check(request.output, &inputs)?;
    std::fs::create_dir_all(request.output).map_err(at(request.output))?;
    let folder = request.output.canonicalize().map_err(at(request.output))?;
    let entry = |task| request.entry(task, &collection.root, &folder);
    let entries: Vec<_> = collection.tasks.into_iter().map(entry).collect();
    let jobs: Vec<_> = entries.iter().flat_map(|entry| &entry.job).collect();
    let outputs = || jobs.iter().flat_map(|job| job.outputs());
    outputs().try_for_each(|path| output::check(path, &[]))?;

    let mut journal = Journal::open(request.output, request.resume)?;
    signals::catch_signals();
    let completed = request.complete(&jobs, &folder, &mut journal, watcher);
    // A task that had to be killed has left its own.
    fpverify_system::clear_abandoned();
    completed?;
    watchdog::answer_signals();

    let runs = entries.iter().map(|entry| entry.run(&folder, &journal));
    let root = collection.root.display().to_string();
    let batch = Batch::new(root, runs.collect(), earlier.as_ref());
    if let Some(path) = request.page {
        output::remove(path, &inputs).map_err(at(path))?;
    }
    folder::write(&folder, &batch, &outputs().collect(), &[])?;
    if let Some(path) = request.page {
        let page = folder::page_elsewhere(batch.clone(), path, &folder);
        output::write(path, page.as_bytes(), &inputs)?;
    }
    let page = request.page.map_or(request.output.join(INDEX), Into::into);
    watcher.tell(&format!("results written to {}", page.display()));
    let is_complete = |job: &&Job| !journal.results[&job.fingerprint].lacks_files(job);
    Ok((batch, jobs.iter().all(is_complete)))
}

impl Request<'_> {
    fn entry(&self, task: Task, root: &Path, folder: &Path) -> Entry {
        let name = task.path.strip_prefix(root).unwrap_or(&task.path);
        let name = name.display().to_string();
        let wanted = [
            ("--report", PAGE, self.task_pages),
            ("--witness", YAML, self.witnesses),
            ("--witness", GRAPHML, self.witnesses),
        ];
        let outputs = wanted.into_iter().filter(|&(.., is_wanted)| is_wanted);
        let outputs: Vec<_> = outputs
            .map(|(option, end, _)| (option, folder.join(file_of(&name, &task.property, end))))
            .collect();
        let way_up = "../".repeat(file_of(&name, &task.property, PAGE).matches('/').count());
        let expected = task.expected.map(|it| format!("--task-expected={it}"));
        let for_page = expected
            .into_iter()
            .chain([format!("--task-index={way_up}{INDEX}")]);
        let own: Vec<_> = for_page.filter(|_| self.task_pages).collect();
        let job = (task.program.clone()).map(|it| self.settings.job(&it, &outputs, &own));
        Entry { task, name, job }
    }

    /// Gets each job a result in the journal.
    fn complete(
        &self,
        jobs: &[&Job],
        folder: &Path,
        journal: &mut Journal,
        watcher: &mut impl Watcher,
    ) -> Result<(), Error> {
        let limits = self.settings.limits;
        let most_here = (cores() / usize::from(limits.threads)).max(1);
        let at_once = (self.at_once.filter(|_| self.slurm.is_none())).unwrap_or(most_here);
        let forget_outdated = |jobs: &[&Job], journal: &mut Journal| {
            local::forget_outdated(jobs, limits, at_once, journal)
        };
        forget_outdated(jobs, journal)?;
        let pending = journal.pending(jobs);
        if self.resume {
            let (kept, all) = (jobs.len() - pending.len(), jobs.len());
            watcher.tell(&format!("resuming with {kept} of {all} results"));
        }
        watcher.show(0, pending.len());
        let Some(options) = &self.slurm else {
            let show = |done| watcher.show(done, pending.len());
            return local::run(&pending, limits, at_once, journal, show);
        };
        let cluster = Cluster::new(folder, &self.settings, options, self.at_once)?;
        let wanted = if self.resume { &pending[..] } else { &[] };
        let were_submitted = cluster.settle_earlier_array(wanted, journal, watcher)?;
        forget_outdated(&pending, journal)?;
        cluster.run(&pending, were_submitted, journal, watcher)
    }
}

impl Entry {
    fn run(&self, folder: &Path, journal: &Journal) -> Run {
        let outcome = match &self.job {
            Ok(job) => journal.results[&job.fingerprint].outcome.clone(),
            Err(outcome) => outcome.clone(),
        };
        let written = |extension| {
            let file = file_of(&self.name, &self.task.property, extension);
            let path = folder.join(&file);
            let mut asked = self.job.iter().flat_map(Job::outputs);
            (asked.any(|it| it == path) && path.is_file()).then_some(file)
        };
        Run {
            report: written(PAGE),
            witness: written(YAML),
            grade: Grade::new(outcome.verdict, self.task.expected),
            task: self.name.clone(),
            property: self.task.property.clone(),
            expected: self.task.expected,
            outcome,
        }
    }
}
