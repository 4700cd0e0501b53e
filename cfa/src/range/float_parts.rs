//! Sets of floats by class, by sign and as bit patterns.

use super::float::FloatRange;
use super::int::IntRange;
use super::interval::Interval;
use super::order::{self, ZERO, infinity, smallest_normal};
use crate::{FloatClass, Format};
use smallvec::SmallVec;

/// Intervals of keys, in each of which an operation behaves alike.
pub(super) type Pieces = SmallVec<[Interval; 6]>;

impl FloatRange {
    /// The members that are, or are not, of a class.
    pub(super) fn of_class(&self, class: FloatClass, belongs: bool) -> Self {
        let (normal, infinity) = (smallest_normal(self.format), infinity(self.format));
        let (low, high) = match class {
            FloatClass::SignBit => return self.of_sign(belongs),
            FloatClass::Nan => {
                return if belongs {
                    self.only_nans()
                } else {
                    self.only_numbers()
                };
            }
            FloatClass::Zero => (0, 0),
            FloatClass::Subnormal => (1, normal - 1),
            FloatClass::Normal => (normal, infinity - 1),
            FloatClass::Infinite => (infinity, infinity),
        };
        let among = |keys: Interval| {
            self.numbers
                .meet(keys)
                .join(self.numbers.meet(keys.map(|key| !key)))
        };
        if belongs {
            return Self::of(self.format, among(Interval::new(ZERO + low, ZERO + high)));
        }
        let below = among(Interval::new(ZERO, ZERO + low - 1));
        let above = among(Interval::new(ZERO + high + 1, u128::MAX));
        self.only_nans()
            .join(&Self::of(self.format, below.join(above)))
    }

    /// The numbers by sign.
    pub(super) fn signs(&self) -> Pieces {
        self.numbers
            .cut_after(!ZERO)
            .into_iter()
            .filter(|piece| !piece.is_empty())
            .collect()
    }

    /// The numbers by sign, with each zero and each infinity apart.
    pub(super) fn classes(&self) -> Pieces {
        let top = ZERO + infinity(self.format);
        let positive = [
            Interval::point(ZERO),
            Interval::new(ZERO + 1, top - 1),
            Interval::point(top),
        ];
        (positive
            .map(|class| class.map(|key| !key))
            .into_iter()
            .chain(positive))
        .map(|class| class.meet(self.numbers))
        .filter(|piece| !piece.is_empty())
        .collect()
    }

    pub(super) fn to_bits(self) -> IntRange {
        let width = self.format.width() as u8;
        if self.irregular {
            return IntRange::full(width);
        }
        let pieces = self.signs().into_iter().chain(self.nan_classes());
        let patterns = pieces.map(|keys| keys.map(|key| order::value(self.format, key).bits()));
        IntRange::covering(width, patterns)
    }

    pub(super) fn from_bits(format: Format, bits: &IntRange) -> Self {
        let piece = |half: Interval| {
            let same_exponent = half.varying_bits() < smallest_normal(format);
            match (order::key(format, half.low), order::key(format, half.high)) {
                (Some(low), Some(high)) if !format.has_explicit_leading_bit() || same_exponent => {
                    Self::of_keys(format, Interval::spanning(low, high))
                }
                _ => Self::full(format),
            }
        };
        bits.pieces()
            .map(piece)
            .fold(Self::empty(format), |all, piece| all.join(&piece))
    }
}
