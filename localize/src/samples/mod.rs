//! More failing inputs, and passing ones close to them.

mod varier;

use crate::case::Case;
use crate::runs::{finish, number};
use crate::source::Source;
use crate::tuning::{
    COVERAGE_INSTRUCTIONS, MAX_FAILING, MAX_PASSING, MAX_RUNS, RUNS_PER_LENGTH, SEARCH_INSTRUCTIONS,
};
use fastrand::Rng;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{IdVec, Operand, Span, Transfer};
use fpverify_interpreter::{Ending, Machine, Observed, Observer, Origin, Script, Setup, Step};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use varier::Varier;

/// Runs with known outcomes. The first failing one is the counterexample.
pub(crate) struct Samples {
    pub failing: Vec<Script>,
    pub passing: Vec<Script>,
    /// For each statement, how many of the failing and of the passing runs execute it.
    pub coverage: IdVec<StatementId, [usize; 2]>,
}

impl Samples {
    pub fn new(case: &Case, budget: &Budget) -> Self {
        let [failing, passing] = explore(case, budget);
        let mut samples = Self {
            failing: Vec::new(),
            passing: Vec::new(),
            coverage: vec![[0, 0]; case.roles.len()].into(),
        };
        let affordable = case.runs_in(COVERAGE_INSTRUCTIONS, MAX_PASSING);
        let executed = |script: &Script| coverage(case, script, budget);
        let in_trace = case.trace.steps.iter().filter_map(|step| step.statement);
        samples.add(case.script.clone(), in_trace.collect(), true);
        for script in failing.spread().take(affordable.min(MAX_FAILING - 1)) {
            if let Some(statements) = executed(&script).filter(|_| script != case.script) {
                samples.add(script, statements, true);
            }
        }
        let asserts = case.deciding().filter(|_| case.is_asserted());
        for script in passing.spread().take(affordable) {
            let reaches = |all: &FxHashSet<_>| asserts.is_none_or(|it| all.contains(&it));
            if let Some(statements) = executed(&script).filter(reaches) {
                samples.add(script, statements, false);
            }
        }
        samples
    }

    fn add(&mut self, script: Script, statements: FxHashSet<StatementId>, fails: bool) {
        for statement in statements {
            self.coverage[statement][usize::from(!fails)] += 1;
        }
        if fails {
            &mut self.failing
        } else {
            &mut self.passing
        }
        .push(script);
    }
}

/// Runs by their length, which mostly tells their paths apart.
#[derive(Default)]
struct Pool {
    by_length: BTreeMap<u64, (usize, Vec<Script>)>,
    lengths: Vec<u64>,
}

impl Pool {
    fn add(&mut self, length: u64, script: Script, random: &mut Rng) {
        let (seen, kept) = self.by_length.entry(length).or_insert_with(|| {
            self.lengths.push(length);
            Default::default()
        });
        if kept.contains(&script) {
            return;
        }
        *seen += 1;
        if kept.len() < RUNS_PER_LENGTH {
            kept.push(script);
        } else if let Some(replaced) =
            kept.get_mut(random.usize(..(*seen).min(4 * RUNS_PER_LENGTH)))
        {
            *replaced = script;
        }
    }

    fn pick(&self, random: &mut Rng) -> Option<&Script> {
        let (_, kept) = &self.by_length[random.choice(&self.lengths)?];
        random.choice(kept)
    }

    /// One run of each length, then another of each, and so on.
    fn spread(&self) -> impl Iterator<Item = Script> {
        let turn = |turn| {
            let kept = self.lengths.iter().map(|length| &self.by_length[length].1);
            kept.filter_map(move |kept| kept.get(turn).cloned())
        };
        (0..RUNS_PER_LENGTH).flat_map(turn)
    }
}

/// Walks at random from the counterexample. Gives the runs that fail as it does, and those that pass.
fn explore(case: &Case, budget: &Budget) -> [Pool; 2] {
    let mut pools = [Pool::default(), Pool::default()];
    if case.script.inputs.is_empty() {
        return pools;
    }
    let varier = Varier::new(case.subject.seed, constants(case));
    let mut machine = Machine::new(case.subject.task, Setup::default(), varier);
    let mut spent = 0;
    for run in 0..MAX_RUNS {
        let varier = machine.oracle_mut();
        let pool = &pools[usize::from(varier.random.u8(..5) < 2)];
        let parent = pool.pick(&mut varier.random).unwrap_or(&case.script);
        varier.start(parent, run > 0);
        machine.restart();
        let ending = finish(|n| machine.run(n), case.step_limit(), budget);
        let length = machine.steps();
        let outcome = match ending {
            Some(Ending::Violation(run)) if run.site == case.subject.violation.site => Some(0),
            Some(Ending::Finished) => Some(1),
            _ => None,
        };
        if let Some(outcome) = outcome {
            let varier = machine.oracle_mut();
            let script = Script {
                inputs: varier.accept(),
                choices: case.script.choices.clone(),
            };
            pools[outcome].add(length, script, &mut varier.random);
        }
        spent += length + 20 * case.script.inputs.len() as u64;
        if spent > SEARCH_INSTRUCTIONS || budget.is_spent() {
            break;
        }
    }
    pools
}

/// The numbers that the user's functions have as constants.
pub(crate) fn constants(case: &Case) -> Vec<f64> {
    let mut all = vec![0.0, 1.0];
    let functions = case.subject.task.program.functions.iter();
    for body in functions.filter(|it| !it.is_model).flat_map(|it| &it.body) {
        for action in body.actions() {
            action.for_each_operand(|operand| {
                if let Operand::Constant(value) = operand {
                    all.push(number(*value));
                }
            });
        }
    }
    all.sort_by(f64::total_cmp);
    all.dedup();
    all
}

/// Notes the statements that run, and the declarations of the static objects that they read.
struct Coverage<'a> {
    source: &'a Source<'a>,
    spans: FxHashSet<Span>,
}

impl Observer<'_> for Coverage<'_> {
    type Shadow = ();

    fn observe(&mut self, step: &mut Step<()>) {
        if !matches!(step.origin, Origin::Terminator(it) if matches!(it.transfer, Transfer::Jump(_)))
        {
            self.spans.insert(step.origin.span());
        }
        let variable = step.place.and_then(|place| place.variable);
        let is_initial = step.earlier.is_none() && step.result.is_some();
        self.spans
            .extend(variable.filter(|_| is_initial).map(|it| it.span));
    }
}

fn coverage(case: &Case, script: &Script, budget: &Budget) -> Option<FxHashSet<StatementId>> {
    let machine = Machine::new(
        case.subject.task,
        Setup::default(),
        script.clone().into_oracle(),
    );
    let observer = Coverage {
        source: &case.source,
        spans: FxHashSet::default(),
    };
    let mut run = Observed::new(machine, observer);
    finish(|n| run.run(n), case.step_limit(), budget)?;
    let Coverage { source, spans } = run.observer;
    Some(
        spans
            .into_iter()
            .filter_map(|span| source.at(span))
            .collect(),
    )
}
