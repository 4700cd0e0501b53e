//! Tells an unstable formula from an ill-conditioned problem, at one point.
//!
//! A formula is stable there if its error is no more than a few roundings of the inputs would cause:
//! mixed forward-backward stability (Higham, "Accuracy and Stability of Numerical Algorithms", 2002,
//! section 1.5).

use crate::ball::Ball;
use crate::filter::{Filter, Grade};
use crate::tuning::{INPUT_ROUNDINGS, LARGE_ULPS};
use crate::{Measurement, Metric, Subject, oracle};
use fpverify_cfa::Value;
use fpverify_cfa::axis::Key;
use fpverify_cfa::work::{Budget, Work, charge};

/// The error at a point.
#[derive(Clone, Debug)]
pub(crate) struct Judged {
    pub point: Vec<Key>,
    pub ulps: f64,
    /// The ULPs by which the exact result moves, summed over the inputs, as each moves to the next
    /// float. It is left at zero where the error is small.
    pub sensitivity: f64,
}

impl Judged {
    pub fn is_large(&self) -> bool {
        self.ulps > LARGE_ULPS
    }

    pub fn is_ill_conditioned(&self) -> bool {
        self.sensitivity >= LARGE_ULPS.max(self.ulps / INPUT_ROUNDINGS) && self.ulps.is_finite()
    }
}

/// Holds the results of one version of a function against the exact results of another, or of itself.
pub(super) struct Judge<'s> {
    own: &'s Subject,
    truth: &'s Subject,
    filters: [Filter<'s>; 2],
}

impl<'s> Judge<'s> {
    pub fn new(own: &'s Subject, truth: &'s Subject) -> Self {
        let filters = [own, truth].map(|it| Filter::new(it, Metric::Ulps));
        Self {
            own,
            truth,
            filters,
        }
    }

    /// The inputs that have mattered so far, and the constants met.
    pub fn ingredients(&self) -> (Vec<usize>, Vec<Value>) {
        self.filters[1].ingredients()
    }

    /// By the filter if that is sure, and else by the oracle.
    pub fn judge(&mut self, point: &[Key], budget: &Budget) -> Option<Judged> {
        let exact = self.outputs(1, point);
        if exact.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        let quick = exact.and_then(|exact| self.estimate(point, exact));
        quick.or_else(|| Some(self.confirm(point, budget)?.0))
    }

    pub fn confirm(&self, point: &[Key], budget: &Budget) -> Option<(Judged, Measurement)> {
        let measured =
            oracle::measure_against(self.own, self.truth, point, Metric::Ulps, budget).ok()?;
        let mut judged = Judged {
            point: point.into(),
            ulps: measured.score,
            sensitivity: 0.0,
        };
        if judged.is_large() && judged.ulps.is_finite() {
            for neighbour in self.neighbours(point) {
                judged.sensitivity += oracle::movement(self.truth, &measured, &neighbour, budget)?;
            }
        }
        Some((judged, measured))
    }

    /// Each output, rounded and exact; none at all where there is no result. None if the filter is in doubt.
    fn outputs(&mut self, side: usize, point: &[Key]) -> Option<Vec<(usize, Value, Ball)>> {
        let filter = &mut self.filters[side];
        let reading = filter.read(point, Grade::Fine);
        charge(Work::nanos(std::mem::take(&mut filter.work)));
        match reading {
            Err(skip) if !skip.is_failure() => Some(Vec::new()),
            Ok(reading) if !reading.may_diverge => Some(filter.results().collect()),
            _ => None,
        }
    }

    fn estimate(&mut self, point: &[Key], exact: Vec<(usize, Value, Ball)>) -> Option<Judged> {
        let computed = match std::ptr::eq(self.own, self.truth) {
            true => exact.clone(),
            false => self
                .outputs(0, point)
                .filter(|it| it.len() == exact.len())?,
        };
        let (mut worst, mut most) = (None::<(f64, usize)>, 0f64);
        for (at, (own, right)) in computed.iter().zip(&exact).enumerate() {
            let [low, high] = Metric::Ulps.bounds(own.1, right.2).ok()?;
            most = most.max(high);
            worst = worst.filter(|it| it.0 >= low).or(Some((low, at)));
        }
        let (ulps, at) = worst.filter(|it| most <= (1.1 * it.0).max(1.0))?;
        let mut judged = Judged {
            point: point.into(),
            ulps,
            sensitivity: 0.0,
        };
        if judged.is_large() && ulps.is_finite() {
            let (output, _, right) = exact[at];
            let error = (Ball::of(computed[at].1) - right).sizes()[0];
            for neighbour in self.neighbours(point) {
                let moved = self
                    .outputs(1, &neighbour)?
                    .into_iter()
                    .find(|it| it.0 == output)?;
                let shift = Some(moved.2 - right).filter(|it| it.is_finite())?;
                judged.sensitivity += shift.sizes()[0] / error * ulps;
            }
        }
        Some(judged)
    }

    /// The point with one float input after another moved by a ULP. Integers are never rounded.
    fn neighbours(&self, point: &[Key]) -> impl Iterator<Item = Vec<Key>> + use<'s> {
        let (inputs, point) = (self.truth.inputs.iter().enumerate(), point.to_vec());
        let floats = inputs.filter(|(_, it)| it.axis.sort.format().is_some());
        floats.map(move |(at, input)| {
            let mut moved = point.clone();
            moved[at] += if point[at] < input.axis.high { 1 } else { -1 };
            moved
        })
    }
}
