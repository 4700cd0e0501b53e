//! What a generated entry supplies, for those who reproduce or vary it.

use super::spec::Length;
use crate::{FunctionId, GlobalId, Operand, Span, Value};
use std::collections::BTreeSet;

/// Where a run starts, and what it is given.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The generated function, which has no parameters.
    pub function: FunctionId,
    /// The user's function that it calls.
    pub callee: FunctionId,
    /// An argument for each declared parameter. That of a record is the object with its value.
    pub arguments: Vec<Content>,
    /// The inputs that the init names: what it calls each, and the input's own name.
    pub settings: Vec<(String, String)>,
    /// The objects that are filled before the call.
    pub objects: Vec<Object>,
    /// What they are filled with.
    pub writes: Vec<Write>,
    /// The least and greatest value of each input that has a range, by the input's name.
    pub bounds: Vec<(String, [Value; 2])>,
    /// What this takes for granted, as sentences.
    pub assumptions: Vec<String>,
    /// The pointers that were given one element for want of a length, each with its value in the entry.
    pub single_elements: Vec<(String, Operand)>,
    /// The pointers that lead to nothing, for want of a type or because their type is recursive.
    pub dead_ends: Vec<String>,
    /// The functions without a body that were made for pointers. Each is named as its pointer is.
    pub callbacks: Vec<FunctionId>,
    /// Where reads of volatile objects can be inputs.
    pub volatile_places: BTreeSet<Span>,
    /// Whether `main` looks at `argv`.
    pub has_arguments: bool,
}

impl Entry {
    pub(super) fn assume_if(&mut self, holds: bool, sentence: &str) {
        self.assumptions.extend(holds.then(|| sentence.into()));
    }

    /// Ends a sentence with some names, if there are any.
    pub(super) fn assume_of(&mut self, sentence: &str, names: &[String]) {
        self.assume_if(
            !names.is_empty(),
            &format!("{sentence} `{}`", names.join("`, `")),
        );
    }
}

/// An object that an [`Entry`] fills.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Object {
    /// A global.
    Global(GlobalId),
    /// A new array.
    Fresh {
        /// The bytes of an element.
        element_size: u64,
        /// The factors of the number of elements: numbers, and the names of inputs.
        factors: Vec<Length>,
        /// The input that says how far it lies past a well-aligned address, in bytes.
        skew: Option<String>,
    },
}

/// A scalar that an [`Entry`] supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The input of this name. An element beyond a variable length is not read.
    Input(String),
    /// The address of the object at this position.
    Address(usize),
    /// The address of one of the [callbacks](Entry::callbacks).
    Callback(FunctionId),
    /// A pointer that is not null and must not be followed.
    Opaque,
}

/// A scalar stored in an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    /// The object's position.
    pub object: usize,
    /// The distance from its start, in bits.
    pub bit_offset: u64,
    /// The bits written.
    pub width: u32,
    /// The scalar.
    pub content: Content,
    /// The input that, if it is true, leaves the initial value in place instead.
    pub unless: Option<String>,
}
