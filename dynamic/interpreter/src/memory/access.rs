//! Reading and writing objects.

use super::{ABSOLUTE, Cell, Memory, NULL, Tag, UNINITIALIZED};
use crate::ending::Halt;
use fpverify_cfa::Check;
use std::ops::Range;

impl Memory {
    /// The object's index, and the `size` bytes that lie `skip` bytes after the pointer.
    fn locate(&self, pointer: Cell, skip: u64, size: u64) -> Result<(usize, Range<usize>), Halt> {
        let object = self
            .object(pointer.high)
            .ok_or_else(|| Self::misuse(pointer))?;
        let start = pointer.low.wrapping_sub(object.base).wrapping_add(skip) & self.address_mask;
        match start.checked_add(size) {
            Some(end) if end <= object.bytes.len() as u64 => {
                Ok((pointer.high as u32 as usize, start as usize..end as usize))
            }
            _ => Err(Halt::Failed(Check::Bounds)),
        }
    }

    /// As [`Self::locate`], for bytes about to be overwritten.
    fn locate_to_write(
        &self,
        pointer: Cell,
        skip: u64,
        size: u64,
    ) -> Result<(usize, Range<usize>), Halt> {
        let (index, range) = self.locate(pointer, skip, size)?;
        match self.objects[index].read_only {
            true => Err(Halt::Failed(Check::ReadOnly)),
            false => Ok((index, range)),
        }
    }

    /// The bits of a number, and which of them are uninitialized.
    pub fn load(&self, pointer: Cell, bit_offset: u64, width: u32) -> Result<(u128, u128), Halt> {
        let shift = (bit_offset % 8) as u32;
        let (index, range) =
            self.locate(pointer, bit_offset / 8, (shift + width).div_ceil(8).into())?;
        let gather = |bytes: &[u8]| {
            let above = bytes[1..]
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
            (above << (8 - shift) | u128::from(bytes[0] >> shift)) & u128::MAX >> (128 - width)
        };
        let object = &self.objects[index];
        Ok((
            gather(&object.bytes[range.clone()]),
            gather(&object.unset[range]),
        ))
    }

    /// Whether any of these bits, which must be readable, is part of a pointer.
    pub fn holds_pointer(&self, pointer: Cell, bit_offset: u64, width: u32) -> bool {
        let size = (bit_offset % 8 + u64::from(width)).div_ceil(8);
        let located = self.locate(pointer, bit_offset / 8, size);
        located.is_ok_and(|(index, range)| self.objects[index].is_tagged(range))
    }

    pub fn store(
        &mut self,
        pointer: Cell,
        bit_offset: u64,
        width: u32,
        bits: u128,
    ) -> Result<(), Halt> {
        let shift = (bit_offset % 8) as u32;
        let (index, range) =
            self.locate_to_write(pointer, bit_offset / 8, (shift + width).div_ceil(8).into())?;
        let object = &mut self.objects[index];
        let byte_of = |bits: u128, position: u32| match position {
            0 => (bits << shift) as u8,
            _ => (bits >> (8 * position - shift)) as u8,
        };
        for (position, at) in (0..).zip(range.clone()) {
            let written = byte_of(u128::MAX >> (128 - width), position);
            object.bytes[at] = object.bytes[at] & !written | byte_of(bits, position) & written;
            object.unset[at] &= !written;
        }
        object.untag(range);
        Ok(())
    }

    pub fn load_pointer(&mut self, pointer: Cell, bit_offset: u64) -> Result<Cell, Halt> {
        let (address, unset) = self.load(pointer, bit_offset, 8 * self.pointer_bytes as u32)?;
        if unset != 0 {
            return Ok(Cell {
                low: 0,
                high: UNINITIALIZED,
            });
        }
        let (index, range) = self.locate(pointer, bit_offset / 8, self.pointer_bytes as u64)?;
        Ok(match self.objects[index].tags.get(range) {
            Some([tag, rest @ ..]) if *tag != NULL && rest.iter().all(|other| other == tag) => {
                Cell {
                    low: address as u64,
                    high: *tag,
                }
            }
            _ => {
                let found = self.pointer_at(address as u64);
                self.shown_address |= !matches!(found.high, NULL | ABSOLUTE);
                found
            }
        })
    }

    pub fn store_pointer(&mut self, to: Cell, bit_offset: u64, value: Cell) -> Result<(), Halt> {
        self.store(
            to,
            bit_offset,
            8 * self.pointer_bytes as u32,
            value.low.into(),
        )?;
        let (index, range) = self.locate(to, bit_offset / 8, self.pointer_bytes as u64)?;
        match value.high {
            NULL => {}
            UNINITIALIZED => self.objects[index].unset[range].fill(u8::MAX),
            tag => self.tags_mut(index)?[range].fill(tag),
        }
        Ok(())
    }

    fn tags_mut(&mut self, index: usize) -> Result<&mut [Tag], Halt> {
        let size = self.objects[index].bytes.len();
        if self.objects[index].tags.is_empty() {
            self.charge((size * size_of::<Tag>()) as u64)?;
            self.objects[index].tags = vec![NULL; size];
        }
        Ok(&mut self.objects[index].tags)
    }

    pub fn copy(&mut self, to: Cell, from: Cell, size: u64) -> Result<(), Halt> {
        if size == 0 {
            return Ok(());
        }
        let (source, read) = self.locate(from, 0, size)?;
        let (target, written) = self.locate_to_write(to, 0, size)?;
        if !self.objects[source].tags.is_empty() {
            self.tags_mut(target)?;
        }
        if let Ok([source, target]) = self.objects.get_disjoint_mut([source, target]) {
            target.bytes[written.clone()].copy_from_slice(&source.bytes[read.clone()]);
            target.unset[written.clone()].copy_from_slice(&source.unset[read.clone()]);
            match source.tags.get(read) {
                Some(tags) => target.tags[written].copy_from_slice(tags),
                None => target.untag(written),
            }
        } else {
            let object = &mut self.objects[target];
            object.bytes.copy_within(read.clone(), written.start);
            object.unset.copy_within(read.clone(), written.start);
            if !object.tags.is_empty() {
                object.tags.copy_within(read, written.start);
            }
        }
        Ok(())
    }

    pub fn fill(&mut self, to: Cell, byte: u8, size: u64) -> Result<(), Halt> {
        if size > 0 {
            let (index, range) = self.locate_to_write(to, 0, size)?;
            let object = &mut self.objects[index];
            object.bytes[range.clone()].fill(byte);
            object.unset[range.clone()].fill(0);
            object.untag(range);
        }
        Ok(())
    }
}
