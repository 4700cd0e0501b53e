//! One iteration that stands for all: what the loop changes is replaced by free variables.
//!
//! What it changes is found by trying. The body runs from a state with some places freed; if it
//! changes any other, all that it did is undone and it runs again with those freed too.

use super::Encoder;
use super::path::Path;
use crate::layout::Position;
use crate::memory::{Cell, Cells, Datum, Kept, ObjectId, refine};
use crate::tuning::loops::{MAX_CELLS, MAX_CELLS_WITH_POOL};
use crate::{LoopSummary, LoopVariable, Term, Terms};
use fpverify_cfa::{BlockId, Id, Op, RegisterId, Sort, Span};
use std::collections::BTreeMap;

/// A scalar of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Register(RegisterId),
    Cell(ObjectId, u64, Sort),
    Alive(ObjectId),
    Rounding,
}

/// What changes about a place besides its bits, and which of those do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Change {
    /// Which object a pointer belongs to: it then belongs to none that is known.
    object: bool,
    initialization: bool,
    /// How many low bits of a pointer's offset stay zero, as when it walks an array.
    zero_bits: Option<u32>,
}

/// No scalar has more than 2 to this power bytes.
const MAX_ZERO_BITS: u32 = 4;

/// What a loop is known to change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Changes {
    places: BTreeMap<Place, Change>,
    /// Objects that change beyond tracking. Of one that stays within its pool, a part is tracked.
    forgotten: BTreeMap<ObjectId, Option<Kept>>,
}

/// A run of the body from a freed state.
#[derive(Clone)]
pub(super) struct Attempt {
    span: Span,
    head: BlockId,
    /// The iterations before it.
    unwound: u64,
    /// The state in which the loop is entered.
    entry: Path,
    /// That state with `changes` freed.
    pub(super) start: Path,
    changes: Changes,
    before: Checkpoint,
}

/// What an attempt adds to, as it was.
#[derive(Clone)]
struct Checkpoint {
    waiting: BTreeMap<Position, Vec<Path>>,
    failures: usize,
    readings: usize,
    loops: usize,
    deposits: usize,
    visits: usize,
    suggestions: usize,
    terms: usize,
}

impl Changes {
    /// The place that tracks a stretch of an object: one that is already freed and contains it, or
    /// else the stretch itself. None if it straddles the end of one.
    fn tracking(&self, object: ObjectId, (at, sort): (u64, Sort)) -> Option<Place> {
        let end = at + u64::from(sort.width());
        let from = |offset| Place::Cell(object, offset, Sort::Int(0));
        match self.places.range(from(0)..from(end)).next_back() {
            Some((&place @ Place::Cell(_, start, wide), _))
                if start + u64::from(wide.width()) > at =>
            {
                (start <= at && end <= start + u64::from(wide.width())).then_some(place)
            }
            _ => Some(Place::Cell(object, at, sort)),
        }
    }

    /// The places that track some cells of an object, unless one of them cannot be.
    fn tracking_all(
        &self,
        terms: &Terms,
        object: ObjectId,
        [before, after]: [&Cells; 2],
        most: usize,
    ) -> Option<Vec<Place>> {
        let mut cells = before.differences(after);
        cells.sort_by_key(|(at, _)| *at);
        let stretches = Some(refine(terms, &cells)).filter(|all| all.len() <= most)?;
        let track = |stretch| self.tracking(object, stretch);
        stretches.into_iter().map(track).collect()
    }

    /// Stops tracking an object, or all of it that is not kept. False if nothing is.
    fn forget(&mut self, object: ObjectId, kept: Option<Kept>) -> bool {
        let kept = kept.filter(|_| self.forgotten.get(&object) != Some(&None));
        self.places.retain(|place, _| match *place {
            Place::Cell(of, at, sort) if of == object => {
                kept.as_ref().is_some_and(|kept| kept.holds(at, sort))
            }
            _ => true,
        });
        let is_pooled = kept.is_some();
        self.forgotten.insert(object, kept);
        is_pooled
    }
}

