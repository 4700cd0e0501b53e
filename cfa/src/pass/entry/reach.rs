//! How much a function that is given a pointer may write: the variable, the member or the rest of
//! the array that it points into.

use crate::pass::definitions::Definitions;
use crate::pass::parts::{around, elements};
use crate::{Action, Body, CType, Operand, PointerOp, Program, TypeId, Types};

/// The most instructions through which a pointer is traced back.
const MAX_TRACED: usize = 32;

/// A run of objects that starts at a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Stretch {
    pub element: TypeId,
    /// Their number; if none, as many as fit in the rest of the object.
    pub count: Option<u64>,
}

/// Where a pointer points, by the types of the variables that it comes from.
#[derive(Clone, Copy)]
struct Position {
    ty: TypeId,
    bit_offset: u64,
    /// Whether more of this type may follow.
    is_element: bool,
}

pub(super) struct Tracer<'a> {
    pub program: &'a Program,
    pub body: &'a Body,
    pub definitions: Definitions<'a>,
}

impl Tracer<'_> {
    /// What may be written through an argument that is declared to point to `pointee`. With no
    /// such type, or one of bytes, it is whatever lies there.
    pub fn stretch(&self, argument: Operand, pointee: TypeId) -> Stretch {
        let types = &self.program.types;
        let is_untyped =
            types.size(pointee) == 1 && !matches!(types[pointee], CType::Record { .. });
        let unbounded = |element| Stretch {
            element,
            count: None,
        };
        let Some(Position {
            ty,
            bit_offset,
            is_element,
        }) = self.position(argument, MAX_TRACED)
        else {
            return unbounded(pointee);
        };
        if is_element && bit_offset == 0 && (is_untyped || ty == pointee) {
            return unbounded(if types[ty] == CType::Void {
                pointee
            } else {
                ty
            });
        }
        let fits = |(ty, offset): (TypeId, u64)| {
            let element = innermost(types, ty);
            let (size, bits) = (types.size(ty), 8 * types.size(element));
            let is_aligned = offset.checked_rem(bits) == Some(0) && offset < 8 * size;
            let count = is_aligned.then(|| (8 * size - offset) / bits)?;
            (is_untyped || element == innermost(types, pointee)).then_some(Stretch {
                element,
                count: Some(count),
            })
        };
        around(types, ty, bit_offset)
            .find_map(fits)
            .unwrap_or(unbounded(pointee))
    }

    fn position(&self, pointer: Operand, depth: usize) -> Option<Position> {
        let (types, depth) = (&self.program.types, depth.checked_sub(1)?);
        let start = |ty, is_element| Position {
            ty,
            bit_offset: 0,
            is_element,
        };
        match (pointer, self.definitions.of(pointer)) {
            (Operand::Slot(slot), _) => {
                Some(start(self.body.slots[slot].variable.as_ref()?.ty, false))
            }
            (Operand::Global(global), _) => {
                Some(start(self.program.globals[global].variable.ty, false))
            }
            (_, Some(action)) if let Some(operands) = action.operands_of(PointerOp::Offset) => {
                let mut position = self.position(operands[0], depth)?;
                let bytes = operands[1].constant()?;
                position.bit_offset += 8 * u64::from(u32::try_from(bytes.signed()).ok()?);
                if position.is_element {
                    position.bit_offset = position
                        .bit_offset
                        .checked_rem(8 * types.size(position.ty))?;
                }
                Some(position)
            }
            (_, Some(Action::Load { from, .. })) => {
                let holder = self.position(from.address, depth)?;
                match around(types, holder.ty, holder.bit_offset + from.bit_offset).last()? {
                    (ty, 0) if let CType::Pointer(pointee) = types[ty] => {
                        Some(start(pointee, true))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// What an array is made of, through every dimension.
fn innermost(types: &Types, mut ty: TypeId) -> TypeId {
    while let Some((element, _)) = elements(types, ty) {
        ty = element;
    }
    ty
}
