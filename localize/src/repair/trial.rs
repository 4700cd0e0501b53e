//! Tries edits on the known runs.

use super::bench::{Bench, Runner, Setting, deciding};
use super::constant::{self, Judge, Solution};
use super::meaning::{Observation, Results};
use crate::case::Case;
use crate::runs::{Comparison, Watched, passes};
use crate::source::Source;
use crate::tuning::{
    Class, GLANCE_INSTRUCTIONS, GUIDING_RUNS, MAX_MEANINGS, MEANING_INSTRUCTIONS, SCREENING,
};
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Op, Program, RoundingMode, Span, Value};
use fpverify_interpreter::{Arithmetic, Context, Ending, Ieee, Script, user_span};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

/// The runs that edits are judged by.
pub(super) struct Tests {
    pub failing: Vec<Script>,
    pub passing: Vec<Script>,
    /// The numbers that the program has as constants.
    pub constants: Vec<f64>,
    /// Some passing runs with their results: as the program has them, and with exact operations.
    pub meanings: OnceCell<Vec<(Script, Vec<Results>)>>,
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

/// An arithmetic that notes where the user's own code rounds.
struct Rounders<'a> {
    program: &'a Program,
    seen: &'a RefCell<BTreeSet<Span>>,
}

impl Arithmetic for Rounders<'_> {
    fn compute(&mut self, op: Op, mode: RoundingMode, operands: &[Value], at: Context) -> Value {
        if op.rounds() && user_span(self.program, at.stack, at.span) == at.span {
            self.seen.borrow_mut().insert(at.span);
        }
        Ieee.compute(op, mode, operands, at)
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

    /// The effect of an edit. That of a poor one is estimated from a few runs.
    pub fn effect(&mut self, setting: Setting, tests: &Tests) -> Effect {
        // For the failing and for the passing runs: how many have been made, and how many passed.
        let (mut counts, mut effect) = ([(0, 0); 2], Effect::default());
        // Most edits mend nothing, and with long runs there is time for only a glance at each.
        let glance = (
            self.case.runs_in(GLANCE_INSTRUCTIONS, SCREENING[0].0),
            0,
            SCREENING[0].2,
        );
        for (failing, passing, needed) in [glance].into_iter().chain(SCREENING) {
            for ((made, passed), (scripts, most)) in counts
                .iter_mut()
                .zip([(&tests.failing, failing), (&tests.passing, passing)])
            {
                for script in scripts.iter().take(most).skip(*made) {
                    *passed += usize::from(self.passes(setting, script));
                    *made += 1;
                }
            }
            let [(failing, mended), (passing, kept)] = counts;
            effect.mended = mended as f64 / failing.max(1) as f64;
            effect.broken = (passing - kept) as f64 / passing.max(1) as f64;
            if effect.merit() < needed {
                break;
            }
        }
        effect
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
            .filter(|it| it.check.is_assertion());
        (comparisons, sites.collect::<BTreeSet<_>>().len())
    }

    fn watcher<'s>(&self, seen: &'s RefCell<Vec<Comparison>>) -> Watched<'s, Ieee> {
        Watched {
            arithmetic: Ieee,
            statement: self.bench.deciding,
            seen,
        }
    }

    /// The share of passing runs whose results stay about as they were, or as they should have been.
    fn kept_meaning(&self, setting: Setting, tests: &Tests) -> f64 {
        let (case, budget) = (self.case, self.budget);
        let observation = |task, assertion, is_exact| Observation {
            task,
            assertion: Some(assertion).filter(|_| case.is_asserted()),
            is_exact,
            limit: case.step_limit(),
        };
        let meanings = tests.meanings.get_or_init(|| {
            let count = case.runs_in(MEANING_INSTRUCTIONS, MAX_MEANINGS);
            let spread = tests
                .passing
                .iter()
                .step_by(tests.passing.len().div_ceil(count).max(1));
            let both = |script: &Script| {
                let all =
                    [false, true].map(|it| observation(case.subject.task, deciding(case), it));
                (
                    script.clone(),
                    all.into_iter()
                        .filter_map(|it| it.results(script.clone(), budget))
                        .collect(),
                )
            };
            spread.map(both).collect()
        });
        let edited = observation(self.bench.task(case), self.bench.deciding, false);
        let is_changed = |(script, before): &&(Script, Vec<Results>)| {
            let now = edited
                .results(setting.before(script), budget)
                .filter(|_| !before.is_empty());
            now.is_some_and(|now| !before.iter().any(|it| it.agree_with(&now)))
        };
        1.0 - meanings.iter().filter(is_changed).count() as f64 / meanings.len().max(1) as f64
    }

    /// The share of passing runs whose results stay as they were. None if the edit passes by going
    /// round an assertion, or changes most results although nothing says what they should be.
    pub fn preservation(&self, setting: Setting, tests: &Tests) -> Option<f64> {
        if self.case.is_tested() {
            return Some(1.0);
        }
        // An assertion can show that an operator or a loop's bound is wrong in every run. Another
        // constant that changes every result more likely hides the fault.
        let class = self.bench.edits[setting.version - 1].prior.class;
        let is_demanded =
            self.case.is_asserted() && matches!(class, Class::Boundary | Class::Operator);
        if !self.case.pins_result() && !is_demanded {
            let kept = Some(self.kept_meaning(setting, tests)).filter(|&it| it >= 0.5)?;
            if !self.case.is_asserted() {
                return Some(kept);
            }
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

    /// If an edit chooses between two algorithms for one result, the statements of that which the
    /// counterexample used. The fault is likelier to lie in them. Such an edit swaps the arithmetic of
    /// passing tests too, without changing their output.
    pub fn bypassed(&self, setting: Setting, tests: &Tests) -> Vec<StatementId> {
        if !self.case.is_tested() || !self.bench.has_original {
            return Vec::new();
        }
        let (source, seen) = (Source::new(&self.bench.build.program), RefCell::default());
        let rounders = Rounders {
            program: source.program,
            seen: &seen,
        };
        let mut runner = self.bench.runner(self.case, rounders);
        let mut swapped_out = |script: &Script| {
            let [before, after] = [Setting::default(), setting].map(|setting| {
                runner.run(setting, script, self.budget);
                let spans = seen.take().into_iter();
                spans
                    .filter_map(|span| source.at(span))
                    .collect::<BTreeSet<_>>()
            });
            let is_swap = !after.is_subset(&before) && !before.is_subset(&after);
            is_swap.then(|| &before - &after)
        };
        let dropped = swapped_out(&self.case.script);
        let dropped = dropped.filter(|_| tests.passing.iter().any(|it| swapped_out(it).is_some()));
        let start = |span: Span| (span.file, span.start);
        let starts: Vec<_> = dropped
            .iter()
            .flatten()
            .map(|&id| start(source.statements[id].span))
            .collect();
        let statements = self.case.source.statements.entries();
        let own = statements.filter(|(_, it)| starts.contains(&start(self.bench.moved(it.span))));
        own.map(|(id, _)| id).collect()
    }

    /// A value for the unknown of a version with which every known run passes.
    pub fn solve(&mut self, version: usize, tests: &Tests) -> Option<Solution> {
        let unknown = self.bench.edits[version - 1].unknown.as_ref()?;
        let seen = RefCell::default();
        let mut judge = ConstantJudge {
            watched: self.bench.runner(self.case, self.watcher(&seen)),
            seen: &seen,
            trial: self,
            version,
            tests,
            failing: tests.failing.iter().rev().take(GUIDING_RUNS).collect(),
            passing: tests.passing.iter().take(GUIDING_RUNS).collect(),
            scale: None,
        };
        constant::solve(unknown, &tests.constants, &mut judge)
    }
}

struct ConstantJudge<'s, 'a> {
    trial: &'s mut Trial<'a>,
    watched: Runner<'a, Watched<'s, Ieee>>,
    seen: &'s RefCell<Vec<Comparison>>,
    version: usize,
    tests: &'s Tests,
    failing: Vec<&'s Script>,
    passing: Vec<&'s Script>,
    /// The first distance that was measured.
    scale: Option<f64>,
}

impl ConstantJudge<'_, '_> {
    fn setting(&self, constant: f64) -> Setting {
        Setting {
            version: self.version,
            constant,
        }
    }
}

impl Judge for ConstantJudge<'_, '_> {
    fn cost(&mut self, value: f64) -> f64 {
        /// What failing costs however narrowly, and the most that it costs, in units of the scale.
        const LEAST: f64 = 0.01;
        const MOST: f64 = 1e6;
        let (setting, budget) = (self.setting(value), self.trial.budget);
        let miss = |script: &&Script| {
            let ending = self.watched.run(setting, script, budget);
            // A last comparison of a truth value with zero says nothing of the distance.
            let seen = self.seen.take();
            let floats = seen
                .iter()
                .rfind(|it| it.operands[0].sort().format().is_some());
            let gap = floats.or(seen.last()).map_or(f64::NAN, |it| it.gap().abs());
            match ending {
                Some(Ending::Finished) => 0.0,
                Some(Ending::Violation(_)) if gap.is_finite() => {
                    LEAST + (gap / *self.scale.get_or_insert(gap.max(f64::MIN_POSITIVE))).min(MOST)
                }
                _ => 2.0 * MOST,
            }
        };
        self.failing
            .iter()
            .take_while(|_| !budget.is_spent())
            .map(miss)
            .sum::<f64>()
            + if budget.is_spent() {
                f64::INFINITY
            } else {
                0.0
            }
    }

    fn allows(&mut self, value: f64) -> bool {
        let (setting, mut guides) = (
            self.setting(value),
            self.failing.iter().chain(&self.passing),
        );
        !self.trial.budget.is_spent() && guides.all(|script| self.trial.passes(setting, script))
    }

    fn accepts(&mut self, value: f64) -> bool {
        let (setting, before) = (self.setting(value), self.failing.len() + self.passing.len());
        for (all, guides) in [
            (&self.tests.failing, &mut self.failing),
            (&self.tests.passing, &mut self.passing),
        ] {
            guides.extend(
                all.iter()
                    .filter(|it| !self.trial.passes(setting, it))
                    .take(GUIDING_RUNS),
            );
        }
        before == self.failing.len() + self.passing.len()
    }
}
