//! Pointers as numbers. An object can lie anywhere, so its address is a free variable, which
//! exists only once the program looks at it.

use super::{Datum, Memory, ObjectId, Objects, Role};
use crate::tuning::memory::{MAX_SEARCHED, MAX_SPLITS};
use crate::{Node, Term, Terms};
use fpverify_cfa::{Id, Op, Placement};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// No object lies in the first page.
const PAGE: u64 = 4096;

/// The objects that a pointer can belong to.
pub(crate) fn targets(terms: &Terms, pointer: Datum) -> Vec<ObjectId> {
    let Some(root) = pointer.object else {
        return vec![ObjectId::none()];
    };
    let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), Vec::new());
    let mut next = Some(root);
    while let Some(term) = next {
        if let Some(value) = terms.value(term) {
            found.push(ObjectId::new(value.bits() as usize));
        } else if let Some([_, then, otherwise]) = terms.operands_of(term, Op::Select) {
            pending.extend(
                [then, otherwise]
                    .into_iter()
                    .filter(|&arm| seen.insert(arm)),
            );
        } else {
            // A choice between objects 0 and 1 is simplified to a truth value.
            found.extend([ObjectId::none(), ObjectId::unknown()]);
        }
        next = pending.pop();
    }
    found.sort_unstable();
    found.dedup();
    found
}

impl Objects {
    fn base(&mut self, terms: &mut Terms, object: ObjectId) -> Term {
        let width = self.pointer_width;
        if object <= ObjectId::unknown() {
            return terms.int(width, 0);
        }
        if let Some(base) = self[object].base {
            return base;
        }
        let (align, skew) = (self[object].align.max(1), self[object].skew);
        let align = skew.map_or(align, |_| Placement::period(align));
        let [mask, lowest] = [align.wrapping_neg(), PAGE.max(align)].map(|n| terms.int(width, n));
        let anywhere = terms.variable(terms.sort(mask));
        let aligned = terms.and(anywhere, mask);
        let too_low = terms.apply(Op::ULt, &[aligned, lowest]);
        let base = terms.select(too_low, lowest, aligned);
        let base = skew.map_or(base, |skew| terms.apply(Op::Or, &[base, skew]));
        self[object].base = Some(base);
        self.bases.insert(base, object);
        base
    }

    /// A number as it is, or the address of a pointer.
    pub(crate) fn number(&mut self, terms: &mut Terms, datum: Datum) -> Term {
        if datum.object.is_none() {
            return datum.bits;
        }
        let base = self.by_object(terms, datum, Self::base);
        let offset = terms.bits(datum.bits);
        terms.apply(Op::Add, &[base, offset])
    }

    /// The bits of any scalar.
    pub(super) fn integer(&mut self, terms: &mut Terms, datum: Datum) -> Term {
        let number = self.number(terms, datum);
        terms.bits(number)
    }

    /// Something about whichever object a pointer belongs to.
    pub(crate) fn by_object(
        &mut self,
        terms: &mut Terms,
        pointer: Datum,
        mut about: impl FnMut(&mut Self, &mut Terms, ObjectId) -> Term,
    ) -> Term {
        let objects = targets(terms, pointer);
        let first = about(self, terms, objects[0]);
        objects[1..].iter().fold(first, |otherwise, &object| {
            let (chosen, then) = (pointer.is_in(terms, object), about(self, terms, object));
            terms.select(chosen, then, otherwise)
        })
    }

    /// The size of the object that a pointer is in.
    pub(crate) fn size(&mut self, terms: &mut Terms, pointer: Datum) -> Term {
        self.by_object(terms, pointer, |objects, _, id| objects[id].size)
    }

    /// The pointer with an address. It is tied to the one object whose address went into it; if
    /// that guess is wrong, using the pointer fails a check rather than reaching another object.
    pub(crate) fn pointer_at(&mut self, terms: &mut Terms, address: Term) -> Datum {
        self.pointer_by_cases(terms, address, MAX_SPLITS)
    }

