//! The parts of an object, as its type names them.

use crate::{CType, Sort, TypeId, Types};

/// The most parts, at any depth, that are listed of one type.
const MAX_PARTS: usize = 400_000;

/// A variable, or the way from an object to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Name(String),
    Index(u64),
}

/// A path as C writes it.
pub(super) fn spell(path: &[Part]) -> String {
    let text = |(position, part): (usize, &Part)| match part {
        Part::Name(name) if position == 0 => name.clone(),
        Part::Name(name) => format!(".{name}"),
        Part::Index(index) => format!("[{index}]"),
    };
    path.iter().enumerate().map(text).collect()
}

/// A part of an object.
#[derive(Clone)]
pub(super) struct Piece {
    pub path: Vec<Part>,
    pub bit_offset: u64,
    pub ty: TypeId,
    /// Its width, if it is a bit-field.
    pub bits: Option<u8>,
}

impl Piece {
    pub fn whole(path: Vec<Part>, ty: TypeId) -> Self {
        Self {
            path,
            bit_offset: 0,
            ty,
            bits: None,
        }
    }

    pub fn sort(&self, types: &Types) -> Option<Sort> {
        self.bits.map(Sort::Int).or(types.sort(self.ty))
    }

    /// Its members, those of a union included.
    pub fn members(&self, types: &Types) -> Vec<Self> {
        let CType::Record { fields, .. } = &types[self.ty] else {
            return Vec::new();
        };
        let fields = fields
            .iter()
            .filter(|field| !field.name.is_empty() || field.bit_width.is_none());
        let member = |field: &crate::Field| {
            let name = (!field.name.is_empty()).then(|| Part::Name(field.name.clone()));
            Self {
                path: self.path.iter().cloned().chain(name).collect(),
                bit_offset: self.bit_offset + field.bit_offset,
                ty: field.ty,
                bits: field.bit_width,
            }
        };
        fields.map(member).collect()
    }

    /// The scalars in it, in order. None if they are too many.
    pub fn scalars(&self, types: &Types) -> Option<Vec<Self>> {
        let (mut scalars, mut pending, mut seen) = (Vec::new(), vec![self.clone()], 0);
        while let Some(piece) = pending.pop() {
            seen += 1;
            let (element, length) = elements(types, piece.ty).unwrap_or((piece.ty, 0));
            if length.saturating_add(seen) > MAX_PARTS as u64 {
                return None;
            }
            pending.extend((0..length).rev().map(|index| {
                Self {
                    path: piece
                        .path
                        .iter()
                        .cloned()
                        .chain([Part::Index(index)])
                        .collect(),
                    bit_offset: piece.bit_offset + 8 * index * types.size(element),
                    ty: element,
                    bits: None,
                }
            }));
            pending.extend(piece.members(types).into_iter().rev());
            if piece.sort(types).is_some() {
                scalars.push(piece);
            }
        }
        Some(scalars)
    }
}

/// The type and the number of the elements of an array or a complex number.
pub(super) fn elements(types: &Types, ty: TypeId) -> Option<(TypeId, u64)> {
    match types[ty] {
        CType::Array { element, length } => Some((element, length.unwrap_or(0))),
        CType::Complex(part) => Some((part, 2)),
        _ => None,
    }
}

/// The types of the parts that contain a bit, from the whole inward and as far as a union, each
/// with the bit's offset in it.
pub(super) fn around(
    types: &Types,
    ty: TypeId,
    bit_offset: u64,
) -> impl Iterator<Item = (TypeId, u64)> {
    std::iter::successors(Some((ty, bit_offset)), |&(ty, offset)| match &types[ty] {
        CType::Record {
            is_union: false,
            fields,
            ..
        } => {
            let field =
                fields[..fields.partition_point(|field| field.bit_offset <= offset)].last()?;
            Some((field.ty, offset - field.bit_offset))
        }
        _ => {
            let (element, _) = elements(types, ty)?;
            Some((element, offset.checked_rem(8 * types.size(element))?))
        }
    })
}
