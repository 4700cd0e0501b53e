//! Running the iterations of a summary on numbers, to see what to guess.

use crate::invariants::invariant::{State, with_implied_ranges};
use crate::tuning::invariants::{MAX_TERMS, MAX_TRANSIENT};
use fastrand::Rng;
use fpverify_cfa::axis::Axis;
use fpverify_cfa::range::Range;
use fpverify_cfa::sample::{self, Style};
use fpverify_cfa::{IdVec, Value};
use fpverify_domains::Propagator;
use fpverify_encoder::{LoopSummary, LoopVariable, Term, Terms, VariableId};
use rustc_hash::FxHashMap;

/// The values of all that an iteration reads.
pub(super) type Inputs = IdVec<VariableId, Value>;

/// One iteration, in a graph of its own.
pub(super) struct Simulation {
    terms: Terms,
    variables: Vec<LoopVariable>,
    /// The values of each variable of the graph with which the loop may repeat.
    axes: IdVec<VariableId, Axis>,
    random: Rng,
}

impl Simulation {
    pub(super) fn new(terms: &mut Terms, summary: &LoopSummary, known: &State) -> Self {
        let mut roots = vec![with_implied_ranges(terms, summary.repeats)];
        roots.extend(
            summary
                .variables
                .iter()
                .flat_map(|it| [it.current, it.initial, it.next]),
        );
        let (terms, roots, _) = terms.slice(&roots);
        let variable = |it: &[Term]| LoopVariable {
            current: it[0],
            initial: it[1],
            next: it[2],
        };
        let variables: Vec<_> = roots[1..].chunks(3).map(variable).collect();
        let mut ranges = Propagator::new(&terms, &roots);
        let state = variables
            .iter()
            .map(|it| it.current)
            .zip(known.iter().copied());
        let mut given = state.chain([(roots[0], Range::truth(true))]);
        let is_possible = given.all(|(term, range)| ranges.assume(term, &range).is_ok())
            && ranges.propagate().is_ok();
        let axis = |&term: &Term| {
            Axis::new(&if is_possible {
                *ranges.range(term)
            } else {
                Range::full(terms.sort(term))
            })
        };
        let axes = terms.variables().iter().map(axis).collect();
        Self {
            terms,
            variables,
            axes,
            random: Rng::with_seed(0),
        }
    }

    pub(super) fn draw(&mut self, style: Style) -> Inputs {
        let value = |axis: &Axis| axis.value(sample::draw(axis, style, &mut self.random));
        self.axes.iter().map(value).collect()
    }

    pub(super) fn initial(&self, inputs: &Inputs) -> Vec<Value> {
        let values = self.terms.evaluate(|variable| inputs[variable]);
        self.variables.iter().map(|it| values[it.initial]).collect()
    }

    /// The state that follows from some inputs, with other values for some of the loop's variables.
    pub(super) fn next(
        &self,
        inputs: &Inputs,
        state: impl IntoIterator<Item = (usize, Value)>,
    ) -> Vec<Value> {
        let state: FxHashMap<_, _> = state
            .into_iter()
            .map(|(at, value)| (self.variables[at].current, value))
            .collect();
        let own = |variable| state.get(&self.terms.variables()[variable]).copied();
        let values = self
            .terms
            .evaluate(|variable| own(variable).unwrap_or(inputs[variable]));
        self.variables.iter().map(|it| values[it.next]).collect()
    }

    /// The states of a run in which the inputs stay the same.
    pub(super) fn run(&mut self, iterations: usize) -> Vec<Vec<Value>> {
        let inputs = self.draw(Style::ByValue);
        let next = |state: &Vec<Value>| Some(self.next(&inputs, state.iter().copied().enumerate()));
        std::iter::successors(Some(self.initial(&inputs)), next)
            .take(iterations)
            .collect()
    }
}

/// The floats of a loop that start from constants and depend on no input, such as the covariance
/// of a Kalman filter, go through the same values on every run.
pub(in crate::invariants) struct Transient {
    /// Their positions among the loop's variables.
    pub variables: Vec<usize>,
    /// The iterations before their values come round again.
    pub length: u64,
    /// The length of the cycle that they are in then.
    pub period: u64,
}

/// None if there are no such floats, or they take too long to settle.
pub(in crate::invariants) fn transient(terms: &Terms, summary: &LoopSummary) -> Option<Transient> {
    let all = &summary.variables;
    let starts_fixed = |&at: &usize| {
        terms
            .value(all[at].initial)
            .is_some_and(|it| it.sort().format().is_some())
    };
    let mut reads: Vec<_> = (0..all.len())
        .filter(starts_fixed)
        .map(|at| (at, terms.variables_of(all[at].next)))
        .collect();
    loop {
        let currents: Vec<_> = reads.iter().map(|&(at, _)| all[at].current).collect();
        reads.retain(|(_, read)| read.iter().all(|it| currents.contains(it)));
        if reads.len() == currents.len() {
            break;
        }
    }
    let variables: Vec<_> = reads.into_iter().map(|(at, _)| at).collect();
    let roots: Vec<_> = variables
        .iter()
        .flat_map(|&at| [all[at].current, all[at].next])
        .collect();
    let (graph, roots, _) = terms.slice(&roots);
    let mut state: Vec<_> = variables
        .iter()
        .filter_map(|&at| terms.value(all[at].initial))
        .collect();
    let mut seen = FxHashMap::default();
    let longest = MAX_TRANSIENT.min(10 * MAX_TERMS / graph.ids().len()) as u64;
    for now in 0..if variables.is_empty() { 0 } else { longest } {
        if let Some(length) = seen.insert(state.clone(), now) {
            return Some(Transient {
                variables,
                length,
                period: now - length,
            });
        }
        let place = |variable| {
            roots
                .chunks(2)
                .position(|it| it[0] == graph.variables()[variable])
        };
        let values =
            graph.evaluate(|variable| state[place(variable).expect("only the state is read")]);
        state = roots.chunks(2).map(|it| values[it[1]]).collect();
    }
    None
}
