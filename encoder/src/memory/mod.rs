//! Memory, accurate to the bit. A scalar that is read as it was written is never taken apart.

mod address;
mod cells;
mod content;
mod datum;
mod indexed;
mod log;
mod members;
mod pool;

pub(crate) use address::targets;
pub(crate) use cells::{Cell, Cells};
pub(crate) use content::{Content, refine};
pub(crate) use datum::{Datum, ObjectId};
pub(crate) use indexed::Offsets;
pub(crate) use log::in_step;
pub(crate) use members::Kept;

use crate::trie::Trie;
use crate::{Term, Terms};
use fpverify_cfa::{FunctionId, Id, IdVec, PointerOp, Storage};
use rustc_hash::FxHashMap;

impl Cell {
    /// `condition ? self : other`, of one width.
    pub(crate) fn select(self, terms: &mut Terms, condition: Term, other: Self) -> Self {
        Self {
            datum: self.datum.select(terms, condition, other.datum),
            uninitialized: terms.select(condition, self.uninitialized, other.uninitialized),
        }
    }
}

/// What an object is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// [`ObjectId::none`].
    Nothing,
    /// [`ObjectId::unknown`], or an object of a function that has returned.
    Gone,
    Function(FunctionId),
    Constant,
    Variable,
    Allocation(Storage),
}

/// What is the same about an object on every path.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) role: Role,
    /// Whether it is a `const` local that has been initialized.
    pub(crate) is_sealed: bool,
    /// Its bytes.
    pub(crate) size: Term,
    pub(crate) align: u64,
    /// The low bits of its address, if a [`Placement`](fpverify_cfa::Placement) gives them.
    pub(crate) skew: Option<Term>,
    /// Its content on a path that has not written to it.
    pub(crate) initial: Content,
    /// Its address, once the program has looked at it.
    base: Option<Term>,
    log: Vec<log::Write>,
    /// The shadows that have been asked for: see [`PointerOp::Shadow`].
    pub(crate) shadows: [Option<ObjectId>; PointerOp::SHADOWS],
    /// The object that it is a shadow of.
    owner: Option<ObjectId>,
}

/// The content of the objects that one path has written or allocated.
pub(crate) type Memory = Trie<Content>;

/// Every object of one encoding.
#[derive(Clone, Debug)]
pub(crate) struct Objects {
    table: IdVec<ObjectId, Object>,
    pointer_width: u32,
    /// The arbitrary bits that have been read from each generation of uninitialized memory.
    garbage: FxHashMap<u32, Cells>,
    generations: u32,
    pub(crate) pools: pool::Pools,
    members: members::Members,
    bases: FxHashMap<Term, ObjectId>,
}

impl std::ops::Index<ObjectId> for Objects {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.table[id]
    }
}

impl std::ops::IndexMut<ObjectId> for Objects {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.table[id]
    }
}

impl Objects {
    pub(crate) fn new(terms: &mut Terms, pointer_width: u32) -> Self {
        let mut objects = Self {
            table: IdVec::default(),
            pointer_width,
            garbage: FxHashMap::default(),
            generations: 0,
            pools: pool::Pools::default(),
            members: members::Members::default(),
            bases: FxHashMap::default(),
        };
        let empty = terms.int(pointer_width, 0);
        objects.add(terms, Role::Nothing, empty, 1);
        objects.add(terms, Role::Gone, empty, 1);
        objects
    }

    /// A new, uninitialized object.
    pub(crate) fn add(&mut self, terms: &Terms, role: Role, size: Term, align: u64) -> ObjectId {
        let initial = self.uninitialized(terms);
        self.table.push(Object {
            role,
            is_sealed: false,
            size,
            align,
            skew: None,
            initial,
            base: None,
            log: Vec::new(),
            shadows: Default::default(),
            owner: None,
        })
    }

    /// A shadow of an object.
    pub(crate) fn shadow(&mut self, terms: &Terms, object: ObjectId, which: usize) -> ObjectId {
        let owner = &self[object];
        if matches!(owner.role, Role::Nothing | Role::Gone | Role::Function(_)) {
            return object;
        }
        owner.shadows[which].unwrap_or_else(|| {
            let shadow = self.add(terms, Role::Variable, self[object].size, 1);
            self[shadow].initial = Content::zeros(terms);
            self[shadow].owner = Some(object);
            *self[object].shadows[which].insert(shadow)
        })
    }

    pub(crate) fn content<'a>(&'a self, memory: &'a Memory, object: ObjectId) -> &'a Content {
        memory.get(object.key()).unwrap_or(&self[object].initial)
    }

    pub(crate) fn content_mut<'a>(
        &self,
        memory: &'a mut Memory,
        object: ObjectId,
    ) -> &'a mut Content {
        memory
            .entry(object.key())
            .get_or_insert_with(|| self[object].initial.clone())
    }

    /// The objects whose content may differ between two paths, with their content on each. An
    /// allocation that only one path has made is nothing to the other.
    pub(crate) fn differences(&self, a: &Memory, b: &Memory) -> Vec<(ObjectId, Content, Content)> {
        let mut found = Vec::new();
        a.for_each_difference(b, |key, ours, theirs| {
            let object = ObjectId::new(key as usize);
            let owner = self[object].owner.unwrap_or(object);
            let is_made_once = || a.get(owner.key()).and(b.get(owner.key())).is_none();
            let absent = match self[owner].role {
                Role::Allocation(_) if is_made_once() => ours.or(theirs),
                _ => None,
            };
            let absent = absent.unwrap_or(&self[object].initial);
            found.push((
                object,
                ours.unwrap_or(absent).clone(),
                theirs.unwrap_or(absent).clone(),
            ));
        });
        found
    }
}