impl Encoder<'_> {
    /// The first attempt at a loop, in which nothing is freed.
    pub(super) fn attempt(&mut self, entry: Path, head: BlockId, unwound: u64) -> Box<Attempt> {
        let before = Checkpoint {
            waiting: self.frame.waiting.clone(),
            failures: self.out.failures.len(),
            readings: self.out.readings.len(),
            loops: self.out.loops.len(),
            deposits: self.objects.pools.deposits.len(),
            visits: self.names.visits.len(),
            suggestions: self.suggestions.len(),
            terms: self.size(),
        };
        let (span, start) = (self.shown(), entry.clone());
        Box::new(Attempt {
            span,
            head,
            unwound,
            entry,
            start,
            changes: Changes::default(),
            before,
        })
    }

    /// Ends a loop if the body changed only what was freed. Otherwise gives the next attempt.
    pub(super) fn judge(&mut self, mut attempt: Box<Attempt>, end: &Path) -> Option<Box<Attempt>> {
        let changes = self.changes_after(&attempt, end);
        if changes == attempt.changes {
            self.conclude(&attempt, Some(end));
            return None;
        }
        self.frame.waiting.clone_from(&attempt.before.waiting);
        self.out.failures.truncate(attempt.before.failures);
        self.out.readings.truncate(attempt.before.readings);
        self.out.loops.truncate(attempt.before.loops);
        self.names.summarized.truncate(attempt.before.loops);
        self.names.visits.truncate(attempt.before.visits);
        self.suggestions.truncate(attempt.before.suggestions);
        self.objects
            .pools
            .deposits
            .truncate(attempt.before.deposits);
        attempt.start = attempt.entry.clone();
        for (&object, kept) in &changes.forgotten {
            self.forget(&mut attempt.start, object, kept.is_some());
        }
        for (&place, &change) in &changes.places {
            self.free_place(&mut attempt.start, place, change);
        }
        attempt.changes = changes;
        Some(attempt)
    }

    /// The known changes, and what differs between the start and the end of the body.
    fn changes_after(&mut self, attempt: &Attempt, end: &Path) -> Changes {
        let (start, mut changes) = (&attempt.start, attempt.changes.clone());
        // A register that has no value at the head is written before it is read.
        let registers = start.registers.differences(&end.registers).into_iter();
        let mut places: Vec<_> = registers
            .filter_map(|(register, old, _)| old.map(|_| Place::Register(register)))
            .collect();
        places.extend((start.rounding != end.rounding).then_some(Place::Rounding));
        for (object, before, after) in self.objects.differences(&start.memory, &end.memory) {
            places.extend((before.alive != after.alive).then_some(Place::Alive(object)));
            let has_pool = self.objects.pools.has(object);
            let most = if has_pool {
                MAX_CELLS_WITH_POOL
            } else {
                MAX_CELLS
            };
            let mut tracking = None;
            if before.blank == after.blank && !changes.forgotten.contains_key(&object) {
                let cells = [&before.cells, &after.cells];
                tracking = changes.tracking_all(&self.out.terms, object, cells, most);
            }
            if tracking.is_none() {
                // What this iteration leaves in the object, the next one finds in its pool.
                let pooled = self.pooled(end, object);
                let kept = pooled.as_ref().map(|_| self.objects.kept(object));
                if let (true, Some(after)) = (changes.forget(object, kept), pooled) {
                    let before = self
                        .objects
                        .kept_cells(&mut self.out.terms, object, &before);
                    let cells = [&before, &after.cells];
                    tracking = changes.tracking_all(&self.out.terms, object, cells, most);
                }
            }
            match tracking {
                Some(tracking) => places.extend(tracking),
                None => _ = changes.forget(object, None),
            }
        }
        for place in places {
            let [before, after] = [start, end].map(|path| self.held(path, place));
            let change = changes.places.entry(place).or_default();
            change.object |= before.datum.object != after.datum.object;
            change.initialization |= before.uninitialized != after.uninitialized;
            if before.datum.object.is_some() {
                let seen = [(start, before), (end, after)]
                    .map(|(path, cell)| self.zero_bits(path, cell.datum.bits));
                change.zero_bits = seen.into_iter().chain(change.zero_bits).min();
            }
        }
        changes
    }

    fn zero_bits(&self, path: &Path, offset: Term) -> u32 {
        let (first, last, stride) = path.facts.clone().progression(&self.out.terms, offset);
        let steps = if first == last { 0 } else { stride };
        (first | steps).trailing_zeros().min(MAX_ZERO_BITS)
    }

    pub(super) fn held(&mut self, path: &Path, place: Place) -> Cell {
        let datum = match place {
            Place::Register(register) => path
                .registers
                .get(register)
                .unwrap_or_else(|| self.arbitrary(self.sort(register))),
            Place::Alive(object) => self.objects.content(&path.memory, object).alive.into(),
            Place::Rounding => path.rounding.into(),
            Place::Cell(object, at, sort) => {
                let content = self.objects.content(&path.memory, object).clone();
                let cell = self.objects.read(&mut self.out.terms, &content, at, sort);
                return cell.retyped(&mut self.out.terms, sort);
            }
        };
        Cell::initialized(&self.out.terms, datum)
    }

    fn free_place(&mut self, path: &mut Path, place: Place, change: Change) {
        let mut cell = self.held(path, place);
        let terms = &mut self.out.terms;
        let bits = terms.variable(terms.sort(cell.datum.bits));
        cell.datum.bits = bits;
        if change.object {
            cell.datum = Datum::pointer(terms, ObjectId::unknown(), bits);
        } else if let Some(zero_bits @ 1..) = change.zero_bits {
            // If the iteration does not keep them zero, it is tried again with fewer.
            let mask = terms.int(terms.sort(bits).width(), -1 << zero_bits);
            let aligned = terms.apply(Op::And, &[bits, mask]);
            let range = path.facts.range(terms, aligned);
            path.facts.restrict(bits, range);
        }
        if change.initialization {
            cell.uninitialized = terms.variable(Sort::BOOL);
        }
        match place {
            Place::Register(register) => path.registers.set(register, cell.datum),
            Place::Alive(object) => self.objects.content_mut(&mut path.memory, object).alive = bits,
            Place::Rounding => path.rounding = bits,
            Place::Cell(object, at, _) => {
                let content = self.objects.content_mut(&mut path.memory, object);
                self.objects.write(terms, content, at, cell);
            }
        }
    }

    /// Records the summary of a loop, given the state in which it repeats, if it can.
    pub(super) fn conclude(&mut self, attempt: &Attempt, end: Option<&Path>) {
        let (mut variables, mut places) = (Vec::new(), Vec::new());
        for (&place, change) in &attempt.changes.places {
            let paths = [
                &attempt.start,
                &attempt.entry,
                end.unwrap_or(&attempt.start),
            ];
            let cells = paths.map(|path| self.held(path, place));
            let mut track = |[current, initial, next]: [_; 3]| {
                variables.push(LoopVariable {
                    current,
                    initial,
                    next,
                });
            };
            // The offset of a pointer that changes its object says nothing about its address.
            if !change.object {
                track(cells.map(|cell| cell.datum.bits));
                places.push((cells[0].datum.bits, place));
            }
            if change.initialization {
                track(cells.map(|cell| cell.uninitialized));
            }
        }
        let entered = self.out.guards.term(attempt.entry.guard);
        let repeats = end.map_or(self.out.terms.truth(false), |end| {
            self.out.guards.term(end.guard)
        });
        let locals = Term::new(attempt.before.terms)..Term::new(self.size());
        let source = self.loop_source(attempt.head, attempt.unwound, &places);
        self.out.loops.push(LoopSummary {
            span: attempt.span,
            entered,
            repeats,
            variables,
            locals,
            suggestions: self.suggestions[attempt.before.suggestions..].to_vec(),
            source,
        });
    }
}
