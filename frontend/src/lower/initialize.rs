//! The first value of an automatic object, and the padding that has no value.

use super::builder::{Builder, number};
use super::place::Place;
use crate::tree::Item;
use crate::types::Type;
use fpverify_cfa::{Access, Action, Operand, Sort, Span, View};
use std::ops::Range;

/// The most scalars of a structure whose padding a copy is taken to lose.
const MAX_COPIED_PARTS: usize = 256;

impl Builder<'_, '_> {
    /// Sets an automatic object. What the items leave out is zero, but for padding.
    pub fn initialize(&mut self, address: Operand, ty: Type, items: &[Item], span: Span) {
        if self.types.is_scalar(ty) && items.is_empty() {
            return self.store(Place::at(address, 0, ty), self.placeholder(ty), span);
        }
        self.clear(address, ty, items, span);
        for &Item {
            bit_offset,
            bit_width,
            value,
        } in items
        {
            let expr = self.expr(value);
            self.name_input(value, |builder| builder.part_name(address, ty, bit_offset));
            let mut place = Place {
                bit_width,
                ..Place::at(address, bit_offset, expr.ty)
            };
            if self.types.is_scalar(ty) && !ty.may_alias && self.checks_views() {
                place.access.view = Some(View {
                    ty: self.linker.export(ty),
                    member: None,
                });
            }
            let (value, _) = self.value_for(value, |_| place);
            let span = if self.types.is_scalar(ty) {
                span
            } else {
                expr.span
            };
            self.store(place, value, span);
        }
    }

    fn bits(&self, item: &Item) -> u64 {
        self.types.bits(self.expr(item.value).ty, item.bit_width)
    }

    /// Sets what no item sets.
    fn clear(&mut self, address: Operand, ty: Type, items: &[Item], span: Span) {
        let size = self.types.bits(ty, None);
        let given: u64 = items.iter().map(|item| self.bits(item)).sum();
        if given >= size {
            return;
        }
        let mut holes = Vec::new();
        self.find_holes(ty, 0..size, items, &mut holes);
        let zeros: u64 = holes.iter().map(|hole| hole.end - hole.start).sum();
        if given + zeros == size || self.linker.tree.real_library {
            holes = vec![Range {
                start: 0,
                end: size,
            }];
        } else if let Operand::Slot(slot) = address {
            self.emit(Action::Declare(slot), span);
        }
        for Range { start, end } in holes {
            let to = Access::at(address, start);
            let action = if (start | end).is_multiple_of(8) {
                let (byte, size) = (number(Sort::Int(8), 0), self.word((end - start) / 8));
                Action::Fill {
                    to: self.address(to, span),
                    byte,
                    size,
                }
            } else {
                Action::Store {
                    to,
                    value: number(Sort::Int((end - start) as u8), 0),
                }
            };
            self.emit(action, span);
        }
    }

    /// Adds the members and elements of a part that have no item. C zeroes the padding within
    /// those, but not that between members of which some are given (C11 6.7.9p10 and 21).
    fn find_holes(&self, ty: Type, bits: Range<u64>, items: &[Item], holes: &mut Vec<Range<u64>>) {
        let [first, end] =
            [bits.start, bits.end].map(|at| items.partition_point(|item| item.bit_offset < at));
        let items = &items[first..end];
        let fills = |item: &Item| self.bits(item) == bits.end - bits.start;
        match (self.types.array(ty), self.types.record(ty)) {
            _ if bits.is_empty() || items.last().is_some_and(fills) => {}
            _ if items.is_empty() => holes.push(bits),
            (Some((element, _)), _) => {
                let (stride, mut next) = (self.types.bits(element, None), bits.start);
                for item in items {
                    let start = item.bit_offset - (item.bit_offset - bits.start) % stride;
                    if start >= next {
                        holes.extend((next < start).then_some(next..start));
                        next = start + stride;
                        self.find_holes(element, start..next, items, holes);
                    }
                }
                holes.extend((next < bits.end).then_some(next..bits.end));
            }
            // The items do not say which member they are for. gcc and clang zero the rest.
            (_, Some(record)) if record.is_union => {
                let mut next = bits.start;
                for item in items {
                    holes.extend(byte_aligned(next..item.bit_offset));
                    next = item.bit_offset + self.bits(item);
                }
                holes.extend(byte_aligned(next..bits.end));
            }
            (_, Some(record)) => {
                for member in &record.members {
                    let start = bits.start + member.bit_offset;
                    self.find_holes(
                        member.ty,
                        start..start + self.types.bits(member.ty, member.bit_width),
                        items,
                        holes,
                    );
                }
            }
            _ => {}
        }
    }

    /// Makes the padding of a structure that has been assigned indeterminate, since a compiler may
    /// copy it member by member. That can show only to a program that looks at bytes.
    pub fn lose_padding(&mut self, place: Place, span: Span) {
        let parts = self
            .linker
            .puns
            .reads_bytes
            .then(|| self.types.parts(place.ty, MAX_COPIED_PARTS));
        for part in parts
            .flatten()
            .into_iter()
            .flatten()
            .filter(|part| part.is_padding)
        {
            let size = part.bytes.end - part.bytes.start;
            let at = Access::at(
                place.access.address,
                place.access.bit_offset + 8 * part.bytes.start,
            );
            let (to, from) = (self.address(at, span), self.temporary_slot(size, 1, span));
            let size = self.word(size);
            self.emit(Action::Copy { to, from, size }, span);
        }
    }

    /// How C names the scalar at an offset within a local.
    fn part_name(&self, address: Operand, ty: Type, bit_offset: u64) -> Option<String> {
        let Operand::Slot(slot) = address else {
            return None;
        };
        let variable = self.body.slots[slot].variable.as_ref()?;
        Some(variable.name.clone() + &self.types.designator(ty, bit_offset))
    }
}

/// A stretch of bits in up to three pieces, of which each is whole bytes or lies within one.
fn byte_aligned(bits: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let first = bits.start.next_multiple_of(8).min(bits.end);
    let last = (bits.end / 8 * 8).max(first);
    [bits.start..first, first..last, last..bits.end]
        .into_iter()
        .filter(|piece| !piece.is_empty())
}
