//! Runs the jobs of a project on some threads, which share what has been preprocessed.

use super::job::{Allowed, Asked, Job};
use super::plan::Plan;
use crate::cli::limits::GRACE;
use fpverify::bound::{abandoned, bound_way};
use fpverify::{Cache, CompileOptions, Compiled, Error, Limit, Monitor, Request};
use fpverify_cfa::work::cores;
use fpverify_report::bound::{Bounds, bound_page};
use fpverify_report::html::verification_page;
use fpverify_report::project::ProjectCheck;
use fpverify_report::{Backdrop, Diagnostic, Place, Verification};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};

/// The stack of a thread that verifies: that of a main thread, and some to spare.
const STACK_BYTES: usize = 16 << 20;

/// What has come of a job.
#[derive(Default)]
pub struct Outcome {
    /// A check for each way to build its code, perhaps with its page.
    pub checks: Vec<(ProjectCheck, Option<String>)>,
    /// The files that it has read.
    pub sources: Vec<PathBuf>,
    /// The places of the settings that it has a use for.
    pub used: Vec<Place>,
    pub error: Option<Diagnostic>,
}

/// The answer to what a job asks.
enum Answer {
    Verdict(Box<Verification>),
    Bounds(Box<Bounds>),
}

struct Workshop {
    plan: Arc<Plan>,
    next: AtomicUsize,
    /// A cache for each set of options that decide how files are compiled.
    caches: Mutex<HashMap<String, Arc<Cache>>>,
    threads: usize,
}

/// Starts the jobs. Each outcome comes with the position of its job.
pub fn start(plan: Arc<Plan>) -> Receiver<(usize, Outcome)> {
    let threads = plan.running.jobs.map_or_else(cores, usize::from);
    let workers = threads.min(plan.jobs.len());
    let workshop = Arc::new(Workshop {
        plan,
        next: AtomicUsize::new(0),
        caches: Mutex::default(),
        threads,
    });
    let (sender, receiver) = mpsc::sync_channel(workers);
    for _ in 0..workers {
        let (workshop, sender) = (workshop.clone(), sender.clone());
        spawn(move || workshop.work(&sender));
    }
    receiver
}

fn spawn(work: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(work).expect("a thread can be started");
}

impl Workshop {
    fn work(&self, outcomes: &SyncSender<(usize, Outcome)>) {
        loop {
            let position = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = self.plan.jobs.get(position) else {
                return;
            };
            let mut outcome = Outcome::default();
            if let Err(error) = self.run(job, &mut outcome) {
                outcome.error = Some(job.locate(&error));
                outcome.checks.push((job.not_run(), None));
            }
            if outcomes.send((position, outcome)).is_err() {
                return;
            }
        }
    }

    /// Verifies each way to build a job's code: a known failure in one must not hide the others.
    fn run(&self, job: &Job, outcome: &mut Outcome) -> Result<(), Error> {
        let mut request = self.asked(job).0.request().clone();
        let cache = self.cache(&request);
        loop {
            let compiled = Compiled::new(&request, &cache)?;
            let way = compiled.way().clone();
            outcome
                .sources
                .extend(request.named_files().cloned().chain(compiled.files()));
            let mut job = job.clone();
            let (answer, monitor) = self.answer(&mut job, compiled, &cache)?;
            let page = (!self.plan.running.no_report).then(|| page(&job, &answer, &monitor));
            let mut check = job.not_run();
            check.way = (way.count > 1).then_some(way.distinction);
            match answer {
                Answer::Verdict(result) => check.conclude(*result, portable),
                Answer::Bounds(bounds) => check.conclude_bounds(*bounds),
            }
            outcome.checks.push((check, page));
            outcome
                .used
                .extend(job.settings.into_iter().map(|setting| setting.place));
            request.compile.way += 1;
            if request.compile.way >= way.count {
                return Ok(());
            }
        }
    }

    fn asked(&self, job: &Job) -> (Asked, Allowed) {
        let (mut asked, allowed) = job.asked().expect("the plan has tried it");
        let request = asked.request();
        request.compile.pool = self.plan.pool.clone();
        request.compile.jobs = self.threads;
        // With one thread each, the verdicts do not depend on the number of cores.
        request.solver.jobs = 1;
        // A baseline has to know every failure, or the first would hide the others.
        request.every_check = true;
        request.skip_localization = !self.plan.running.localize;
        (asked, allowed)
    }

    fn cache(&self, request: &Request) -> Arc<Cache> {
        let options = CompileOptions {
            pool: Arc::default(),
            error_label: None,
            ..request.compile.clone()
        };
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        caches.entry(format!("{options:?}")).or_default().clone()
    }

    /// Answers a job, less the settings from the top of the file that it has no use for.
    fn answer(
        &self,
        job: &mut Job,
        compiled: Compiled,
        cache: &Arc<Cache>,
    ) -> Result<(Answer, Arc<Monitor>), Error> {
        loop {
            let (mut asked, (time, work)) = self.asked(job);
            asked.request().compile.way = compiled.way().number;
            let monitor = Arc::new(Monitor::new(time).with_work(work));
            let bounded = match &asked {
                Asked::Verdict(_) => None,
                Asked::Bounds(question) => question.request.function.clone(),
            };
            let give_up = |_| {
                Ok(match &bounded {
                    Some(function) => Answer::Bounds(abandoned(function, Limit::Time).into()),
                    None => Answer::Verdict(monitor.give_up(Limit::Time).into()),
                })
            };
            let (sender, receiver) = mpsc::channel();
            let (program, cache, watched) = (compiled.clone(), cache.clone(), monitor.clone());
            spawn(move || {
                let answer =
                    match asked {
                        Asked::Verdict(request) => (program.verify(&request, &watched))
                            .map(|it| Answer::Verdict(it.into())),
                        Asked::Bounds(question) => bound_way(&question, &cache, &watched)
                            .map(|it| Answer::Bounds(it.into())),
                    };
                drop(sender.send(answer));
            });
            // Only the engines heed the deadline. Other work is left to end by itself.
            let answer = receiver.recv_timeout(time.saturating_add(GRACE));
            let error = match answer.unwrap_or_else(give_up) {
                Ok(result) => return Ok((result, monitor)),
                Err(error) => error,
            };
            let is_shared = |&at: &usize| {
                self.plan
                    .shared
                    .iter()
                    .any(|it| it.place == job.settings[at].place)
            };
            let at = job.unused(&error).filter(is_shared).ok_or(error)?;
            job.settings.remove(at);
        }
    }
}

fn page(job: &Job, answer: &Answer, monitor: &Monitor) -> String {
    let result = match answer {
        Answer::Verdict(result) => result,
        Answer::Bounds(bounds) => return bound_page(bounds),
    };
    let name = shlex::try_quote(&job.name).unwrap_or_default();
    let backdrop = Backdrop {
        command: format!("fpverify check --only {name}"),
        ..monitor.backdrop(result)
    };
    verification_page(result, &backdrop)
}

/// A file's path from the current folder, which is the same wherever the project is checked out.
fn portable(file: &str) -> String {
    let [Ok(here), Ok(path)] = [".", file].map(|path| Path::new(path).canonicalize()) else {
        return file.into();
    };
    let mut folders = here
        .ancestors()
        .filter(|folder| folder.parent().is_some())
        .enumerate();
    let relative = folders.find_map(|(ups, folder)| {
        Some(Path::new(&"../".repeat(ups)).join(path.strip_prefix(folder).ok()?))
    });
    relative.unwrap_or(path).display().to_string()
}
