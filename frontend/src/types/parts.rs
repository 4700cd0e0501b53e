//! The scalars that an object consists of.

use super::{Length, Type, TypeTable};
use std::ops::Range;

/// Some bytes of an object.
pub(crate) struct Part {
    pub bytes: Range<u64>,
    /// The number that they hold. None for padding, a pointer, a union or bit-fields.
    pub ty: Option<Type>,
    pub is_padding: bool,
}

impl TypeTable {
    /// All the bytes of an object, in order, unless it has more than `most` parts.
    pub fn parts(&self, ty: Type, most: usize) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        self.add_parts(ty, 0, most, &mut parts)?;
        Some(parts)
    }

    fn add_parts(&self, ty: Type, start: u64, most: usize, parts: &mut Vec<Part>) -> Option<()> {
        let end = start + self.size(ty)?;
        let extend = |parts: &mut Vec<Part>, end, is_padding| {
            let bytes = parts.last().map_or(0, |last| last.bytes.end)..end;
            parts.extend((!bytes.is_empty()).then_some(Part {
                bytes,
                ty: None,
                is_padding,
            }));
        };
        match (self.array(ty), self.record(ty)) {
            _ if start == end => {}
            (Some((element, _)), _) => {
                for at in (start..end).step_by(self.size(element)? as usize) {
                    self.add_parts(element, at, most, parts)?;
                }
            }
            (_, Some(record)) if !record.is_union => {
                for member in &record.members {
                    let at = start + member.bit_offset / 8;
                    extend(parts, at, true);
                    match (member.bit_width, self.array(member.ty)) {
                        (Some(width), _) => extend(
                            parts,
                            start + (member.bit_offset + u64::from(width)).div_ceil(8),
                            false,
                        ),
                        (_, Some((_, Length::Unstated))) => {}
                        _ => self.add_parts(member.ty, at, most, parts)?,
                    }
                }
                extend(parts, end, true);
            }
            _ => {
                let is_number = self.is_arithmetic(ty) && !self.is_complex(ty);
                parts.push(Part {
                    bytes: start..end,
                    ty: is_number.then_some(ty),
                    is_padding: false,
                });
            }
        }
        (parts.len() <= most).then_some(())
    }

    /// What follows the name of an object to name the scalar at an offset, such as `.gain[2]`.
    pub fn designator(&self, mut ty: Type, mut bit_offset: u64) -> String {
        let mut name = String::new();
        loop {
            if let Some((element, _)) = self.array(ty)
                && let Some(stride @ 1..) = self.size(element).map(|size| 8 * size)
            {
                name += &format!("[{}]", bit_offset / stride);
                (ty, bit_offset) = (element, bit_offset % stride);
            } else if let Some(record) = self.record(ty).filter(|record| !record.is_union)
                && let Some(member) = record
                    .members
                    .iter()
                    .rfind(|own| own.bit_offset <= bit_offset)
            {
                if !member.name.is_empty() {
                    name += &format!(".{}", member.name);
                }
                (ty, bit_offset) = (member.ty, bit_offset - member.bit_offset);
            } else {
                return name;
            }
        }
    }
}
