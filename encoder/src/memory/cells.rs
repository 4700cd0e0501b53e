//! Scalars at constant offsets in one object.

use super::Datum;
use crate::trie::Trie;
use crate::{Term, Terms};
use fpverify_cfa::Sort;
use smallvec::SmallVec;
use std::ops::Range;

/// The widest scalar, in bits.
pub(super) const WIDEST: u64 = 128;
const WORD: u64 = 64;

/// A scalar as it was stored, so that reading it back whole costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub(crate) datum: Datum,
    /// When some of its bits were never written.
    pub(crate) uninitialized: Term,
}

impl Cell {
    pub(crate) fn initialized(terms: &Terms, datum: Datum) -> Self {
        Self {
            datum,
            uninitialized: terms.truth(false),
        }
    }

    /// Its bits, unless it is a pointer or may be uninitialized.
    pub(crate) fn number(self, terms: &Terms) -> Option<Term> {
        (self.datum.object.is_none() && terms.is_zero(self.uninitialized))
            .then_some(self.datum.bits)
    }

    /// The same bits as another sort of the same width.
    pub(crate) fn retyped(mut self, terms: &mut Terms, sort: Sort) -> Self {
        self.datum.bits = terms.reinterpret(self.datum.bits, sort);
        self
    }

    pub(crate) fn width(&self, terms: &Terms) -> u64 {
        terms.sort(self.datum.bits).width().into()
    }
}

/// Cells that do not overlap, by their offset in bits, filed under the word in which they start.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells(Trie<SmallVec<[(u8, Cell); 2]>>);

impl Cells {
    pub(super) fn starting_at(&self, offset: u64) -> Option<Cell> {
        let word = self.0.get(offset / WORD)?;
        word.iter()
            .find(|(bit, _)| u64::from(*bit) == offset % WORD)
            .map(|(_, cell)| *cell)
    }

    /// The cells that have a bit in a range, in order.
    pub(super) fn overlapping(&self, terms: &Terms, bits: Range<u64>) -> Vec<(u64, Cell)> {
        let mut found = Vec::new();
        let words = bits.start.saturating_sub(WIDEST - 1) / WORD..bits.end.div_ceil(WORD);
        self.0.for_each_in(words, |word, cells| {
            let placed = cells
                .iter()
                .map(|&(bit, cell)| (word * WORD + u64::from(bit), cell));
            found.extend(
                placed.filter(|(at, cell)| *at < bits.end && at + cell.width(terms) > bits.start),
            );
        });
        found
    }

    /// Adds a cell where there is room, or replaces the one at the same offset.
    pub(super) fn put(&mut self, offset: u64, cell: Cell) {
        let word = self.0.entry(offset / WORD).get_or_insert_default();
        let bit = (offset % WORD) as u8;
        match word.binary_search_by_key(&bit, |(bit, _)| *bit) {
            Ok(at) => word[at].1 = cell,
            Err(at) => word.insert(at, (bit, cell)),
        }
    }

    pub(super) fn remove(&mut self, offset: u64) {
        if let Some(word) = self.0.entry(offset / WORD) {
            word.retain(|(bit, _)| u64::from(*bit) != offset % WORD);
        }
    }

    /// The cells that one side has and the other lacks, those of `self` first within each word.
    pub(crate) fn differences(&self, other: &Self) -> Vec<(u64, Cell)> {
        let mut found = Vec::new();
        self.0.for_each_difference(&other.0, |word, ours, theirs| {
            let [ours, theirs] = [ours, theirs].map(|side| side.map_or(&[][..], |cells| cells));
            for (side, opposite) in [(ours, theirs), (theirs, ours)] {
                let lone = side.iter().filter(|entry| !opposite.contains(entry));
                found.extend(lone.map(|&(bit, cell)| (word * WORD + u64::from(bit), cell)));
            }
        });
        found
    }
}
