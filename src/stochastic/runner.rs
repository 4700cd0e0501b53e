//! Runs samples, several at a time, each in a folder of its own, and puts them to the test.

use super::printed::{Distance, Printed};
use super::{Request, Test, refusal};
use crate::Error;
use fpverify_interpreter::in_parallel;
use fpverify_interpreter::stochastic::Random;
use fpverify_stochastic::{Code, Job, Limits, Note, Outcome, SharedInput, Start, Switches};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

const REFERENCE_TIME: Duration = Duration::from_secs(60);
const REFERENCE_OUTPUT: usize = 64 << 20;
/// How many times the reference run's processor time a sample may take, beyond a second.
const SLOWDOWN: u32 = 100;

pub(super) struct Runner<'a> {
    pub request: &'a Request,
    pub progress: &'a (dyn Fn(&str) + Sync),
    start: &'a Start<'a>,
    scratch: PathBuf,
    input: SharedInput,
    limits: Limits,
    /// The folder of the reference run.
    reference: PathBuf,
    runs: AtomicUsize,
}

/// A finished run. Its folder goes with it, unless the user wants that kept.
pub(super) struct Run {
    pub outcome: Outcome,
    folder: PathBuf,
    is_kept: bool,
}

/// A perturbed run, and whether it passed the user's test.
pub(super) struct Sample {
    pub outcome: Outcome,
    pub passes: bool,
}

impl Drop for Run {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

fn writing(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |error| Error::Write(path.into(), error)
}

impl<'a> Runner<'a> {
    pub fn new(
        request: &'a Request,
        start: &'a Start<'a>,
        scratch: &Path,
        progress: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Self, Error> {
        if let Some(keep) = &request.keep {
            fs::create_dir(keep).map_err(writing(keep))?;
        }
        let time = request.timeout.unwrap_or(REFERENCE_TIME);
        Ok(Self {
            request,
            progress,
            start,
            scratch: scratch.into(),
            input: SharedInput::new(std::io::stdin(), scratch)?,
            limits: Limits {
                cpu: time,
                wall: time,
                memory: request.memory,
                output: REFERENCE_OUTPUT,
            },
            reference: PathBuf::new(),
            runs: AtomicUsize::new(0),
        })
    }

    /// Runs the program as it is, and sets the limits of the samples by that.
    pub fn reference(&mut self, code: &Code) -> Result<Outcome, Error> {
        (self.progress)("reference run");
        let mut run = self.run(code, &Switches::default(), 0, Some("reference"))?;
        (self.reference, run.is_kept) = (run.folder.clone(), true);
        self.limits.output = 4 * run.outcome.stdout.len() + (1 << 20);
        if self.request.timeout.is_none() {
            self.limits.cpu = Duration::from_secs(1) + SLOWDOWN * run.outcome.cpu;
            self.limits.wall += 4 * self.limits.cpu;
        }
        Ok(std::mem::take(&mut run.outcome))
    }

    /// The run with the seed of sample `index`. One with a `name` can be kept.
    pub fn run(
        &self,
        code: &Code,
        switches: &Switches,
        index: usize,
        name: Option<&str>,
    ) -> Result<Run, Error> {
        let number = self.runs.fetch_add(1, Ordering::Relaxed);
        let kept = self
            .request
            .keep
            .as_ref()
            .zip(name)
            .map(|(keep, name)| keep.join(name));
        let is_kept = kept.is_some();
        let folder = kept.unwrap_or_else(|| self.scratch.join(number.to_string()));
        let files = folder.join("files");
        let files = fs::create_dir_all(&files).and_then(|()| files.canonicalize());
        let files = files.map_err(writing(&folder))?;
        let job = Job {
            start: self.start,
            input: &self.input,
            seed: Random(self.request.seed).bits().wrapping_add(index as u64),
            switches,
            watched: self.request.watched,
            limits: self.limits,
            folder: self.request.confined.then_some(&files),
        };
        let run = Run {
            outcome: fpverify_stochastic::run(code, &job)?,
            folder,
            is_kept,
        };
        for note in &run.outcome.observations.notes {
            if let Note::NotLoaded(why) = note {
                return Err(refusal(why));
            }
        }
        if is_kept || matches!(self.request.test, Some(Test::Command(_))) {
            run.present().map_err(writing(&run.folder))?;
        }
        Ok(run)
    }

    /// The samples that were asked for.
    pub fn samples(
        &self,
        code: &Code,
        switches: &Switches,
        reference: &Outcome,
    ) -> Result<Vec<Sample>, Error> {
        let count = self.request.samples;
        self.in_parallel(count, |index| {
            (self.progress)(&format!("sample {} of {count}", index + 1));
            let mut run = self.run(
                code,
                switches,
                index,
                Some(&format!("sample-{}", index + 1)),
            )?;
            let test = self.request.test.as_ref();
            Ok(Sample {
                passes: test.map_or(Ok(true), |test| self.passes(test, reference, &run))?,
                outcome: std::mem::take(&mut run.outcome),
            })
        })
    }

    pub fn passes(&self, test: &Test, reference: &Outcome, run: &Run) -> Result<bool, Error> {
        if run.outcome.ending != reference.ending {
            return Ok(false);
        }
        match *test {
            Test::Tolerance { relative, absolute } => {
                let texts =
                    [reference, &run.outcome].map(|own| String::from_utf8_lossy(&own.stdout));
                let (expected, found) = (Printed::new(&texts[0]), Printed::new(&texts[1]));
                let is_near = |(index, text): (usize, &str)| {
                    let distance = Distance::between(expected.numbers[index].text, text);
                    distance.relative <= relative || distance.absolute <= absolute
                };
                let is_alike = expected.difference(&found).is_none();
                Ok(is_alike && expected.pair(&found).into_iter().all(is_near))
            }
            Test::Command(ref command) => {
                let status = Command::new("sh")
                    .args(["-c", &format!("{command} \"$@\""), "sh"])
                    .args([&self.reference, &run.folder])
                    .stdin(Stdio::null())
                    .stdout(Stdio::null())
                    .status()
                    .map_err(|error| refusal(format!("cannot run `sh`: {error}")))?;
                match status.code() {
                    Some(126 | 127) => Err(refusal(format!("--compare cannot run `{command}`"))),
                    _ => Ok(status.success()),
                }
            }
        }
    }

    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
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

impl Run {
    /// Adds the output to the folder, and a link to the part that stands for the current folder.
    fn present(&self) -> std::io::Result<()> {
        fs::write(self.folder.join("stdout"), &self.outcome.stdout)?;
        fs::write(self.folder.join("stderr"), &self.outcome.stderr)?;
        let mut current = std::ffi::OsString::from("files");
        current.push(std::env::current_dir()?);
        std::os::unix::fs::symlink(current, self.folder.join("cwd"))
    }
}
