//! Objects as inputs, part by part.

use super::{Builder, EntryError, MAX_DEPTH, MAX_INPUTS, Object, Step, Write};
use crate::{Access, Action, CType, Operand, TypeId};

/// A place in one of the entry's objects.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub object: usize,
    pub access: Access,
}

impl Place {
    fn after(mut self, bits: u64) -> Self {
        self.access.bit_offset += bits;
        self
    }
}

impl Builder<'_> {
    pub(super) fn object(&mut self, object: Object, address: Operand) -> Place {
        self.entry.objects.push(object);
        Place {
            object: self.entry.objects.len() - 1,
            access: address.into(),
        }
    }

    /// Fills a part of the current variable.
    pub(super) fn part(
        &mut self,
        step: Step,
        text: &str,
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(), EntryError> {
        let outer = self.name.clone();
        self.name = match (outer.strip_suffix("[0]"), text.strip_prefix('.')) {
            (Some(pointer), Some(field))
                if self
                    .entry
                    .single_elements
                    .iter()
                    .any(|name| name == pointer) =>
            {
                format!("{pointer}->{field}")
            }
            _ => format!("{outer}{text}"),
        };
        self.path.push(step);
        let filled = self.fill(place, ty, bits);
        self.path.pop();
        self.name = outer;
        filled
    }

    pub(super) fn element(
        &mut self,
        array: Place,
        ty: TypeId,
        index: u64,
    ) -> Result<(), EntryError> {
        let place = array.after(8 * index * self.program.types.size(ty));
        self.part(Step::Index(index), &format!("[{index}]"), place, ty, None)
    }

    pub(super) fn fill(
        &mut self,
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(), EntryError> {
        let root = || self.roots.last().cloned().unwrap_or_default();
        if self.depth == MAX_DEPTH {
            return Err(EntryError::TooDeep(root()));
        }
        if self.work == 2 * MAX_INPUTS || self.entry.writes.len() >= MAX_INPUTS {
            return Err(EntryError::TooManyInputs(root()));
        }
        (self.work, self.depth) = (self.work + 1, self.depth + 1);
        let filled = self.fill_parts(place, ty, bits);
        self.depth -= 1;
        filled
    }

    fn fill_parts(&mut self, place: Place, ty: TypeId, bits: Option<u8>) -> Result<(), EntryError> {
        let (element, length) = match self.program.types[ty].clone() {
            CType::Array { element, length } => (element, length.unwrap_or(0)),
            CType::Complex(part) => (part, 2),
            CType::Record {
                is_union: true,
                size,
                ..
            } => (self.program.types.table.push(CType::BYTE), size),
            CType::Record { mut fields, .. } => {
                // Pointers come last, as another field may be their length.
                fields
                    .sort_by_key(|field| matches!(self.program.types[field.ty], CType::Pointer(_)));
                for field in fields
                    .into_iter()
                    .filter(|field| !field.name.is_empty() || field.bit_width.is_none())
                {
                    let place = place.after(field.bit_offset);
                    match field.name.as_str() {
                        "" => self.fill(place, field.ty, None)?,
                        name => self.part(
                            Step::Name(name.into()),
                            &format!(".{name}"),
                            place,
                            field.ty,
                            field.bit_width,
                        )?,
                    }
                }
                return Ok(());
            }
            CType::Void | CType::Function(_) => return Ok(()),
            CType::Pointer(_) if self.may_be_initial(place) => {
                return self.replace_or_keep(place, ty);
            }
            _ => return self.write(place, ty, bits, None),
        };
        (0..length).try_for_each(|index| self.element(place, element, index))
    }

    pub(super) fn write(
        &mut self,
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
        unless: Option<String>,
    ) -> Result<(), EntryError> {
        let (value, content) = self.scalar(ty, bits)?;
        self.out.push(Action::Store {
            to: place.access,
            value,
        });
        self.entry.writes.push(Write {
            object: place.object,
            bit_offset: place.access.bit_offset,
            width: self.program.types.target.width(self.out.sort(value)),
            content,
            unless,
        });
        Ok(())
    }
}
