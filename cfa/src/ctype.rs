//! C types with their layout. Operations need only [`Sort`]s; types serve to name and print
//! values, to make inputs from parameters, and to call native code.

use crate::{IdVec, Sort, Target, define_id};
use fp2bv::Format;

define_id!(
    /// A type in [`Types`].
    pub TypeId
);

/// A C type, without qualifiers. An enumeration is its underlying integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CType {
    /// `void`.
    Void,
    /// `_Bool`: eight bits that hold 0 or 1.
    Bool,
    /// An integer.
    Int {
        /// Its bits.
        width: u8,
        /// Whether it is two's complement.
        signed: bool,
        /// Its spelling, such as `unsigned long`.
        name: &'static str,
    },
    /// A real floating type.
    Float {
        /// Its format.
        format: Format,
        /// Its spelling, such as `long double`.
        name: &'static str,
    },
    /// A real and an imaginary part of this type.
    Complex(TypeId),
    /// A pointer to this type.
    Pointer(TypeId),
    /// An array.
    Array {
        /// The type of its elements.
        element: TypeId,
        /// Their number, unless it is unstated or variable.
        length: Option<u64>,
    },
    /// A structure or union. An incomplete one has no fields and no size.
    Record {
        /// Its spelling, such as `struct point`.
        name: String,
        /// Whether the fields overlap.
        is_union: bool,
        /// The members, in order.
        fields: Vec<Field>,
        /// Its bytes.
        size: u64,
        /// Its alignment in bytes.
        align: u64,
    },
    /// A function.
    Function(Signature),
}

impl CType {
    /// `unsigned char`.
    pub const BYTE: Self = Self::Int {
        width: 8,
        signed: false,
        name: "unsigned char",
    };
}

/// A member of a structure or union.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Empty for an anonymous member.
    pub name: String,
    /// Its declared type.
    pub ty: TypeId,
    /// Its distance from the start of the record, in bits.
    pub bit_offset: u64,
    /// Its width, if it is a bit-field.
    pub bit_width: Option<u8>,
}

/// What a function takes and gives, as C declares it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The return type.
    pub result: TypeId,
    /// The named parameters, with arrays and functions adjusted to pointers.
    pub parameters: Vec<TypeId>,
    /// The positions of those that point to something `const`.
    pub reads_only: Vec<usize>,
    /// Whether `...` follows them.
    pub variadic: bool,
}

/// The types of a program.
#[derive(Clone, Debug, Default)]
pub struct Types {
    /// The target that fixes their layout.
    pub target: Target,
    /// Every type.
    pub table: IdVec<TypeId, CType>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = CType;

    fn index(&self, id: TypeId) -> &CType {
        &self.table[id]
    }
}

impl Types {
    /// The sort of a scalar type. Records, arrays and complex numbers live in memory and have none.
    pub fn sort(&self, id: TypeId) -> Option<Sort> {
        match self[id] {
            CType::Bool => Some(Sort::Int(8)),
            CType::Int { width, .. } => Some(Sort::Int(width)),
            CType::Float { format, .. } => Some(Sort::Float(format)),
            CType::Pointer(_) => Some(Sort::Pointer),
            _ => None,
        }
    }

    /// Whether this is a signed integer type.
    pub fn is_signed(&self, id: TypeId) -> bool {
        matches!(self[id], CType::Int { signed: true, .. })
    }

    /// What a function of this type takes and gives. Any other type is a bug of the caller.
    pub fn signature(&self, id: TypeId) -> &Signature {
        match &self[id] {
            CType::Function(signature) => signature,
            other => unreachable!("a function has the type {other:?}"),
        }
    }

    /// `sizeof`, as gcc has it; an array of unstated length is empty, and a huge one saturates.
    pub fn size(&self, id: TypeId) -> u64 {
        let (element, count) = self.innermost(id);
        let pointer = u64::from(self.target.pointer_width() / 8);
        count.saturating_mul(match self[element] {
            CType::Int { width, .. } => u64::from(width / 8),
            CType::Float { format, .. } => self.target.float_size(format),
            CType::Pointer(_) => pointer,
            CType::Record { size, .. } => size,
            _ => 1,
        })
    }

    /// The alignment in bytes of a member of this type.
    pub fn align(&self, id: TypeId) -> u64 {
        let (element, _) = self.innermost(id);
        match (&self[element], self.size(element)) {
            (CType::Record { align, .. }, _) => *align,
            (_, size) => self.target.scalar_align(size),
        }
    }

    /// What an array or complex number is made of, through every dimension, and how many of them.
    fn innermost(&self, mut id: TypeId) -> (TypeId, u64) {
        let mut count = 1u64;
        loop {
            let (element, length) = match self[id] {
                CType::Array { element, length } => (element, length.unwrap_or(0)),
                CType::Complex(part) => (part, 2),
                _ => return (id, count),
            };
            (id, count) = (element, count.saturating_mul(length));
        }
    }
}
