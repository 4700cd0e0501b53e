//! Copying and filling runs of bytes.

use super::access::{Intent, Target, Targets};
use super::path::Path;
use super::{Encoder, Ended};
use crate::Term;
use crate::memory::{Cell, Content};
use fpverify_cfa::{Op, Operand, Sort};
use std::ops::Range;

/// The most bytes that are moved piece by piece.
const MAX_BYTES: u64 = 1 << 24;
/// The same when their place or number is not known.
const MAX_UNCERTAIN_BYTES: u64 = 1 << 14;

/// A checked run of bytes.
struct Run {
    targets: Targets,
    size: Term,
    least: u64,
    most: u64,
    /// A number of bytes that divides every size and offset.
    grain: u64,
}

impl Run {
    /// The bits of its one object that it covers, if they are known.
    fn known_bits(&self) -> Option<Range<u64>> {
        let [only] = &self.targets[..] else {
            return None;
        };
        let start = only.place.1.only().filter(|_| self.least == self.most)?;
        Some(start..start + self.least * 8)
    }

    fn limit(&self) -> u64 {
        if self.known_bits().is_some() {
            MAX_BYTES
        } else {
            MAX_UNCERTAIN_BYTES
        }
    }

    /// The distance in bits of each grain that can be part of it.
    fn pieces(&self) -> impl Iterator<Item = u64> + use<> {
        (0..self.most / self.grain * self.grain * 8).step_by(self.grain as usize * 8)
    }
}

impl Encoder<'_> {
    pub(super) fn copy(
        &mut self,
        path: &mut Path,
        to: &Operand,
        from: &Operand,
        size: &Operand,
    ) -> Result<(), Ended> {
        let size = self.scalar(path, size);
        if self.out.terms.is_zero(size) {
            return Ok(());
        }
        let source = self.checked_run(path, from, size, Intent::Read)?;
        let mut goal = self.checked_run(path, to, size, Intent::Write)?;
        (goal.grain, goal.most) = (goal.grain.min(source.grain), goal.most.min(source.most));
        if goal.most > goal.limit() {
            return Err(self.refuse(
                path,
                format!("a copy that may be longer than {} bytes", goal.limit()),
            ));
        }
        let object = source.targets[0].place.0;
        let cells = match source
            .known_bits()
            .filter(|_| !self.objects.has_log(object))
        {
            Some(bits) => {
                let content = self.objects.content(&path.memory, object).clone();
                self.objects.read_all(&mut self.out.terms, &content, bits)
            }
            None => (goal.pieces())
                .flat_map(|at| self.read_grain(path, &source.targets, at, goal.grain * 8))
                .collect(),
        };
        self.write_run(path, &goal, cells);
        Ok(())
    }

    /// So many bits at a distance from some places, with padding apart from what is initialized.
    fn read_grain(&mut self, path: &Path, from: &Targets, at: u64, width: u64) -> Vec<(u64, Cell)> {
        let targets = self.shifted(from, at);
        let whole = self.read(path, &targets, Sort::Int(width as u8));
        if self.out.terms.is_zero(whole.uninitialized) {
            return vec![(at, whole)];
        }
        let places = targets.iter().map(|target| target.place);
        let stretches = (self.objects).seamless(&mut self.out.terms, &path.memory, places, width);
        if stretches.len() == 1 {
            return vec![(at, whole)];
        }
        let read = |bits: Range<u64>| {
            let (targets, width) = (self.shifted(from, at + bits.start), bits.end - bits.start);
            (
                at + bits.start,
                self.read(path, &targets, Sort::Int(width as u8)),
            )
        };
        stretches.into_iter().map(read).collect()
    }

    pub(super) fn fill(
        &mut self,
        path: &mut Path,
        to: &Operand,
        byte: &Operand,
        size: &Operand,
    ) -> Result<(), Ended> {
        let (byte, size) = (self.scalar(path, byte), self.scalar(path, size));
        if self.out.terms.is_zero(size) {
            return Ok(());
        }
        let goal = self.checked_run(path, to, size, Intent::Write)?;
        let object = goal.targets[0].place.0;
        let mut cell = Cell::initialized(&self.out.terms, byte.into());
        if goal.targets.len() == 1
            && self.objects[object].size == size
            && self.out.terms.is_zero(byte)
        {
            self.replace_content(path, object, Content::zeros(&self.out.terms));
        } else if goal.most > goal.limit() {
            goal.targets
                .iter()
                .for_each(|&target| self.write_far(path, target, cell, Some(size)));
        } else {
            for _ in 0..goal.grain.ilog2() {
                cell.datum.bits = self.out.terms.apply(Op::Concat, &[cell.datum.bits; 2]);
            }
            self.write_run(path, &goal, goal.pieces().map(|at| (at, cell)).collect());
        }
        Ok(())
    }

    fn checked_run(
        &mut self,
        path: &mut Path,
        pointer: &Operand,
        size: Term,
        intent: Intent,
    ) -> Result<Run, Ended> {
        let pointer = self.operand(path, pointer);
        let targets = self.resolve(path, pointer, size, intent)?;
        let (least, most, step) = path.facts.progression(&self.out.terms, size);
        let (mut room, mut grains) = (0, 8 | least | step);
        for Target {
            place: (object, at),
            ..
        } in &targets
        {
            let (_, extent, _) = path
                .facts
                .progression(&self.out.terms, self.objects[*object].size);
            room = room.max(extent.saturating_sub(at.first));
            grains |= at.first | if at.only().is_some() { 0 } else { at.stride };
        }
        Ok(Run {
            targets,
            size,
            least,
            most: most.min(room),
            grain: 1 << grains.trailing_zeros(),
        })
    }

    /// Writes cells at their distances in bits from the start of a run, where it is that long.
    fn write_run(&mut self, path: &mut Path, run: &Run, cells: Vec<(u64, Cell)>) {
        for (at, cell) in cells {
            let mut targets = self.shifted(&run.targets, at);
            if at / 8 >= run.least {
                let distance = self.offset(at / 8);
                let is_reached = self.out.terms.apply(Op::ULt, &[distance, run.size]);
                for target in &mut targets {
                    target.condition = self.out.terms.and(target.condition, is_reached);
                }
            }
            self.write(path, &targets, cell);
        }
    }

    /// The same places, some bits further on.
    fn shifted(&mut self, targets: &Targets, bits: u64) -> Targets {
        let (mut targets, distance) = (targets.clone(), self.offset(bits / 8));
        for Target { place: (_, at), .. } in &mut targets {
            (at.first, at.last, at.bit) = (at.first + bits / 8, at.last + bits / 8, bits % 8);
            at.term = self.out.terms.apply(Op::Add, &[at.term, distance]);
        }
        targets
    }
}
