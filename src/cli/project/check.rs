//! `fpverify check`.

use super::documents::Documents;
use super::file::{Mistake, Setting, mistake};
use super::plan::{Plan, Running};
use super::run;
use super::{PREPROCESSING, USUAL_FILE};
use crate::cli::documents::command_line;
use crate::cli::output::{BAD_INPUT, Output};
use crate::cli::values;
use clap::{ArgMatches, Args};
use fpverify::{Error, Work};
use fpverify_report::project::{self as report, Baseline, CheckedProject, HashedFile, Standing};
use fpverify_report::{json_or, render_error};
use fpverify_system::{Exceeded, Limits, digest, memory_limit, watchdog};
use std::collections::{BTreeMap, HashSet};
use std::convert::Infallible;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const USUAL_BASELINE: &str = "fpverify-baseline.json";
/// How often the progress is shown on a terminal, and how often in a log.
const TICK: Duration = Duration::from_millis(50);
const LOG_TICK: Duration = Duration::from_secs(15);

#[derive(Args)]
pub struct Check {
    /// The project's file, or the folder that has it
    #[arg(default_value = USUAL_FILE)]
    file: PathBuf,
    /// Run only the check of this name; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Accept the new findings into the baseline, and drop its stale entries
    #[arg(long)]
    update_baseline: bool,
    /// Use this compiler in every check, even if it is part of the project
    #[arg(long, value_name = "COMMAND", value_parser = values::command)]
    cc: Option<values::Words>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    running: Running,
    /// The wall time of each check, in seconds, whatever the file says
    #[arg(long, value_name = "S", value_parser = values::seconds, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// The counted work of each check, whatever the file says
    #[arg(long, value_name = "N", value_parser = values::work, help_heading = "Limits")]
    work: Option<Work>,
}

fn refusal(error: impl Into<Error>) -> Mistake {
    Box::new(error.into().diagnostic())
}

/// The text of a file, or a refusal that has the `help` if there is no such file.
fn read_text(path: &Path, help: &str) -> Result<String, Mistake> {
    fpverify_system::read_text(path).map_err(|error| {
        let mut mistake = refusal(Error::Read(path.into(), error));
        mistake.help = (!path.exists()).then(|| help.into());
        mistake
    })
}

impl Check {
    pub fn run(self, matches: &ArgMatches) -> ! {
        let output = Output::untimed(self.json);
        let Err(error) = self.answer(matches, &output);
        output.refuse(*error)
    }

    fn answer(mut self, matches: &ArgMatches, output: &Output) -> Result<Infallible, Mistake> {
        let mut plan = self.plan(matches)?;
        let skipped = self.select(&mut plan)?;
        let stored = plan
            .running
            .baseline
            .clone()
            .unwrap_or(USUAL_BASELINE.into());
        let is_needed = plan.running.baseline.is_some() && !self.update_baseline;
        let baseline = match is_needed || stored.exists() {
            true => read_baseline(&stored)?,
            false => Baseline::default(),
        };
        output
            .files()
            .add_inputs([self.file.clone(), stored.clone()]);
        let mut documents =
            Documents::prepare(&plan.running, &mut output.files()).map_err(refusal)?;

        let mut project = CheckedProject {
            project: self.file.display().to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
            command: command_line(),
            ..CheckedProject::default()
        };
        let plan = Arc::new(plan);
        let (mut sources, used) = gather(&plan, &mut project, &mut documents, output);
        if project.errors.is_empty() && skipped.is_empty() {
            let is_needless = |it: &&Setting| {
                it.subject.is_some() && !used.contains(&(it.place.line, it.place.column))
            };
            let needless = plan.shared.iter().filter(is_needless);
            let error =
                |it: &Setting| *it.mistake(format!("this `{}` applies to no check", it.key));
            project.errors.extend(needless.map(error));
        }
        project.compare(&baseline, |name| skipped.contains(name));
        if self.update_baseline && project.errors.is_empty() {
            let (baseline, stale) = (
                project.updated(baseline),
                std::mem::take(&mut project.stale),
            );
            fpverify_system::output::rewrite(&stored, baseline.write().as_bytes())
                .map_err(refusal)?;
            project.compare(&baseline, |_| true);
            (project.stale, project.baseline) = (stale, Some(stored.display().to_string()));
        }
        note_sources(&mut sources, [self.file, stored]);
        output.files().add_inputs(sources.keys().cloned());
        let hashed = |(file, sha256): (PathBuf, Option<String>)| {
            Some(HashedFile {
                file: file.display().to_string(),
                sha256: sha256?,
            })
        };
        project.sources = sources.into_iter().filter_map(hashed).collect();
        documents.write(&mut project, &mut output.files());

        output.show_status("");
        for error in &project.errors {
            let _ = writeln!(anstream::stderr(), "{}", render_error(error));
        }
        let code = match project.standing() {
            Standing::Proved | Standing::Known => 0,
            Standing::New => 1,
            Standing::Error => BAD_INPUT,
            Standing::Unknown => 3,
        };
        let text = json_or(output.json, &project, report::render);
        output.conclude_with(&text, code)
    }

