//! Trying a goal on every point of a box.

use super::{Evaluator, Tape};
use crate::tuning::simd::{CACHE_BYTES, NANOSECONDS_PER_LOOK, SUBNORMAL_PENALTY};
use crate::{Answer, Budget, Model};
use fpverify_cfa::range::{FloatRange, IntRange, Range};
use fpverify_cfa::work::charge;
use fpverify_cfa::{Format, Id, Sort, Value};
use fpverify_encoder::{Term, Terms, VariableId};
use smallvec::SmallVec;
use std::sync::Arc;

/// No sweep has more points than this, which would take centuries.
const MOST_POINTS: u64 = 1 << 62;

/// A compiled goal, to try on any number of boxes. A clone shares the code, for another thread.
#[derive(Clone)]
pub struct Enumerator {
    evaluator: Evaluator,
}

/// The points of a box that are still to be tried.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The first one changes fastest.
    axes: Vec<Axis>,
    points: std::ops::Range<u64>,
}

/// The values of one variable.
#[derive(Clone, Debug)]
struct Axis {
    variable: VariableId,
    range: Range,
    /// They cover the range, and ignore its known bits.
    runs: Runs,
    count: u64,
}

/// Consecutive bit patterns: the first, and how many.
type Runs = SmallVec<[(u128, u128); 4]>;

impl Sweep {
    /// The number of points.
    pub fn remaining(&self) -> u64 {
        self.points.end - self.points.start
    }

    /// The values at a point, if it is in the box.
    fn model(&self, mut point: u64) -> Option<Model> {
        let mut model = Model::from(vec![false.into(); self.axes.len()]);
        for axis in &self.axes {
            let value = Value::new(axis.range.sort(), axis.run_from(point % axis.count).0);
            model[axis.variable] = Some(value).filter(|&value| axis.range.contains(value))?;
            point /= axis.count;
        }
        Some(model)
    }
}

impl Axis {
    fn is_subnormal(&self, position: u64) -> bool {
        let sort = self.range.sort();
        let size = self.run_from(position).0 & (sort.mask() >> 1);
        sort.format()
            .is_some_and(|format| size != 0 && size >> (format.precision() - 1) == 0)
    }

    /// The rest of the run in which the value at this position lies.
    fn run_from(&self, position: u64) -> (u128, u128) {
        let (mut run, mut offset) = (0, u128::from(position));
        while offset >= self.runs[run].1 {
            offset -= self.runs[run].1;
            run += 1;
        }
        (self.runs[run].0 + offset, self.runs[run].1 - offset)
    }
}

impl Enumerator {
    /// Compiles a truth value.
    pub fn new(terms: &Terms, goal: Term) -> Self {
        let tape = Tape::new(terms, &[goal]);
        let lanes = (CACHE_BYTES / tape.bytes_per_lane().max(1)).clamp(128, 1024);
        Self {
            evaluator: Evaluator::new(Arc::new(tape), 1 << lanes.ilog2()),
        }
    }

    /// A rough time for one point of a large sweep. It is the same on every run.
    pub fn nanoseconds_per_point(&self) -> f64 {
        self.evaluator.tape().nanoseconds() + 0.05 * self.evaluator.tape().inputs.len() as f64
    }

    /// The sweep of a box with a range for each variable, unless it is far too large.
    ///
    /// It leaves out the points that the goal cannot tell from one that it has: other
    /// values of an unused variable, and NaNs whose payload is never read.
    pub fn sweep(&self, ranges: &[Range]) -> Option<Sweep> {
        assert_eq!(ranges.len(), self.evaluator.tape().inputs.len());
        if ranges.iter().any(Range::is_empty) {
            return Some(Sweep {
                axes: Vec::new(),
                points: 0..0,
            });
        }
        let tape = self.evaluator.tape();
        let (mut axes, mut points) = (Vec::with_capacity(ranges.len()), 1u64);
        for (index, range) in ranges.iter().enumerate() {
            let runs = match (tape.inputs[index], range.as_constant(), range) {
                (None, ..) => [(range.member(0.5)?.bits(), 1)].into_iter().collect(),
                (_, Some(value), _) => [(value.bits(), 1)].into_iter().collect(),
                (_, _, Range::Int(integers)) => integer_runs(integers, range.sort()),
                (_, _, Range::Float(floats)) => {
                    float_runs(floats, range.sort().format()?, tape.payloads[index])?
                }
            };
            let count = runs
                .iter()
                .fold(0u128, |sum, run| sum.saturating_add(run.1))
                .try_into()
                .ok()?;
            points = points
                .checked_mul(count)
                .filter(|&points| points <= MOST_POINTS)?;
            axes.push(Axis {
                variable: VariableId::new(index),
                range: *range,
                runs,
                count,
            });
        }
        axes.sort_by_key(|axis| std::cmp::Reverse(axis.count));
        Some(Sweep {
            axes,
            points: 0..points,
        })
    }

