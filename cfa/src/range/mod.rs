//! Sets of values, and what each operation does to them.
//!
//! [`forward`] encloses the results of an operation, and [`backward`] drops operands that cannot
//! give a wanted result. Both are about the bits that [`eval`] computes, not about real numbers.
//!
//! ```
//! use fpverify_cfa::range::{Range, forward};
//! use fpverify_cfa::{FloatOp, Op, RoundingMode};
//!
//! let x = Range::between(1.0f32.into(), 2.0f32.into());
//! let sum = forward(Op::Float(FloatOp::Add), RoundingMode::NearestEven, &[x, x]);
//! assert_eq!(sum, Range::between(2.0f32.into(), 4.0f32.into()));
//! ```

mod backward;
mod float;
mod float_backward;
mod float_forward;
mod float_parts;
mod forward;
mod int;
mod int_forward;
mod interval;
mod order;
mod raises;
#[cfg(test)]
mod tests;

pub use backward::{backward, backward_repeated};
pub use float::FloatRange;
pub use forward::{forward, forward_repeated};
pub use int::IntRange;

#[cfg(doc)]
use crate::eval;
use crate::{Format, Sort, Value};
use interval::Interval;

/// The operands of an operation, the last repeated beyond its arity.
type Operands<'a> = [&'a Range; 3];

/// A set of integers or floats of one sort. No range is of pointers, and ranges that meet in an
/// operation must have the sorts that it takes: anything else panics.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Range {
    /// Integers, truth values included.
    Int(IntRange),
    /// Floats.
    Float(FloatRange),
}

impl Range {
    /// Every value of a sort.
    #[inline]
    pub fn full(sort: Sort) -> Self {
        match sort.format() {
            Some(format) => Self::Float(FloatRange::full(format)),
            None => Self::Int(IntRange::full(sort.width() as u8)),
        }
    }

    /// No value.
    #[inline]
    pub fn empty(sort: Sort) -> Self {
        match sort.format() {
            Some(format) => Self::Float(FloatRange::empty(format)),
            None => Self::Int(IntRange::empty(sort.width() as u8)),
        }
    }

    /// One value.
    #[inline]
    pub fn constant(value: Value) -> Self {
        match value.sort().format() {
            Some(format) => Self::Float(FloatRange::constant(format, value.bits())),
            None => Self::Int(IntRange::constant(value.sort().width() as u8, value.bits())),
        }
    }

    /// One truth value.
    #[inline]
    pub fn truth(truth: bool) -> Self {
        Self::truths(!truth, truth)
    }

    /// Some truth values.
    #[inline]
    pub fn truths(can_be_false: bool, can_be_true: bool) -> Self {
        Self::Int(IntRange::truths(can_be_false, can_be_true))
    }

    /// The floats, or the signed integers, from `low` to `high`. Empty if an end is a NaN.
    pub fn between(low: Value, high: Value) -> Self {
        let Some(format) = low.sort().format() else {
            return Self::Int(IntRange::signed(
                low.sort().width() as u8,
                low.signed(),
                high.signed(),
            ));
        };
        let keys = order::number_key(low).zip(order::number_key(high));
        let numbers = keys.map_or(Interval::EMPTY, |(low, high)| Interval::new(low, high));
        Self::Float(FloatRange::of(format, numbers))
    }

    /// Every NaN of a format.
    pub fn nans(format: Format) -> Self {
        Self::Float(FloatRange::empty(format).or_any_nan())
    }

    /// The unsigned integers from `low` to `high`.
    pub fn unsigned(width: u8, low: u128, high: u128) -> Self {
        Self::Int(IntRange::covering(width, [Interval::new(low, high)]))
    }

    /// The floats `x` of a format with `low <= x <= high`. Neither end may be a NaN.
    #[inline]
    pub fn reals(format: Format, low: f64, high: f64) -> Self {
        Self::Float(FloatRange::between(format, low, high))
    }

    /// The sort of the members.
    #[inline]
    pub fn sort(&self) -> Sort {
        match self {
            Self::Int(range) => Sort::Int(range.width),
            Self::Float(range) => Sort::Float(range.format),
        }
    }

