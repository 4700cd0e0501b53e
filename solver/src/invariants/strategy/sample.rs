//! Random loops for tests, in formats so small that rounding matters, and their simulation.

use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Format, IdVec, Op, Sort, Span, Value};
use fpverify_encoder::random::Generator;
use fpverify_encoder::{LoopSummary, LoopVariable, Term, Terms};
use std::collections::{BTreeSet, VecDeque};

/// States are explored breadth first up to this many, and beyond it along a few long runs.
const EXPLORED: usize = 150;
const LONG_RUN: usize = 700;

/// Draws the expressions of one loop.
struct Body {
    /// Its first floats are the state and the input.
    graph: Generator,
    floats: usize,
    coin: Term,
    flag: Term,
}

impl Body {
    fn value(&self, real: f64) -> Value {
        Value::nearest(real, self.graph.format)
    }

    fn constant(&mut self, size: f64) -> Term {
        let real = size * (2.0 * self.graph.rng.f64() - 1.0);
        let value = self.value(real);
        self.graph.terms.constant(value)
    }

    /// What a linear filter computes.
    fn weighted_sum(&mut self) -> Term {
        (0..self.floats).fold(self.constant(0.0), |sum, at| {
            let factors = [self.graph.made[at], self.constant(0.9)];
            let product = self.graph.float(FloatOp::Mul, &factors);
            self.graph.float(FloatOp::Add, &[sum, product])
        })
    }

    fn condition(&mut self) -> Term {
        let [a, b] = [(); 2].map(|()| self.graph.operand());
        let test = self.graph.test(a, b);
        self.graph.pick(&[self.coin, self.flag, test, test, test])
    }

    fn expression(&mut self, depth: u32) -> Term {
        if depth == 0 {
            return self.graph.operand();
        }
        let (x, y) = (self.expression(depth - 1), self.expression(depth - 1));
        match self.graph.rng.u8(..4) {
            0 => self.weighted_sum(),
            1 => {
                let condition = self.condition();
                self.graph.terms.select(condition, x, y)
            }
            _ => {
                self.graph.made.extend([x, y]);
                self.graph.arithmetic()
            }
        }
    }
}

/// A loop, and a float that each iteration computes.
pub(super) struct Sample {
    pub(super) terms: Terms,
    pub(super) summary: LoopSummary,
    observed: Term,
    /// When the input is within its range.
    is_valid: Term,
    /// The input and the coin, and the values that the simulation gives them.
    inputs: [Term; 2],
    choices: Vec<[Value; 2]>,
}

impl Sample {
    pub(super) fn random(seed: u64) -> Self {
        let formats = [
            Format::new(4, 4).unwrap(),
            Format::new(5, 7).unwrap(),
            Format::new(6, 14).unwrap(),
            Format::BINARY32,
            Format::BINARY64,
        ];
        let mut graph = Generator::new(seed, &formats);
        let sorts = [Sort::BOOL, Sort::BOOL, Sort::Int(12)];
        let [flag, coin, counter] = sorts.map(|sort| graph.terms.variable(sort));
        let (count, sort) = (graph.rng.usize(2..5), Sort::Float(graph.format));
        let floats: Vec<_> = (0..count).map(|_| graph.variable(sort)).collect();
        let mut it = Body {
            graph,
            floats: count,
            coin,
            flag,
        };

        let (&input, state) = floats.split_last().unwrap();
        let mut variables = Vec::new();
        for &current in state {
            let depth = it.graph.rng.u32(..3).max(u32::from(variables.is_empty()));
            variables.push(LoopVariable {
                current,
                initial: it.constant(2.0),
                next: it.expression(depth),
            });
        }
        variables.push(LoopVariable {
            current: flag,
            initial: it.graph.terms.truth(false),
            next: it.condition(),
        });
        let ends = [-it.graph.rng.f64(), 2.0 * it.graph.rng.f64()].map(|end| it.value(end));
        let [low, high] = ends.map(|end| it.graph.terms.constant(end));
        let [above, below] =
            [[low, input], [input, high]].map(|pair| it.graph.terms.apply(Op::FLe, &pair));
        let is_valid = it.graph.terms.and(above, below);
        let mut repeats = is_valid;
        if it.graph.rng.bool() {
            let [zero, one, last] = [0, 1, [5, 600][it.graph.rng.usize(..2)]]
                .map(|number| it.graph.terms.int(12, number));
            variables.push(LoopVariable {
                current: counter,
                initial: zero,
                next: it.graph.terms.apply(Op::Add, &[counter, one]),
            });
            let goes_on = it.graph.terms.apply(Op::SLt, &[counter, last]);
            repeats = it.graph.terms.and(repeats, goes_on);
        }
        let observed = if it.graph.rng.bool() {
            variables[0].next
        } else {
            it.expression(1)
        };
        let locals = flag..it.graph.terms.variable(Sort::BOOL);
        let summary = LoopSummary {
            span: Span::default(),
            entered: it.graph.terms.truth(true),
            repeats,
            variables,
            locals,
            suggestions: Vec::new(),
            source: Default::default(),
        };
        let choices = [ends[0], ends[1], it.value(0.0)]
            .into_iter()
            .flat_map(|value| [false, true].map(|coin| [value, coin.into()]));
        Self {
            choices: choices.collect(),
            terms: it.graph.terms,
            summary,
            observed,
            is_valid,
            inputs: [input, coin],
        }
    }

