//! Measures formulas at some values of their leaves.

use super::term::Term;
use crate::runs::number;
use crate::tuning::{
    EVALUATION_WORK, FORMULA_PRECISION, HARMFUL_ULPS, HARMLESS_ULPS, MIRROR_SLACK, MIRRORED_SHARE,
};
use fpverify_cfa::work::{Budget, charge};
use fpverify_cfa::{Format, RoundingMode, Value, convert, eval};
use fpverify_interpreter::exact::{Answer, Calculator, Real};

const NEAREST: RoundingMode = RoundingMode::NearestEven;

#[derive(Clone)]
struct Sample {
    leaves: Vec<Value>,
    /// The float nearest to the true result.
    right: Value,
    /// The loss that is not held against a formula here.
    allowance: f64,
}

pub(super) struct Samples {
    format: Format,
    all: Vec<Sample>,
}

impl Samples {
    /// The points at which a term is defined. Some come again with one sign changed: other callers
    /// may pass those, so a formula should not be much worse there than the original.
    pub fn new(term: &Term, format: Format, points: &[Vec<Value>], budget: &Budget) -> Self {
        let mut samples = Self {
            format,
            all: Vec::new(),
        };
        for (at, point) in points.iter().enumerate().take_while(|_| !budget.is_spent()) {
            samples.all.extend(samples.sample(term, point.clone()));
            if at % MIRRORED_SHARE == 0 {
                let (mut point, leaf) = (point.clone(), at / MIRRORED_SHARE % point.len());
                point[leaf] = point[leaf].negated();
                if let Some(sample) = samples.sample(term, point) {
                    let allowance = samples.loss(term, &sample) + MIRROR_SLACK;
                    samples.all.push(Sample {
                        allowance,
                        ..sample
                    });
                }
            }
        }
        samples
    }

    fn sample(&self, term: &Term, leaves: Vec<Value>) -> Option<Sample> {
        let right = exact(term, &leaves)?.round(self.format, NEAREST);
        let sample = Sample {
            leaves,
            right,
            allowance: 0.0,
        };
        Real::of(right).is_finite().then_some(sample)
    }

    /// At most so many of them, evenly spread.
    pub fn thinned(&self, most: usize) -> Self {
        let kept = most.min(self.all.len());
        let all = (0..kept).map(|at| self.all[at * self.all.len() / kept].clone());
        Self {
            format: self.format,
            all: all.collect(),
        }
    }

    fn computed(&self, term: &Term, leaves: &[Value]) -> Value {
        match term {
            Term::Number(bits) => convert(f64::from_bits(*bits).into(), self.format, NEAREST),
            Term::Leaf(at) => leaves[*at],
            Term::Apply(operator, operands) => {
                let mut values = [self.computed(&operands[0], leaves); 2];
                if let Some(second) = operands.get(1) {
                    values[1] = self.computed(second, leaves);
                }
                eval(operator.op(), NEAREST, &values[..operands.len()])
            }
        }
    }

    /// Roughly, the bits of the result that are wrong.
    fn loss(&self, term: &Term, sample: &Sample) -> f64 {
        let value = self.computed(term, &sample.leaves);
        let floats = match Value::infinity(self.format).ordinal() {
            _ if value.is_nan() => f64::INFINITY,
            end if value.ordinal() == end || value.ordinal() == !end => f64::INFINITY,
            _ => value.ordinal().abs_diff(sample.right.ordinal()) as f64,
        };
        let bits = (floats / HARMLESS_ULPS)
            .log2()
            .clamp(0.0, self.format.width().into());
        // The worst error is what counts, so a few large ones must outweigh many small ones.
        let surcharge = if floats > HARMFUL_ULPS { 4.0 } else { 0.0 };
        (bits + surcharge - sample.allowance).max(0.0)
    }

    /// Each sample's part of the mean loss.
    pub fn losses(&self, term: &Term) -> Vec<f64> {
        charge(EVALUATION_WORK * (term.size() * self.all.len()) as u64);
        let part = |sample| self.loss(term, sample) / self.all.len() as f64;
        self.all.iter().map(part).collect()
    }

    pub fn values(&self, term: &Term) -> Vec<f64> {
        let value = |sample: &Sample| number(self.computed(term, &sample.leaves));
        self.all.iter().map(value).collect()
    }
}

/// The true value, unless a cancellation leaves nothing of it.
pub(super) fn exact(term: &Term, leaves: &[Value]) -> Option<Real> {
    fn of(term: &Term, leaves: &[Value], calculator: &mut Calculator) -> Option<Real> {
        let (operator, operands) = match term {
            Term::Number(bits) => return Some(Real::of(f64::from_bits(*bits).into())),
            Term::Leaf(at) => return Some(Real::of(leaves[*at])),
            Term::Apply(operator, operands) => (operator, operands.iter()),
        };
        let reals: Option<Vec<_>> = operands.map(|it| of(it, leaves, calculator)).collect();
        match calculator.apply(operator.op(), NEAREST, &[], &reals?)? {
            Answer::Real(real) => Some(real),
            Answer::Value(_) => None,
        }
    }
    let mut calculator = Calculator::new(FORMULA_PRECISION);
    of(term, leaves, &mut calculator).filter(|_| !calculator.has_guessed())
}
