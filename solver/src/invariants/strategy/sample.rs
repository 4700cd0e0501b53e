//! Random loops for tests, in formats so small that rounding matters, and their simulation.

use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Format, IdVec, Op, RoundingMode, Sort, Span, Value, eval};
use fpverify_encoder::{LoopSummary, LoopVariable, Term, Terms};
use std::collections::{BTreeSet, VecDeque};

/// States are explored breadth first up to this many, and beyond it along a few long runs.
const EXPLORED: usize = 150;
const LONG_RUN: usize = 700;

struct Generator {
    random: Rng,
    terms: Terms,
    format: Format,
    mode: RoundingMode,
    /// The floats of the state, and last the input.
    floats: Vec<Term>,
    coin: Term,
    flag: Term,
}

impl Generator {
    fn value(&self, real: f64) -> Value {
        eval(
            Op::Float(FloatOp::Convert(self.format)),
            RoundingMode::NearestEven,
            &[real.into()],
        )
    }

    fn constant(&mut self, real: f64) -> Term {
        self.terms.constant(self.value(real))
    }

    fn any_constant(&mut self, size: f64) -> Term {
        let real = size * (2.0 * self.random.f64() - 1.0);
        self.constant(real)
    }

    fn float(&mut self) -> Term {
        self.floats[self.random.usize(..self.floats.len())]
    }

    fn apply(&mut self, op: FloatOp, operands: &[Term]) -> Term {
        self.terms.apply_rounded(Op::Float(op), self.mode, operands)
    }

    fn weighted_sum(&mut self) -> Term {
        self.floats
            .clone()
            .into_iter()
            .fold(self.constant(0.0), |sum, float| {
                let weight = self.any_constant(0.9);
                let product = self.apply(FloatOp::Mul, &[float, weight]);
                self.apply(FloatOp::Add, &[sum, product])
            })
    }

    fn condition(&mut self) -> Term {
        let operands = [
            self.expression(0),
            if self.random.bool() {
                self.float()
            } else {
                self.any_constant(3.0)
            },
        ];
        match self.random.u8(..5) {
            0 => self.coin,
            1 => self.flag,
            2 => self.terms.apply(Op::FLe, &operands),
            _ => self.terms.apply(Op::FLt, &operands),
        }
    }

    fn expression(&mut self, depth: u32) -> Term {
        let (a, b, constant) = (self.float(), self.float(), self.any_constant(4.0));
        if depth == 0 {
            let difference = self.apply(FloatOp::Sub, &[a, b]);
            return [a, a, difference, constant][self.random.usize(..4)];
        }
        let (x, y) = (self.expression(depth - 1), self.expression(depth - 1));
        match self.random.u8(..16) {
            0..4 => self.weighted_sum(),
            4..8 => {
                let condition = self.condition();
                self.terms.select(condition, x, y)
            }
            8 | 9 => {
                let quotient = self.apply(FloatOp::Div, &[x, constant]);
                self.apply(FloatOp::Mul, &[quotient, constant])
            }
            10 => self.apply(FloatOp::Add, &[x, y]),
            11 => self.apply(FloatOp::Mul, &[x, y]),
            12 => self.apply(FloatOp::Div, &[x, y]),
            13 => self.apply(FloatOp::Fma, &[x, constant, y]),
            14 => self.terms.apply(Op::FAbs, &[x]),
            _ => self.through_integers(x, y),
        }
    }

    fn through_integers(&mut self, x: Term, y: Term) -> Term {
        let signed = self.random.bool();
        let [x, y] = [x, y].map(|float| self.apply(FloatOp::ToInt { signed, width: 5 }, &[float]));
        let combined = self
            .terms
            .apply([Op::Add, Op::Sub, Op::Mul][self.random.usize(..3)], &[x, y]);
        let divisor = self.terms.int(5, self.random.i8(1..4));
        let quotient = self.terms.apply(Op::SDiv, &[combined, divisor]);
        let wide = self.terms.apply(
            [Op::SignExtend(8), Op::ZeroExtend(8)][self.random.usize(..2)],
            &[quotient],
        );
        let signed = self.random.bool();
        self.apply(
            FloatOp::FromInt {
                signed,
                format: self.format,
            },
            &[wide],
        )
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
        let (mut random, mut terms) = (Rng::with_seed(seed), Terms::default());
        let formats = [
            Format::new(4, 4).unwrap(),
            Format::new(5, 7).unwrap(),
            Format::new(6, 14).unwrap(),
            Format::BINARY32,
            Format::BINARY64,
        ];
        let format = formats[random.usize(..formats.len())];
        let mode = if random.bool() {
            RoundingMode::NearestEven
        } else {
            random.choice(RoundingMode::ALL).unwrap()
        };
        let (flag, coin, counter) = (
            terms.variable(Sort::BOOL),
            terms.variable(Sort::BOOL),
            terms.variable(Sort::Int(12)),
        );
        let floats: Vec<_> = (0..random.usize(2..5))
            .map(|_| terms.variable(Sort::Float(format)))
            .collect();
        let mut it = Generator {
            random,
            terms,
            format,
            mode,
            floats: floats.clone(),
            coin,
            flag,
        };

        let (&input, state) = floats.split_last().unwrap();
        let mut variables = Vec::new();
        for &current in state {
            let depth = it.random.u32(..3).max(u32::from(variables.is_empty()));
            variables.push(LoopVariable {
                current,
                initial: it.any_constant(2.0),
                next: it.expression(depth),
            });
        }
        variables.push(LoopVariable {
            current: flag,
            initial: it.terms.truth(false),
            next: it.condition(),
        });
        let ends = [-it.random.f64(), 2.0 * it.random.f64()].map(|end| it.value(end));
        let [low, high] = ends.map(|end| it.terms.constant(end));
        let [above, below] =
            [[low, input], [input, high]].map(|pair| it.terms.apply(Op::FLe, &pair));
        let is_valid = it.terms.and(above, below);
        let mut repeats = is_valid;
        if it.random.bool() {
            let [zero, one, last] =
                [0, 1, [5, 600][it.random.usize(..2)]].map(|number| it.terms.int(12, number));
            variables.push(LoopVariable {
                current: counter,
                initial: zero,
                next: it.terms.apply(Op::Add, &[counter, one]),
            });
            let goes_on = it.terms.apply(Op::SLt, &[counter, last]);
            repeats = it.terms.and(repeats, goes_on);
        }
        let observed = if it.random.bool() {
            variables[0].next
        } else {
            it.expression(1)
        };
        let locals = flag..it.terms.variable(Sort::BOOL);
        let summary = LoopSummary {
            span: Span::default(),
            entered: it.terms.truth(true),
            repeats,
            variables,
            locals,
        };
        let choices = [ends[0], ends[1], it.value(0.0)]
            .into_iter()
            .flat_map(|value| [false, true].map(|coin| [value, coin.into()]));
        Self {
            choices: choices.collect(),
            terms: it.terms,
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
