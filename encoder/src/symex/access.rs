//! Loads and stores through a pointer, and the checks that come first.

use super::path::Path;
use super::{Encoder, Ended};
use crate::Term;
use crate::memory::{Cell, Datum, ObjectId, Offsets, Role, targets};
use fpverify_cfa::{Access, Check, Consequence, Id, Op, Operand, Site, Sort};
use smallvec::SmallVec;

/// No object reaches beyond this many bytes, which keeps offsets in bits within 64 bits.
const ADDRESS_SPACE: u64 = 1 << 56;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    Write,
}

/// One place that a checked pointer can point to.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// When it is this one.
    pub(super) condition: Term,
    pub(super) place: (ObjectId, Offsets),
}

/// All such places: at least one.
pub(super) type Targets = SmallVec<[Target; 1]>;

impl Encoder<'_> {
    pub(super) fn load(
        &mut self,
        path: &mut Path,
        from: &Access,
        sort: Sort,
    ) -> Result<Datum, Ended> {
        let stored = if sort == Sort::Pointer {
            Sort::Int(self.pointer_width() as u8)
        } else {
            sort
        };
        let targets = self.resolve_access(path, from, stored, Intent::Read)?;
        let estimate = self.estimate(path, &targets, sort);
        let cell = estimate.unwrap_or_else(|| self.read(path, &targets, stored));
        let cell = self.settle(path, cell);
        let value = self.objects.convert(&mut self.out.terms, cell, sort);
        if self.decided(path, cell.uninitialized) != Some(false) {
            let site = Site {
                span: self.shown(),
                check: Check::Uninitialized,
            };
            if self.task.consequence(site) == Consequence::Violation {
                let initialized = self.out.terms.not(cell.uninitialized);
                self.require(path, Check::Uninitialized, initialized)?;
            } else if sort != Sort::Pointer {
                self.note_reading(path, cell.uninitialized, value.bits, Some(self.span));
            }
        }
        Ok(value)
    }

    /// An element that a loop wrote only if its count was high enough, on a path that knows it was.
    fn settle(&self, path: &mut Path, mut cell: Cell) -> Cell {
        let terms = &self.out.terms;
        let truth = |path: &mut Path, condition| match terms.is_threshold(condition) {
            true => path.facts.refreshed(terms, condition).as_truth(),
            false => None,
        };
        if let Some(known) = truth(path, cell.uninitialized) {
            cell.uninitialized = terms.truth(known);
        }
        if let Some([condition, then, otherwise]) = terms.operands_of(cell.datum.bits, Op::Select)
            && let Some(known) = truth(path, condition)
        {
            let arm = if known { then } else { otherwise };
            path.facts.equate(terms, arm, cell.datum.bits);
            cell.datum.bits = arm;
        }
        cell
    }

    pub(super) fn store(
        &mut self,
        path: &mut Path,
        to: &Access,
        value: &Operand,
    ) -> Result<(), Ended> {
        let value = self.operand(path, value);
        let targets =
            self.resolve_access(path, to, self.out.terms.sort(value.bits), Intent::Write)?;
        self.write(path, &targets, Cell::initialized(&self.out.terms, value));
        Ok(())
    }

    pub(super) fn read(&mut self, path: &Path, targets: &[Target], sort: Sort) -> Cell {
        let (terms, objects) = (&mut self.out.terms, &mut self.objects);
        let first = objects.load(terms, &path.memory, targets[0].place, sort);
        targets[1..].iter().fold(first, |otherwise, target| {
            let then = objects.load(terms, &path.memory, target.place, sort);
            then.select(terms, target.condition, otherwise)
        })
    }

    pub(super) fn write(&mut self, path: &mut Path, targets: &[Target], cell: Cell) {
        for &target @ Target { condition, place } in targets {
            if self.objects.is_direct(place.0, place.1) {
                self.objects.store(
                    &mut self.out.terms,
                    &mut path.memory,
                    place,
                    condition,
                    cell,
                );
            } else {
                self.write_far(path, target, cell, None);
            }
        }
    }

    /// Writes a cell, or `repeat` copies of a byte, at too many possible places to spell out.
    pub(super) fn write_far(
        &mut self,
        path: &mut Path,
        to: Target,
        cell: Cell,
        repeat: Option<Term>,
    ) {
        if self.is_summarizing() {
            // A log cannot stand for every iteration.
            return match repeat {
                None => self.write_to_pool(path, to, cell),
                Some(_) => self.forget(path, to.place.0, false),
            };
        }
        self.note_logged(path, to.place, repeat.is_none().then_some(cell));
        let on_path = self.distinction(path);
        let condition = self.out.terms.and(on_path, to.condition);
        self.objects.log_write(to.place, condition, cell, repeat);
    }

    /// When an address is a multiple of a constant. The offset tells, if the object is that aligned.
    pub(super) fn is_aligned(&mut self, path: &mut Path, pointer: Datum, align: Term) -> Term {
        let terms = &mut self.out.terms;
        let align = terms.value(align).expect("it is a constant").bits() as u64;
        let is_enough = |id: ObjectId| id <= ObjectId::unknown() || self.objects[id].align >= align;
        let address = match targets(terms, pointer).into_iter().all(is_enough) {
            true => pointer.bits,
            false => self.objects.number(terms, pointer),
        };
        let (first, last, stride) = path.facts.progression(terms, address);
        if first.is_multiple_of(align) && (first == last || stride.is_multiple_of(align)) {
            return terms.truth(true);
        }
        let (mask, zero) = (self.offset(align - 1), self.offset(0));
        let excess = self.compute(path, Op::And, &[address, mask]);
        self.compute(path, Op::Eq, &[excess, zero])
    }

    fn resolve_access(
        &mut self,
        path: &mut Path,
        access: &Access,
        sort: Sort,
        intent: Intent,
    ) -> Result<Targets, Ended> {
        let (mut pointer, bit) = (self.operand(path, &access.address), access.bit_offset % 8);
        if access.bit_offset >= 8 {
            let member = self.offset(access.bit_offset / 8);
            pointer.bits = self.compute(path, Op::Add, &[pointer.bits, member]);
        }
        let size = self.offset((bit + u64::from(sort.width())).div_ceil(8));
        let mut targets = self.resolve(path, pointer, size, intent)?;
        targets
            .iter_mut()
            .for_each(|target| target.place.1.bit = bit);
        if self.is_summarizing() {
            for target in &targets {
                self.objects
                    .note_access(&self.out.terms, self.span, target.place, sort);
            }
        }
        Ok(targets)
    }

    /// Checks that `size` bytes at a pointer can be accessed, and says where they can be.
    pub(super) fn resolve(
        &mut self,
        path: &mut Path,
        pointer: Datum,
        size: Term,
        intent: Intent,
    ) -> Result<Targets, Ended> {
        if let Some(target) = self.plainly_valid(path, pointer, size, intent) {
            return Ok([target].into());
        }
        let not_null = pointer.avoids(&mut self.out.terms, ObjectId::none());
        self.require(path, Check::NullPointer, not_null)?;
        let alive =
            self.objects.by_object(
                &mut self.out.terms,
                pointer,
                |objects, terms, id| match objects[id].role {
                    Role::Gone => terms.truth(false),
                    _ => objects.content(&path.memory, id).alive,
                },
            );
        self.require(path, Check::DanglingPointer, alive)?;
        let extent = self.objects.size(&mut self.out.terms, pointer);
        path.facts.refreshed(&self.out.terms, extent);
        let too_small = self.compute(path, Op::ULt, &[extent, size]);
        let room = self.compute(path, Op::Sub, &[extent, size]);
        let too_far = self.compute(path, Op::ULt, &[room, pointer.bits]);
        let outside = self.out.terms.or(too_small, too_far);
        let inside = self.out.terms.not(outside);
        self.require(path, Check::Bounds, inside)?;
        if intent == Intent::Write {
            let writable =
                self.objects
                    .by_object(&mut self.out.terms, pointer, |objects, terms, id| {
                        terms.truth(objects[id].role != Role::Constant && !objects[id].is_sealed)
                    });
            self.require(path, Check::ReadOnly, writable)?;
        }
        self.places(path, pointer, size)
    }

    /// The common case: a known offset, within one live object.
    #[inline]
    fn plainly_valid(
        &self,
        path: &Path,
        pointer: Datum,
        size: Term,
        intent: Intent,
    ) -> Option<Target> {
        let terms = &self.out.terms;
        let known = |term| terms.value(term).map(|value| value.bits());
        let id = ObjectId::new(known(pointer.object?)? as usize);
        let (object, offset) = (&self.objects[id], known(pointer.bits)?);
        let usable = match object.role {
            _ if object.is_sealed && intent == Intent::Write => false,
            Role::Variable => true,
            Role::Constant => intent == Intent::Read,
            Role::Allocation(_) => {
                self.objects.content(&path.memory, id).alive == terms.truth(true)
            }
            _ => false,
        };
        let fits = offset + known(size)? <= known(object.size)?.min(ADDRESS_SPACE.into());
        let at = Offsets {
            term: pointer.bits,
            first: offset as u64,
            last: offset as u64,
            stride: 1,
            bit: 0,
        };
        (usable && fits).then_some(Target {
            condition: terms.truth(true),
            place: (id, at),
        })
    }

    /// Where a pointer can be that has passed its checks.
    fn places(&mut self, path: &mut Path, pointer: Datum, size: Term) -> Result<Targets, Ended> {
        let terms = &mut self.out.terms;
        let (first, last, stride) = path.facts.progression(terms, pointer.bits);
        let (least_size, ..) = path.facts.progression(terms, size);
        let (mut places, mut is_huge) = (Targets::new(), false);
        for object in targets(terms, pointer) {
            let (_, extent, _) = path.facts.progression(terms, self.objects[object].size);
            is_huge |= extent.min(last.saturating_add(least_size)) > ADDRESS_SPACE;
            let room = extent
                .min(ADDRESS_SPACE)
                .checked_sub(least_size)
                .filter(|&room| room >= first);
            if let Some(room) = room.filter(|_| self.objects[object].role != Role::Gone) {
                let last = first + (last.min(room) - first) / stride * stride;
                let at = Offsets {
                    term: pointer.bits,
                    first,
                    last,
                    stride,
                    bit: 0,
                };
                places.push(Target {
                    condition: pointer.is_in(terms, object),
                    place: (object, at),
                });
            }
        }
        if is_huge {
            // No such allocation succeeds, and the verdict assumes that every one does.
            let limit = self.offset(ADDRESS_SPACE.saturating_sub(least_size));
            let plausible = self.compute(path, Op::ULt, &[pointer.bits, limit]);
            self.assume(path, plausible, false)?;
        }
        if let [only] = &mut places[..] {
            only.condition = self.out.terms.truth(true);
        }
        if places.is_empty() {
            Err(Ended)
        } else {
            Ok(places)
        }
    }
}
