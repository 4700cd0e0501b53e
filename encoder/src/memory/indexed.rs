//! Reading and writing at an offset that depends on the inputs.

use super::{Cell, Content, Memory, ObjectId, Objects};
use crate::tuning::memory::MAX_SPELLED_OUT;
use crate::{Term, Terms};
use fpverify_cfa::{Op, Sort};
use std::collections::BTreeSet;
use std::ops::Range;

/// Where in an object an access can be, given that it is in bounds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offsets {
    /// The offset in bytes. It is one of `first`, `first + stride`, and so on up to `last`.
    pub(crate) term: Term,
    pub(crate) first: u64,
    pub(crate) last: u64,
    pub(crate) stride: u64,
    /// The bits from there to the start of the access.
    pub(crate) bit: u64,
}

impl Offsets {
    /// The offset in bits, if only one is possible.
    pub(crate) fn only(&self) -> Option<u64> {
        (self.first == self.last).then_some(self.first * 8 + self.bit)
    }

    fn count(&self) -> u64 {
        (self.last - self.first) / self.stride + 1
    }

    /// The possible offsets from `low` to `high`.
    pub(super) fn between(&self, low: u64, high: u64) -> impl Iterator<Item = u64> + use<> {
        let start = self.first + low.saturating_sub(self.first).next_multiple_of(self.stride);
        (start..=high.min(self.last)).step_by(self.stride as usize)
    }
}

impl Objects {
    /// What an object holds at an offset.
    pub(crate) fn load(
        &mut self,
        terms: &mut Terms,
        memory: &Memory,
        (object, at): (ObjectId, Offsets),
        sort: Sort,
    ) -> Cell {
        let stored = self.load_before_log(terms, memory, (object, at), sort);
        self.overlay_log(terms, object, at, stored)
    }

    /// What it would hold there without the writes in its log.
    pub(crate) fn load_before_log(
        &mut self,
        terms: &mut Terms,
        memory: &Memory,
        (object, at): (ObjectId, Offsets),
        sort: Sort,
    ) -> Cell {
        let content = self.content(memory, object).clone();
        match at.only() {
            Some(offset) => self.read(terms, &content, offset, sort),
            None => self.read_indexed(terms, &content, at, sort),
        }
    }

    /// A search tree over the offset, which intervals prune and SAT solvers propagate through.
    fn read_indexed(&mut self, terms: &mut Terms, from: &Content, at: Offsets, sort: Sort) -> Cell {
        // Each leaf is what is read from its offset up to that of the next leaf.
        let mut leaves: Vec<(u64, Cell)> = Vec::new();
        let mut blank = None;
        let pool = from
            .blank
            .pool
            .filter(|&pool| self.pools.fits(pool, at, sort));
        let mut next = at.first;
        for offset in occupied(terms, from, at, sort)
            .into_iter()
            .map(Some)
            .chain([None])
        {
            if next < offset.unwrap_or(at.last + 1) {
                leaves.push((
                    next,
                    *blank.get_or_insert_with(|| {
                        from.blank
                            .cell(terms, sort, |terms| self.pools.draw(terms, pool, sort))
                    }),
                ));
            }
            if let Some(offset) = offset {
                leaves.push((offset, self.read(terms, from, offset * 8 + at.bit, sort)));
                next = offset + at.stride;
            }
        }
        leaves.dedup_by_key(|(_, cell)| *cell);
        while leaves.len() > 1 {
            let join = |pair: &[(u64, Cell)]| {
                let [(start, below), (middle, above)] = [pair[0], pair[pair.len() - 1]];
                let middle = terms.int(self.pointer_width, middle);
                let is_below = terms.apply(Op::ULt, &[at.term, middle]);
                (start, below.select(terms, is_below, above))
            };
            leaves = leaves.chunks(2).map(join).collect();
        }
        leaves[0].1
    }

    /// Cuts so many bits into stretches that span no [seam](Self::seams), at any of some places.
    pub(crate) fn seamless(
        &mut self,
        terms: &mut Terms,
        memory: &Memory,
        places: impl Iterator<Item = (ObjectId, Offsets)>,
        width: u64,
    ) -> Vec<Range<u64>> {
        let mut seams = BTreeSet::new();
        for (object, at) in places.filter(|(_, at)| at.count() <= MAX_SPELLED_OUT) {
            let content = self.content(memory, object).clone();
            for start in at
                .between(at.first, at.last)
                .map(|offset| offset * 8 + at.bit)
            {
                seams.extend(self.seams(terms, &content, start..start + width));
            }
        }
        stretches(seams, width).collect()
    }

    /// Whether a store can be made in the path's own content, rather than in the log.
    pub(crate) fn is_direct(&self, object: ObjectId, at: Offsets) -> bool {
        self[object].log.is_empty() && at.count() <= MAX_SPELLED_OUT
    }

    /// Writes a cell if `condition` holds, where the store [is direct](Self::is_direct).
    pub(crate) fn store(
        &mut self,
        terms: &mut Terms,
        memory: &mut Memory,
        (object, at): (ObjectId, Offsets),
        condition: Term,
        cell: Cell,
    ) {
        let content = self.content_mut(memory, object);
        for offset in at.between(at.first, at.last) {
            let mut hit = condition;
            if at.only().is_none() {
                let here = terms.int(self.pointer_width, offset);
                let is_here = terms.equal(at.term, here);
                hit = terms.and(condition, is_here);
            }
            let (start, width) = (offset * 8 + at.bit, cell.width(terms));
            if hit == terms.truth(true) {
                self.write(terms, content, start, cell);
                continue;
            }
            let old = self.read(terms, content, start, terms.sort(cell.datum.bits));
            let seams = match terms.is_zero(old.uninitialized) {
                true => Vec::new(),
                false => self.seams(terms, content, start..start + width),
            };
            for bits in stretches(seams, width) {
                let (at, new) = (start + bits.start, self.part(terms, cell, bits));
                let old = match new == cell {
                    true => old,
                    false => self.read(terms, content, at, terms.sort(new.datum.bits)),
                };
                let either = new.select(terms, hit, old);
                self.write(terms, content, at, either);
            }
        }
    }
}

/// So many bits, cut at some rising distances.
fn stretches(cuts: impl IntoIterator<Item = u64>, width: u64) -> impl Iterator<Item = Range<u64>> {
    let ends = cuts.into_iter().chain([width]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

/// The offsets at which a read is worth telling apart from the blank, in order.
fn occupied(terms: &Terms, content: &Content, at: Offsets, sort: Sort) -> Vec<u64> {
    if at.count() <= MAX_SPELLED_OUT {
        return at.between(at.first, at.last).collect();
    }
    let reach = at.bit + u64::from(sort.width());
    let mut offsets = Vec::new();
    for (start, cell) in content
        .cells
        .overlapping(terms, at.first * 8..at.last * 8 + reach)
    {
        let low = (start + 1).saturating_sub(reach).div_ceil(8);
        let fresh = offsets.last().map_or(low, |&last: &u64| low.max(last + 1));
        offsets.extend(at.between(fresh, (start + cell.width(terms) - 1) / 8));
    }
    offsets
}
