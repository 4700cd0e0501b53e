//! Runs a program again on variations of a failing run's inputs.

use super::tuning;
use crate::prepare::Prepared;
use fpverify_cfa::axis::Axis;
use fpverify_cfa::work::charge;
use fpverify_cfa::{Indeterminate, RoundingMode, Site, Sites, Sort, Span, Value};
use fpverify_interpreter::{
    ChoiceMade, Ending, InputRead, Machine, Oracle, Script, Scripted, Setup, Violation,
};
use fpverify_solver::Budget;
use std::collections::{BTreeSet, HashMap};

/// A new value for the input at a position.
pub(super) type Change = (usize, Value);

/// Gives a number to try for an input, from its position and the ends of its range.
pub(super) type Probe = fn(usize, (f64, f64)) -> f64;

/// How a variation ends.
pub(super) enum Outcome {
    /// In the same failure, no later, and on no new grounds.
    Fails(Box<Violation>),
    /// Without failing, or it has used up the inputs.
    Passes,
    /// In some other way, which shows nothing.
    Other,
}

/// Follows a script, and pauses the run at its end.
struct Bounded {
    script: Scripted,
    left: usize,
    is_exhausted: bool,
}

impl Bounded {
    fn new(script: Script) -> Self {
        Self {
            left: script.inputs.len(),
            script: script.into_oracle(),
            is_exhausted: false,
        }
    }
}

impl Oracle for Bounded {
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value> {
        self.is_exhausted = self.left == 0;
        self.left = self.left.checked_sub(1)?;
        self.script.input(sort, span)
    }

    fn choice(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Option<Value> {
        self.script.choice(sort, reason, span)
    }
}

pub(super) struct Trials<'a> {
    /// The simplest failing run so far.
    pub run: Violation,
    prepared: &'a Prepared,
    bounds: HashMap<&'a str, [Value; 2]>,
    machine: Machine<'a, Bounded>,
    max_steps: u64,
}

impl<'a> Trials<'a> {
    /// None if the run cannot be followed within the budget. If it goes past other failures, only
    /// `own` sites are watched.
    pub fn new(
        prepared: &'a Prepared,
        run: &Violation,
        rounding: RoundingMode,
        own: &'a BTreeSet<Site>,
        budget: &Budget,
    ) -> Option<Self> {
        let follow = |sites| {
            let mut machine = Machine::new(
                prepared.task(rounding, sites),
                Setup::default(),
                Bounded::new(run.script()),
            );
            while !budget.is_spent() && !machine.oracle_mut().is_exhausted {
                match machine.run(tuning::SPARE_STEPS) {
                    Some(Ending::Violation(again)) if again.site == run.site => {
                        return Some(machine);
                    }
                    Some(_) => break,
                    None => {}
                }
            }
            None
        };
        let machine = (!run.inputs.is_empty())
            .then(|| follow(Sites::ALL).or_else(|| follow(Sites::Only(own))))??;
        let bounds = prepared
            .entry
            .bounds
            .iter()
            .map(|(name, ends)| (&**name, *ends));
        Some(Self {
            run: run.clone(),
            prepared,
            bounds: bounds.collect(),
            max_steps: machine.steps() * tuning::STEP_FACTOR + tuning::SPARE_STEPS,
            machine,
        })
    }

    pub fn is_signed(&self, input: &InputRead) -> bool {
        self.prepared.program.types.is_signed(input.ty)
    }

    /// The numbers that an input can be, as far as its range tells.
    pub fn axis(&self, input: &InputRead) -> Axis {
        Axis::of_input(
            input.value.sort(),
            self.is_signed(input),
            self.bounds.get(&*input.name).copied(),
        )
    }

    /// The value of the input at a position that is nearest to a number.
    pub fn near(&self, at: usize, number: f64) -> Option<Change> {
        let axis = self.axis(self.run.inputs.get(at)?);
        Some((at, axis.value(axis.clamp(axis.nearest(number)))))
    }

    /// The input at a position, as a number.
    pub fn number(&self, at: usize) -> f64 {
        let input = &self.run.inputs[at];
        match input.value.sort() {
            Sort::Float(_) => fpverify_cfa::axis::real(input.value),
            _ if self.is_signed(input) => input.value.signed() as f64,
            _ => input.value.bits() as f64,
        }
    }

    pub fn is_same(&self, (at, value): Change) -> bool {
        self.run.inputs[at].value == value
    }

    pub fn is_simplest(&self, at: usize) -> bool {
        self.near(at, 0.0).is_none_or(|zero| self.is_same(zero))
    }

    pub fn attempt(&mut self, changes: &[Change]) -> Outcome {
        let mut varied = self.run.script();
        charge(tuning::PER_INPUT * varied.inputs.len() as u64);
        changes
            .iter()
            .for_each(|&(at, value)| varied.inputs[at] = value);
        *self.machine.oracle_mut() = Bounded::new(varied);
        self.machine.restart();
        let ending = self.machine.run(self.max_steps);
        let is_known =
            |new: &ChoiceMade| self.run.choices.iter().any(|old| old.reason == new.reason);
        match ending {
            Some(Ending::Violation(run))
                if run.site == self.run.site
                    && run.call <= self.run.call
                    && run.saw_address <= self.run.saw_address
                    && run.choices.iter().all(is_known) =>
            {
                Outcome::Fails(Box::new(run))
            }
            Some(Ending::Finished | Ending::Endless) => Outcome::Passes,
            None if self.machine.oracle_mut().is_exhausted => Outcome::Passes,
            _ => Outcome::Other,
        }
    }

    /// Gives the inputs at some positions the values nearest to a number, if they fail too.
    pub fn adopt(&mut self, positions: &[usize], number: f64) -> bool {
        let changes: Vec<_> = positions
            .iter()
            .filter_map(|&at| self.near(at, number))
            .collect();
        if changes.iter().all(|&change| self.is_same(change)) {
            return true;
        }
        match self.attempt(&changes) {
            Outcome::Fails(run) => self.run = *run,
            _ => return false,
        }
        true
    }
}
