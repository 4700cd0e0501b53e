//! Writes to a large object at offsets that depend on the inputs.
//!
//! From the first such write on, all writes to the object are listed in the order of symbolic
//! execution, each with its path condition. Paths exclude each other, so one list serves them all.

use super::{Cell, ObjectId, Objects, Offsets};
use crate::{Term, Terms};
use fpverify_cfa::Op;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    /// When it happens.
    condition: Term,
    at: Offsets,
    cell: Cell,
    /// If present, the cell is one byte, repeated this many times.
    repeat: Option<Term>,
}

impl Objects {
    /// Whether an object has writes that are not in the content of any path.
    pub(crate) fn has_log(&self, object: ObjectId) -> bool {
        !self[object].log.is_empty()
    }

    pub(crate) fn log_length(&self, object: ObjectId) -> usize {
        self[object].log.len()
    }

    /// Writes a cell, or `repeat` copies of a byte, on the runs where `condition` holds.
    pub(crate) fn log_write(
        &mut self,
        (object, at): (ObjectId, Offsets),
        condition: Term,
        cell: Cell,
        repeat: Option<Term>,
    ) {
        self[object].log.push(Write {
            condition,
            at,
            cell,
            repeat,
        });
    }

    /// Undoes the logged writes on the runs where `condition` holds, from now on. The other paths
    /// exclude those runs, and do not notice.
    pub(crate) fn void_log(&mut self, terms: &mut Terms, object: ObjectId, condition: Term) {
        let spared = terms.not(condition);
        self[object].log.retain_mut(|write| {
            write.condition = terms.and(write.condition, spared);
            !terms.is_zero(write.condition)
        });
    }

    /// What is read at an offset after the logged writes, given what was there before.
    pub(super) fn overlay_log(
        &mut self,
        terms: &mut Terms,
        object: ObjectId,
        at: Offsets,
        mut cell: Cell,
    ) -> Cell {
        let width = cell.width(terms);
        for position in 0..self[object].log.len() {
            let write = self[object].log[position];
            let written = write.cell.width(terms);
            let end = |at: Offsets, width| at.last * 8 + at.bit + width;
            let is_before = write.repeat.is_none() && end(write.at, written) <= at.first * 8;
            if is_before || end(at, width) <= write.at.first * 8 {
                continue;
            }
            cell = if write.repeat.is_none() && written == width && in_step(write.at, at, width) {
                let same = terms.equal(write.at.term, at.term);
                let hit = terms.and(write.condition, same);
                write.cell.select(terms, hit, cell)
            } else {
                self.overlay_in_pieces(terms, write, at, cell)
            };
        }
        cell
    }

    /// The general case: each piece of what is read lies either inside the write or outside it.
    fn overlay_in_pieces(
        &mut self,
        terms: &mut Terms,
        write: Write,
        at: Offsets,
        old: Cell,
    ) -> Cell {
        let (width, written) = (old.width(terms), write.cell.width(terms));
        let bytewise = (width | written | at.bit | write.at.bit).is_multiple_of(8);
        let step = if bytewise { 8 } else { 1 };
        // Positions are in bits, and signed, so they need more room than offsets have.
        let wide = self.pointer_width + 8;
        let in_bits = |terms: &mut Terms, bytes| {
            let (bytes, eight) = (terms.resize(bytes, wide), terms.int(wide, 8));
            terms.apply(Op::Mul, &[bytes, eight])
        };
        let starts = [at.term, write.at.term].map(|offset| in_bits(terms, offset));
        let distance = terms.apply(Op::Sub, &starts);
        let length = match write.repeat {
            Some(count) => in_bits(terms, count),
            None => terms.int(wide, written),
        };
        let source = self.integer(terms, write.cell.datum);
        let mut pieces = Vec::new();
        for low in (0..width).step_by(step) {
            let extra = terms.int(wide, i128::from(low + at.bit) - i128::from(write.at.bit));
            let position = terms.apply(Op::Add, &[distance, extra]);
            let inside = terms.apply(Op::ULt, &[position, length]);
            let amount = match write.repeat {
                Some(_) => terms.int(3, (low + at.bit) % 8),
                None => position,
            };
            let shifted = terms.apply(Op::LShr, &[source, amount]);
            let new = Cell {
                datum: terms.extract(shifted, 0, step as u32).into(),
                ..write.cell
            };
            let (hit, old) = (
                terms.and(write.condition, inside),
                self.part(terms, old, low..low + step as u64),
            );
            pieces.push(new.select(terms, hit, old));
        }
        self.concatenate(terms, &pieces)
    }
}

/// Whether two accesses of one width either coincide or do not overlap.
pub(crate) fn in_step(a: Offsets, b: Offsets, width: u64) -> bool {
    let period = (a.bit + width).div_ceil(8).next_power_of_two();
    let aligned = |at: Offsets| at.first == at.last || at.stride.is_multiple_of(period);
    a.bit == b.bit && aligned(a) && aligned(b) && a.first % period == b.first % period
}
