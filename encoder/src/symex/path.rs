//! The state on a set of paths, and how two states become one.

use super::call::Calling;
use super::{Encoder, Frame};
use crate::facts::{Facts, Ranges};
use crate::guard::Guard;
use crate::memory::{Cell, Datum, Memory, Objects};
use crate::trie::Trie;
use crate::{Term, Terms};
use fpverify_cfa::{Id, RegisterId, RoundingMode};

/// Everything that differs from path to path. Copies share what they have not changed.
#[derive(Clone, Debug)]
pub(super) struct Path {
    pub(super) guard: Guard,
    pub(super) facts: Facts,
    pub(super) registers: Registers,
    pub(super) memory: Memory,
    /// The position of the rounding mode in [`RoundingMode::ALL`].
    pub(super) rounding: Term,
}

/// The registers of the current call that live from block to block; after a return, its result.
#[derive(Clone, Debug, Default)]
pub(super) struct Registers(Trie<Datum>);

impl Registers {
    pub(super) fn holding(result: Option<Datum>) -> Self {
        let mut registers = Self::default();
        if let Some(result) = result {
            registers.set(RegisterId::default(), result);
        }
        registers
    }

    pub(super) fn result(&self) -> Option<Datum> {
        self.get(RegisterId::default())
    }

    pub(super) fn get(&self, register: RegisterId) -> Option<Datum> {
        self.0.get(register.index() as u64).copied()
    }

    pub(super) fn set(&mut self, register: RegisterId, value: Datum) {
        self.0.insert(register.index() as u64, value);
    }

    /// The registers that `other` has written and that hold something else here, or nothing.
    pub(super) fn differences(&self, other: &Self) -> Vec<(RegisterId, Option<Datum>, Datum)> {
        let mut found = Vec::new();
        self.0.for_each_difference(&other.0, |key, ours, theirs| {
            if let Some(&theirs) = theirs.filter(|&theirs| ours != Some(theirs)) {
                found.push((RegisterId::new(key as usize), ours.copied(), theirs));
            }
        });
        found
    }
}

impl Path {
    pub(super) fn start(terms: &mut Terms, rounding: RoundingMode, ranges: Ranges) -> Self {
        let position = RoundingMode::ALL
            .iter()
            .take_while(|&&mode| mode != rounding)
            .count();
        Self {
            guard: Guard::default(),
            facts: Facts::new(ranges),
            registers: Registers::default(),
            memory: Memory::default(),
            rounding: terms.int(8, position as u8),
        }
    }

    /// The state that is `self` where `condition` holds and `other` elsewhere.
    fn merge(
        mut self,
        terms: &mut Terms,
        objects: &mut Objects,
        condition: Term,
        other: Self,
    ) -> Self {
        let mut selects = Vec::new();
        let mut note = |merged: Datum, then: Datum, otherwise: Datum| {
            selects.push([merged, then, otherwise].map(|datum| datum.bits));
            merged
        };
        for (register, then, otherwise) in self.registers.differences(&other.registers) {
            let merged =
                then.map(|then| note(then.select(terms, condition, otherwise), then, otherwise));
            self.registers.set(register, merged.unwrap_or(otherwise));
        }
        for (object, then, otherwise) in objects.differences(&self.memory, &other.memory) {
            let select = |terms: &mut Terms, then: Cell, otherwise: Cell| {
                let merged = then.select(terms, condition, otherwise);
                note(merged.datum, then.datum, otherwise.datum);
                merged
            };
            let merged = objects.merge(terms, condition, [&then, &otherwise], select);
            self.memory.insert(object.key(), merged);
        }
        self.rounding = terms.select(condition, self.rounding, other.rounding);
        self.facts = self.facts.merge(terms, other.facts, &selects);
        self
    }
}

impl Encoder<'_> {
    /// Whether all the paths that are yet to be executed come from the one being executed.
    pub(super) fn is_only_path(&self) -> bool {
        let is_idle = |frame: &Frame| {
            frame.waiting.is_empty() && frame.calling.as_ref().is_none_or(Calling::is_one_path)
        };
        is_idle(&self.frame) && self.callers.iter().rev().all(is_idle)
    }

    /// What tells the runs of the path being executed from all others that are yet to go on.
    pub(super) fn distinction(&self, path: &Path) -> Term {
        match self.is_only_path() {
            true => self.out.terms.truth(true),
            false => self.out.guards.term(path.guard),
        }
    }

    /// One state for all the paths that wait at a stop.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Path {
        if let [_] = paths[..] {
            return paths.swap_remove(0);
        }
        let paths = paths.into_iter().map(|path| (path.guard, path));
        let merge = |terms: &mut Terms, condition, then: Path, otherwise| {
            then.merge(terms, &mut self.objects, condition, otherwise)
        };
        let joined = self.out.guards.join(&mut self.out.terms, paths, merge);
        let (guard, path) = joined.expect("a stop is listed only while a path waits at it");
        Path { guard, ..path }
    }
}
