//! Notes which reads are made through `volatile` lvalues.

use super::builder::Builder;
use super::place::Place;
use crate::types::{Length, Type};
use fpverify_cfa::{Access, Operand, Span, VolatileRead, Volatility};

impl Builder<'_, '_> {
    /// Notes a scalar that has just been loaded from a place.
    pub fn note_load(&mut self, loaded: Operand, place: Place) {
        if let (Operand::Register(dest), true) =
            (loaded, place.ty.is_volatile || place.ty.is_atomic)
        {
            self.body.volatile_reads.push(VolatileRead::Load(dest));
        }
    }

    /// Where to copy a record from. One with volatile parts gets an address of its own.
    pub fn note_copy(&mut self, place: Place, span: Span) -> Access {
        if self.types.volatility(place.ty) == Volatility::None || self.folding.is_some() {
            return place.access;
        }
        let from = self.offset_apart(place.access.address, place.access.bit_offset / 8, span);
        for (bit_offset, ty) in self.volatile_parts(place.ty) {
            let ty = self.linker.export(ty);
            let part = VolatileRead::Copy {
                from,
                bit_offset,
                ty,
            };
            self.body.volatile_reads.push(part);
        }
        Operand::Register(from).into()
    }

    /// The largest parts of a type that are wholly volatile, with their offsets in bits.
    fn volatile_parts(&self, ty: Type) -> Vec<(u64, Type)> {
        let (mut parts, mut pending) = (Vec::new(), vec![(0, ty)]);
        while let Some((offset, ty)) = pending.pop() {
            match (self.types.volatility(ty), self.types.array(ty)) {
                (Volatility::None, _) => {}
                (Volatility::Whole, _) => parts.push((offset, ty)),
                (Volatility::Part, Some((element, Length::Fixed(length)))) => {
                    let bits = 8 * self.types.size(element).unwrap_or(0);
                    pending.extend((0..length).map(|index| (offset + index * bits, element)));
                }
                (Volatility::Part, _) => {
                    let members = self.types.record(ty).into_iter().flat_map(|it| &it.members);
                    pending.extend(members.map(|member| (offset + member.bit_offset, member.ty)));
                }
            }
        }
        parts
    }
}
