//! What one object holds on one path, read and written at constant offsets.

use super::cells::{Cells, WIDEST};
use super::{Cell, Datum, ObjectId, Objects};
use crate::{PoolId, Term, Terms};
use fpverify_cfa::{Op, Sort, Value};
use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Content {
    pub(crate) cells: Cells,
    pub(crate) blank: Blank,
    /// When it has not been freed.
    pub(crate) alive: Term,
}

/// What lies between the cells: zeros, garbage, or the elements of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Blank {
    /// When it is garbage.
    pub(super) uninitialized: Term,
    /// Which garbage; 0 if it never is.
    pub(super) generation: u32,
    /// The pool that the generation is drawn from, if it is no garbage.
    pub(super) pool: Option<PoolId>,
}

impl Content {
    pub(crate) fn zeros(terms: &Terms) -> Self {
        let blank = Blank {
            uninitialized: terms.truth(false),
            generation: 0,
            pool: None,
        };
        Self {
            cells: Cells::default(),
            blank,
            alive: terms.truth(true),
        }
    }
}

impl Objects {
    /// Garbage that is unrelated to any other.
    pub(crate) fn uninitialized(&mut self, terms: &Terms) -> Content {
        self.generations += 1;
        let blank = Blank {
            uninitialized: terms.truth(true),
            generation: self.generations,
            pool: None,
        };
        Content {
            blank,
            ..Content::zeros(terms)
        }
    }

    /// Reads the bits of an integer or float sort. A whole cell keeps the sort that it has.
    pub(crate) fn read(&mut self, terms: &mut Terms, from: &Content, at: u64, sort: Sort) -> Cell {
        self.gather(terms, &from.cells, at, sort, |objects, terms, at, sort| {
            objects.read_blank(terms, from.blank, at, sort)
        })
    }

    fn read_blank(&mut self, terms: &mut Terms, blank: Blank, at: u64, sort: Sort) -> Cell {
        if blank.is_zero() {
            return blank.cell(terms, sort, |terms| terms.variable(sort));
        }
        let mut garbage = self.garbage.remove(&blank.generation).unwrap_or_default();
        let known = garbage.clone();
        let read = self.gather(terms, &known, at, sort, |objects, terms, at, sort| {
            let pool = blank
                .pool
                .filter(|&pool| objects.pools.fits_at(pool, at, sort));
            let variable = objects.pools.draw(terms, pool, sort);
            let fresh = Cell::initialized(terms, variable.into());
            garbage.put(at, fresh);
            fresh
        });
        self.garbage.insert(blank.generation, garbage);
        blank.cell(terms, sort, |_| read.datum.bits)
    }

    /// Puts a scalar together from the cells that it overlaps and the gaps between them.
    fn gather(
        &mut self,
        terms: &mut Terms,
        cells: &Cells,
        start: u64,
        sort: Sort,
        mut gap: impl FnMut(&mut Self, &mut Terms, u64, Sort) -> Cell,
    ) -> Cell {
        let end = start + u64::from(sort.width());
        if let Some(cell) = cells
            .starting_at(start)
            .filter(|cell| start + cell.width(terms) == end)
        {
            return cell;
        }
        let overlapping = cells.overlapping(terms, start..end);
        if overlapping.is_empty() {
            return gap(self, terms, start, sort);
        }
        let (mut pieces, mut done) = (Vec::new(), start);
        for (at, cell) in overlapping {
            if done < at {
                pieces.push(gap(self, terms, done, Sort::Int((at - done) as u8)));
            }
            done = end.min(at + cell.width(terms));
            pieces.push(self.part(terms, cell, start.saturating_sub(at)..done - at));
        }
        if done < end {
            pieces.push(gap(self, terms, done, Sort::Int((end - done) as u8)));
        }
        self.concatenate(terms, &pieces)
    }

    /// One cell from its pieces, the lowest first.
    pub(super) fn concatenate(&mut self, terms: &mut Terms, pieces: &[Cell]) -> Cell {
        pieces[1..].iter().fold(pieces[0], |low, high| {
            let halves = [high, &low].map(|half| self.integer(terms, half.datum));
            Cell {
                datum: terms.apply(Op::Concat, &halves).into(),
                uninitialized: terms.or(low.uninitialized, high.uninitialized),
            }
        })
    }

    pub(super) fn part(&mut self, terms: &mut Terms, cell: Cell, bits: Range<u64>) -> Cell {
        if bits == (0..cell.width(terms)) {
            return cell;
        }
        let whole = self.integer(terms, cell.datum);
        let part = terms.extract(whole, bits.start as u32, (bits.end - bits.start) as u32);
        Cell {
            datum: part.into(),
            ..cell
        }
    }

    pub(crate) fn write(&mut self, terms: &mut Terms, to: &mut Content, start: u64, cell: Cell) {
        let width = cell.width(terms);
        if to
            .cells
            .starting_at(start)
            .is_none_or(|old| old.width(terms) != width)
        {
            let end = start + width;
            for (at, old) in to.cells.overlapping(terms, start..end) {
                to.cells.remove(at);
                if at < start {
                    to.cells.put(at, self.part(terms, old, 0..start - at));
                }
                if at + old.width(terms) > end {
                    to.cells
                        .put(end, self.part(terms, old, end - at..old.width(terms)));
                }
            }
        }
        to.cells.put(start, cell);
    }

