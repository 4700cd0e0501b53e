//! What another thread can know of a verification, so that it can show progress or give it up.

use crate::limit::{self, Limit};
use crate::prepare::{Prepared, Stopwatch};
use crate::proved::Proved;
use fpverify_cfa::RoundingMode;
use fpverify_cfa::work::{self, Allowance, Budget, Work};
use fpverify_interpreter::Violation;
use fpverify_report::{Conclusion, Engine, StageTime, Verification};
use fpverify_solver::{Progress, Stage};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// The name of the stage in which faults are looked for.
pub(crate) const LOCALIZING: &str = "localize";

/// The deadline of a verification, and how far it has come.
pub struct Monitor {
    started: Instant,
    timeout: Duration,
    work: Work,
    /// What the verifying thread had done before it first asked for its budget.
    work_before: OnceLock<Work>,
    cpu_limit: Duration,
    pub(crate) progress: Progress,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub prepared: Option<Arc<Prepared>>,
    /// A verdict that stands, whatever becomes of the work after it.
    pub settled: Option<Verification>,
    /// The failing run of the verdict, and its rounding mode.
    pub failure: Option<(Box<Violation>, RoundingMode)>,
    /// Whether the solver is at work on all the checks, in the only rounding mode.
    pub is_solving_whole: bool,
    stage: Option<&'static str>,
    times: Vec<StageTime>,
    /// The last result of [`Monitor::work_done`], for other threads.
    work_seen: Work,
}

impl Monitor {
    /// Starts the clock.
    pub fn new(timeout: Duration) -> Self {
        Self {
            started: Instant::now(),
            timeout,
            work: Work::MAX,
            work_before: OnceLock::new(),
            cpu_limit: Duration::MAX,
            progress: Progress::default(),
            state: Mutex::default(),
        }
    }

    /// Also limits the counted work. Unlike the time, it ends at the same point on every run.
    #[must_use]
    pub fn with_work(self, work: Work) -> Self {
        Self { work, ..self }
    }

    /// The work since the start. Only the verifying thread can tell.
    pub fn work_done(&self) -> Work {
        let done = work::done() - *self.work_before.get_or_init(work::done);
        self.state().work_seen = done;
        done
    }

    /// All that is left, for the verifying thread.
    pub(crate) fn budget(&self) -> Budget {
        let work = self.work - self.work_done();
        let deadline = self.started.checked_add(self.timeout);
        Allowance { work, deadline }.start()
    }

    /// Counts a verdict only if this process has used no more CPU time when it is found.
    pub fn with_cpu_limit(self, cpu_limit: Duration) -> Self {
        Self { cpu_limit, ..self }
    }

    /// See [`Self::with_cpu_limit`].
    pub fn cpu_limit(&self) -> Duration {
        self.cpu_limit
    }

    /// Makes a verdict stand, whatever becomes of the work after it, unless it has come too late.
    pub(crate) fn settle(
        &self,
        result: &Verification,
        failure: Option<(&Violation, RoundingMode)>,
    ) -> bool {
        let mut state = self.state();
        let is_in_time = state.settled.is_some() || fpverify_system::cpu_time() <= self.cpu_limit;
        if is_in_time {
            state.settled = Some(result.clone());
            state.failure = failure.map(|(run, rounding)| (Box::new(run.clone()), rounding));
        }
        is_in_time
    }

    /// The time since the start.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// The time that would be left if work took as long as it should. Load has no part in it.
    pub(crate) fn planned_time_left(&self) -> Duration {
        let done = Duration::from_secs_f64(self.work_done().as_seconds());
        self.timeout.min(self.cpu_limit).saturating_sub(done)
    }

    /// The time left.
    pub fn remaining(&self) -> Duration {
        // Some thirty years: as good as no limit, and it can still be added to a time.
        let longest = Duration::from_secs(1 << 30);
        self.timeout.saturating_sub(self.elapsed()).min(longest)
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does one stage of the work that is not the engines'.
    pub(crate) fn timed<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        self.state().stage = Some(stage);
        let (result, work) = work::measure(work);
        self.work_done();
        let mut state = self.state();
        state.stage = None;
        state.times.push(StageTime {
            stage: stage.into(),
            seconds: started.elapsed().as_secs_f64(),
            work: work.as_seconds(),
        });
        result
    }

    /// The time of each stage so far, and last the wall time of all.
    pub fn times(&self) -> Vec<StageTime> {
        let engines = self
            .progress
            .snapshot()
            .times
            .into_iter()
            .map(|(stage, (time, work))| {
                let stage = match stage {
                    Stage::Encoding => "encode",
                    Stage::Engine(engine) => engine.name(),
                    Stage::Replay => "replay",
                };
                StageTime {
                    stage: stage.into(),
                    seconds: time.as_secs_f64(),
                    work: work.as_seconds(),
                }
            });
        let total = StageTime {
            stage: "total".into(),
            seconds: self.elapsed().as_secs_f64(),
            work: self.state().work_seen.as_seconds(),
        };
        self.state()
            .times
            .iter()
            .cloned()
            .chain(engines)
            .chain([total])
            .collect()
    }

    /// One line on what is going on.
    pub fn status(&self) -> String {
        let snapshot = self.progress.snapshot();
        let mut parts = Vec::new();
        if let Some(stage) = self.state().stage {
            parts.push(stage.into());
        } else {
            parts.push(
                snapshot
                    .engine
                    .map_or("encode", |engine| engine.name())
                    .into(),
            );
            parts.extend(snapshot.bound.map(|bound| format!("bound {bound}")));
            parts.extend(
                snapshot
                    .coverage
                    .map(|share| format!("{:.1}% covered", 100.0 * share)),
            );
        }
        if self.timeout < Duration::MAX {
            parts.push(format!("{} s left", self.remaining().as_secs()));
        }
        parts.join(", ")
    }

    /// The result to give if the work is abandoned now.
    pub fn give_up(&self, limit: Limit) -> Verification {
        let (state, snapshot) = (self.state(), self.progress.snapshot());
        if let Some(settled) = &state.settled {
            let is_localizing = state.stage == Some(LOCALIZING);
            return limit::cut_short(settled.clone(), limit, is_localizing);
        }
        let prepared = state.prepared.as_deref();
        let whole = prepared.filter(|_| state.is_solving_whole);
        let Proved {
            invariants,
            progress,
        } = whole
            .map(|it| Proved::so_far(it, &snapshot))
            .unwrap_or_default();
        Verification {
            invariants,
            progress,
            engine: snapshot.engine.map_or(Engine::None, Engine::Solver),
            verdict: Conclusion::Unknown {
                reason: limit::exhausted(
                    prepared.map(|prepared| &prepared.program),
                    limit,
                    &snapshot,
                ),
            },
            ..prepared
                .map(|prepared| prepared.summary.clone())
                .unwrap_or_default()
        }
    }

    /// The unsafe verdict, while its faults are being looked for.
    pub fn being_localized(&self) -> Option<Verification> {
        let state = self.state.try_lock().ok()?;
        state
            .settled
            .clone()
            .filter(|_| state.stage == Some(LOCALIZING))
    }
}

impl Stopwatch for Monitor {
    fn timed<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        Self::timed(self, stage, work)
    }
}
