//! Memory, accurate to the bit. A scalar that is read as it was written is never taken apart.

mod address;
mod cells;
mod content;
mod indexed;
mod log;
mod members;
mod pool;

pub(crate) use address::targets;
pub(crate) use cells::{Cell, Cells};
pub(crate) use content::{Content, refine};
pub(crate) use indexed::Offsets;
pub(crate) use log::in_step;
pub(crate) use members::Kept;

use crate::trie::Trie;
use crate::{Term, Terms};
use fpverify_cfa::{FunctionId, Id, IdVec, PointerOp, Storage, define_id};
use rustc_hash::FxHashMap;

define_id!(
    /// An object. Each call makes new ones for its slots.
    pub(crate) ObjectId
);

/// The width of a term that names an object.
const OBJECT_WIDTH: u32 = 32;

/// A scalar. A pointer into an object is that object and an offset; anything else is just bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Datum {
    pub(crate) bits: Term,
    /// A constant [`ObjectId`] or a tree of selects between such; none for [`ObjectId::none`].
    pub(crate) object: Option<Term>,
}

impl From<Term> for Datum {
    fn from(bits: Term) -> Self {
        Self { bits, object: None }
    }
}

impl ObjectId {
    /// What numbers and the null pointer belong to.
    pub(crate) fn none() -> Self {
        Self::new(0)
    }

    /// What an indeterminate pointer belongs to. Its offset is its address.
    pub(crate) fn unknown() -> Self {
        Self::new(1)
    }

    pub(crate) fn key(self) -> u64 {
        self.index() as u64
    }

    pub(crate) fn term(self, terms: &mut Terms) -> Term {
        terms.int(OBJECT_WIDTH, self.key())
    }
}

impl Datum {
    pub(crate) fn pointer(terms: &mut Terms, object: ObjectId, offset: Term) -> Self {
        Self {
            bits: offset,
            object: Some(object.term(terms)),
        }
    }

    pub(crate) fn object_term(self, terms: &mut Terms) -> Term {
        self.object.unwrap_or_else(|| ObjectId::none().term(terms))
    }

    /// When this belongs to an object.
    pub(crate) fn is_in(self, terms: &mut Terms, object: ObjectId) -> Term {
        let (which, name) = (self.object_term(terms), object.term(terms));
        terms.equal(which, name)
    }

    /// When this does not belong to an object.
    pub(crate) fn avoids(self, terms: &mut Terms, object: ObjectId) -> Term {
        let is_in = self.is_in(terms, object);
        terms.not(is_in)
    }

    /// When this and another certainly belong to one object, or both to none.
    pub(crate) fn shares_object(self, terms: &mut Terms, other: Self) -> Term {
        let [own, theirs] = [self, other].map(|datum| datum.object_term(terms));
        let (same, known) = (
            terms.equal(own, theirs),
            self.avoids(terms, ObjectId::unknown()),
        );
        terms.and(same, known)
    }

    /// `condition ? self : other`, of one width.
    pub(crate) fn select(self, terms: &mut Terms, condition: Term, other: Self) -> Self {
        // Floats stay floats where the other side is the zeros or the garbage that they replace.
        let sort = terms.sort(self.bits).max(terms.sort(other.bits));
        let object = if self.object == other.object {
            self.object
        } else {
            let [then, otherwise] = [self, other].map(|datum| datum.object_term(terms));
            Some(terms.select(condition, then, otherwise))
        };
        let [then, otherwise] = [self, other].map(|datum| terms.reinterpret(datum.bits, sort));
        Self {
            bits: terms.select(condition, then, otherwise),
            object,
        }
    }
}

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
