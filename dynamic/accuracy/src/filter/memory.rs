//! Which bits of memory depend on the inputs, and how.

use super::node::Traced;
use std::collections::BTreeMap;
use std::ops::Range;

/// Some neighbouring bits of a scalar that was stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub scalar: Traced,
    /// The position of the first within the scalar.
    pub low: u64,
    pub bits: u64,
}

/// The pieces, by their address in bits. What lies between them is the same at every point.
#[derive(Default)]
pub(super) struct Memory(BTreeMap<u64, Piece>);

impl Memory {
    /// The parts of pieces that lie in a range, each with its distance from the start.
    pub fn read(&self, range: Range<u64>) -> Vec<(u64, Piece)> {
        let first = self.0.range(..range.start).next_back();
        let clip = |(&at, piece): (&u64, &Piece)| {
            let (start, end) = (at.max(range.start), range.end.min(at + piece.bits));
            let part = Piece {
                low: piece.low + (start - at),
                bits: end.checked_sub(start).filter(|&bits| bits > 0)?,
                ..*piece
            };
            Some((start - range.start, part))
        };
        let touched = first.into_iter().chain(self.0.range(range.clone()));
        touched.filter_map(clip).collect()
    }

    /// Replaces a range by pieces, which are given as [`Self::read`] gives them.
    pub fn write(&mut self, range: Range<u64>, pieces: impl IntoIterator<Item = (u64, Piece)>) {
        self.cut(range.start);
        self.cut(range.end);
        self.0.extract_if(range.clone(), |_, _| true).for_each(drop);
        let placed = |(distance, piece)| (range.start + distance, piece);
        self.0.extend(pieces.into_iter().map(placed));
    }

    /// Divides the piece that reaches across an address.
    fn cut(&mut self, address: u64) {
        if let Some((at, piece)) = self.0.range_mut(..address).next_back()
            && let kept = address - at
            && kept < piece.bits
        {
            let rest = Piece {
                low: piece.low + kept,
                bits: piece.bits - kept,
                ..*piece
            };
            piece.bits = kept;
            self.0.insert(address, rest);
        }
    }
}
