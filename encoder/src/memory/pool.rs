//! Large arrays in a summary, of which only the set of values that they can hold is kept.

use super::content::Blank;
use super::{Cell, Content, ObjectId, Objects, Offsets};
use crate::{Deposit, Pool, PoolId, Term, Terms};
use fpverify_cfa::{IdVec, Sort, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// All the bits that an object can have.
const EVERYWHERE: std::ops::Range<u64> = 0..u64::MAX / 2;

/// The pools of one encoding.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pools {
    pub(crate) all: IdVec<PoolId, Pool>,
    pub(crate) deposits: Vec<Deposit>,
    of_object: FxHashMap<ObjectId, PoolId>,
}

impl Pools {
    pub(crate) fn has(&self, object: ObjectId) -> bool {
        self.of_object.contains_key(&object)
    }

    /// Whether a scalar at any of some offsets is exactly one element.
    pub(super) fn fits(&self, pool: PoolId, at: Offsets, sort: Sort) -> bool {
        let width = u64::from(sort.width());
        let is_in_step = at.first == at.last || (at.stride * 8).is_multiple_of(width);
        is_in_step && self.fits_at(pool, at.first * 8 + at.bit, sort)
    }

    /// Whether a scalar at an offset in bits is exactly one element.
    pub(super) fn fits_at(&self, pool: PoolId, at: u64, sort: Sort) -> bool {
        self.all[pool].sort.width() == sort.width() && at.is_multiple_of(sort.width().into())
    }

    /// A variable for an element of a pool, or else for any bits of a sort.
    pub(super) fn draw(&mut self, terms: &mut Terms, pool: Option<PoolId>, sort: Sort) -> Term {
        let Some(pool) = pool else {
            return terms.variable(sort);
        };
        let element = terms.variable(self.all[pool].sort);
        self.all[pool].elements.push(element);
        element
    }

    pub(super) fn deposit(
        &mut self,
        terms: &mut Terms,
        pool: PoolId,
        condition: Term,
        value: Term,
    ) {
        let value = terms.reinterpret(value, self.all[pool].sort);
        self.deposits.push(Deposit {
            pool,
            condition,
            value,
        });
    }

    pub(super) fn zero(&self, terms: &mut Terms, pool: PoolId) -> Term {
        terms.constant(Value::new(self.all[pool].sort, 0))
    }
}

impl Objects {
    /// Adds to an object's pool what is written to one of its elements where `condition` holds.
    /// False if the cell is no element. The first such write says what the elements are.
    pub(crate) fn deposit(
        &mut self,
        terms: &mut Terms,
        (object, at): (ObjectId, Offsets),
        condition: Term,
        cell: Cell,
    ) -> bool {
        let (sort, Pools { all, of_object, .. }) = (terms.sort(cell.datum.bits), &mut self.pools);
        let pool = *of_object.entry(object).or_insert_with(|| {
            all.push(Pool {
                sort,
                elements: Vec::new(),
            })
        });
        let value = cell
            .number(terms)
            .filter(|_| self.pools.fits(pool, at, sort));
        value
            .map(|value| self.pools.deposit(terms, pool, condition, value))
            .is_some()
    }

    /// Adds what an object holds to its pool, where `condition` holds, and gives content that is
    /// drawn from the pool but for the [kept](super::Kept) cells. None unless it has a pool, and
    /// the rest are initialized numbers.
    pub(crate) fn pooled(
        &mut self,
        terms: &mut Terms,
        object: ObjectId,
        content: &Content,
        condition: Term,
    ) -> Option<Content> {
        let pool = *self.pools.of_object.get(&object)?;
        let sort = self.pools.all[pool].sort;
        let width = u64::from(sort.width());
        let cells = content.cells.overlapping(terms, EVERYWHERE);
        let written: BTreeSet<_> = cells
            .iter()
            .flat_map(|(at, cell)| at / width..(at + cell.width(terms)).div_ceil(width))
            .collect();
        let element = |&index: &u64| {
            let cell = self.read(terms, content, index * width, sort);
            (index, cell.number(terms))
        };
        let elements: Vec<_> = written.iter().map(element).collect();
        let others = elements.iter().filter(|it| it.1.is_none()).map(|it| it.0);
        let kept = self.keep(object, width, &Vec::from_iter(others))?;
        let pooled = elements.into_iter().filter(|it| !kept.contains(it.0));
        let mut values: Vec<_> = pooled.filter_map(|it| it.1).collect();
        let covered = written.union(kept.indices()).count() as u128 * u128::from(width);
        let size = terms.value(self[object].size).map(Value::bits);
        let has_gaps = size.is_none_or(|size| covered < size * 8);
        if has_gaps && content.blank.pool != Some(pool) {
            values.push(
                content
                    .blank
                    .is_zero()
                    .then(|| self.pools.zero(terms, pool))?,
            );
        }
        for value in values {
            self.pools.deposit(terms, pool, condition, value);
        }
        Some(Content {
            cells: self.kept_cells(terms, object, content),
            blank: self.drawn_from(terms, pool),
            ..Content::zeros(terms)
        })
    }

    /// Does to the kept cells of [pooled](Self::pooled) content what the write of an element does
    /// where `condition` holds. Pointers stay as they are, and the result says when one should not.
    pub(crate) fn write_over_kept(
        &mut self,
        terms: &mut Terms,
        content: &mut Content,
        at: Offsets,
        condition: Term,
        element: Cell,
    ) -> Term {
        let (width, mut lost) = (element.width(terms), Vec::new());
        for (start, old) in content.cells.overlapping(terms, EVERYWHERE) {
            let (sort, end) = (terms.sort(old.datum.bits), start + old.width(terms));
            let touches = self.touches(terms, at, width, start..end);
            let hit = terms.and(condition, touches);
            if old.datum.object.is_some() {
                lost.push(hit);
            } else if !terms.is_zero(hit) {
                let new = match start.is_multiple_of(width) && end == start + width {
                    true => element.retyped(terms, sort),
                    false => Cell {
                        datum: terms.variable(sort).into(),
                        ..old
                    },
                };
                content.cells.put(start, new.select(terms, hit, old));
            }
        }
        terms.any(lost)
    }

    /// A blank that can be either of two, one of which is drawn from `pool`.
    pub(super) fn merge_into_pool(
        &mut self,
        terms: &mut Terms,
        pool: PoolId,
        blanks: [Blank; 2],
    ) -> Blank {
        if !blanks
            .iter()
            .all(|blank| blank.is_zero() || blank.pool == Some(pool))
        {
            return self.uninitialized(terms).blank;
        }
        if blanks.iter().any(|blank| blank.is_zero()) {
            let zero = self.pools.zero(terms, pool);
            self.pools.deposit(terms, pool, terms.truth(true), zero);
        }
        self.drawn_from(terms, pool)
    }

    /// Elements of a pool that are unrelated to any others.
    fn drawn_from(&mut self, terms: &Terms, pool: PoolId) -> Blank {
        Blank {
            uninitialized: terms.truth(false),
            pool: Some(pool),
            ..self.uninitialized(terms).blank
        }
    }
}
