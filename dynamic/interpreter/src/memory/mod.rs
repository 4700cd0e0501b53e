//! Objects, and pointers that know which one they belong to.

mod access;

use crate::Obstacle;
use crate::ending::Halt;
use fpverify_cfa::{Check, FunctionId, Id, PointerOp, Storage, Target};
use std::ops::Range;

/// The content of a register: the bits of a number, or an address below a [`Tag`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    pub low: u64,
    pub high: u64,
}

impl Cell {
    pub fn bits(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    pub fn function(id: FunctionId) -> Self {
        let index = id.index() as u64;
        Self {
            low: FUNCTION_BASE + index * ALIGNMENT,
            high: index << 32 | FUNCTION,
        }
    }

    pub fn as_function(self) -> Option<FunctionId> {
        let id = FunctionId::new((self.high >> 32) as usize);
        (self == Self::function(id)).then_some(id)
    }
}

impl From<u128> for Cell {
    fn from(bits: u128) -> Self {
        Self {
            low: bits as u64,
            high: (bits >> 64) as u64,
        }
    }
}

/// What a pointer is tied to: an object's generation above its index, or one of the next four.
pub(crate) type Tag = u64;
pub(crate) const NULL: Tag = 0;
pub(crate) const UNINITIALIZED: Tag = 1;
/// Made from an integer that is no object's address.
pub(crate) const ABSOLUTE: Tag = 2;
const FUNCTION: Tag = 3;
const RESERVED_TAGS: usize = 4;
const NEXT_GENERATION: Tag = 1 << 32;

const FUNCTION_BASE: u64 = 0x1_0000;
/// That of a function, and of an allocation.
pub(crate) const ALIGNMENT: u64 = 16;

/// What an object is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Dead,
    Global,
    Slot,
    Allocation(Storage),
    /// See [`PointerOp::Shadow`]. It has the address of its object.
    Shadow,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Object {
    /// No pointer carries the tag of a dead object.
    pub tag: Tag,
    pub role: Role,
    pub read_only: bool,
    pub base: u64,
    /// The alignment that it has in every real run.
    pub align: u64,
    pub bytes: Vec<u8>,
    /// A set bit marks the same bit of `bytes` as uninitialized.
    pub unset: Vec<u8>,
    /// For each byte, the tag of the pointer that it is part of. Empty until one is stored.
    pub tags: Vec<Tag>,
    /// Each shadow that has been asked for, and else [`NULL`].
    shadows: [Tag; PointerOp::SHADOWS],
}

#[derive(Clone, Debug)]
pub(crate) struct Memory {
    pub objects: Vec<Object>,
    /// The slots and stack allocations, oldest first.
    pub locals: Vec<Tag>,
    pub heap_top: u64,
    pub stack_top: u64,
    /// The bytes that the objects take here.
    pub used: u64,
    pub address_mask: u64,
    /// Whether the run has seen an address, which is made up here and could be another.
    pub shown_address: bool,
    vacant: Vec<usize>,
    stack_base: u64,
    pointer_bytes: usize,
    function_count: u64,
    limit: u64,
}

impl Memory {
    pub fn new(target: Target, function_count: usize, limit: u64) -> Self {
        let width = target.pointer_width();
        let stack_base = if width == 32 {
            0xc000_0000
        } else {
            0x7f00_4000_0000
        };
        Self {
            objects: vec![
                Object {
                    tag: Tag::MAX,
                    ..Object::default()
                };
                RESERVED_TAGS
            ],
            locals: Vec::new(),
            heap_top: FUNCTION_BASE + (function_count as u64 + 1) * ALIGNMENT,
            stack_top: stack_base,
            used: 0,
            address_mask: u64::MAX >> (64 - width),
            shown_address: false,
            vacant: Vec::new(),
            stack_base,
            pointer_bytes: usize::from(width / 8),
            function_count: function_count as u64,
            limit,
        }
    }

