//! Runs jobs on this machine.

use super::error::Error;
use super::job::{Job, Limits};
use super::journal::Journal;
use super::task;
use std::sync::{Mutex, mpsc};

/// Whoever follows a batch.
pub trait Watcher {
    /// Shows how many of the jobs that had no result have one now.
    fn show(&mut self, done: usize, all: usize);
    /// Tells the user what is going on.
    fn tell(&mut self, message: &str);
}

/// Runs the jobs, so many at a time, and records their results.
pub(super) fn run(
    jobs: &[&Job],
    limits: Limits,
    at_once: usize,
    journal: &mut Journal,
    mut show: impl FnMut(usize),
) -> Result<(), Error> {
    let mut done = 0;
    let work = |job: &Job| task::run(job, limits);
    for_each(jobs, at_once, work, |job, (outcome, digest)| {
        journal.record(&job.fingerprint, outcome, digest)?;
        done += 1;
        show(done);
        Ok(())
    })
}

/// Drops each result that its job would not give now: the program is no longer what was verified,
/// or a file that goes with the result is missing.
pub(super) fn forget_outdated(
    jobs: &[&Job],
    limits: Limits,
    at_once: usize,
    journal: &mut Journal,
) -> Result<(), Error> {
    let mut kept = Vec::new();
    for &job in jobs {
        match journal.results.get(&job.fingerprint) {
            Some(it) if it.digest.is_some() && !it.lacks_files(job) => kept.push(job),
            _ => drop(journal.results.remove(&job.fingerprint)),
        }
    }
    let work = |job: &Job| task::digest(job, limits);
    for_each(&kept, at_once, work, |job, digest| {
        if (journal.results.get(&job.fingerprint)).is_some_and(|it| it.digest != digest) {
            journal.results.remove(&job.fingerprint);
        }
        Ok(())
    })
}

/// Works on so many jobs at a time, and takes each result as it comes. The first error ends it.
fn for_each<T: Send>(
    jobs: &[&Job],
    at_once: usize,
    work: impl Fn(&Job) -> Result<T, Error> + Sync,
    mut take: impl FnMut(&Job, T) -> Result<(), Error>,
) -> Result<(), Error> {
    let queue = Mutex::new(jobs.iter());
    let (next, work) = (|| queue.lock().ok()?.next(), &work);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in vec![sender; at_once.min(jobs.len())] {
            scope.spawn(move || {
                while let Some(job) = next()
                    && sender.send((job, work(job))).is_ok()
                {}
            });
        }
        (receiver.into_iter()).try_for_each(|(job, result)| take(job, result?))
    })
}