    /// The terms that an integer is made of, in order, down to the addresses of objects.
    fn parts(&self, terms: &Terms, integer: Term) -> BTreeSet<Term> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![integer]);
        while let Some(term) = pending.pop().filter(|_| seen.len() < MAX_SEARCHED) {
            if seen.insert(term) && !self.bases.contains_key(&term) {
                pending.extend(terms.node(term).operands());
            }
        }
        seen
    }

    /// The condition of the outermost select between addresses among some parts, and the last of
    /// the parts where it is true and where it is false.
    fn split(&self, terms: &mut Terms, parts: &BTreeSet<Term>) -> Option<(Term, [Term; 2])> {
        let (mut addresses, mut condition) = (FxHashSet::default(), None);
        for &part in parts {
            let select = terms.operands_of(part, Op::Select);
            let operands = &terms.node(part).operands()[usize::from(select.is_some())..];
            if self.bases.contains_key(&part) {
                addresses.insert(part);
            } else if operands.iter().any(|it| addresses.contains(it)) {
                addresses.insert(part);
                condition = select.map(|[it, ..]| it).or(condition);
            }
        }
        let (condition, whole) = (condition?, *parts.last()?);
        let cases = [true, false].map(|truth| {
            let mut copies = FxHashMap::from_iter([(condition, terms.truth(truth))]);
            for &part in parts.range(condition..).skip(1) {
                let node = *terms.node(part);
                if let Node::Apply { op, mode, operands } = node
                    && !self.bases.contains_key(&part)
                {
                    let operands = operands.map(|it| copies.get(&it).copied().unwrap_or(it));
                    copies.insert(part, terms.apply_rounded(op, mode, &operands[..op.arity()]));
                }
            }
            copies.get(&whole).copied().unwrap_or(whole)
        });
        Some((condition, cases))
    }

    fn pointer_by_cases(&mut self, terms: &mut Terms, address: Term, splits: u8) -> Datum {
        let parts = self.parts(terms, address);
        let source = |part: &Term| Some((*part, *self.bases.get(part)?));
        let sources: Vec<_> = parts.iter().filter_map(source).collect();
        let [(base, object)] = sources[..] else {
            let may_split = splits > 0 && !sources.is_empty();
            let Some((condition, cases)) = may_split.then(|| self.split(terms, &parts)).flatten()
            else {
                return address.into();
            };
            let [then, otherwise] = cases.map(|it| self.pointer_by_cases(terms, it, splits - 1));
            return then.select(terms, condition, otherwise);
        };
        let offset = terms.apply(Op::Sub, &[address, base]);
        let zero = terms.int(self.pointer_width, 0);
        let tied = Datum::pointer(terms, object, offset);
        if terms.value(offset).is_some() {
            return tied;
        }
        let is_null = terms.equal(address, zero);
        Datum::from(zero).select(terms, is_null, tied)
    }

    /// When a pointer can have the address of one into another object: its own object is dead, it
    /// is far outside, or it is just past the end and the other is at a start.
    fn can_meet(&mut self, terms: &mut Terms, memory: &Memory, own: Datum, other: Datum) -> Term {
        let zero = terms.int(self.pointer_width, 0);
        let alive = self.by_object(terms, own, |objects, terms, id| match objects[id].role {
            Role::Gone => terms.truth(id == ObjectId::unknown()),
            _ => objects.content(memory, id).alive,
        });
        let size = self.size(terms, own);
        let (dead, far) = (terms.not(alive), terms.apply(Op::ULt, &[size, own.bits]));
        let [at_end, at_start, other_at_start] =
            [(own.bits, size), (own.bits, zero), (other.bits, zero)]
                .map(|(a, b)| terms.equal(a, b));
        let (moved, touching) = (terms.not(at_start), terms.and(at_end, other_at_start));
        let adjacent = terms.and(moved, touching);
        terms.any(vec![dead, far, adjacent])
    }

    /// Applies an integer operation to the addresses of two pointers. Within one object their
    /// offsets do, and the addresses stay out of it.
    pub(crate) fn relate(
        &mut self,
        terms: &mut Terms,
        memory: &Memory,
        op: Op,
        a: Datum,
        b: Datum,
    ) -> Term {
        let objects = [a, b].map(|pointer| pointer.object_term(terms));
        let same = terms.equal(objects[0], objects[1]);
        let zero = terms.int(self.pointer_width, 0);
        let first_real = ObjectId::new(ObjectId::unknown().index() + 1).term(terms);
        let bare = objects.map(|object| terms.apply(Op::ULt, &[object, first_real]));
        let mut within = terms.apply(op, &[a.bits, b.bits]);
        if op == Op::ULt {
            // An offset just before the object is negative, not huge.
            let signed = terms.apply(Op::SLt, &[a.bits, b.bits]);
            within = terms.select(bare[0], within, signed);
        }
        if same == terms.truth(true) {
            return within;
        }
        let mut needs_addresses = terms.truth(true);
        if op == Op::Eq {
            // The insides of live objects differ from each other and from the null pointer.
            let wild = [(bare[0], a), (bare[1], b)].map(|(bare, pointer)| {
                let null = terms.equal(pointer.bits, zero);
                let not_null = terms.not(null);
                terms.and(bare, not_null)
            });
            let both_bare = terms.and(bare[0], bare[1]);
            let strays =
                [(a, b), (b, a)].map(|(own, other)| self.can_meet(terms, memory, own, other));
            let (stray, either_bare) = (terms.or(strays[0], strays[1]), terms.or(bare[0], bare[1]));
            let both_real = terms.not(either_bare);
            let meet = terms.and(both_real, stray);
            needs_addresses = terms.any(vec![wild[0], wild[1], both_bare, meet]);
        }
        let mut across = needs_addresses;
        if !terms.is_zero(needs_addresses) {
            let addresses = [a, b].map(|pointer| self.number(terms, pointer));
            across = terms.apply(op, &addresses);
            if op == Op::Eq {
                across = terms.and(needs_addresses, across);
            }
        }
        terms.select(same, within, across)
    }
}
