//! The arithmetic types, and the usual conversions between them.

use super::{Kind, Type, TypeTable};
use fp2bv::Format;
use fpverify_cfa::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Rank {
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

/// An integer type. A bit-field wider than `int` has a type of its own width, as in gcc.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Integer {
    rank: Rank,
    pub width: u8,
    pub signed: bool,
}

impl Integer {
    pub const INT: Self = Self::new(Rank::Int, 32, true);
    pub const LONG_LONG: Self = Self::new(Rank::LongLong, 64, true);

    const fn new(rank: Rank, width: u8, signed: bool) -> Self {
        Self {
            rank,
            width,
            signed,
        }
    }

    pub fn plain_char(signed: bool) -> Self {
        Self::new(Rank::PlainChar, 8, signed)
    }

    pub fn long(target: Target) -> Self {
        Self::new(Rank::Long, target.pointer_width(), true)
    }

    /// The type of least rank that has this many bits.
    pub fn of_width(width: u8, signed: bool, target: Target) -> Self {
        let rank = match width {
            ..=8 => Rank::Char,
            9..=16 => Rank::Short,
            17..=32 => Rank::Int,
            33..=64 if target.pointer_width() == 64 => Rank::Long,
            33..=64 => Rank::LongLong,
            _ => Rank::Int128,
        };
        Self::new(rank, width, signed)
    }

    pub fn unsigned(self) -> Self {
        Self {
            signed: false,
            ..self
        }
    }

    pub fn max(self) -> u128 {
        u128::MAX >> (128 - self.width + u8::from(self.signed))
    }

    pub fn holds(self, number: i128) -> bool {
        if number < 0 {
            self.signed && !number as u128 <= self.max()
        } else {
            number as u128 <= self.max()
        }
    }

    pub fn name(self) -> &'static str {
        let names = match self.rank {
            Rank::PlainChar => ["char", "char"],
            Rank::Char => ["unsigned char", "signed char"],
            Rank::Short => ["unsigned short", "short"],
            Rank::Int => ["unsigned int", "int"],
            Rank::Long => ["unsigned long", "long"],
            Rank::LongLong => ["unsigned long long", "long long"],
            Rank::Int128 => ["unsigned __int128", "__int128"],
        };
        names[usize::from(self.signed)]
    }
}

/// A real floating type. In a mixed operation the later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Floating {
    BFloat16,
    Float16,
    Float,
    Float32,
    Float32x,
    Double,
    Float64,
    Float64x,
    LongDouble,
    Float128,
}

impl Floating {
    /// Each type with its name and the suffix of its literals and functions.
    const ALL: [(Self, &'static str, &'static str); 10] = [
        (Self::BFloat16, "__bf16", "bf16"),
        (Self::Float16, "_Float16", "f16"),
        (Self::Float, "float", "f"),
        (Self::Float32, "_Float32", "f32"),
        (Self::Float32x, "_Float32x", "f32x"),
        (Self::Double, "double", ""),
        (Self::Float64, "_Float64", "f64"),
        (Self::Float64x, "_Float64x", "f64x"),
        (Self::LongDouble, "long double", "l"),
        (Self::Float128, "_Float128", "f128"),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().map(|(floating, ..)| floating)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn suffix(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    pub fn format(self, target: Target) -> Format {
        match self {
            Self::BFloat16 => Format::BFLOAT16,
            Self::Float16 => Format::BINARY16,
            Self::Float | Self::Float32 => Format::BINARY32,
            Self::Float32x | Self::Double | Self::Float64 => Format::BINARY64,
            Self::Float64x | Self::LongDouble => target.long_double(),
            Self::Float128 => Format::BINARY128,
        }
    }

    pub fn size(self, target: Target) -> u64 {
        target.float_size(self.format(target))
    }

    /// Whether gcc computes with it in `float`, and rounds only at a cast or an assignment.
    pub fn has_excess_precision(self) -> bool {
        self < Self::Float
    }
}

impl TypeTable {
    pub fn integer(&mut self, width: u8, signed: bool) -> Type {
        self.intern(Kind::Int(Integer::of_width(width, signed, self.target)))
    }

    /// The integer promotions.
    pub fn promoted(&self, ty: Type) -> Type {
        match self[ty] {
            Kind::Bool | Kind::Int(Integer { width: ..32, .. }) => self.int,
            _ => ty,
        }
    }

    /// The default argument promotions.
    pub fn promoted_argument(&mut self, ty: Type) -> Type {
        match self[ty] {
            Kind::Float(Floating::Float) => self.intern(Kind::Float(Floating::Double)),
            Kind::Int(Integer {
                width: width @ 33..,
                signed,
                ..
            }) if !width.is_power_of_two() => self.integer(width.next_power_of_two(), signed),
            _ => self.promoted(ty),
        }
    }

    /// The usual arithmetic conversions.
    pub fn common(&mut self, a: Type, b: Type) -> Type {
        if let Some(floating) = self.floating(a).max(self.floating(b)) {
            return self.floating_type(floating, self.is_complex(a) || self.is_complex(b));
        }
        let (a, b) = (self.promoted(a), self.promoted(b));
        let (&Kind::Int(a), &Kind::Int(b)) = (&self[a], &self[b]) else {
            return a;
        };
        let (low, high) = if (a.width, a.rank) < (b.width, b.rank) {
            (a, b)
        } else {
            (b, a)
        };
        let signed = high.signed && (low.signed || low.width < high.width);
        self.intern(Kind::Int(Integer { signed, ..high }))
    }

    pub fn floating_type(&mut self, floating: Floating, complex: bool) -> Type {
        self.intern(if complex {
            Kind::Complex(floating)
        } else {
            Kind::Float(floating)
        })
    }
}
