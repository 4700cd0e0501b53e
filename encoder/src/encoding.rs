//! What symbolic execution produces.

use crate::guard::{Guard, Guards};
use crate::{Term, Terms, VariableId};
use fpverify_cfa::range::Range;
use fpverify_cfa::{IdVec, RegisterId, Site, Sort, Span, Value, define_id};
use rustc_hash::FxHashMap;

/// The runs of a task, as terms over its inputs and choices.
#[derive(Clone, Debug)]
pub struct Encoding {
    /// Every term.
    pub terms: Terms,
    /// The ways in which a run can fail or leave what is encoded. If none can happen, the task is
    /// safe. A run's first failure is exact; after a violation, later ones may be spurious.
    pub failures: Vec<Failure>,
    /// The loops that stand for any number of iterations, inner ones first.
    pub loops: Vec<LoopSummary>,
    /// The large arrays that a summary does not follow element by element.
    pub pools: IdVec<PoolId, Pool>,
    /// All that they hold.
    pub deposits: Vec<Deposit>,
    /// The place that first asked for each term.
    pub origins: IdVec<Term, Span>,
    /// For a place that reads an input, the values that got past the assumptions after it. This
    /// is a hint for testing, and proves nothing.
    pub likely_inputs: FxHashMap<Span, Range>,
    /// Whether some loop has more iterations on one path than on another.
    pub has_varying_loop: bool,
    /// The instructions that were executed, over all paths.
    pub steps: u64,
    /// The values of the registers that [`TwoRuns`](crate::TwoRuns) watches, in the order of execution.
    pub sightings: Vec<Sighting>,
    pub(crate) guards: Guards,
    pub(crate) readings: Vec<Reading>,
}

/// A value that a watched register gets.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// The register.
    pub register: RegisterId,
    /// When it gets it.
    pub condition: Term,
    /// The value.
    pub value: Term,
}

/// One way in which a run can fail.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What happens.
    pub kind: FailureKind,
    /// Where the user sees it.
    pub span: Span,
    /// When it happens.
    pub condition: Term,
    /// The last conjunct of that: the failed check, or the branch that leads to it.
    pub cause: Term,
    pub(crate) guard: Guard,
}

/// What happens at a [`Failure`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// A check that the verdict is about fails.
    Violation(Site),
    /// A check fails that the verdict is not about, but after which nothing can be said.
    Doubt(Site),
    /// The named construct is reached, which has no encoding.
    Unsupported(String),
    /// A loop or a recursion goes on beyond its bound: an unwinding assertion fails.
    Unwound,
}

/// A loop from some iteration on. The terms of its body, of the failures in it and of all that
/// follows it are over the `current` variables, which are the state at the start of any one
/// iteration. They are free, and a proof must say which states can occur.
#[derive(Clone, Debug)]
pub struct LoopSummary {
    /// The loop.
    pub span: Span,
    /// When the first of these iterations starts.
    pub entered: Term,
    /// When the current iteration is followed by another. It implies `entered`.
    pub repeats: Term,
    /// What the iterations change.
    pub variables: Vec<LoopVariable>,
    /// The terms made for the iteration. Every variable that can differ from one iteration to the
    /// next is among them.
    pub locals: std::ops::Range<Term>,
    /// Truth values that the user thinks to be invariants.
    pub suggestions: Vec<Term>,
    /// How the loop and its variables are written. No proof depends on it.
    pub source: LoopSource,
}

/// What it takes to write an invariant as C.
#[derive(Clone, Debug, Default)]
pub struct LoopSource {
    /// The jump back to the head. That of a `while` or a `for` starts at the keyword.
    pub statement: Span,
    /// How many iterations come before those that the summary stands for.
    pub unwound: u64,
    /// The names of those `current` variables that have one.
    pub names: FxHashMap<Term, Name>,
}

/// A scalar of the program.
#[derive(Clone, Debug)]
pub struct Name {
    /// A C expression for it, such as `filter->past[2]`.
    pub text: String,
    /// Whether its type has a sign.
    pub is_signed: bool,
    /// Its values whenever the head of the loop is reached outside the summary. None if some such
    /// times are not known, or if the text may mean something else there.
    pub elsewhere: Option<Range>,
}

/// A scalar that a loop changes.
#[derive(Clone, Copy, Debug)]
pub struct LoopVariable {
    /// A free variable: the value when the current iteration starts.
    pub current: Term,
    /// The value when the loop is entered.
    pub initial: Term,
    /// The value when the next iteration starts.
    pub next: Term,
}

define_id!(
    /// A [`Pool`] of an encoding.
    pub PoolId
);

/// An array of which only the values are known, and not their places.
#[derive(Clone, Debug)]
pub struct Pool {
    /// The sort of its elements.
    pub sort: Sort,
    /// Free variables for what is read from it. Each is the value of some earlier [`Deposit`], in
    /// any iteration, and a proof must say which values those can be.
    pub elements: Vec<Term>,
}

/// A value that goes into a [`Pool`].
#[derive(Clone, Copy, Debug)]
pub struct Deposit {
    /// The pool.
    pub pool: PoolId,
    /// When it does.
    pub condition: Term,
    /// The value.
    pub value: Term,
}

/// A value that a run takes from outside, in the order of execution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) condition: Term,
    pub(crate) value: Term,
    /// The instruction that makes a choice; none for an input.
    pub(crate) choice: Option<Span>,
}

/// What one run reads, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Readings {
    /// Its inputs.
    pub inputs: Vec<Value>,
    /// Its arbitrary values, each with the instruction that asks for it.
    pub choices: Vec<(Span, Value)>,
}

impl Encoding {
    /// The condition that one of the selected failures happens.
    pub fn goal(&mut self, selected: impl Fn(&Failure) -> bool) -> Term {
        let guards: Vec<_> = self
            .failures
            .iter()
            .filter(|f| selected(f))
            .map(|f| f.guard)
            .collect();
        self.guards.any(&mut self.terms, &guards)
    }

    /// The value of every term when some variables have these values and the rest are zero.
    pub fn evaluate(&self, model: &FxHashMap<VariableId, Value>) -> IdVec<Term, Value> {
        let zero = |variable| Value::new(self.terms.sort(self.terms.variables()[variable]), 0);
        self.terms
            .evaluate(|variable| model.get(&variable).copied().unwrap_or(zero(variable)))
    }

    /// What the run reads in which the terms have these values.
    pub fn readings(&self, values: &IdVec<Term, Value>) -> Readings {
        let mut readings = Readings::default();
        for reading in self
            .readings
            .iter()
            .filter(|reading| values[reading.condition].is_true())
        {
            match reading.choice {
                Some(span) => readings.choices.push((span, values[reading.value])),
                None => readings.inputs.push(values[reading.value]),
            }
        }
        readings
    }
}
