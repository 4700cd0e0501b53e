//! Drawing inputs that are likely to be interesting. Everything that tries inputs at random does
//! it here.

use crate::axis::{Axis, Key, real};
use crate::value::{Sort, Value};
use fastrand::Rng;

/// A way to draw a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Zero.
    Zero,
    /// A small number of few digits.
    Round,
    /// An end of the axis.
    Corner,
    /// Zeros, ones, infinities, NaN and the limits of the sort.
    Special,
    /// At or beside a constant of the program.
    Constant,
    /// Uniform over the real interval, or over a modest one if that is vast.
    ByValue,
    /// Uniform over the representable values.
    ByOrder,
    /// Uniform over moderate orders of magnitude.
    ByMagnitude,
    /// At or beside the value of an earlier variable.
    Echo,
}

impl Style {
    /// One of the styles, the more useful ones more often.
    pub fn any(rng: &mut Rng) -> Self {
        use Style::*;
        const WEIGHTED: [Style; 12] = [
            Round,
            Corner,
            Special,
            Special,
            Constant,
            Constant,
            ByValue,
            ByValue,
            ByValue,
            ByOrder,
            ByMagnitude,
            Echo,
        ];
        WEIGHTED[rng.usize(..WEIGHTED.len())]
    }
}

/// The box to search, and the constants that hint where in it to look.
pub struct Space {
    /// One for each input.
    pub axes: Vec<Axis>,
    /// The constants that something is compared with, and all of them.
    constants: [Vec<Value>; 2],
}

impl Space {
    /// A box, given the constants that the program compares with, and all of its constants.
    pub fn new(axes: Vec<Axis>, mut compared: Vec<Value>, mut all: Vec<Value>) -> Self {
        compared.sort_unstable();
        compared.dedup();
        compared.push(false.into());
        all.push(false.into());
        Self {
            axes,
            constants: [compared, all],
        }
    }

    /// The same hints for another box.
    pub fn with_axes(&self, axes: Vec<Axis>) -> Self {
        Self {
            axes,
            constants: self.constants.clone(),
        }
    }

    /// Draws every coordinate: in one style, in a mixture, or in one style with a few exceptions.
    pub fn draw_point(&self, point: &mut [Key], rng: &mut Rng) {
        let style = Style::any(rng);
        let exceptions = [0, 0, 1, point.len()][rng.usize(..4)];
        for index in 0..point.len() {
            let excepted = exceptions > 0 && rng.usize(..point.len()) < exceptions;
            point[index] = self.draw(
                index,
                if excepted { Style::any(rng) } else { style },
                point,
                rng,
            );
        }
    }

    /// Draws one coordinate of a point.
    pub fn draw(&self, index: usize, style: Style, point: &[Key], rng: &mut Rng) -> Key {
        let axis = &self.axes[index];
        let key = match style {
            Style::Constant => beside(self.constant(axis, rng), rng),
            Style::Echo if index > 0 => {
                let other = if rng.bool() {
                    index - 1
                } else {
                    rng.usize(..index)
                };
                match self.axes[other] {
                    twin if twin.sort == axis.sort => beside(point[other], rng),
                    twin => axis.nearest(twin.real(point[other])),
                }
            }
            _ => return draw(axis, style, rng),
        };
        on_axis(axis, key, rng)
    }

    fn constant(&self, axis: &Axis, rng: &mut Rng) -> Key {
        let pool = &self.constants[usize::from(rng.u32(..3) == 0)];
        let constant = pool[rng.usize(..pool.len())];
        let (width, own_width) = (constant.sort().width(), axis.sort.width());
        let is_float = axis.sort.format().is_some();
        let key = match constant.sort() {
            Sort::Int(_) if !is_float && axis.contains(constant.signed()) => constant.signed(),
            Sort::Int(_) if !is_float => constant.bits() as Key,
            sort if sort == axis.sort => constant.ordinal(),
            // Code that takes floats apart compares their bits, or their upper words.
            Sort::Int(_) if width <= own_width && rng.bool() => {
                Value::new(axis.sort, constant.bits() << (own_width - width)).ordinal()
            }
            _ => axis.nearest(real(constant)),
        };
        if rng.u32(..4) > 0 {
            key
        } else {
            negated(axis, key)
        }
    }
}

