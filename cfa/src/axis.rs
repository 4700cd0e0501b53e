//! The values that one input may take, in the order that a search moves along.

use crate::range::Range;
use crate::{Format, RoundingMode, Sort, Value, convert};
use fastrand::Rng;

/// A value as a number in its order: a float's ordinal, or an integer itself.
pub type Key = i128;

/// An interval of keys, and perhaps NaN.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// The kind of value.
    pub sort: Sort,
    /// The least key.
    pub low: Key,
    /// The greatest key.
    pub high: Key,
    /// Whether NaN is a value too.
    pub nan: bool,
    /// The ends as real numbers.
    pub reals: (f64, f64),
}

impl Axis {
    /// Covers a range that is not empty.
    pub fn new(range: &Range) -> Self {
        let sort = range.sort();
        let (ends, nan) = match range {
            Range::Float(floats) => (
                floats
                    .bounds()
                    .map(|(low, high)| (low.ordinal(), high.ordinal())),
                floats.may_be_nan(),
            ),
            Range::Int(integers) => {
                let unsigned = integers
                    .unsigned_bounds()
                    .and_then(|(low, high)| low.try_into().ok().zip(high.try_into().ok()));
                let readings = [integers.signed_bounds(), unsigned].into_iter().flatten();
                (
                    readings.min_by_key(|&(low, high): &(Key, Key)| high.abs_diff(low)),
                    false,
                )
            }
        };
        let (low, high) = ends.unwrap_or((nan_key(sort), nan_key(sort)));
        Self {
            nan,
            ..Self::between(sort, low, high)
        }
    }

    /// The values between two ends or, with none, all the finite ones.
    pub fn of_input(sort: Sort, signed: bool, ends: Option<[Value; 2]>) -> Self {
        let key = |value| key(value, signed);
        let [low, high] = match (ends, sort) {
            (Some(ends), _) => ends.map(key),
            (None, Sort::Float(format)) => {
                let largest = Value::infinity(format).ordinal() - 1;
                [!largest, largest]
            }
            _ if signed => [!(sort.mask() >> 1), sort.mask() >> 1].map(|bits| bits as Key),
            _ => [0, key(Value::new(sort, u128::MAX))],
        };
        // From +0 to -0 is a range, though not in the order of keys.
        Self::between(sort, low.min(high), low.max(high))
    }

    /// The keys from `low` to `high`.
    pub fn between(sort: Sort, low: Key, high: Key) -> Self {
        let axis = Self {
            sort,
            low,
            high,
            nan: false,
            reals: (0.0, 0.0),
        };
        Self {
            reals: (axis.real(low), axis.real(high)),
            ..axis
        }
    }

    /// The value with this key.
    #[inline]
    pub fn value(&self, key: Key) -> Value {
        match self.sort {
            // With the format known, these two take a few instructions.
            Sort::F32 => Value::from_ordinal(Format::BINARY32, key),
            Sort::F64 => Value::from_ordinal(Format::BINARY64, key),
            Sort::Float(format) => Value::from_ordinal(format, key),
            sort => Value::new(sort, key as u128),
        }
    }

    /// The number with this key, rounded to binary64.
    #[inline]
    pub fn real(&self, key: Key) -> f64 {
        match self.sort {
            Sort::F32 => Value::from_ordinal(Format::BINARY32, key).to_f32().into(),
            Sort::F64 => Value::from_ordinal(Format::BINARY64, key).to_f64(),
            Sort::Float(_) => real(self.value(key)),
            _ => i64::try_from(key).map_or_else(|_| key as f64, |key| key as f64),
        }
    }

    /// The key nearest to a number, which may be off the axis.
    #[inline]
    pub fn nearest(&self, number: f64) -> Key {
        match self.sort {
            Sort::F32 => Value::from(number as f32).ordinal(),
            Sort::F64 => Value::from(number).ordinal(),
            Sort::Float(format) => Value::nearest(number, format).ordinal(),
            _ if number.abs() < 1e18 => ((number + 0.5f64.copysign(number)) as i64).into(),
            _ => number as Key,
        }
    }

    /// The key of the axis nearest to `key`.
    #[inline]
    pub fn clamp(&self, key: Key) -> Key {
        key.clamp(self.low, self.high)
    }

    /// Whether a key is on the axis.
    #[inline]
    pub fn contains(&self, key: Key) -> bool {
        (self.low..=self.high).contains(&key)
    }

    /// The point of the axis nearest to `key`'s number plus `change`.
    #[inline]
    pub fn shifted(&self, key: Key, change: f64) -> Key {
        let number = self.real(key) + change;
        if change == 0.0 || number.is_nan() {
            key
        } else {
            self.clamp(self.nearest(number))
        }
    }

    /// The size of a long step from `key`: the whole axis, unless that is vast.
    #[inline]
    pub fn stride(&self, key: Key) -> f64 {
        (self.reals.1 - self.reals.0)
            .min(16.0 * self.real(key).abs().max(1.0))
            .min(f64::MAX)
    }

    /// A key some way from `key`, each number of bits in the distance being as likely.
    pub fn hop(&self, key: Key, rng: &mut Rng) -> Key {
        let bits = rng.u32(..self.high.abs_diff(self.low).max(1).ilog2().min(125) + 1);
        let distance = 1 << bits
            | if rng.bool() {
                0
            } else {
                rng.i128(0..1 << bits)
            };
        self.clamp(key.saturating_add(if rng.bool() { distance } else { -distance }))
    }

    /// The key of the usual quiet NaN, or zero for an integer.
    pub fn nan_key(&self) -> Key {
        nan_key(self.sort)
    }
}

fn nan_key(sort: Sort) -> Key {
    sort.format().map_or(0, |format| {
        Value::infinity(format).ordinal() + (1 << (format.precision() - 2))
    })
}

/// A float, or a signed integer, rounded to binary64.
#[inline]
pub fn real(value: Value) -> f64 {
    match value.sort() {
        Sort::F32 => value.to_f32().into(),
        Sort::F64 => value.to_f64(),
        Sort::Float(_) => convert(value, Format::BINARY64, RoundingMode::NearestEven).to_f64(),
        Sort::Int(..=64) => value.signed() as i64 as f64,
        _ => value.signed() as f64,
    }
}

/// The place of a value on its axis.
pub fn key(value: Value, signed: bool) -> Key {
    match value.sort() {
        Sort::Float(_) => value.ordinal(),
        _ if signed => value.signed(),
        _ => value.bits().try_into().unwrap_or(Key::MAX),
    }
}