    /// Tries points in order until one satisfies the goal, none is left or the budget is spent.
    pub fn run(&mut self, sweep: &mut Sweep, budget: &Budget) -> Answer {
        let lanes = self.evaluator.lanes() as u64;
        let per_pass = self.nanoseconds_per_point() * lanes as f64;
        let passes_per_look = (NANOSECONDS_PER_LOOK / per_pass).clamp(1.0, 1000.0) as u32;
        loop {
            for _ in 0..passes_per_look {
                let count = sweep.remaining().min(lanes) as usize;
                if count == 0 {
                    return Answer::Unsatisfiable;
                }
                let (mut period, mut is_slow) = (1, false);
                for axis in &sweep.axes {
                    self.fill(axis, period, sweep.points.start, count);
                    is_slow |= axis.is_subnormal(sweep.points.start / period % axis.count);
                    period *= axis.count;
                }
                charge(
                    SUBNORMAL_PENALTY
                        * (u64::from(is_slow) * self.evaluator.tape().products * count as u64),
                );
                self.evaluator.run(count);
                if let Some(first) = self.evaluator.first_true(0, count) {
                    for lane in
                        (first..count).filter(|&lane| self.evaluator.root(0, lane).is_true())
                    {
                        let point = sweep.points.start + lane as u64;
                        if let Some(model) = sweep.model(point) {
                            sweep.points.start = point + 1;
                            return Answer::Satisfiable(model);
                        }
                    }
                }
                sweep.points.start += count as u64;
            }
            if sweep.remaining() > 0 && budget.is_spent() {
                return Answer::Paused;
            }
        }
    }

    /// Writes a variable that changes every `period` points, for `count` points from `first`.
    fn fill(&mut self, axis: &Axis, period: u64, first: u64, count: usize) {
        let (mut digit, mut phase) = (first / period % axis.count, first % period);
        let mut lane = 0;
        while lane < count {
            let (start, length) = axis.run_from(digit);
            let counts_up = period == 1 && axis.count > 1;
            let stretch = match axis.count {
                1 => u64::MAX,
                _ if counts_up => length as u64,
                _ => period - phase,
            };
            let stretch = stretch.min((count - lane) as u64);
            let end = lane + stretch as usize;
            self.evaluator
                .fill(axis.variable, lane..end, start, counts_up.into());
            digit += if counts_up { stretch } else { 1 };
            (lane, phase, digit) = (end, 0, if digit == axis.count { 0 } else { digit });
        }
    }
}

fn integer_runs(range: &IntRange, sort: Sort) -> Runs {
    let (width, all) = (sort.width() as u8, sort.mask());
    [
        Range::unsigned(width, 0, all / 2),
        Range::unsigned(width, all / 2 + 1, all),
    ]
    .iter()
    .filter_map(|half| half.meet(&Range::Int(*range)).int().unsigned_bounds())
    .map(|(low, high)| (low, high - low + 1))
    .collect()
}

fn float_runs(range: &FloatRange, format: Format, with_payloads: bool) -> Option<Runs> {
    let mut runs = Runs::new();
    let bits = |size: i128, negative| {
        Value::from_ordinal(format, if negative { !size } else { size }).bits()
    };
    let fraction = (1i128 << (format.precision() - 1)) - 1;
    if let Some((low, high)) = range.bounds() {
        let (low, high) = (low.ordinal(), high.ordinal());
        for (least, greatest, negative) in [(low.max(0), high, false), ((!high).max(0), !low, true)]
        {
            // The x87's bit patterns jump between binades, and a sweep meets at most two of those.
            let cut = if format == Format::X87 {
                greatest.min(least | fraction)
            } else {
                greatest
            };
            for (from, to) in [(least, cut), ((cut + 1).max(least), greatest)] {
                if from <= to {
                    runs.push((bits(from, negative), (to - from) as u128 + 1));
                }
            }
        }
    }
    if range.may_be_nan() && format == Format::X87 {
        return None;
    }
    for (low, high) in range.nan_bounds() {
        let count = if with_payloads {
            high.bits().abs_diff(low.bits()) + 1
        } else {
            1
        };
        runs.push((low.bits().min(high.bits()), count));
    }
    Some(runs)
}