/// Draws the value of an input on its own. A style that needs hints draws by value instead.
#[inline]
pub fn draw(axis: &Axis, style: Style, rng: &mut Rng) -> Key {
    let signed = |size: f64, rng: &mut Rng| if rng.bool() { size } else { -size };
    let key = match style {
        Style::Zero => 0,
        Style::Round => {
            let unit = [1.0, 1.0, 1.0, 2.0, 10.0, 100.0][rng.usize(..6)];
            let limit = [3, 11, 101][rng.usize(..3)];
            axis.nearest(signed(f64::from(rng.u32(..limit)) / unit, rng))
        }
        Style::Corner => {
            if rng.bool() {
                axis.low
            } else {
                axis.high
            }
        }
        Style::Special if axis.nan && rng.u32(..8) == 0 => {
            let payload = if rng.u32(..4) == 0 {
                rng.i128(-1..2) << rng.u32(..8)
            } else {
                0
            };
            let nan = axis.nan_key() + payload;
            return if rng.u32(..4) == 0 { !nan } else { nan };
        }
        Style::Special => axis.clamp(beside(special(axis, rng), rng)),
        Style::ByValue | Style::Constant | Style::Echo => by_value(axis, rng),
        Style::ByOrder => by_order(axis, rng),
        Style::ByMagnitude => {
            let size = (1.0 + rng.f64()) * power_of_two(rng.i32(-32..32));
            axis.nearest(signed(size, rng))
        }
    };
    on_axis(axis, key, rng)
}

fn on_axis(axis: &Axis, key: Key, rng: &mut Rng) -> Key {
    if axis.contains(key) {
        key
    } else {
        axis.clamp(by_value(axis, rng))
    }
}

fn beside(key: Key, rng: &mut Rng) -> Key {
    key.saturating_add([0, 0, 0, 0, 1, -1, 2, -2][rng.usize(..8)])
}

fn power_of_two(exponent: i32) -> f64 {
    2f64.powi(exponent)
}

/// The key of the number with the other sign.
pub fn negated(axis: &Axis, key: Key) -> Key {
    if axis.sort.format().is_some() {
        !key
    } else {
        key.wrapping_neg()
    }
}

fn special(axis: &Axis, rng: &mut Rng) -> Key {
    let size = match (axis.sort.format(), rng.u32(..8)) {
        (_, 0 | 1) => 0,
        (_, 2) => axis.nearest(1.0),
        (_, 3) => return if rng.bool() { axis.low } else { axis.high },
        (None, _) => 1 << rng.u32(..axis.sort.width().min(127)),
        (Some(format), 4) => Value::infinity(format).ordinal(),
        (Some(format), 5) => [
            1 << (format.precision() - 1),
            Value::infinity(format).ordinal() - 1,
        ][rng.usize(..2)],
        (Some(_), 6) => axis.nearest(power_of_two(rng.i32(-4..66))),
        (Some(format), _) => rng.i128(0..1 << format.exponent_bits()) << (format.precision() - 1),
    };
    if rng.bool() {
        size
    } else {
        negated(axis, size)
    }
}

fn by_value(axis: &Axis, rng: &mut Rng) -> Key {
    let (mut low, mut high) = axis.reals;
    let is_vast = high - low > 1e6;
    if is_vast && !((high - low).is_finite() && rng.u32(..4) == 0) {
        let center = 0f64.max(low).min(high);
        let reach = center.abs().max(1.0) * power_of_two(rng.i32(0..10));
        (low, high) = (low.max(center - reach), high.min(center + reach));
    }
    if axis.sort.format().is_none() {
        (low, high) = (low - 0.5, high + 0.5);
    }
    axis.nearest(low + (high - low) * rng.f64())
}

fn by_order(axis: &Axis, rng: &mut Rng) -> Key {
    match u64::try_from(axis.high.abs_diff(axis.low)) {
        Ok(span) => axis.low + Key::from(rng.u64(..=span)),
        Err(_) => rng.i128(axis.low..=axis.high),
    }
}
