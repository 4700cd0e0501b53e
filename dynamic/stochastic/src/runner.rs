//! Runs samples, several at a time, each in a folder of its own, and puts them to the test.

use crate::compare::{Baseline, Distance, Outputs};
use crate::error::{Error, refusal};
use crate::follow::{self, Subject};
use crate::observations::Observations;
use crate::plan::{Contexts, Perturbed, Plan};
use crate::process::{Finished, Job, Limits, SharedInput};
use crate::request::{Progress, Request, Test};
use crate::tuning::{
    OUTPUT_GROWTH, REFERENCE_OUTPUT, REFERENCE_TIME, SLOWDOWN, SPARE_OUTPUT, SPARE_TIME,
    WALL_PER_CPU,
};
use fpverify_interpreter::in_parallel;
use fpverify_interpreter::stochastic::Random;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub(crate) struct Runner<'a> {
    pub request: &'a Request,
    pub subject: &'a Subject<'a>,
    pub progress: &'a (dyn Fn(Progress) + Sync),
    scratch: &'a Path,
    input: SharedInput,
    limits: Limits,
    runs: AtomicUsize,
}

/// A finished run.
pub(crate) struct Run {
    pub process: Finished,
    pub observations: Observations,
    pub outputs: Outputs,
    folder: Folder,
}

/// The folder of a run, which goes with it unless the user wants it kept.
struct Folder {
    path: PathBuf,
    is_kept: bool,
}

/// The two runs with nothing perturbed, and what they agree on.
pub(crate) struct Reference<'r> {
    /// The one that is watched, and that is shown to the user.
    pub run: &'r Run,
    pub again: &'r Run,
    pub baseline: Baseline<'r>,
}

/// A perturbed run, and whether it passed the user's test.
pub(crate) struct Sample {
    pub run: Run,
    pub passes: bool,
}

impl Folder {
    fn discard(&self) {
        if !self.is_kept {
            let _ = fs::remove_dir_all(&self.path);
        }
    }

    /// Adds the output, and a link to the part that stands for the current folder.
    fn present(&self, run: &Finished) -> std::io::Result<()> {
        fs::write(self.path.join("stdout"), &run.stdout)?;
        fs::write(self.path.join("stderr"), &run.stderr)?;
        let mut current = std::ffi::OsString::from("files");
        current.push(std::env::current_dir()?);
        std::os::unix::fs::symlink(current, self.path.join("cwd"))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.discard();
    }
}

