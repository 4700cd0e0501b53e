//! Inputs that are close to those of a known run.

use crate::runs::number;
use fastrand::Rng;
use fpverify_cfa::axis::{Axis, key};
use fpverify_cfa::sample::{Space, Style};
use fpverify_cfa::{FloatOp, Indeterminate, Op, RoundingMode, Sort, Span, Value, convert, eval};
use fpverify_interpreter::{Oracle, Script, Scripted};
use rustc_hash::FxHashMap;

/// An oracle that repeats a run's inputs with some of them changed.
pub(super) struct Varier {
    pub random: Rng,
    space: Space,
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
        let constants: Vec<_> = constants.into_iter().map(Value::from).collect();
        Self {
            random: Rng::with_seed(seed),
            space: Space::new(Vec::new(), constants.clone(), constants),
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

    /// Draws a value afresh: within what was accepted, or at a constant or another input.
    fn draw(&mut self, sort: Sort, accepted: (f64, f64), style: Style) -> f64 {
        let whole = Axis::of_input(sort, true, None);
        let [low, high] = [accepted.0, accepted.1].map(|end| whole.clamp(whole.nearest(end)));
        let own = if style == Style::ByValue {
            Axis::between(sort, low, high)
        } else {
            whole
        };
        let other = self
            .random
            .choice(&self.parent)
            .copied()
            .unwrap_or(Value::new(sort, 0));
        self.space.axes = vec![Axis::of_input(other.sort(), true, None), own];
        own.real(
            self.space
                .draw(1, style, &[key(other, true)], &mut self.random),
        )
    }

    fn vary(&mut self, old: Value, span: Span) -> Value {
        let (own, sort) = (number(old), old.sort());
        let accepted = self.accepted.get(&span).copied().unwrap_or((own, own));
        let is_float = sort.format().is_some();
        let new = match self.random.u8(..10) {
            _ if let Some(shift) = self.shift => own + shift,
            // With every input changing, only those known to be allowed stand a chance.
            _ if self.rate == 1.0 && self.parent.len() > 2 => {
                self.draw(sort, accepted, Style::ByValue)
            }
            0 | 1 => self.draw(sort, accepted, Style::ByValue),
            2 => {
                let [a, b] = [0; 2].map(|_| self.draw(sort, accepted, Style::Constant));
                self.draw(sort, (a.min(b), a.max(b)), Style::ByValue)
            }
            3 => self.draw(sort, accepted, Style::Constant),
            4 => self.draw(sort, accepted, Style::Echo),
            5 if is_float => -own,
            5 => {
                let sign = f64::from(self.random.i8(-1..=1));
                self.draw(sort, accepted, Style::Echo)
                    + sign * self.draw(sort, accepted, Style::Constant)
            }
            6 => own * 2f64.powf(self.nudge(0.01)),
            7 if is_float => own + self.nudge(own * 1e-6),
            7 => own + f64::from(self.random.i8(-1..=1)),
            _ if is_float => own + self.nudge((accepted.1 - accepted.0 + own.abs()) / 256.0),
            _ => own + self.nudge(1.0),
        };
        let mode = RoundingMode::NearestEven;
        match sort {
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
