//! The scalars that lie in one object with a large array, such as the index of a ring buffer.
//!
//! They stay out of the array's pool. Types do not say which they are, for an allocation has none:
//! a member is what some place in the program has reached at one offset and no other.

use super::cells::Cells;
use super::{Content, ObjectId, Objects, Offsets};
use crate::tuning::memory::{MAX_KEPT, SMALL};
use crate::{Term, Terms};
use fpverify_cfa::{Op, Sort, Span};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The elements of an object that are not in its pool. It only grows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kept {
    /// The bits of an element.
    width: u64,
    indices: BTreeSet<u64>,
}

impl Kept {
    fn covering(&self, at: u64, sort: Sort) -> Range<u64> {
        at / self.width..(at + u64::from(sort.width())).div_ceil(self.width)
    }

    /// Whether all of a scalar is kept.
    pub(crate) fn holds(&self, at: u64, sort: Sort) -> bool {
        self.covering(at, sort).all(|index| self.contains(index))
    }

    pub(super) fn contains(&self, index: u64) -> bool {
        self.indices.contains(&index)
    }

    pub(super) fn indices(&self) -> &BTreeSet<u64> {
        &self.indices
    }

    /// Keeps all of these too, unless they are too many.
    fn add(&mut self, indices: impl Iterator<Item = u64>) -> bool {
        let all: BTreeSet<_> = indices.chain(self.indices.iter().copied()).collect();
        let fits = all.len() <= MAX_KEPT;
        if fits {
            self.indices = all;
        }
        fits
    }

    /// The bits of each unbroken run of elements.
    fn runs(&self) -> Vec<Range<u64>> {
        let indices = Vec::from_iter(self.indices.iter().copied());
        let runs = indices.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| run[0] * self.width..(run[run.len() - 1] + 1) * self.width)
            .collect()
    }
}

/// What is known of the members of each large object.
#[derive(Clone, Debug, Default)]
pub(super) struct Members(FxHashMap<ObjectId, Usage>);

#[derive(Clone, Debug, Default)]
struct Usage {
    /// For each place that reaches the object: the scalar, if it has always been the same.
    places: BTreeMap<Span, Option<(u64, Sort)>>,
    kept: Kept,
}

impl Usage {
    fn scalars(&self) -> impl Iterator<Item = (u64, Sort)> {
        self.places.values().copied().flatten()
    }
}

impl Objects {
    /// Notes that a place in the program loads or stores a scalar.
    pub(crate) fn note_access(
        &mut self,
        terms: &Terms,
        place: Span,
        (object, at): (ObjectId, Offsets),
        sort: Sort,
    ) {
        if terms
            .value(self[object].size)
            .is_none_or(|size| size.bits() > SMALL)
        {
            let scalar = at.only().map(|offset| (offset, sort));
            let usage = self.members.0.entry(object).or_default();
            let known = usage.places.entry(place).or_insert(scalar);
            known.take_if(|known| Some(*known) != scalar);
        }
    }

    /// Keeps the members of an object out of its pool, and some elements that are no numbers.
    /// None if those are too many.
    pub(super) fn keep(&mut self, object: ObjectId, width: u64, others: &[u64]) -> Option<Kept> {
        let usage = self.members.0.entry(object).or_default();
        usage.kept.width = width;
        let members = usage
            .scalars()
            .flat_map(|(at, sort)| usage.kept.covering(at, sort));
        let members: Vec<_> = members.collect();
        usage.kept.add(members.into_iter());
        usage
            .kept
            .add(others.iter().copied())
            .then(|| usage.kept.clone())
    }

    /// What is kept of an object so far.
    pub(crate) fn kept(&self, object: ObjectId) -> Kept {
        let usage = self.members.0.get(&object);
        usage.map(|usage| usage.kept.clone()).unwrap_or_default()
    }

    /// The kept part of some content, with a cell for each member.
    pub(crate) fn kept_cells(
        &mut self,
        terms: &mut Terms,
        object: ObjectId,
        from: &Content,
    ) -> Cells {
        let (kept, mut part) = (self.kept(object), Content::zeros(terms));
        for run in kept.runs() {
            for (at, cell) in self.read_all(terms, from, run.clone()) {
                self.write(terms, &mut part, run.start + at, cell);
            }
        }
        let members = self
            .members
            .0
            .get(&object)
            .into_iter()
            .flat_map(Usage::scalars);
        let members: BTreeSet<_> = members.filter(|&(at, sort)| kept.holds(at, sort)).collect();
        for (at, sort) in members {
            let mut cell = self.read(terms, from, at, sort);
            if cell.datum.object.is_none() {
                cell = cell.retyped(terms, sort);
            }
            self.write(terms, &mut part, at, cell);
        }
        part.cells
    }

    /// When a write of one element touches some bits.
    pub(super) fn touches(
        &self,
        terms: &mut Terms,
        at: Offsets,
        width: u64,
        bits: Range<u64>,
    ) -> Term {
        let low = (bits.start + 1).saturating_sub(at.bit + width).div_ceil(8);
        let offsets = at.between(low, bits.end / 8);
        let offsets = offsets.filter(|offset| offset * 8 + at.bit < bits.end);
        let hit = |offset| {
            let here = terms.int(self.pointer_width, offset);
            terms.apply(Op::Eq, &[at.term, here])
        };
        let hits = offsets.map(hit).collect();
        terms.any(hits)
    }
}
