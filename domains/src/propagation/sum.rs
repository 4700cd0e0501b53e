//! Long weighted sums, such as a neuron or a filter tap line, as single steps.

use crate::tuning::MIN_PARTS;
use fpverify_cfa::range::{Range, forward};
use fpverify_cfa::{FloatOp, Format, IdVec, Op, RoundingMode, Sort, Value};
use fpverify_encoder::{Node, Term, Terms};
use std::ops::{Add, Mul};

/// Bounds on the terms as reals, zeros keeping their signs; NaN where a term may not be finite.
pub type Reals = IdVec<Term, [f64; 2]>;

/// Products of terms and constants, added from left to right in binary32 or binary64 at nearest.
#[derive(Clone, Debug)]
pub struct Sum {
    format: Format,
    weights: Vec<f64>,
    pub(super) terms: Vec<Term>,
}

/// What a [`Sum`] of finite terms computes, if nothing in it overflows.
#[derive(Clone, Copy)]
pub struct Extent {
    low: f64,
    high: f64,
    /// How far the computed sum can be from the exact one.
    pub error: f64,
}

impl Sum {
    /// The sum that ends in `last`, through partial sums that nothing else uses.
    pub fn ending_in(terms: &Terms, uses: &IdVec<Term, u32>, last: Term) -> Option<Self> {
        let format = terms
            .sort(last)
            .format()
            .filter(|&f| f == Format::BINARY32 || f == Format::BINARY64)?;
        let operation = |term| match *terms.node(term) {
            Node::Apply {
                op: Op::Float(op),
                mode: RoundingMode::NearestEven,
                operands: [a, b, _],
            } => Some((op, a, b)),
            _ => None,
        };
        let addition =
            |term| operation(term).filter(|(op, ..)| matches!(op, FloatOp::Add | FloatOp::Sub));
        let partial = |term| uses[term] == 1 && addition(term).is_some();
        let weight = |term| {
            let (weight, _) = Range::constant(terms.value(term)?).finite_bounds()?;
            Some(weight)
        };
        let part = |sign: f64, term| match operation(term) {
            Some((FloatOp::Mul, a, b)) => (weight(a).map(|weight| (sign * weight, b)))
                .or_else(|| weight(b).map(|weight| (sign * weight, a)))
                .unwrap_or((sign, term)),
            _ => (sign, term),
        };
        let (mut parts, mut rest) = (Vec::new(), last);
        while let Some((op, a, b)) = addition(rest).filter(|_| rest == last || partial(rest)) {
            let swapped = op == FloatOp::Add && partial(b) && !partial(a);
            let (earlier, added) = if swapped { (b, a) } else { (a, b) };
            parts.push(part(if op == FloatOp::Sub { -1.0 } else { 1.0 }, added));
            rest = earlier;
        }
        parts.push(part(1.0, rest));
        let (weights, terms): (Vec<_>, _) = parts.into_iter().rev().unzip();
        (weights.len() >= MIN_PARTS).then_some(Self {
            format,
            weights,
            terms,
        })
    }

    /// Each summand as a weight and a term.
    pub fn parts(&self) -> impl Iterator<Item = (f64, Term)> {
        self.weights.iter().copied().zip(self.terms.iter().copied())
    }

    /// Bounds on the sum and on its rounding error, unless it can overflow.
    pub fn extent(&self, reals: &Reals) -> Option<Extent> {
        if self.format == Format::BINARY32 {
            self.extent_in(
                reals,
                |real| real as f32,
                f32::EPSILON.into(),
                f32::from_bits(1).into(),
            )
        } else {
            self.extent_in(reals, |real| real, f64::EPSILON, f64::MIN_POSITIVE)
        }
    }

    #[inline]
    fn extent_in<F>(
        &self,
        reals: &Reals,
        exactly: impl Fn(f64) -> F,
        epsilon: f64,
        tiny: f64,
    ) -> Option<Extent>
    where
        F: Copy + Add<Output = F> + Mul<Output = F> + Into<f64>,
    {
        let larger = |low: F, high: F| {
            if -low.into() > high.into() {
                -low.into()
            } else {
                high.into()
            }
        };
        let (mut low, mut high, mut sizes) = (exactly(-0.0), exactly(-0.0), 0.0);
        for (weight, term) in self.parts() {
            let (ends, flip) = (&reals[term], usize::from(weight.is_sign_negative()));
            let least = exactly(weight) * exactly(ends[flip]);
            let most = exactly(weight) * exactly(ends[1 - flip]);
            (low, high) = (low + least, high + most);
            sizes += larger(least, most) + larger(low, high);
        }
        // Each rounding is off by at most half an epsilon of its result, or else underflows.
        let count = self.terms.len() as f64;
        let error =
            sizes * (0.5 * epsilon) * (1.0 + (count + 4.0) * f64::EPSILON) + (count + 1.0) * tiny;
        let (low, high) = (low.into(), high.into());
        (low.is_finite() && high.is_finite() && error.is_finite()).then_some(Extent {
            low,
            high,
            error,
        })
    }

    fn value(&self, real: f64) -> Value {
        if self.format == Format::BINARY32 {
            (real as f32).into()
        } else {
            real.into()
        }
    }

    pub(super) fn forward(&self, ranges: &IdVec<Term, Range>, reals: &Reals) -> Range {
        if let Some(extent) = self.extent(reals) {
            return Range::between(self.value(extent.low), self.value(extent.high));
        }
        let apply =
            |op, a: &Range, b: &Range| forward(Op::Float(op), RoundingMode::NearestEven, &[a, b]);
        let sum = self
            .parts()
            .fold(self.value(-0.0).into(), |sum, (weight, term)| {
                apply(
                    FloatOp::Add,
                    &sum,
                    &apply(FloatOp::Mul, &self.value(weight).into(), &ranges[term]),
                )
            });
        // Which NaN comes out depends on the order of operands, and that was not kept.
        let nans = Range::full(Sort::Float(self.format))
            .split()
            .filter(|_| sum.float().may_be_nan());
        nans.map_or(sum, |[_, nans]| sum.join(&nans))
    }

    /// Gives `narrow` tighter ranges for the terms that `wanted` constrains.
    pub fn backward(&self, reals: &Reals, wanted: &Range, mut narrow: impl FnMut(Term, Range)) {
        let Some((extent, (low, high))) = self.extent(reals).zip(wanted.float().real_bounds())
        else {
            return;
        };
        let slack = |distance: f64| (distance.next_up() + 2.0 * extent.error).next_up();
        let (rise, fall) = (slack(high - extent.low), slack(extent.high - low));
        for (weight, term) in self.parts() {
            let [least, most] = reals[term];
            if weight.abs() * (most - least) > rise.min(fall) {
                let (up, down) = if weight > 0.0 {
                    (rise, fall)
                } else {
                    (fall, rise)
                };
                let [up, down] = [up, down].map(|slack| (slack / weight.abs()).next_up());
                narrow(
                    term,
                    Range::reals(
                        self.format,
                        (most - down).next_down(),
                        (least + up).next_up(),
                    ),
                );
            }
        }
    }
}
