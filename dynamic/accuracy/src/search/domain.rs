//! The points to choose from, and the ways to draw one.

use crate::Subject;
use fastrand::Rng;
use fpverify_cfa::Value;
use fpverify_cfa::axis::{Axis, Key};
use fpverify_cfa::sample::{Space, Style};

/// The sizes that programs mostly deal in are within this factor of one.
const MODERATE: f64 = 1e6;
/// On a range wider than this, nearly all values are huge.
pub(super) const VAST: f64 = 1e30;

/// How the values of an input are spread out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scale {
    /// Evenly by value.
    Value,
    /// Evenly among the floats.
    Order,
    /// Evenly among the floats of moderate size.
    Moderate,
    /// At or beside the ends, powers of two, whole numbers and the program's constants.
    Special,
    /// In any of these ways, for each input its own.
    Mixed,
}

/// A part of the domain: on one scale, the one at `index` of two to the `depth` equal parts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub scale: Scale,
    pub depth: u32,
    pub index: u32,
}

impl Cell {
    /// The cell that is all of the domain.
    pub fn whole(scale: Scale) -> Self {
        Self {
            scale,
            depth: 0,
            index: 0,
        }
    }
}

pub(super) struct Domain {
    pub axes: Vec<Axis>,
    /// The inputs that have more than one value and, if any is, are known to matter.
    pub live: Vec<usize>,
    space: Space,
}

impl Domain {
    /// `used` are the inputs that are known to matter, and `constants` those of the program.
    pub fn new(subject: &Subject, (mut used, mut constants): (Vec<usize>, Vec<Value>)) -> Self {
        let axes: Vec<_> = subject.inputs.iter().map(|input| input.axis).collect();
        let varies = |&input: &usize| axes[input].low < axes[input].high;
        used.retain(varies);
        if used.is_empty() {
            used = (0..axes.len()).filter(varies).collect();
        }
        used.sort_unstable();
        used.dedup();
        constants.sort_unstable();
        constants.dedup();
        Self {
            live: used,
            space: Space::new(axes.clone(), constants.clone(), constants),
            axes,
        }
    }

    /// An input to change: mostly one that is known to matter. There must be a live one.
    pub fn pick(&self, rng: &mut Rng) -> usize {
        match self.live.len() < self.axes.len() && rng.u8(..8) == 0 {
            true => rng.usize(..self.axes.len()),
            false => self.live[rng.usize(..self.live.len())],
        }
    }

    /// Draws a point of a cell, which halves each live input in turn.
    pub fn sample(&self, cell: Cell, point: &mut [Key], rng: &mut Rng) {
        let count = self.live.len().min(cell.depth as usize);
        let (mut split, mut index) = (0, cell.index);
        for (input, key) in point.iter_mut().enumerate() {
            let mut fraction = rng.f64();
            if split < count && self.live[split] == input {
                let parts = 1 << (cell.depth as usize - split).div_ceil(count);
                fraction = (f64::from(index % parts) + fraction) / f64::from(parts);
                (split, index) = (split + 1, index / parts);
            }
            *key = self.key(input, cell.scale, fraction, rng);
        }
    }

    /// A value of an input, about this fraction of the way along a scale.
    pub fn key(&self, input: usize, scale: Scale, fraction: f64, rng: &mut Rng) -> Key {
        let axis = &self.axes[input];
        let (low, high) = axis.reals;
        let is_float = axis.sort.format().is_some();
        let key = match scale {
            Scale::Mixed => {
                let scales = [Scale::Value, Scale::Order, Scale::Moderate, Scale::Special];
                return self.key(input, scales[rng.usize(..4)], rng.f64(), rng);
            }
            Scale::Special => self.special(input, rng),
            Scale::Value if is_float && high - low < VAST => {
                roughen(axis.nearest(low + fraction * (high - low)), axis, rng)
            }
            Scale::Value if is_float && low < -1.0 && high > 1.0 => {
                let (low, high) = (low.max(-10.0), high.min(10.0));
                roughen(axis.nearest(low + fraction * (high - low)), axis, rng)
            }
            Scale::Value if !is_float && high - low < MODERATE => {
                between(axis.low, axis.high, fraction, rng)
            }
            Scale::Order => between(axis.low, axis.high, fraction, rng),
            Scale::Value | Scale::Moderate => moderate(axis, fraction, rng),
        };
        axis.clamp(key)
    }

    fn special(&self, input: usize, rng: &mut Rng) -> Key {
        let styles = [Style::Corner, Style::Special, Style::Constant, Style::Round];
        let key = self
            .space
            .draw(input, styles[rng.usize(..styles.len())], &[], rng);
        match rng.u8(..4) {
            0 => self.axes[input].hop(key, rng),
            _ => key,
        }
    }
}

/// The key about this fraction of the way from `low` to `high`.
fn between(low: Key, high: Key, fraction: f64, rng: &mut Rng) -> Key {
    let keys = high.abs_diff(low);
    let offset = (fraction * (keys as f64 + 1.0)) as u128 ^ rng.u128(..=keys >> 50);
    low.saturating_add_unsigned(offset).min(high)
}

/// Draws the low bits that a number worked out in binary64 lacks.
fn roughen(key: Key, axis: &Axis, rng: &mut Rng) -> Key {
    let precision = axis.sort.format().map_or(0, |format| format.precision());
    key ^ Key::from(rng.u64(..) & ((1u128 << precision.saturating_sub(47).min(64)) - 1) as u64)
}

/// A key of moderate size, each binade being as likely; any key if the axis has none such.
fn moderate(axis: &Axis, fraction: f64, rng: &mut Rng) -> Key {
    if axis.sort.format().is_none() {
        let size = 1024f64.powf(rng.f64()) - 1.0;
        let nearest_zero = axis.clamp(0);
        let is_down = nearest_zero == axis.high || nearest_zero > axis.low && fraction < 0.25;
        return nearest_zero.saturating_add(axis.nearest(if is_down { -size } else { size }));
    }
    let part = |from: f64, to: f64| {
        let [from, to] = [from, to].map(|end| axis.clamp(axis.nearest(end)));
        (from < to).then_some((from, to))
    };
    let (ends, fraction) = match (
        part(-MODERATE, -1.0 / MODERATE),
        part(1.0 / MODERATE, MODERATE),
    ) {
        (Some(negative), Some(_)) if fraction < 0.5 => (negative, 2.0 * fraction),
        (Some(_), Some(positive)) => (positive, 2.0 * fraction - 1.0),
        (negative, positive) => (
            negative.or(positive).unwrap_or((axis.low, axis.high)),
            fraction,
        ),
    };
    between(ends.0, ends.1, fraction, rng)
}