    /// Counts bytes against the limit.
    pub fn charge(&mut self, bytes: u64) -> Result<(), Halt> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit {
            Err(Halt::Stuck(Obstacle::Memory))
        } else {
            Ok(())
        }
    }

    /// Makes an object that is all zeros if `zeroed`, and else uninitialized.
    pub fn allocate(
        &mut self,
        size: u64,
        align: u64,
        role: Role,
        zeroed: bool,
    ) -> Result<Cell, Halt> {
        self.charge(
            size.saturating_mul(2)
                .saturating_add(size_of::<Object>() as u64),
        )?;
        let is_local = matches!(role, Role::Slot | Role::Allocation(Storage::Stack));
        let (top, end) = match is_local {
            true => (&mut self.stack_top, self.address_mask),
            false => (&mut self.heap_top, self.stack_base),
        };
        // It gets no more alignment than it is promised, so that relying on more shows.
        let base = top.next_multiple_of(align.max(ALIGNMENT)) + align % ALIGNMENT;
        // The gap keeps a pointer just past one object apart from the next.
        *top = base.saturating_add(size).saturating_add(1);
        if *top >= end {
            return Err(Halt::Stuck(Obstacle::Memory));
        }
        let pointer = self.place(base, size, role, zeroed);
        self.objects[pointer.high as u32 as usize].align = align;
        if is_local {
            self.locals.push(pointer.high);
        }
        Ok(pointer)
    }

