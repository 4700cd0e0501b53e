//! Tries edits on the known runs.

use super::bench::{Bench, Runner, Setting};
use super::constant::{self, Solution};
use crate::case::Case;
use crate::runs::{Comparison, Watched, passes};
use fpverify_cfa::Property;
use fpverify_dynamic::{Ending, Ieee, Script};
use fpverify_solver::Budget;
use std::cell::RefCell;
use std::collections::BTreeSet;

/// How many failing runs an edit gets before it is taken to mend none.
const FIRST_RUNS: usize = 12;
/// How many failing runs, and how many passing ones, guide the search for a constant at first.
const GUIDING_RUNS: usize = 4;

/// The runs that edits are judged by.
pub(super) struct Tests {
    pub failing: Vec<Script>,
    pub passing: Vec<Script>,
}

impl Tests {
    fn all(&self) -> impl Iterator<Item = &Script> {
        self.failing.iter().rev().chain(&self.passing)
    }
}

/// What an edit does to the known runs, as shares of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effect {
    pub mended: f64,
    pub broken: f64,
}

impl Effect {
    /// How well it fits, up to 1. Breaking a few runs costs much.
    pub fn merit(self) -> f64 {
        self.mended / (1.0 + 4.0 * self.broken.sqrt())
    }
}

/// Judges the edits of one bench.
pub(super) struct Trial<'a> {
    case: &'a Case<'a>,
    bench: &'a Bench,
    runner: Runner<'a, Ieee>,
    budget: &'a Budget,
}

impl<'a> Trial<'a> {
    pub fn new(case: &'a Case<'a>, bench: &'a Bench, budget: &'a Budget) -> Self {
        Self {
            case,
            bench,
            runner: bench.runner(case, Ieee),
            budget,
        }
    }

    pub fn passes(&mut self, setting: Setting, script: &Script) -> bool {
        passes(self.runner.run(setting, script, self.budget).as_ref())
    }

    /// Whether the unedited version fails as the program does. It need not, if that rests on choices.
    pub fn is_faithful(&mut self) -> bool {
        let ending = self
            .runner
            .run(Setting::default(), &self.case.script, self.budget);
        !self.bench.has_original || matches!(ending, Some(Ending::Violation(_)))
    }

    pub fn passes_all(&mut self, setting: Setting, tests: &Tests) -> bool {
        tests.all().all(|script| self.passes(setting, script))
    }

    pub fn effect(&mut self, setting: Setting, tests: &Tests) -> Effect {
        let mut share = |scripts: &[Script], wanted: bool| {
            let count = scripts
                .iter()
                .filter(|it| self.passes(setting, it) == wanted)
                .count();
            count as f64 / scripts.len().max(1) as f64
        };
        if share(&tests.failing[..FIRST_RUNS.min(tests.failing.len())], true) == 0.0 {
            return Effect::default();
        }
        Effect {
            mended: share(&tests.failing, true),
            broken: share(&tests.passing, false),
        }
    }

    /// The comparisons that the deciding statement makes in each run, and the assertions reached.
    fn watch(&self, setting: Setting, scripts: &[Script]) -> (Vec<Vec<Comparison>>, usize) {
        let seen = RefCell::default();
        let mut runner = self.bench.runner(self.case, self.watcher(&seen));
        let run = |script| {
            runner.run(setting, script, self.budget);
            seen.take()
        };
        let comparisons = scripts.iter().map(run).collect();
        let sites = runner
            .machine
            .checks_reached()
            .filter(|it| it.check.property() == Property::Reach);
        (comparisons, sites.collect::<BTreeSet<_>>().len())
    }

    fn watcher<'s>(&self, seen: &'s RefCell<Vec<Comparison>>) -> Watched<'s, Ieee> {
        Watched {
            arithmetic: Ieee,
            statement: self.bench.deciding,
            seen,
        }
    }

    /// The share of passing runs in which the asserted values stay as they were. None if the edit
    /// passes by going round an assertion.
    pub fn preservation(&self, setting: Setting, tests: &Tests) -> Option<f64> {
        if !self.case.is_asserted() {
            return Some(0.0);
        }
        let passing = &tests.passing[..self.case.runs_in(20_000, 64).min(tests.passing.len())];
        let (now, reached) = self.watch(setting, passing);
        if self
            .watch(setting, &tests.failing)
            .0
            .iter()
            .chain(&now)
            .any(Vec::is_empty)
        {
            return None;
        } else if !self.bench.has_original {
            return Some(0.0);
        }
        let (before, reached_before) = self.watch(Setting::default(), passing);
        let same = now
            .iter()
            .zip(&before)
            .filter(|(now, before)| now == before)
            .count();
        (reached >= reached_before).then(|| same as f64 / passing.len().max(1) as f64)
    }

    /// A value for the unknown of a version with which every known run passes.
    pub fn solve(&mut self, version: usize, tests: &Tests) -> Option<Solution> {
        let (bench, budget) = (self.bench, self.budget);
        let unknown = bench.edits[version - 1].unknown.as_ref()?;
        let seen = RefCell::default();
        let mut runner = bench.runner(self.case, self.watcher(&seen));
        let newest = tests.failing.iter().rev().take(GUIDING_RUNS);
        let guides = RefCell::new(
            newest
                .chain(tests.passing.iter().take(GUIDING_RUNS))
                .collect::<Vec<_>>(),
        );
        let mut scale = None;
        let cost = |constant: f64| {
            let mut miss = |script: &&Script| {
                let ending = runner.run(Setting { version, constant }, script, budget);
                // The last comparison of truth values with zero says nothing of the distance.
                let seen: Vec<Comparison> = seen.take();
                let floats = seen
                    .iter()
                    .rfind(|it| it.operands[0].sort().format().is_some());
                let gap = floats.or(seen.last()).map_or(f64::NAN, |it| it.gap().abs());
                match ending {
                    Some(Ending::Finished) => 0.0,
                    Some(Ending::Violation(_)) if gap.is_finite() => {
                        0.01 + (gap / *scale.get_or_insert(gap.max(1e-300))).min(1e6)
                    }
                    _ => 1e7,
                }
            };
            if budget.is_spent() {
                f64::INFINITY
            } else {
                guides.borrow().iter().map(&mut miss).sum()
            }
        };
        let accepts = |constant| {
            let failed = tests
                .all()
                .filter(|it| !self.passes(Setting { version, constant }, it));
            let failed: Vec<_> = failed.take(2).collect();
            guides.borrow_mut().extend(&failed);
            failed.is_empty()
        };
        constant::solve(unknown, cost, accepts)
    }
}
