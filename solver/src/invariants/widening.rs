//! Widening with thresholds (Blanchet et al., "A static analyzer for large safety-critical software",
//! 2003): a range that keeps growing jumps to the next constant that the program compares with, or by
//! ever larger multiples of its width. That is only a guess, which the caller checks.

use super::invariant::{Parts, State};
use crate::assumptions::compared_constants;
use crate::tuning::invariants::{LEAPS, MAX_STOPS, PERIOD};
use fpverify_cfa::range::{Range, forward};
use fpverify_cfa::{Op, RoundingMode, Sort, Value};
use fpverify_domains::reals::between;
use fpverify_encoder::Terms;
use rustc_hash::FxHashMap;

/// A range that still grows this many times after the delay is set to its limit, so that widening
/// ends.
const MAX_GROWTHS: u32 = PERIOD * (LEAPS.len() as u32 + MAX_STOPS + 2);

/// The constants that a program compares with, where bounds often lie. They are in order.
pub(super) struct Thresholds {
    floats: Vec<f64>,
    integers: Vec<f64>,
}

impl Thresholds {
    pub(super) fn of(terms: &Terms) -> Self {
        let (mut floats, mut integers) = (vec![0.0], vec![0.0]);
        for value in compared_constants(terms) {
            match (Range::constant(value).finite_bounds(), value.sort()) {
                (Some((low, _)), Sort::Float(_)) => floats.extend([low, -low]),
                (Some((low, _)), _) => integers.extend([low - 1.0, low]),
                (None, _) => {}
            }
        }
        for list in [&mut floats, &mut integers] {
            list.sort_by(f64::total_cmp);
            list.dedup();
        }
        Self { floats, integers }
    }
}

/// How often one range has grown, been widened by a multiple of its width, and been widened to a
/// threshold.
#[derive(Clone, Copy, Default)]
struct Growth {
    times: u32,
    leaps: usize,
    stops: u32,
}

/// The widening of one loop's ranges. Every range stops growing after a bounded number of steps.
pub(super) struct Widening<'a> {
    /// With none, a range that still grows after the delay is set to its limit at once.
    thresholds: Option<&'a Thresholds>,
    /// How often a range grows before it is widened.
    delay: u32,
    /// Ranges that are already proved. There is no need to widen beyond them.
    limits: &'a State,
    growths: FxHashMap<(Vec<Value>, usize), Growth>,
}

impl<'a> Widening<'a> {
    pub(super) fn new(thresholds: Option<&'a Thresholds>, delay: u32, limits: &'a State) -> Self {
        Self {
            thresholds,
            delay,
            limits,
            growths: FxHashMap::default(),
        }
    }

    /// Widens the ranges of `new` that have grown since `old`.
    pub(super) fn widen(&mut self, old: &Parts, new: &mut Parts) {
        for (key, state) in new {
            for (variable, (old, new)) in old.get(key).into_iter().flatten().zip(state).enumerate()
            {
                if old == new {
                    continue;
                }
                let growth = self.growths.entry((key.clone(), variable)).or_default();
                growth.times += 1;
                let is_float = new.sort().format().is_some();
                // Integers that have not settled at once are mostly counters.
                let Some(overdue) = growth.times.checked_sub(if is_float {
                    self.delay
                } else {
                    self.delay.min(8)
                }) else {
                    continue;
                };
                let wide = match self.thresholds.filter(|_| overdue < MAX_GROWTHS) {
                    None => self.limits[variable],
                    Some(_) if is_float && overdue % PERIOD != 0 => continue,
                    Some(thresholds) if is_float => leap(old, new, &thresholds.floats, growth),
                    Some(thresholds) => {
                        with_stride(leap(old, new, &thresholds.integers, growth), new)
                    }
                };
                *new = wide.meet(&self.limits[variable]).join(new);
            }
        }
    }
}

fn bounds(range: &Range) -> Option<(f64, f64)> {
    match range {
        Range::Int(_) => range.finite_bounds(),
        Range::Float(floats) => floats.real_bounds(),
    }
}

/// Widens each end of `new` that has moved since `old`: to the next threshold if that is near
/// enough, or else by the next multiple of the width in [`LEAPS`].
fn leap(old: &Range, new: &Range, thresholds: &[f64], growth: &mut Growth) -> Range {
    let Some(((old_low, old_high), (mut low, mut high))) = bounds(old).zip(bounds(new)) else {
        return *new;
    };
    let factor = LEAPS
        .get(growth.leaps)
        .filter(|_| new.sort().format().is_some());
    let distance = factor
        .filter(|_| low < high)
        .map_or(f64::INFINITY, |factor| factor * (high - low));
    let thresholds = if growth.stops < MAX_STOPS {
        thresholds
    } else {
        &[]
    };
    let (mut has_stopped, mut has_leapt) = (false, false);
    let mut go = |from: f64, toward: f64, threshold: Option<&f64>| match threshold
        .filter(|&stop| (stop - from).abs() <= distance)
    {
        _ if from.is_infinite() => from,
        Some(&stop) => {
            has_stopped = true;
            stop
        }
        None => {
            has_leapt = true;
            from + toward * distance
        }
    };
    if low < old_low {
        low = go(low, -1.0, thresholds.iter().rfind(|&&stop| stop <= low));
    }
    if high > old_high {
        high = go(high, 1.0, thresholds.iter().find(|&&stop| stop >= high));
    }
    growth.stops += u32::from(has_stopped);
    growth.leaps += usize::from(has_leapt);
    between(new.sort(), low, high)
}

/// Gives a widened range of integers the low bits that all members of `narrow` share. This keeps a
/// congruence, such as the alignment of an offset that grows in steps of 8.
fn with_stride(wide: Range, narrow: &Range) -> Range {
    let (zeros, ones) = narrow.int().known_bits();
    let shared = (zeros | ones) & !(zeros | ones).wrapping_add(1);
    let apply = |op, range, bits| {
        forward(
            op,
            RoundingMode::NearestEven,
            &[range, Value::new(narrow.sort(), bits).into()],
        )
    };
    apply(Op::Or, apply(Op::And, wide, !shared), ones & shared)
}
