//! What a localization finds.

use crate::trace::{Step, StepId, Trace};
use crate::{ExactValues, Perturbations, Repair};
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{IdVec, Span};

/// What kind of fault leads to a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    /// The program is right in exact arithmetic.
    Rounding,
    /// A value overflows, underflows or does not fit.
    Range,
    /// The program is wrong in exact arithmetic too.
    #[default]
    Logic,
}

impl Cause {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rounding => "rounding",
            Self::Range => "range",
            Self::Logic => "logic",
        }
    }
}

/// The suspects of a failure, and the evidence.
#[derive(Clone, Debug, Default)]
pub struct Localization {
    /// The suspects, the likeliest first.
    pub faults: Vec<Fault>,
    /// The kind of fault.
    pub cause: Cause,
    /// The steps that matter, each followed by its error invariant.
    pub abstract_trace: Vec<Stretch>,
    /// Minimal sets of statements that together force the failure.
    pub cores: Vec<Vec<Span>>,
    /// Minimal sets of statements whose change avoids it, the smallest first.
    pub correction_sets: Vec<Vec<Span>>,
    /// Minimal sets of operations which, done exactly, remove it.
    pub exact_sets: Vec<Vec<Span>>,
    /// How many failing runs the ranking rests on.
    pub failing_runs: usize,
    /// How many passing ones.
    pub passing_runs: usize,
    /// Whether the time ran out.
    pub out_of_time: bool,
    /// The counterexample's run.
    pub run: Run,
}

/// A statement that may be to blame.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The higher, the likelier.
    pub score: f64,
    /// Its expressions, all on one line, the most telling first.
    pub places: Vec<Span>,
    /// What happens there, in numbers.
    pub story: Vec<String>,
    /// Why it ranks where it does.
    pub reasons: Vec<String>,
    /// Whether stochastic rounding bears it out; none where that has nothing to say.
    pub confirmed: Option<bool>,
    /// What stochastic rounding showed.
    pub perturbations: Option<Perturbations>,
    /// An edit that removes the failure.
    pub repair: Option<Repair>,
}

/// Some statements of the failing run, and what holds after them.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The statements, each once.
    pub statements: Vec<Span>,
    /// How many times they run here in all.
    pub steps: usize,
    /// A C condition that holds after them, and with which the rest of the run fails.
    pub invariant: String,
    /// How many of the following steps can be ignored, because it holds again after them.
    pub irrelevant_steps: usize,
}

/// A trace, with what has been worked out about its steps.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The steps.
    pub trace: Trace,
    /// Their exact values.
    pub exact: ExactValues,
    /// Whether the failure depends on each.
    pub is_relevant: IdVec<StepId, bool>,
    pub(crate) statements: IdVec<StatementId, Span>,
}

impl Run {
    /// The statement that a step is part of, unless it is in generated code.
    pub fn statement(&self, step: &Step) -> Option<Span> {
        step.statement.map(|id| self.statements[id])
    }
}
