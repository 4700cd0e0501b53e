//! Reads of an array with a long log, as any value in the range of all that was written to it.
//!
//! An exact read is compared with every earlier write, so many updates cost their square. Ranges
//! often settle every check without that. If they do not, the task is encoded again, exactly: no
//! engine is ever asked about an estimate.

use super::access::Target;
use super::path::Path;
use super::{Beyond, Encoder};
use crate::Term;
use crate::facts::Ranges;
use crate::memory::{Cell, ObjectId, Offsets, in_step};
use crate::tuning::memory::SHORT_LOG;
use fpverify_cfa::Sort;
use fpverify_cfa::range::Range;
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub(super) struct Estimates {
    /// Whether every read from now on must be exact.
    is_over: bool,
    /// For each log, if its writes are numbers of one sort in step: one of its places, and a range.
    written: FxHashMap<ObjectId, Option<(Offsets, Range)>>,
    /// The variables that stand for reads, in order.
    variables: Vec<Term>,
}

impl Estimates {
    /// Notes that there is a failure to ask an engine about.
    pub(super) fn end(&mut self) {
        self.is_over = true;
    }

    /// Whether some have been made, and have not sufficed.
    pub(super) fn have_failed(&self) -> bool {
        self.is_over && !self.variables.is_empty()
    }
}

impl Encoder<'_> {
    /// Notes a write to a log: of one cell, or else of something that has no range.
    pub(super) fn note_logged(
        &mut self,
        path: &mut Path,
        (object, at): (ObjectId, Offsets),
        cell: Option<Cell>,
    ) {
        let terms = &self.out.terms;
        let number = cell.and_then(|cell| cell.number(terms));
        let new = number.map(|number| (at, path.facts.range(terms, number)));
        let known = self.estimates.written.entry(object).or_insert(new);
        *known = known.zip(new).and_then(|((first, old), (_, new))| {
            let is_alike =
                old.sort() == new.sort() && in_step(first, at, old.sort().width().into());
            is_alike.then(|| (first, old.join(&new)))
        });
    }

    /// An estimate of what is read, if one is called for and can be made.
    pub(super) fn estimate(
        &mut self,
        path: &mut Path,
        targets: &[Target],
        sort: Sort,
    ) -> Option<Cell> {
        let &[
            Target {
                place: (object, at),
                ..
            },
        ] = targets
        else {
            return None;
        };
        let is_wanted = self.objects.log_length(object) > SHORT_LOG
            && matches!(self.settings.beyond, Beyond::Extend)
            && self.settings.ranges == Ranges::Narrowed
            && !self.estimates.is_over;
        let (first, written) = is_wanted
            .then(|| *self.estimates.written.get(&object)?)
            .flatten()?;
        if written.sort() != sort || !in_step(first, at, sort.width().into()) {
            return None;
        }
        let terms = &mut self.out.terms;
        let before = self
            .objects
            .load_before_log(terms, &path.memory, (object, at), sort);
        let before = terms.reinterpret(before.number(terms)?, sort);
        let range = written.join(&path.facts.range(terms, before));
        let variable = terms.variable(sort);
        path.facts.restrict(variable, range);
        self.estimates.variables.push(variable);
        Some(Cell::initialized(terms, variable.into()))
    }

    /// Ends the estimates if one of them decides whether a bound is reached.
    pub(super) fn check_cuts_are_exact(&mut self) {
        let variables = &self.estimates.variables;
        if !variables.is_empty() {
            let cuts: Vec<_> = self.out.failures.iter().map(|it| it.condition).collect();
            let cone = self.out.terms.cone(&cuts);
            self.estimates.is_over |= cone.iter().any(|it| variables.binary_search(it).is_ok());
        }
    }
}