    /// Reads the file, and goes to its folder, as `make -C` does: its paths start there.
    fn plan(&mut self, matches: &ArgMatches) -> Result<Plan, Mistake> {
        if self.file.is_dir() {
            self.file.push(USUAL_FILE);
        }
        let text = read_text(&self.file, "`fpverify init` writes one")?;
        let given = |key| Some((key, matches.get_raw(key)?.next()?.to_str()?.to_owned()));
        let mut overrides: Vec<_> = ["timeout", "work"].into_iter().filter_map(given).collect();
        let mut cc = self.cc.take().map(|words| words.0);
        let (name, folder) = (
            PathBuf::from(self.file.file_name().unwrap_or_default()),
            self.file.with_file_name(""),
        );
        if !folder.as_os_str().is_empty() {
            let here = std::env::current_dir().unwrap_or_default();
            let Running {
                baseline,
                report,
                sarif,
                ..
            } = &mut self.running;
            [baseline, report, sarif]
                .into_iter()
                .flatten()
                .for_each(|path| *path = here.join(&path));
            let compiler = cc
                .iter_mut()
                .flatten()
                .take(1)
                .filter(|word| word.contains('/'));
            compiler.for_each(|word| *word = here.join(&word).display().to_string());
            std::env::set_current_dir(&folder)
                .map_err(|error| refusal(Error::Read(folder, error)))?;
        }
        let joined = |words: Vec<String>| shlex::try_join(words.iter().map(String::as_str)).ok();
        overrides.extend(cc.and_then(joined).map(|command| ("cc", command)));
        self.file = name;
        let mut plan = Plan::read(&self.file, &text, &overrides)?;
        plan.running = std::mem::take(&mut self.running).or(plan.running);
        Ok(plan)
    }

    /// Leaves only the jobs that were asked for, and gives the names of the others.
    fn select(&self, plan: &mut Plan) -> Result<HashSet<String>, Mistake> {
        if let Some(name) = self
            .only
            .iter()
            .find(|name| plan.jobs.iter().all(|job| job.name != **name))
        {
            let file = self.file.display();
            let message = format!("--only {name}: {file} has no check of this name");
            return Err(mistake(None, message));
        }
        let skipped = plan.jobs.extract_if(.., |job| {
            !self.only.is_empty() && !self.only.contains(&job.name)
        });
        Ok(skipped.map(|job| job.name).collect())
    }
}

fn read_baseline(path: &Path) -> Result<Baseline, Mistake> {
    let text = read_text(path, "--update-baseline writes it")?;
    Baseline::read(&text).map_err(|error| {
        let path = path.display();
        let message = format!("{path} is not a baseline that can be read: {error}");
        mistake(None, message)
    })
}

/// Each file that has been read, with its hash if it is stored.
type Sources = BTreeMap<PathBuf, Option<String>>;

fn note_sources(sources: &mut Sources, files: impl IntoIterator<Item = PathBuf>) {
    for file in files {
        sources
            .entry(file)
            .or_insert_with_key(|file| digest::of_stored_file(file));
    }
}

/// Runs the jobs, and puts their checks and errors into the result. Gives the files that they have
/// read, and the line and column of each setting that they have used.
fn gather(
    plan: &Arc<Plan>,
    project: &mut CheckedProject,
    documents: &mut Documents,
    output: &Output,
) -> (Sources, HashSet<(u32, u32)>) {
    static IS_OUT_OF_MEMORY: AtomicBool = AtomicBool::new(false);
    let limits = Limits {
        memory: memory_limit(plan.running.memory),
        ..Limits::NONE
    };
    fpverify_system::set_default_limits(Limits {
        wall: PREPROCESSING,
        ..limits
    });
    watchdog::start(limits, |exceeded| {
        IS_OUT_OF_MEMORY.fetch_or(exceeded == Some(Exceeded::Memory), Ordering::Relaxed);
    });
    let (outcomes, mut logged) = (run::start(plan.clone()), Instant::now());
    let (mut done, mut sources, mut used) = (BTreeMap::new(), Sources::new(), HashSet::new());
    while done.len() < plan.jobs.len() && !IS_OUT_OF_MEMORY.load(Ordering::Relaxed) {
        if let Ok((position, outcome)) = outcomes.recv_timeout(TICK) {
            note_sources(&mut sources, outcome.sources);
            used.extend(outcome.used.iter().map(|place| (place.line, place.column)));
            let checks = outcome.checks.into_iter().map(|(mut check, page)| {
                page.inspect(|page| documents.write_check(&mut check, page));
                check
            });
            done.insert(position, (checks.collect::<Vec<_>>(), outcome.error));
        }
        let status = format!("{} of {} checks done", done.len(), plan.jobs.len());
        output.show_status(&status);
        if logged.elapsed() > LOG_TICK && !std::io::stderr().is_terminal() {
            let _ = writeln!(std::io::stderr(), "{status}");
            logged = Instant::now();
        }
    }
    let mut told = HashSet::new();
    for (position, job) in plan.jobs.iter().enumerate() {
        let (checks, error) = done.remove(&position).unwrap_or_else(|| {
            let message = "out of memory before this check had ended: raise --memory, or lower --jobs or `work`";
            (vec![job.not_run()], Some(*mistake(Some(&job.place), message)))
        });
        project.checks.extend(checks);
        // A fault in what all checks share is told once.
        let place = error
            .as_ref()
            .and_then(|it| it.place.as_ref())
            .filter(|place| **place != job.place)
            .map(ToString::to_string);
        project
            .errors
            .extend(error.filter(|error| told.insert((error.message.clone(), place))));
    }
    (sources, used)
}