impl<'a> Runner<'a> {
    pub fn new(
        request: &'a Request,
        subject: &'a Subject<'a>,
        input: Option<fs::File>,
        scratch: &'a Path,
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<Self, Error> {
        if let Some(keep) = &request.keep {
            fs::create_dir(keep).map_err(Error::writing(keep))?;
        }
        let time = request.timeout.unwrap_or(REFERENCE_TIME);
        Ok(Self {
            request,
            subject,
            progress,
            scratch,
            input: SharedInput::new(input, scratch)?,
            limits: Limits {
                cpu: time,
                wall: time,
                memory: request.memory,
                output: REFERENCE_OUTPUT,
            },
            runs: AtomicUsize::new(0),
        })
    }

    pub fn say(&self, status: &str) {
        (self.progress)(Progress::Status(status));
    }

    /// The plan of an unwatched run with the seed of sample `index`.
    pub fn plan(&self, perturbed: Perturbed, index: usize) -> Plan {
        Plan {
            perturbed,
            watches: false,
            seed: Random(self.request.seed).bits().wrapping_add(index as u64),
        }
    }

    /// Runs the program twice as it is, and sets the limits of the samples by that.
    pub fn references(&mut self) -> Result<Vec<Run>, Error> {
        let runs = self.in_parallel(2, |index| {
            self.say("reference run");
            let watches = index == 0;
            let plan = self.plan(Perturbed::Nothing, 0);
            self.run(&Plan { watches, ..plan }, watches.then_some("reference"))
        })?;
        let Finished {
            stdout,
            stderr,
            cpu,
            ..
        } = &runs[0].process;
        self.limits.output = OUTPUT_GROWTH * stdout.len().max(stderr.len()) + SPARE_OUTPUT;
        if self.request.timeout.is_none() {
            self.limits.cpu = SPARE_TIME + SLOWDOWN * *cpu;
            self.limits.wall += WALL_PER_CPU * self.limits.cpu;
        }
        Ok(runs)
    }

    /// A run with a `name` can be kept.
    pub fn run(&self, plan: &Plan, name: Option<&str>) -> Result<Run, Error> {
        let number = self.runs.fetch_add(1, Ordering::Relaxed);
        let kept = self.request.keep.as_ref().zip(name);
        let folder = Folder {
            path: kept.map_or(self.scratch.join(number.to_string()), |(keep, name)| {
                keep.join(name)
            }),
            is_kept: kept.is_some(),
        };
        let files = folder.path.join("files");
        let files = fs::create_dir_all(&files).and_then(|()| files.canonicalize());
        let files = files.map_err(Error::writing(&folder.path))?;
        let job = Job {
            input: &self.input,
            limits: self.limits,
            folder: self.request.confined.then_some(&files),
            follows_output: false,
        };
        let (process, observations) = follow::run(self.subject, plan, job)?;
        if folder.is_kept || matches!(self.request.test, Some(Test::Command(_))) {
            let presented = folder.present(&process);
            presented.map_err(Error::writing(&folder.path))?;
        }
        Ok(Run {
            outputs: Outputs::read(&process, &files, &self.request.scope)?,
            process,
            observations,
            folder,
        })
    }

    /// A run that is put to a test, and then loses its folder.
    pub fn sample(
        &self,
        plan: &Plan,
        name: Option<&str>,
        test: Option<&Test>,
        reference: &Reference,
    ) -> Result<Sample, Error> {
        let run = self.run(plan, name)?;
        let passes = test.map_or(Ok(true), |test| passes(test, reference, &run))?;
        run.folder.discard();
        Ok(Sample { run, passes })
    }

    /// The samples that were asked for.
    pub fn samples(&self, reference: &Reference) -> Result<Vec<Sample>, Error> {
        let (count, test) = (self.request.samples, self.request.test.as_ref());
        self.in_parallel(count, |index| {
            self.say(&format!("sample {} of {count}", index + 1));
            let plan = self.plan(Perturbed::Selected(Contexts::All), index);
            self.sample(
                &plan,
                Some(&format!("sample-{}", index + 1)),
                test,
                reference,
            )
        })
    }

    /// The results of `work` on each index below `count`, in order.
    pub fn in_parallel<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let has_failed = AtomicBool::new(false);
        let results = in_parallel(count, self.request.jobs, |index| {
            let result = (!has_failed.load(Ordering::Relaxed)).then(|| work(index))?;
            has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
            Some(result)
        });
        results.into_iter().flatten().collect()
    }
}

fn passes(test: &Test, reference: &Reference, run: &Run) -> Result<bool, Error> {
    if run.process.ending != reference.run.process.ending {
        return Ok(false);
    }
    match *test {
        Test::Tolerance { relative, absolute } => {
            let comparison = reference.baseline.compare(&run.outputs);
            let is_near = |(position, text): (usize, &str)| {
                let expected = &reference.baseline.numbers[position].reference;
                let distance = Distance::between(expected, text);
                distance.relative <= relative || distance.absolute <= absolute
            };
            Ok(comparison.mismatch.is_none() && comparison.numbers.into_iter().all(is_near))
        }
        Test::Command(ref text) => {
            let mut command = Command::new("sh");
            command
                .args(["-c", &format!("{text} \"$@\""), "sh"])
                .args([&reference.run.folder.path, &run.folder.path]);
            let finished = fpverify_system::Runner::new(&command).run();
            let finished = finished.map_err(Error::during("run `sh`"))?;
            match (finished.exceeded, finished.status.code()) {
                (Some(limit), _) => Err(refusal(format!("--compare was stopped: {limit}"))),
                (_, Some(126 | 127)) => Err(refusal(format!("--compare cannot run `{text}`"))),
                _ => Ok(finished.succeeded()),
            }
        }
    }
}
