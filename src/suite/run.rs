//! Runs a program on all its tests.

use fpverify_cfa::work::{Budget, in_parallel};
use fpverify_cfa::{Indeterminate, Sort, Span, Task, Value};
use fpverify_interpreter::{
    Ending, Machine, Obstacle, Oracle, Script, Setup, Violation, user_span,
};
use fpverify_solver::{Unknown, Verdict};

/// The instructions that each test gets at first, and the factor on that for those that need more.
const FIRST_STEPS: u64 = 1 << 25;
const GROWTH: u64 = 16;
/// The instructions between two looks at the budget.
const SLICE: u64 = 1 << 16;
/// How many tests in a row one machine runs. It decodes the program once.
const TESTS_PER_PIECE: usize = 16;

/// Gives a run its test. It stops one that needs more, and so is not decided by the test.
pub(super) struct Feed<'a> {
    inputs: std::slice::Iter<'a, Value>,
    refusal: Option<(&'static str, Span)>,
    /// The first use of a value that C leaves undefined.
    guess: Option<Span>,
}

impl<'a> Feed<'a> {
    pub fn new(test: &'a Script) -> Self {
        Self {
            inputs: test.inputs.iter(),
            refusal: None,
            guess: None,
        }
    }
}

impl Oracle for Feed<'_> {
    fn input(&mut self, _: Sort, span: Span) -> Option<Value> {
        let value = self.inputs.next().copied();
        self.refusal = value
            .is_none()
            .then_some(("an input that a test cannot give", span));
        value
    }

    fn choice(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Option<Value> {
        use Indeterminate::*;
        if matches!(
            reason,
            Uninitialized | BadCast | BadShift | MissingReturn | Text
        ) {
            self.guess.get_or_insert(span);
        }
        Some(Value::new(sort, 0))
    }
}

enum Outcome {
    Passed,
    /// After so many instructions.
    Failed(u64, Box<Violation>),
    Undecided(Unknown),
    Unfinished,
}

/// What the tests come to.
pub(super) struct Tally {
    /// If any fails, it is about the one that does so soonest.
    pub verdict: Verdict,
    /// The position of the test that the verdict is about.
    pub test: Option<usize>,
    pub passed: usize,
    pub failed: usize,
}

pub(super) fn run_all(task: Task, tests: &[Script], jobs: usize, budget: &Budget) -> Tally {
    let mut outcomes: Vec<_> = tests.iter().map(|_| Outcome::Unfinished).collect();
    let failure = |outcome: &Outcome| match outcome {
        Outcome::Failed(steps, _) => Some(*steps),
        _ => None,
    };
    // A test that runs for ever must not hide the failure of another.
    for steps in std::iter::successors(Some(FIRST_STEPS), |steps| steps.checked_mul(GROWTH)) {
        let is_open = |&at: &usize| matches!(outcomes[at], Outcome::Unfinished);
        let open: Vec<_> = (0..tests.len()).filter(is_open).collect();
        if open.is_empty() || budget.is_spent() || outcomes.iter().any(|it| failure(it).is_some()) {
            break;
        }
        let size = if steps == FIRST_STEPS {
            TESTS_PER_PIECE
        } else {
            1
        };
        let (pieces, allowance): (Vec<_>, _) = (open.chunks(size).collect(), budget.allowance());
        let results = in_parallel(pieces.len(), jobs, |piece| {
            let (budget, first) = (allowance.start(), &tests[pieces[piece][0]]);
            let mut machine = Machine::new(task, Setup::default(), Feed::new(first));
            let one = |&at: &usize| {
                *machine.oracle_mut() = Feed::new(&tests[at]);
                machine.restart();
                run(task, &mut machine, steps, &budget)
            };
            pieces[piece].iter().map(one).collect::<Vec<_>>()
        });
        for (&at, outcome) in open.iter().zip(results.into_iter().flatten()) {
            outcomes[at] = outcome;
        }
    }
    let has_passed = |outcome: &Outcome| matches!(outcome, Outcome::Passed);
    let failures = outcomes
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((failure(it)?, at)));
    let (failed, soonest) = (failures.clone().count(), failures.min());
    let test = soonest
        .map(|it| it.1)
        .or(outcomes.iter().position(|it| !has_passed(it)));
    let passed = outcomes.iter().filter(|it| has_passed(it)).count();
    let verdict = match test.map(|at| outcomes.swap_remove(at)) {
        None | Some(Outcome::Passed) => Verdict::Safe,
        Some(Outcome::Failed(_, run)) => Verdict::Unsafe(run),
        Some(Outcome::Undecided(why)) => Verdict::Unknown(why),
        Some(Outcome::Unfinished) if budget.is_overdue() => Verdict::Unknown(Unknown::OutOfTime),
        Some(Outcome::Unfinished) => Verdict::Unknown(Unknown::OutOfWork),
    };
    Tally {
        verdict,
        test,
        passed,
        failed,
    }
}

fn run(task: Task, machine: &mut Machine<Feed>, steps: u64, budget: &Budget) -> Outcome {
    let unsupported = |what: &str, span| {
        Outcome::Undecided(Unknown::Obstacle(Obstacle::Unsupported(what.into()), span))
    };
    while machine.steps() < steps && !budget.is_spent() {
        let ending = machine.run(SLICE);
        let Feed { refusal, guess, .. } = *machine.oracle_mut();
        return match (ending, refusal, guess) {
            (Some(Ending::Violation(run)), ..) => Outcome::Failed(machine.steps(), Box::new(run)),
            (Some(Ending::Finished), _, None) => Outcome::Passed,
            (Some(Ending::Finished), _, Some(span)) => unsupported(
                "a test that passes by a value which C leaves undefined",
                span,
            ),
            (Some(Ending::AssumptionFailed(span)), ..) => {
                unsupported("a test that breaks this assumption", span)
            }
            (Some(Ending::Stuck(stuck)), ..) => {
                let span = user_span(task.program, &stuck.stack, stuck.span);
                Outcome::Undecided(Unknown::Obstacle(stuck.obstacle, span))
            }
            (Some(Ending::Endless), ..) => {
                let entry = task.program.functions[task.entry].span;
                unsupported(
                    "a test that never ends",
                    machine.position().unwrap_or(entry),
                )
            }
            (None, Some((what, span)), _) => unsupported(what, machine.position().unwrap_or(span)),
            (None, None, _) => continue,
        };
    }
    Outcome::Unfinished
}
