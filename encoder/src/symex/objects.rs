//! The birth and death of objects.

use super::path::Path;
use super::{Encoder, Ended};
use crate::memory::{Cell, Content, Datum, ObjectId, Role, targets};
use fpverify_cfa::{Check, GlobalId, Op, Operand, Placement, SlotId, Storage};

/// The alignment that `malloc` and `alloca` give.
const ALLOCATION_ALIGN: u64 = 16;

/// Static objects that have been named and not yet initialized.
type Unfilled = Vec<(GlobalId, ObjectId)>;

impl Encoder<'_> {
    /// The pointer that an operand names. An object is made when it is first named.
    pub(super) fn address(&mut self, operand: &Operand) -> Datum {
        let mut unfilled = Unfilled::new();
        let pointer = self.name_object(operand, &mut unfilled);
        while let Some((global, object)) = unfilled.pop() {
            self.initialize(global, object, &mut unfilled);
        }
        pointer
    }

    fn name_object(&mut self, operand: &Operand, unfilled: &mut Unfilled) -> Datum {
        let zero = self.offset(0);
        let object = match *operand {
            Operand::Slot(slot) => self.slot_object(slot),
            Operand::Global(id) => self.globals[id].unwrap_or_else(|| {
                let global = &self.task.program.globals[id];
                let role = if global.read_only {
                    Role::Constant
                } else {
                    Role::Variable
                };
                let size = self.offset(global.size);
                let object = self.objects.add(&self.out.terms, role, size, global.align);
                unfilled.push((id, object));
                *self.globals[id].insert(object)
            }),
            Operand::Function(id) => {
                let add = || {
                    self.objects
                        .add(&self.out.terms, Role::Function(id), zero, 1)
                };
                *self.functions.entry(id).or_insert_with(add)
            }
            Operand::Constant(value) => return self.out.terms.constant(value).into(),
            Operand::Null | Operand::Register(_) => return zero.into(),
        };
        Datum::pointer(&mut self.out.terms, object, zero)
    }

    fn initialize(&mut self, global: GlobalId, object: ObjectId, unfilled: &mut Unfilled) {
        let Some(initializers) = &self.task.program.globals[global].initializers else {
            return;
        };
        let mut content = Content::zeros(&self.out.terms);
        for initializer in initializers {
            let mut value = self.name_object(&initializer.value, unfilled);
            if initializer.addend != 0 {
                let addend = self.offset(initializer.addend);
                value.bits = self.out.terms.apply(Op::Add, &[value.bits, addend]);
            }
            let cell = Cell::initialized(&self.out.terms, value);
            self.objects.write(
                &mut self.out.terms,
                &mut content,
                initializer.bit_offset,
                cell,
            );
        }
        self.objects[object].initial = content;
    }

    fn slot_object(&mut self, slot: SlotId) -> ObjectId {
        self.frame.slots[slot].unwrap_or_else(|| {
            let declared = &self.frame.body.slots[slot];
            let size = self.offset(declared.size);
            let object = self
                .objects
                .add(&self.out.terms, Role::Variable, size, declared.align);
            self.frame.owned.push(object);
            *self.frame.slots[slot].insert(object)
        })
    }

    pub(super) fn declare(&mut self, path: &mut Path, slot: SlotId) {
        if let Some(object) = self.frame.slots[slot] {
            let garbage = self.objects.uninitialized(&self.out.terms);
            self.replace_content(path, object, garbage);
        }
    }

    /// Every path that can name a local has passed its initialization by the time that it is
    /// executed, so what one path protects is protected on all.
    pub(super) fn protect(&mut self, path: &Path, pointer: &Operand, read_only: bool) {
        let pointer = self.operand(path, pointer);
        for object in targets(&self.out.terms, pointer) {
            self.objects[object].is_sealed = read_only;
        }
    }

    /// Replaces all that an object holds on a path.
    pub(super) fn replace_content(&mut self, path: &mut Path, object: ObjectId, content: Content) {
        if self.objects.has_log(object) {
            let on_path = self.distinction(path);
            self.objects.void_log(&mut self.out.terms, object, on_path);
        }
        let alive = self.objects.content(&path.memory, object).alive;
        path.memory
            .insert(object.key(), Content { alive, ..content });
    }

    pub(super) fn allocate(
        &mut self,
        path: &mut Path,
        size: &Operand,
        storage: Storage,
        placement: Option<&Placement>,
    ) -> Datum {
        let (size, start) = (self.scalar(path, size), self.offset(0));
        let object = self.objects.add(
            &self.out.terms,
            Role::Allocation(storage),
            size,
            placement.map_or(ALLOCATION_ALIGN, |placement| placement.align),
        );
        self.objects[object].skew = placement.map(|placement| self.scalar(path, &placement.skew));
        path.memory
            .insert(object.key(), self.objects[object].initial.clone());
        if storage == Storage::Stack {
            self.frame.owned.push(object);
        }
        Datum::pointer(&mut self.out.terms, object, start)
    }

    pub(super) fn free(
        &mut self,
        path: &mut Path,
        pointer: &Operand,
        storage: Storage,
    ) -> Result<(), Ended> {
        let (pointer, start) = (self.operand(path, pointer), self.offset(0));
        let terms = &mut self.out.terms;
        let at_start = terms.equal(pointer.bits, start);
        let live = self
            .objects
            .by_object(terms, pointer, |objects, terms, object| {
                match objects[object].role {
                    Role::Allocation(kind) if kind == storage => {
                        objects.content(&path.memory, object).alive
                    }
                    role => terms.truth(role == Role::Nothing),
                }
            });
        let valid = terms.and(at_start, live);
        self.require(path, Check::InvalidFree, valid)?;
        let terms = &mut self.out.terms;
        for object in targets(terms, pointer) {
            if self.objects[object].role == Role::Allocation(storage) {
                let spared = pointer.avoids(terms, object);
                let content = self.objects.content_mut(&mut path.memory, object);
                content.alive = terms.and(content.alive, spared);
            }
        }
        Ok(())
    }
}