    /// The observed value of an iteration, and the next state if there is one.
    fn iterate(&self, state: &[Value], choice: [Value; 2]) -> (Value, Option<Vec<Value>>) {
        let currents = self
            .summary
            .variables
            .iter()
            .map(|variable| variable.current);
        let given: Vec<_> = currents
            .zip(state.iter().copied())
            .chain(self.inputs.into_iter().zip(choice))
            .collect();
        let values: IdVec<Term, Value> = self.terms.evaluate(|variable| {
            let term = self.terms.variables()[variable];
            given
                .iter()
                .find(|(known, _)| *known == term)
                .map_or(Value::new(self.terms.sort(term), 0), |&(_, value)| value)
        });
        let next = self
            .summary
            .variables
            .iter()
            .map(|variable| values[variable.next])
            .collect();
        (
            values[self.observed],
            values[self.summary.repeats].is_true().then_some(next),
        )
    }

    /// Reachable states, and the range of the observed values.
    pub(super) fn simulate(&self, random: &mut Rng) -> (BTreeSet<Vec<Value>>, Range) {
        let initial: Vec<_> = self
            .summary
            .variables
            .iter()
            .map(|variable| self.terms.value(variable.initial).unwrap())
            .collect();
        let (mut states, mut observed) = (
            BTreeSet::from([initial.clone()]),
            Range::empty(self.terms.sort(self.observed)),
        );
        let mut iterate = |state: &[Value], choice| {
            let (value, next) = self.iterate(state, choice);
            observed = observed.join(&value.into());
            next
        };
        let mut queue = VecDeque::from([initial.clone()]);
        while let Some(state) = queue.pop_front().filter(|_| states.len() < EXPLORED) {
            let successors = self
                .choices
                .iter()
                .filter_map(|&choice| iterate(&state, choice));
            queue.extend(successors.filter(|next| states.insert(next.clone())));
        }
        for steadiness in [2, 20, 2000].into_iter().filter(|_| !queue.is_empty()) {
            let (mut state, mut choice) = (
                initial.clone(),
                self.choices[random.usize(..self.choices.len())],
            );
            for _ in 0..LONG_RUN {
                if random.u32(..steadiness) == 0 {
                    choice = self.choices[random.usize(..self.choices.len())];
                }
                let Some(next) = iterate(&state, choice) else {
                    break;
                };
                states.insert(next.clone());
                state = next;
            }
        }
        (states, observed)
    }

    /// Failures that do happen: the observed value reaches its extremes. Then some that may not: it
    /// goes beyond them.
    pub(super) fn failures(&mut self, observed: &Range) -> [Vec<Term>; 2] {
        let ends = observed
            .float()
            .bounds()
            .map(|(low, high)| [low, high].map(|end| self.terms.constant(end)));
        let pairs = ends
            .into_iter()
            .flat_map(|[low, high]| [[self.observed, low], [high, self.observed]]);
        let pairs: Vec<_> = pairs.collect();
        [Op::FLe, Op::FLt].map(|comparison| {
            let failure = |pair: &[Term; 2]| {
                let is_out = self.terms.apply(comparison, pair);
                self.terms.and(self.is_valid, is_out)
            };
            pairs.iter().map(failure).collect()
        })
    }
}
