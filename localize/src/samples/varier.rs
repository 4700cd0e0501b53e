//! Inputs that are close to those of a known run.

use crate::runs::number;
use fastrand::Rng;
use fpverify_cfa::{FloatOp, Indeterminate, Op, RoundingMode, Sort, Span, Value, convert, eval};
use fpverify_interpreter::{Oracle, Script, Scripted};
use rustc_hash::FxHashMap;

/// An oracle that repeats a run's inputs with some of them changed.
pub(super) struct Varier {
    pub random: Rng,
    constants: Vec<f64>,
    /// For each place that reads an input, the least and greatest that got past the assumptions.
    accepted: FxHashMap<Span, (f64, f64)>,
    parent: Vec<Value>,
    /// How likely each input is to change.
    rate: f64,
    /// If the changed inputs all move by the same amount, that amount.
    shift: Option<f64>,
    given: Vec<(Span, Value)>,
    choices: Scripted,
}

impl Varier {
    pub fn new(seed: u64, constants: Vec<f64>) -> Self {
        Self {
            random: Rng::with_seed(seed),
            constants,
            accepted: FxHashMap::default(),
            parent: Vec::new(),
            rate: 0.0,
            shift: None,
            given: Vec::new(),
            choices: Script::default().into_oracle(),
        }
    }

    pub fn start(&mut self, parent: &Script, varies: bool) {
        self.parent.clone_from(&parent.inputs);
        self.given.clear();
        let choices = parent.choices.clone();
        self.choices = Script {
            choices,
            ..Script::default()
        }
        .into_oracle();
        let few = 1.5 / self.parent.len().max(1) as f64;
        (self.rate, self.shift) = match self.random.u8(..8) {
            _ if !varies => (0.0, None),
            0 => (1.0, None),
            1 => (0.5, Some(self.nudge(1.0).round())),
            _ => (few, None),
        };
    }

    pub fn accept(&mut self) -> Vec<Value> {
        for &(span, value) in &self.given {
            let number = number(value);
            if number.is_finite() {
                let (low, high) = self.accepted.entry(span).or_insert((number, number));
                (*low, *high) = (low.min(number), high.max(number));
            }
        }
        self.given.iter().map(|&(_, value)| value).collect()
    }

    /// A step of either sign, from far below `scale` to far above.
    fn nudge(&mut self, scale: f64) -> f64 {
        (self.random.f64() - 0.5) * scale * 2f64.powi(self.random.i32(-4..12))
    }

    fn vary(&mut self, old: Value, span: Span) -> Value {
        let own = number(old);
        let (low, high) = self.accepted.get(&span).copied().unwrap_or((own, own));
        let between = |share: f64, low: f64, high: f64| low * (1.0 - share) + high * share;
        let [constant, second] =
            [0; 2].map(|_| self.constants[self.random.usize(..self.constants.len())]);
        let other = self
            .random
            .choice(&self.parent)
            .map_or(own, |&it| number(it));
        let is_float = old.sort().format().is_some();
        let fine = if is_float {
            0.0
        } else {
            self.random.i8(-1..=1).into()
        };
        let new = match self.random.u8(..10) {
            _ if let Some(shift) = self.shift => own + shift,
            // With every input changing, only those known to be allowed stand a chance.
            _ if self.rate == 1.0 && self.parent.len() > 2 => between(self.random.f64(), low, high),
            0 | 1 => between(self.random.f64(), low, high),
            2 => between(self.random.f64(), constant, second),
            3 => constant + fine,
            4 => other + fine,
            5 if is_float => -own,
            5 => other + constant * f64::from(self.random.i8(-1..=1)) + fine,
            6 => own * 2f64.powf(self.nudge(0.01)),
            7 if is_float => own + self.nudge(own * 1e-6),
            7 => own + fine,
            _ => {
                own + self.nudge(if is_float {
                    (high - low + own.abs()) / 256.0
                } else {
                    1.0
                })
            }
        };
        let mode = RoundingMode::NearestEven;
        match old.sort() {
            Sort::Float(format) => convert(new.into(), format, mode),
            sort => {
                let op = FloatOp::ToInt {
                    signed: true,
                    width: 128,
                };
                Value::new(
                    sort,
                    eval(Op::Float(op), mode, &[new.round().into()]).bits(),
                )
            }
        }
    }
}

impl Oracle for Varier {
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value> {
        let inherited = self
            .parent
            .get(self.given.len())
            .filter(|it| it.sort() == sort);
        let value = match inherited.copied() {
            Some(value) if self.random.f64() >= self.rate => value,
            old => self.vary(old.unwrap_or(Value::new(sort, 0)), span),
        };
        self.given.push((span, value));
        Some(value)
    }

    fn choice(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Option<Value> {
        self.choices.choice(sort, reason, span)
    }
}