    /// Whether there is no member.
    #[inline]
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Int(range) => range.is_empty(),
            Self::Float(range) => range.is_empty(),
        }
    }

    /// The member, if there is exactly one.
    #[inline]
    pub fn as_constant(&self) -> Option<Value> {
        match self {
            Self::Int(range) => range.single().map(|bits| range.value(bits)),
            Self::Float(range) => range.single(),
        }
    }

    /// The member of a range of truth values, if there is exactly one.
    #[inline]
    pub fn as_truth(&self) -> Option<bool> {
        self.int().single().map(|bits| bits != 0)
    }

    /// Whether a range of truth values has this member.
    #[inline]
    pub fn can_be(&self, truth: bool) -> bool {
        if truth {
            self.int().maybe != 0
        } else {
            self.int().ones == 0
        }
    }

    /// Whether `value` is a member.
    pub fn contains(&self, value: Value) -> bool {
        Self::constant(value).is_subset(self)
    }

    /// Whether `other` is seen to have every member of this range.
    #[inline]
    pub fn is_subset(&self, other: &Self) -> bool {
        self.join(other) == *other
    }

    /// A range with the members of both.
    #[inline]
    #[must_use]
    pub fn join(&self, other: &Self) -> Self {
        match self {
            Self::Int(range) => Self::Int(range.join(other.int())),
            Self::Float(range) => Self::Float(range.join(other.float())),
        }
    }

    /// Exactly the members that both have.
    #[inline]
    #[must_use]
    pub fn meet(&self, other: &Self) -> Self {
        match self {
            Self::Int(range) => Self::Int(range.meet(other.int())),
            Self::Float(range) => Self::Float(range.meet(other.float())),
        }
    }

    /// The number of members, saturated. For integers with known bits it can be an overestimate.
    pub fn count(&self) -> u128 {
        match self {
            Self::Int(range) => range.count(),
            Self::Float(range) => range.count(),
        }
    }

    /// Two smaller ranges that share out the members: NaNs from numbers, then by sign, then near
    /// the middle of the order. `None` below two members, and for only irregular x87 encodings.
    pub fn split(&self) -> Option<[Self; 2]> {
        match self {
            Self::Int(range) => range.split().map(|parts| parts.map(Self::Int)),
            Self::Float(range) => range.split().map(|parts| parts.map(Self::Float)),
        }
    }

    /// The members up to `last` and those after it, in float order or as unsigned integers.
    /// NaNs go with the second part.
    pub fn split_after(&self, last: Value) -> [Self; 2] {
        match self {
            Self::Int(range) => range
                .hull()
                .cut_after(last.bits())
                .map(|part| Self::Int(range.within(part))),
            Self::Float(range) => {
                let [below, above] = range
                    .numbers
                    .cut_after(order::number_key(last).unwrap_or(0));
                let above = range.only_nans().join(&FloatRange::of(range.format, above));
                [FloatRange::of(range.format, below), above].map(Self::Float)
            }
        }
    }

    /// A member about `share` of the way through the order, from 0 to 1; a NaN only if there is
    /// nothing else. `None` if there is no member, or only irregular x87 encodings.
    pub fn member(&self, share: f64) -> Option<Value> {
        let along = |piece: Interval| {
            let span = piece.high - piece.low;
            piece.low + ((span as f64 * share) as u128).min(span)
        };
        match self {
            Self::Int(range) => {
                let piece = if share > 0.5 {
                    range.pieces().last()
                } else {
                    range.pieces().next()
                }?;
                Some(
                    range.value(
                        range
                            .within(Interval::new(along(piece), piece.high))
                            .hull()
                            .low,
                    ),
                )
            }
            Self::Float(range) => {
                let numbers = Some(range.numbers).filter(|numbers| !numbers.is_empty());
                let keys = numbers.or_else(|| range.nan_classes().last())?;
                Some(order::value(range.format, along(keys)))
            }
        }
    }

    /// Bounds on the members as real numbers, integers being signed, if all are finite in binary64.
    #[inline]
    pub fn finite_bounds(&self) -> Option<(f64, f64)> {
        match self {
            Self::Int(range) => {
                let (low, high) = range.signed_bounds()?;
                let exact = low.unsigned_abs().max(high.unsigned_abs()) < 1 << f64::MANTISSA_DIGITS;
                Some(if exact {
                    (low as i64 as f64, high as i64 as f64)
                } else {
                    ((low as f64).next_down(), (high as f64).next_up())
                })
            }
            Self::Float(range) => range
                .real_bounds()
                .filter(|(low, high)| !range.may_be_nan() && low.is_finite() && high.is_finite()),
        }
    }

    /// The integers, of a range that must be of integers.
    #[inline]
    pub fn int(&self) -> &IntRange {
        match self {
            Self::Int(range) => range,
            Self::Float(_) => panic!("a float where an integer belongs"),
        }
    }

    /// The floats, of a range that must be of floats.
    #[inline]
    pub fn float(&self) -> &FloatRange {
        match self {
            Self::Float(range) => range,
            Self::Int(_) => panic!("an integer where a float belongs"),
        }
    }

    #[inline]
    fn is_irregular(&self) -> bool {
        matches!(self, Self::Float(range) if range.irregular)
    }
}

impl From<Value> for Range {
    fn from(value: Value) -> Self {
        Self::constant(value)
    }
}

impl std::fmt::Debug for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Int(range) => range.fmt(f),
            Self::Float(range) => range.fmt(f),
        }
    }
}
