//! Scalars: what a register holds and an operation computes.

use fp2bv::Format;

/// The kind of a scalar. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    /// A bit-vector of 1 to 128 bits.
    Int(u8),
    /// A floating-point datum, with its NaN sign and payload.
    Float(Format),
    /// An object and an offset into it. No [`Op`](crate::Op) takes or gives one.
    Pointer,
}

impl Sort {
    /// A truth value: 1 is true.
    pub const BOOL: Self = Self::Int(1);
    /// An IEEE binary32 number.
    pub const F32: Self = Self::Float(Format::BINARY32);
    /// An IEEE binary64 number.
    pub const F64: Self = Self::Float(Format::BINARY64);

    /// The number of bits of an integer or float.
    ///
    /// # Panics
    /// On a pointer, whose width is the [`Target`](crate::Target)'s to say.
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) => width.into(),
            Self::Float(format) => format.width(),
            Self::Pointer => panic!("a pointer's width depends on the target"),
        }
    }

    /// The pattern with every bit of an integer or float set.
    #[inline]
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.width())
    }

    /// The format, if this is a float.
    #[inline]
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Float(format) => Some(format),
            _ => None,
        }
    }
}

/// A concrete integer or float. Equality is of bit patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value {
    sort: Sort,
    // Two words keep the alignment at 8, and so instructions small.
    high: u64,
    low: u64,
}

impl Value {
    /// The value with these bits; bits beyond the sort's width are dropped.
    #[inline]
    pub fn new(sort: Sort, bits: u128) -> Self {
        let bits = bits & sort.mask();
        Self {
            sort,
            high: (bits >> 64) as u64,
            low: bits as u64,
        }
    }

    /// `number` modulo 2^`width`.
    #[inline]
    pub fn int(width: u8, number: i128) -> Self {
        Self::new(Sort::Int(width), number as u128)
    }

    /// The kind of value.
    #[inline]
    pub fn sort(self) -> Sort {
        self.sort
    }

    /// The bit pattern, which is also an integer's unsigned reading.
    #[inline]
    pub fn bits(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    /// The two's complement reading.
    #[inline]
    pub fn signed(self) -> i128 {
        let unused = 128 - self.sort.width();
        (self.bits() << unused) as i128 >> unused
    }

    /// Whether any bit is set.
    #[inline]
    pub fn is_true(self) -> bool {
        self.bits() != 0
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Self {
        Self::new(Sort::BOOL, truth.into())
    }
}

impl From<f32> for Value {
    #[inline]
    fn from(number: f32) -> Self {
        Self::new(Sort::F32, number.to_bits().into())
    }
}

impl From<f64> for Value {
    #[inline]
    fn from(number: f64) -> Self {
        Self::new(Sort::F64, number.to_bits().into())
    }
}
