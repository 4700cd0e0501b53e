//! Scalars, and the objects that pointers belong to.

use crate::{Term, Terms};
use fpverify_cfa::{Id, define_id};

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