    /// Everything in a range of bits, as cells at their distance from its start.
    pub(crate) fn read_all(
        &mut self,
        terms: &mut Terms,
        from: &Content,
        bits: Range<u64>,
    ) -> Vec<(u64, Cell)> {
        let stretches = tile(
            terms,
            bits.clone(),
            &from.cells.overlapping(terms, bits.clone()),
        );
        let read = |(at, sort)| (at - bits.start, self.read(terms, from, at, sort));
        stretches.into_iter().map(read).collect()
    }

    /// Where in a range of bits one side may be initialized and the other not, as distances from
    /// its start. A cell that spanned such a seam would count as uninitialized as a whole.
    pub(super) fn seams(&mut self, terms: &mut Terms, of: &Content, bits: Range<u64>) -> Vec<u64> {
        let cells = self.read_all(terms, of, bits);
        let pairs = cells.iter().zip(&cells[1..]);
        let differing = pairs.filter(|(low, high)| low.1.uninitialized != high.1.uninitialized);
        differing.map(|(_, &(at, _))| at).collect()
    }

    /// `condition ? then : otherwise`. Each cell that differs comes from `select`.
    pub(crate) fn merge(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        [then, otherwise]: [&Content; 2],
        mut select: impl FnMut(&mut Terms, Cell, Cell) -> Cell,
    ) -> Content {
        let mut merged = then.clone();
        merged.alive = terms.select(condition, then.alive, otherwise.alive);
        let mut differing = then.cells.differences(&otherwise.cells);
        if then.blank != otherwise.blank {
            merged.blank = self.merge_blanks(terms, condition, then.blank, otherwise.blank);
        }
        differing.sort_by_key(|(at, _)| *at);
        for (at, sort) in refine(terms, &differing) {
            let [a, b] = [then, otherwise].map(|side| self.read(terms, side, at, sort));
            let cell = select(terms, a, b);
            self.write(terms, &mut merged, at, cell);
        }
        merged
    }

    fn merge_blanks(&mut self, terms: &mut Terms, condition: Term, a: Blank, b: Blank) -> Blank {
        if let Some(pool) = a.pool.or(b.pool) {
            return self.merge_into_pool(terms, pool, [a, b]);
        }
        let generation = match (a.generation, b.generation) {
            (0, only) | (only, 0) => only,
            (one, same) if one == same => one,
            // New garbage can be either of them.
            _ => self.uninitialized(terms).blank.generation,
        };
        Blank {
            uninitialized: terms.select(condition, a.uninitialized, b.uninitialized),
            generation,
            pool: None,
        }
    }

    /// The scalar of a sort that a cell holds.
    pub(crate) fn convert(&mut self, terms: &mut Terms, cell: Cell, sort: Sort) -> Datum {
        if sort != Sort::Pointer {
            let number = self.number(terms, cell.datum);
            return terms.reinterpret(number, sort).into();
        }
        let bits = terms.bits(cell.datum.bits);
        let pointer = match cell.datum.object {
            Some(_) => Datum { bits, ..cell.datum },
            None => self.pointer_at(terms, bits),
        };
        if terms.is_zero(cell.uninitialized) {
            return pointer;
        }
        Datum::pointer(terms, ObjectId::unknown(), bits).select(terms, cell.uninitialized, pointer)
    }
}

impl Blank {
    pub(super) fn is_zero(self) -> bool {
        self.generation == 0
    }

    /// The blank as a scalar, given the bits that it has unless it is zeros.
    pub(super) fn cell(
        self,
        terms: &mut Terms,
        sort: Sort,
        bits: impl FnOnce(&mut Terms) -> Term,
    ) -> Cell {
        let zero = Datum::from(terms.constant(Value::new(sort, 0)));
        if self.is_zero() {
            return Cell::initialized(terms, zero);
        }
        let garbage = Datum::from(bits(terms));
        if self.pool.is_some() {
            return Cell::initialized(terms, garbage);
        }
        let datum = garbage.select(terms, self.uninitialized, zero);
        Cell {
            datum,
            uninitialized: self.uninitialized,
        }
    }
}

/// Cuts the bits of some cells, given by rising offset, wherever one of them starts or ends.
pub(crate) fn refine(terms: &Terms, cells: &[(u64, Cell)]) -> Vec<(u64, Sort)> {
    let mut cuts: Vec<_> = cells
        .iter()
        .flat_map(|(at, c)| [*at, at + c.width(terms)])
        .collect();
    cuts.sort_unstable();
    cuts.dedup();
    let (mut stretches, mut done) = (Vec::new(), 0);
    for (at, cell) in cells {
        let (sort, end) = (terms.sort(cell.datum.bits), at + cell.width(terms));
        done = done.max(*at);
        while done < end {
            let next = cuts[cuts.partition_point(|&cut| cut <= done)];
            let whole = (done, next) == (*at, end);
            stretches.push((
                done,
                if whole {
                    sort
                } else {
                    Sort::Int((next - done) as u8)
                },
            ));
            done = next;
        }
    }
    stretches
}

/// Covers a range with stretches that follow the cells in it, and aligned words elsewhere.
fn tile(terms: &Terms, bits: Range<u64>, cells: &[(u64, Cell)]) -> Vec<(u64, Sort)> {
    let (mut stretches, mut done) = (Vec::new(), bits.start);
    let mut cells = cells.iter().peekable();
    while done < bits.end {
        let end = match cells.next_if(|(at, _)| *at <= done) {
            Some((at, cell)) => at + cell.width(terms),
            None => (done + 1)
                .next_multiple_of(WIDEST / 2)
                .min(cells.peek().map_or(u64::MAX, |c| c.0)),
        };
        stretches.push((done, Sort::Int((end.min(bits.end) - done) as u8)));
        done = end;
    }
    stretches
}
