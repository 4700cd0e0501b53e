//! Runs jobs on this machine, and shows how far a batch has come.

use super::{Failure, child};
use crate::cli::process;
use fpverify_svcomp::batch::{Job, Journal, Limits, Results, slurm::Watcher};
use indicatif::{ProgressBar, ProgressStyle};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

/// Runs the jobs, `at_once` at a time, until all are recorded or this process is asked to stop.
pub fn run(
    jobs: &[&Job],
    limits: Limits,
    at_once: usize,
    journal: &mut Journal,
    bar: &ProgressBar,
) -> Result<(), Failure> {
    let queue = Mutex::new(jobs.iter());
    let next = || {
        queue
            .lock()
            .ok()?
            .next()
            .filter(|_| process::pending_signal().is_none())
    };
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in vec![sender; at_once.min(jobs.len())] {
            scope.spawn(move || {
                while let Some(job) = next()
                    && sender.send((job, child::run(job, limits))).is_ok()
                {}
            });
        }
        for (job, outcome) in receiver {
            if let Some(outcome) = outcome.map_err(Failure::Start)? {
                journal.record(&job.fingerprint, outcome)?;
                bar.inc(1);
            }
        }
        Ok(())
    })
}

/// A bar on standard error, if that is a terminal.
pub struct Progress<'a> {
    pub bar: ProgressBar,
    jobs: &'a [&'a Job],
}

impl<'a> Progress<'a> {
    pub fn new(jobs: &'a [&'a Job]) -> Self {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} runs, {elapsed}");
        let bar =
            ProgressBar::new(jobs.len() as u64).with_style(style.expect("the template is valid"));
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { bar, jobs }
    }
}

impl Watcher for Progress<'_> {
    fn pause(&mut self, results: &Results, time: Duration) -> bool {
        let done = self
            .jobs
            .iter()
            .filter(|job| results.contains_key(&job.fingerprint));
        self.bar.set_position(done.count() as u64);
        let end = Instant::now() + time;
        while Instant::now() < end && process::pending_signal().is_none() {
            std::thread::sleep(Duration::from_millis(50));
        }
        process::pending_signal().is_none()
    }

    fn tell(&mut self, message: String) {
        self.bar.suspend(|| super::tell(&message));
    }
}
