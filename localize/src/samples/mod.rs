//! More failing inputs, and passing ones: the program's tests, or else inputs close to the counterexample.

mod coverage;
mod varier;

use crate::case::Case;
use crate::runs::{finish, number, rerun, unrecorded};
use crate::tuning::{
    COVERAGE_INSTRUCTIONS, MAX_FAILING, MAX_PASSING, MAX_RUNS, RUNS_PER_LENGTH, RUNS_PER_PIECE,
    SEARCH_INSTRUCTIONS,
};
use fastrand::Rng;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::{Budget, in_parallel};
use fpverify_cfa::{Function, IdVec, Task};
use fpverify_interpreter::{Ending, Machine, Script, Setup};
use std::collections::{BTreeMap, BTreeSet};
use varier::Varier;

/// Runs with known outcomes. The first failing one is the counterexample.
pub(crate) struct Samples {
    pub failing: Vec<Script>,
    pub passing: Vec<Script>,
    /// How many failing and passing runs there were. Of many tests, only some are kept.
    pub counts: [usize; 2],
    /// For each statement, how many of those execute it.
    pub coverage: IdVec<StatementId, [usize; 2]>,
}

/// What became of a run that has failed or passed.
struct Sample<'a> {
    script: &'a Script,
    passes: bool,
    length: u64,
    executed: BTreeSet<StatementId>,
}

impl Samples {
    pub fn new(case: &Case, budget: &Budget) -> Self {
        let mut nearby = Vec::new();
        if !case.is_tested() {
            let [failing, passing] = explore(case, &budget.slice(budget.remaining() * 3 / 4));
            let affordable = case.runs_in(COVERAGE_INSTRUCTIONS, MAX_PASSING);
            nearby.extend(failing.spread().take(affordable.min(MAX_FAILING - 1)));
            nearby.extend(passing.spread().take(affordable));
        }
        let mut others = observe(
            case,
            if case.is_tested() {
                case.subject.tests
            } else {
                &nearby
            },
            budget,
        );
        others.retain(|it| it.passes || it.script.inputs != case.script.inputs);
        if case.is_tested() {
            // Edits are tried on the first few: those should be short, and take different ways.
            others.sort_by_key(|it| it.length);
            let mut seen = BTreeSet::new();
            others.sort_by_cached_key(|it| !seen.insert((it.passes, it.executed.clone())));
        } else if let Some(asserts) = case.deciding().filter(|_| case.is_asserted()) {
            others.retain(|it| !it.passes || it.executed.contains(&asserts));
        }
        let first = Sample {
            script: &case.script,
            passes: false,
            length: case.length,
            executed: case
                .trace
                .steps
                .iter()
                .filter_map(|step| step.statement)
                .collect(),
        };
        let mut samples = Self {
            failing: Vec::new(),
            passing: Vec::new(),
            counts: [0, 0],
            coverage: vec![[0, 0]; case.roles.len()].into(),
        };
        for sample in std::iter::once(first).chain(others) {
            samples.add(&sample);
        }
        samples
    }

    fn add(&mut self, sample: &Sample) {
        self.counts[usize::from(sample.passes)] += 1;
        for &statement in &sample.executed {
            self.coverage[statement][usize::from(sample.passes)] += 1;
        }
        let (kept, most) = match sample.passes {
            true => (&mut self.passing, MAX_PASSING),
            false => (&mut self.failing, MAX_FAILING),
        };
        if kept.len() < most {
            kept.push(sample.script.clone());
        }
    }
}

/// Makes some runs, and notes the statements that each executes.
fn observe<'a>(case: &Case, scripts: &'a [Script], budget: &Budget) -> Vec<Sample<'a>> {
    let (source, limit, allowance) = (&case.source, case.step_limit(), budget.allowance());
    let program = &coverage::with_probes(source);
    let task = Task {
        program,
        ..case.subject.task
    };
    let pieces: Vec<_> = scripts.chunks(RUNS_PER_PIECE).collect();
    let run = |piece: usize| {
        let budget = allowance.start();
        let mut machine = Machine::new(task, unrecorded(), Script::default().into_oracle());
        let one = |script: &'a Script| {
            let ending = rerun(&mut machine, script.clone(), 2 * limit, &budget);
            let (length, executed) = (
                machine.steps(),
                coverage::take_executed(&mut machine, source),
            );
            let passes = ending == Some(Ending::Finished);
            let is_known = passes || matches!(ending, Some(Ending::Violation(_)));
            is_known.then_some(Sample {
                script,
                passes,
                length,
                executed,
            })
        };
        pieces[piece].iter().filter_map(one).collect::<Vec<_>>()
    };
    in_parallel(pieces.len(), case.subject.jobs, run)
        .into_iter()
        .flatten()
        .collect()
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
    let own = functions.filter(|it| !it.is_model);
    for action in own.flat_map(Function::actions) {
        action.for_each_operand(|operand| all.extend(operand.constant().map(number)));
    }
    all.sort_by(f64::total_cmp);
    all.dedup();
    all
}