    fn place(&mut self, base: u64, size: u64, role: Role, zeroed: bool) -> Cell {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.objects.push(Object {
                tag: self.objects.len() as Tag,
                ..Object::default()
            });
            self.objects.len() - 1
        });
        let object = &mut self.objects[index];
        (object.role, object.base, object.read_only) = (role, base, false);
        if zeroed {
            (object.bytes, object.unset) = (vec![0; size as usize], vec![0; size as usize]);
        } else {
            object.bytes.resize(size as usize, 0);
            object.unset.resize(size as usize, u8::MAX);
        }
        Cell {
            low: base,
            high: object.tag,
        }
    }

    /// The same position in a shadow of the pointer's object.
    pub fn shadow(&mut self, pointer: Cell, which: usize) -> Result<Cell, Halt> {
        let Some(object) = self.object(pointer.high) else {
            return Ok(pointer);
        };
        let (base, size, mut high) = (
            object.base,
            object.bytes.len() as u64,
            object.shadows[which],
        );
        if high == NULL {
            self.charge(2 * size + size_of::<Object>() as u64)?;
            high = self.place(base, size, Role::Shadow, true).high;
            self.objects[pointer.high as u32 as usize].shadows[which] = high;
        }
        Ok(Cell { high, ..pointer })
    }

    /// Makes an uninitialized object on the heap, `skew` bytes past a multiple of `period`.
    pub fn allocate_skewed(
        &mut self,
        size: u64,
        period: u64,
        skew: u64,
        role: Role,
    ) -> Result<Cell, Halt> {
        let mut pointer = self.allocate(size, period, role, false)?;
        pointer.low += skew;
        self.heap_top += skew;
        self.object_mut(pointer.high).expect("it is new").base = pointer.low;
        Ok(pointer)
    }

    #[inline]
    pub fn object(&self, tag: Tag) -> Option<&Object> {
        self.objects
            .get(tag as u32 as usize)
            .filter(|object| object.tag == tag)
    }

    #[inline]
    pub fn object_mut(&mut self, tag: Tag) -> Option<&mut Object> {
        self.objects
            .get_mut(tag as u32 as usize)
            .filter(|object| object.tag == tag)
    }

    fn release(&mut self, tag: Tag) {
        /// Small buffers are kept for the next object, which makes calls cheap.
        const KEPT_BYTES: usize = 256;
        let Some(object) = self.object_mut(tag) else {
            return;
        };
        let freed = 2 * object.bytes.len() + size_of_val(&object.tags[..]) + size_of::<Object>();
        for buffer in [&mut object.bytes, &mut object.unset] {
            buffer.clear();
            buffer.shrink_to(KEPT_BYTES);
        }
        object.tags = Vec::new();
        object.role = Role::Dead;
        let shadows = std::mem::take(&mut object.shadows);
        object.tag = tag.checked_add(NEXT_GENERATION).unwrap_or(Tag::MAX);
        if object.tag != Tag::MAX {
            self.vacant.push(tag as u32 as usize);
        }
        self.used -= freed as u64;
        for shadow in shadows.into_iter().filter(|&shadow| shadow != NULL) {
            self.release(shadow);
        }
    }

    /// Ends the life of all but the first `count` locals.
    pub fn release_locals(&mut self, count: usize, stack_top: u64) {
        while self.locals.len() > count
            && let Some(tag) = self.locals.pop()
        {
            self.release(tag);
        }
        self.stack_top = stack_top;
    }

    pub fn free(&mut self, pointer: Cell, storage: Storage) -> Result<(), Halt> {
        if pointer == Cell::default() {
            return Ok(());
        }
        self.object(pointer.high)
            .filter(|object| object.role == Role::Allocation(storage) && object.base == pointer.low)
            .ok_or(Halt::Failed(Check::InvalidFree))?;
        self.release(pointer.high);
        if self.locals.pop_if(|tag| *tag == pointer.high).is_some() {
            self.stack_top = pointer.low;
        }
        Ok(())
    }

    /// Forbids or allows writing to the object.
    pub fn protect(&mut self, pointer: Cell, read_only: bool) {
        if let Some(object) = self.object_mut(pointer.high) {
            object.read_only = read_only;
        }
    }

    /// Makes the object uninitialized.
    pub fn forget(&mut self, pointer: Cell) {
        if let Some(object) = self.object_mut(pointer.high) {
            object.unset.fill(u8::MAX);
        }
    }

    /// The pointer that has this address.
    pub fn pointer_at(&self, address: u64) -> Cell {
        let function = address.wrapping_sub(FUNCTION_BASE) / ALIGNMENT;
        if function < self.function_count && address.is_multiple_of(ALIGNMENT) {
            return Cell::function(FunctionId::new(function as usize));
        }
        let contains = |object: &&Object| {
            !matches!(object.role, Role::Dead | Role::Shadow)
                && address.wrapping_sub(object.base) <= object.bytes.len() as u64
        };
        let high = match address {
            0 => NULL,
            _ => self
                .objects
                .iter()
                .find(contains)
                .map_or(ABSOLUTE, |object| object.tag),
        };
        Cell { low: address, high }
    }

    /// Why a pointer that has no live object cannot be used.
    pub fn misuse(pointer: Cell) -> Halt {
        match pointer.high & u64::from(u32::MAX) {
            NULL => Halt::Failed(Check::NullPointer),
            ABSOLUTE => Halt::unsupported("an access through a pointer to no known object"),
            FUNCTION => Halt::Failed(Check::Bounds),
            _ => Halt::Failed(Check::DanglingPointer),
        }
    }

    /// Whether a pointer is null, a function, or inside a live object, and so equal to no pointer
    /// that is tied to something else, wherever objects lie.
    pub fn is_distinct(&self, pointer: Cell) -> bool {
        let is_inside =
            |object: &Object| pointer.low.wrapping_sub(object.base) < object.bytes.len() as u64;
        pointer == Cell::default()
            || pointer.as_function().is_some()
            || self.object(pointer.high).is_some_and(is_inside)
    }
}

impl Object {
    #[inline]
    pub fn is_tagged(&self, range: Range<usize>) -> bool {
        self.tags
            .get(range)
            .is_some_and(|tags| tags.iter().any(|&tag| tag != NULL))
    }

    #[inline]
    pub fn untag(&mut self, range: Range<usize>) {
        if let Some(tags) = self.tags.get_mut(range) {
            tags.fill(NULL);
        }
    }
}
