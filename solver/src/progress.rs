//! What a verification is doing, for another thread to see.

use crate::EngineKind;
use crate::outcome::LoopInvariant;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{Work, measure};
use fpverify_cfa::{Site, Span};
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Something that takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Symbolic execution.
    Encoding,
    /// An engine.
    Engine(EngineKind),
    /// The interpreter's check of a counterexample.
    Replay,
}

/// What makes a task hard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// A loop or recursion that has not been seen to end.
    Loop(Span),
    /// The operation whose circuits make up the largest part of the formula.
    Operation(Span),
}

/// The state of a verification at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The engine that ran last.
    pub engine: Option<EngineKind>,
    /// The bound of the costliest loop, while there is one.
    pub bound: Option<u64>,
    /// The share of the inputs that is covered, if an engine can tell.
    pub coverage: Option<f64>,
    /// What to name if time or memory runs out.
    pub costliest: Option<Cost>,
    /// The only checks that can still be the first to fail, if that is known, each with the ranges
    /// of the operands of its condition, if they are.
    pub open_checks: Option<BTreeMap<Site, Vec<Range>>>,
    /// The invariants that are proved so far.
    pub invariants: Vec<LoopInvariant>,
    /// The wall time and the work of each stage.
    pub times: BTreeMap<Stage, (Duration, Work)>,
}

/// A [`Snapshot`] that threads share.
#[derive(Debug, Default)]
pub struct Progress(Mutex<Snapshot>);

impl Progress {
    /// The state now.
    pub fn snapshot(&self) -> Snapshot {
        self.update(|snapshot| snapshot.clone())
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Snapshot) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Does some work, and adds its wall time to a stage. That is only ever shown.
    pub(crate) fn timed<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let started = std::time::Instant::now();
        let (result, work) = measure(work);
        self.update(|snapshot| {
            let total = snapshot.times.entry(stage).or_default();
            *total = (total.0 + started.elapsed(), total.1 + work);
        });
        result
    }
}
