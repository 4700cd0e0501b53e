//! Objects as inputs, part by part.

use super::state::{Builder, Fill, Place};
use crate::pass::entry::error::{EntryError, MAX_DEPTH, MAX_INPUTS};
use crate::pass::entry::supply::{Content, Object, Write};
use crate::pass::parts::{Part, elements};
use crate::{CType, Operand, Sort, TypeId, View};

impl Builder<'_> {
    pub fn object(&mut self, object: Object, address: Operand) -> Place {
        self.entry.objects.push(object);
        self.addresses.push(address);
        Place {
            object: self.entry.objects.len() - 1,
            access: address.into(),
        }
    }

    pub(super) fn too_many(&self) -> EntryError {
        EntryError::TooManyInputs(self.roots.last().cloned().unwrap_or_default())
    }

    /// Fills a part of the current variable, which C calls `name`.
    fn part(
        &mut self,
        (part, name): (Part, String),
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(), EntryError> {
        let outer = std::mem::replace(&mut self.name, name);
        self.path.push(part);
        let filled = self.fill(place, ty, bits);
        self.path.pop();
        self.name = outer;
        filled
    }

    pub(super) fn member(
        &mut self,
        member: &str,
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(), EntryError> {
        let is_single = |pointer: &&str| {
            self.entry
                .single_elements
                .iter()
                .rev()
                .any(|(name, _)| name == pointer)
        };
        let name = match self.name.strip_suffix("[0]").filter(is_single) {
            Some(pointer) => format!("{pointer}->{member}"),
            None => format!("{}.{member}", self.name),
        };
        self.part((Part::Name(member.into()), name), place, ty, bits)
    }

    pub(super) fn element(
        &mut self,
        array: Place,
        ty: TypeId,
        index: u64,
    ) -> Result<(), EntryError> {
        let place = array.after(8 * index * self.program.types.size(ty));
        self.part(
            (Part::Index(index), format!("{}[{index}]", self.name)),
            place,
            ty,
            None,
        )
    }

    pub(super) fn fill(
        &mut self,
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(), EntryError> {
        if self.depth == MAX_DEPTH {
            return Err(EntryError::TooDeep(
                self.roots.last().cloned().unwrap_or_default(),
            ));
        }
        if self.work == 2 * MAX_INPUTS || self.entry.writes.len() >= MAX_INPUTS {
            return Err(self.too_many());
        }
        let only_ranged = self.only_ranged;
        if only_ranged {
            let is_covered = self.lookup.covers(&self.path);
            if !is_covered && self.lookup.within(&self.path).next().is_none() {
                return Ok(());
            }
            // What lies behind a new pointer, or shares a union, has no value to keep.
            self.only_ranged = !is_covered
                && !matches!(
                    self.program.types[ty],
                    CType::Pointer(_) | CType::Record { is_union: true, .. }
                );
        }
        (self.work, self.depth) = (self.work + 1, self.depth + 1);
        let filled = self.fill_parts(place, ty, bits);
        (self.depth, self.only_ranged) = (self.depth - 1, only_ranged);
        filled
    }

    fn fill_parts(
        &mut self,
        mut place: Place,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(), EntryError> {
        let types = &self.program.types;
        if let Some((element, length)) = elements(types, ty) {
            return (0..length).try_for_each(|index| self.element(place, element, index));
        }
        match (&types[ty], bits.map(Sort::Int).or(types.sort(ty))) {
            (CType::Record { is_union: true, .. }, _) => self.union(place, ty),
            (CType::Record { fields, .. }, _) => {
                let mut fields = fields.clone();
                fields.retain(|field| !field.name.is_empty() || field.bit_width.is_none());
                // Pointers come last, as another field may be their length.
                fields.sort_by_key(|field| matches!(types[field.ty], CType::Pointer(_)));
                fields.iter().try_for_each(|field| {
                    match (&*field.name, place.after(field.bit_offset)) {
                        ("", place) => self.fill(place, field.ty, None),
                        (name, place) => self.member(name, place, field.ty, field.bit_width),
                    }
                })
            }
            (CType::Pointer(_), _)
                if self.keeps_pointers
                    && self.may_be_initial(place)
                    && !self.has_range_behind() =>
            {
                Ok(())
            }
            (&CType::Pointer(pointee), _) if self.may_be_initial(place) => {
                self.replace_or_keep(place, pointee)
            }
            (&CType::Pointer(pointee), _) => {
                let pointer = self.pointer(pointee, &[])?;
                self.store(place, pointer, None);
                Ok(())
            }
            (_, Some(sort)) => {
                let (object, bit_offset) = (place.object, place.access.bit_offset);
                let aliases = self.aliases.get(&(object, bit_offset, ty)).cloned();
                if aliases.is_none() && bits.is_none() && !self.is_outside {
                    place.access.view = Some(View { ty, member: None });
                }
                let reading = self.reading(ty, sort, &aliases.unwrap_or_default())?;
                let number = self.number(&reading);
                self.store(place, number, None);
                if let Some(fills) = &mut self.fills {
                    let (reading, guard) = (reading.clone(), self.guards.last().copied());
                    fills.push(Fill {
                        place,
                        reading,
                        span: self.out.span,
                        guard,
                    });
                }
                if let Some(readings) = &mut self.readings {
                    readings
                        .entry(object)
                        .or_default()
                        .push((bit_offset, reading));
                }
                Ok(())
            }
            (_, None) => Ok(()),
        }
    }

    pub(super) fn store(
        &mut self,
        place: Place,
        (value, content): (Operand, Content),
        unless: Option<String>,
    ) {
        self.out.store(place.access, value);
        self.entry.writes.push(Write {
            object: place.object,
            bit_offset: place.access.bit_offset,
            width: self.program.types.target.width(self.out.sort(value)),
            content,
            unless,
        });
    }
}
