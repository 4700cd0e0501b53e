//! Reading the memory of an observed run from outside, as a debugger does.

use crate::memory::{ABSOLUTE, Cell, Memory, NULL};
use fpverify_cfa::{FunctionId, Sort, Value, Variable};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// An address, with the object that it is tied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(pub(crate) Cell);

impl Pointer {
    /// The address, which is made up.
    pub fn address(self) -> u64 {
        self.0.low
    }

    /// The number of its object, as [`Place::object`] has it.
    pub fn object(self) -> u64 {
        self.0.high
    }

    /// The function that it points to, if any.
    pub fn function(self) -> Option<FunctionId> {
        self.0.as_function()
    }
}

/// A position within an object.
#[derive(Clone, Copy, Debug)]
pub struct Place<'p> {
    /// The object. No two of one run have the same number.
    pub object: u64,
    /// The distance from its start, in bits.
    pub bit_offset: u64,
    /// The bytes of the whole object.
    pub size: u64,
    /// The variable that the object holds, if an observed instruction has named it.
    pub variable: Option<&'p Variable>,
}

/// A scalar in memory, with its shadow.
#[derive(Clone)]
pub(crate) struct Stored<S> {
    pub object: u64,
    pub bits: u64,
    pub value: Value,
    pub shadow: S,
}

/// The memory of a run at one moment, with its shadows.
pub struct Inspector<'a, 'p, S> {
    pub(crate) memory: &'a Memory,
    pub(crate) stored: &'a BTreeMap<u64, Stored<S>>,
    pub(crate) variables: &'a FxHashMap<u64, &'p Variable>,
}

impl<'p, S: Clone> Inspector<'_, 'p, S> {
    /// The number that lies so many bits after a pointer, if it is in a live object and initialized.
    /// It has a shadow if it was stored as such.
    pub fn number(&self, at: Pointer, bit_offset: u64, sort: Sort) -> Option<(Value, Option<S>)> {
        let (bits, 0) = self.memory.load(at.0, bit_offset, sort.width()).ok()? else {
            return None;
        };
        let value = Value::new(sort, bits);
        let stored = self.stored_at(at.0, bit_offset).filter(|it| it.0 == value);
        Some((value, stored.map(|(_, shadow)| shadow)))
    }

    /// The pointer that lies there, likewise.
    pub fn pointer(&self, at: Pointer, bit_offset: u64) -> Option<Pointer> {
        let width = self.memory.address_mask.count_ones() as u8;
        let low = self.number(at, bit_offset, Sort::Int(width))?.0.bits() as u64;
        let byte = self.place(at, bit_offset)?.bit_offset as usize / 8;
        let tag = self.memory.object(at.0.high)?.tags.get(byte).copied();
        let high = match tag {
            None | Some(NULL) if low != 0 => ABSOLUTE,
            _ => tag.unwrap_or(NULL),
        };
        Some(Pointer(Cell { low, high }))
    }

    /// Where that is, if the pointer's object is alive. It need not be within the object.
    pub fn place(&self, at: Pointer, bit_offset: u64) -> Option<Place<'p>> {
        let object = self.memory.object(at.0.high)?;
        Some(Place {
            object: at.0.high,
            size: object.bytes.len() as u64,
            variable: self.variables.get(&at.0.high).copied(),
            bit_offset: bit(at.0, bit_offset).wrapping_sub(object.base.wrapping_mul(8)),
        })
    }

    /// The stored scalar that has this bit.
    pub(crate) fn stored_at(&self, pointer: Cell, bit_offset: u64) -> Option<(Value, S)> {
        let wanted = bit(pointer, bit_offset);
        let (start, stored) = self.stored.range(..=wanted).next_back()?;
        (stored.object == pointer.high && wanted - start < stored.bits)
            .then(|| (stored.value, stored.shadow.clone()))
    }
}

/// An address or a size, in bits.
pub(crate) fn bit(bytes: Cell, bit_offset: u64) -> u64 {
    bytes.low.wrapping_mul(8).wrapping_add(bit_offset)
}
