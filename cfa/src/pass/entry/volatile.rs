//! Reads of volatile objects as inputs.
//!
//! A read gives a new value unless the run itself is the only one that can write there. Which
//! object a pointer leads to is asked as the run goes, so no alias is missed.

use super::builder::Builder;
use super::error::EntryError;
use super::path::without_indices;
use super::reading::{Reading, bare_type};
use super::sharing::Sharing;
use super::spec::Values;
use super::supply::{Content, Entry, Object, Write};
use crate::pass::definitions::Definitions;
use crate::pass::emit::{Emitter, constant, truth};
use crate::pass::parts::Piece;
use crate::{
    Access, Action, Block, BlockId, Body, FunctionId, GlobalId, IdVec, Instruction, Op, Operand,
    PointerOp, Program, Register, RegisterId, Sort, Transfer, TypeId, Types, VolatileRead,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// An object whose volatile reads can be inputs.
pub(super) struct Source {
    name: String,
    home: Home,
    /// Its position among the entry's objects.
    object: usize,
    /// How each of its numbers is read, by its offset in bits.
    readings: Vec<(u64, Reading)>,
}

#[derive(Clone, Copy)]
enum Home {
    Global(GlobalId),
    /// It is behind an input pointer, and this global holds its address.
    Behind(GlobalId),
}

/// Lists the sources, once the builder has filled all that it will.
pub(super) fn sources(builder: &mut Builder, sharing: &Sharing) -> Result<Vec<Source>, EntryError> {
    let mut sources = Vec::new();
    let filled: FxHashMap<_, _> = builder.addresses.iter().copied().zip(0..).collect();
    for &global in &sharing.changing {
        let (own, known) = (
            Object::Global(global),
            filled.get(&Operand::Global(global)).copied(),
        );
        sources.push(Source {
            name: builder.program.globals[global].variable.name.clone(),
            home: Home::Global(global),
            object: known.unwrap_or_else(|| builder.object(own, Operand::Global(global)).object),
            readings: builder.volatile_readings(global)?,
        });
    }
    let Some(mut readings) = builder.readings.take() else {
        return Ok(sources);
    };
    for (object, cell, name) in std::mem::take(&mut builder.allocations) {
        let readings = readings.remove(&object).unwrap_or_default();
        sources.push(Source {
            name: format!("*{name}"),
            home: Home::Behind(cell),
            object,
            readings,
        });
    }
    Ok(sources)
}

/// A scalar that an instruction reads, and where it puts it.
struct Read {
    from: Access,
    /// The pointer that the address comes from.
    root: Operand,
    sort: Sort,
    sink: Sink,
}

#[derive(Clone, Copy)]
enum Sink {
    Register(RegisterId),
    Memory(Access),
}

/// One way in which a read is new.
struct Case<'s> {
    source: &'s Source,
    /// The runs of bits of the object in which it starts; if none, anywhere.
    stretches: Vec<(u64, u64)>,
    /// None for a pointer, which cannot be made up.
    reading: Option<Reading>,
}

pub(super) struct Renewal<'s> {
    pub sharing: &'s Sharing,
    pub sources: &'s [Source],
    pub entry: &'s mut Entry,
}

impl<'s> Renewal<'s> {
    /// Follows each volatile read in these functions with the input that replaces its value.
    pub fn apply(mut self, program: &mut Program, functions: &[FunctionId]) {
        if self.sources.is_empty() {
            return;
        }
        let homes = self.sources.iter().filter_map(|source| match source.home {
            Home::Global(global) => Some((global, source)),
            Home::Behind(_) => None,
        });
        let (homes, mut written) = (homes.collect(), FxHashSet::default());
        for &id in functions {
            let Some(body) = &mut program.functions[id].body else {
                continue;
            };
            for (block, mut reads) in self.reads(body, &program.types) {
                let renew = |writer: &mut Writer, at, action| {
                    // The access stays, for the checks on its address.
                    writer.out.push(action);
                    for read in reads.remove(&at).unwrap_or_default() {
                        let cases = self.cases(&read, &homes, &mut program.types);
                        self.entry.volatile_places.insert(writer.out.span);
                        writer.renew(&read, &cases, &program.types);
                        cases
                            .iter()
                            .for_each(|case| self.record(case, &mut written));
                    }
                };
                Writer::rewrite(&mut body.registers, &mut body.blocks, block, renew);
            }
        }
    }

    /// The reads that may be new, by block and position.
    fn reads(&self, body: &Body, types: &Types) -> BTreeMap<BlockId, FxHashMap<usize, Vec<Read>>> {
        let definitions = Definitions::new(body);
        let (mut loads, mut copies) = (
            FxHashSet::default(),
            FxHashMap::<_, Vec<(u64, TypeId)>>::default(),
        );
        for read in &body.volatile_reads {
            match *read {
                VolatileRead::Load(dest) => _ = loads.insert(dest),
                VolatileRead::Copy {
                    from,
                    bit_offset,
                    ty,
                } => {
                    copies
                        .entry(Operand::Register(from))
                        .or_default()
                        .push((bit_offset, ty));
                }
            }
        }
        let of = |action: &Action| match *action {
            Action::Load { dest, from } => {
                let (root, sort) = (definitions.root(from.address), body.registers[dest].sort);
                let read = Read {
                    from,
                    root,
                    sort,
                    sink: Sink::Register(dest),
                };
                let is_volatile = loads.contains(&dest) || self.sharing.is_wholly_volatile(root);
                Vec::from_iter(is_volatile.then_some(read))
            }
            Action::Copy { to, from, .. } => {
                let parts = copies.get(&from).into_iter().flatten();
                let pieces = parts.map(|&(bit_offset, ty)| Piece {
                    bit_offset,
                    ..Piece::whole(Vec::new(), ty)
                });
                let scalars = pieces.flat_map(|piece| piece.scalars(types).unwrap_or_default());
                let read = |scalar: Piece| {
                    let at = |address| Access::at(address, scalar.bit_offset);
                    let (root, sort) = (definitions.root(from), scalar.sort(types)?);
                    Some(Read {
                        from: at(from),
                        root,
                        sort,
                        sink: Sink::Memory(at(to)),
                    })
                };
                scalars.filter_map(read).collect()
            }
            _ => Vec::new(),
        };
        let mut found = BTreeMap::<_, FxHashMap<_, _>>::new();
        for (id, block) in body.blocks.entries() {
            for (at, instruction) in block.instructions.iter().enumerate() {
                let mut reads = of(&instruction.action);
                reads.retain(|read| self.sharing.may_change(read.root, read.from.bit_offset));
                if !reads.is_empty() {
                    found.entry(id).or_default().insert(at, reads);
                }
            }
        }
        found
    }

    fn cases(
        &self,
        read: &Read,
        homes: &FxHashMap<GlobalId, &'s Source>,
        types: &mut Types,
    ) -> Vec<Case<'s>> {
        let is_reached = |source: &&Source| match source.home {
            Home::Global(global) => self.sharing.is_exposed(global),
            Home::Behind(_) => true,
        };
        let sources: Vec<_> = match read.root {
            Operand::Global(global) => homes.get(&global).copied().into_iter().collect(),
            _ => self.sources.iter().filter(is_reached).collect(),
        };
        sources
            .into_iter()
            .flat_map(|source| source.cases(read, types))
            .collect()
    }

    /// Tells a harness where the value of a case belongs.
    fn record(&mut self, case: &Case, written: &mut FxHashSet<(usize, String)>) {
        let (Some(reading), object) = (&case.reading, case.source.object) else {
            return;
        };
        if !written.insert((object, reading.name.clone())) {
            return;
        }
        let width = reading.sort.width();
        let offsets = case
            .stretches
            .iter()
            .flat_map(|&(from, to)| (from..to).step_by(width as usize));
        self.entry.writes.extend(offsets.map(|bit_offset| Write {
            object,
            bit_offset,
            width,
            content: Content::Input(reading.name.clone()),
            unless: None,
        }));
    }
}

impl Source {
    /// A case for each member that a read is likely to mean or that has a range, and one for the rest.
    fn cases(&self, read: &Read, types: &mut Types) -> Vec<Case<'_>> {
        let case = |stretches, reading| Case {
            source: self,
            stretches,
            reading,
        };
        if read.sort == Sort::Pointer {
            return vec![case(Vec::new(), None)];
        }
        let (width, start) = (u64::from(read.sort.width()), read.from.bit_offset);
        let mut fitting = self
            .readings
            .iter()
            .filter(|(_, reading)| reading.sort == read.sort);
        let mut cases: Vec<Case> = Vec::new();
        if let Operand::Global(_) = read.from.address {
            if let Some((_, reading)) = fitting.find(|(offset, _)| *offset == start) {
                return vec![case(vec![(start, start + width)], Some(reading.clone()))];
            }
        } else {
            // The elements of an array share a case.
            let mut groups = FxHashMap::<String, Vec<usize>>::default();
            for (offset, reading) in fitting {
                let reading = Reading {
                    name: without_indices(&reading.name),
                    ..reading.clone()
                };
                let group = groups.entry(reading.name.clone()).or_default();
                let known = group
                    .iter()
                    .copied()
                    .find(|&at| cases[at].reading.as_ref() == Some(&reading));
                let at = known.unwrap_or_else(|| {
                    group.push(cases.len());
                    cases.push(case(Vec::new(), Some(reading)));
                    cases.len() - 1
                });
                match cases[at].stretches.last_mut() {
                    Some((_, end)) if end == offset => *end += width,
                    _ => cases[at].stretches.push((*offset, offset + width)),
                }
            }
            cases.retain(|case| {
                case.reading
                    .as_ref()
                    .is_some_and(|reading| reading.has_range)
                    || case
                        .stretches
                        .iter()
                        .any(|&(from, to)| (from..to).contains(&start))
            });
        }
        let values = match self.home {
            Home::Global(_) => Values::Any,
            Home::Behind(_) => Values::Finite,
        };
        let rest = Reading::any(self.name.clone(), bare_type(types, read.sort), read.sort);
        cases.push(case(Vec::new(), Some(Reading { values, ..rest })));
        cases
    }
}

/// Writes one block anew, as several.
pub(super) struct Writer<'b> {
    pub out: Emitter<'b>,
    pub blocks: &'b mut IdVec<BlockId, Block>,
    pub current: BlockId,
}

impl Writer<'_> {
    /// Replaces each action of a block, given with its position, by what may be several blocks.
    pub fn rewrite(
        registers: &mut IdVec<RegisterId, Register>,
        blocks: &mut IdVec<BlockId, Block>,
        block: BlockId,
        mut replace: impl FnMut(&mut Writer, usize, Action),
    ) {
        let old = blocks[block].clone();
        let mut writer = Writer {
            out: Emitter::new(registers, old.terminator.span),
            blocks,
            current: block,
        };
        for (position, Instruction { action, span }) in old.instructions.into_iter().enumerate() {
            writer.out.span = span;
            replace(&mut writer, position, action);
        }
        writer.out.span = old.terminator.span;
        writer.end(old.terminator.transfer, block);
    }

    pub fn new_block(&mut self) -> BlockId {
        let empty = Block::new(Vec::new(), Transfer::Exit, self.out.span);
        self.blocks.push(empty)
    }

    pub fn end(&mut self, transfer: Transfer, next: BlockId) {
        let instructions = std::mem::take(&mut self.out.instructions);
        self.blocks[self.current] = Block::new(instructions, transfer, self.out.span);
        self.current = next;
    }

    /// Gives a read the value of the first case that applies.
    fn renew(&mut self, read: &Read, cases: &[Case], types: &Types) {
        let mut join = None;
        for case in cases {
            let (condition, mut otherwise) = (self.applies(read, case, types), None);
            if condition != truth(true) {
                let [then, next] = [(); 2].map(|()| self.new_block());
                self.end(
                    Transfer::Branch {
                        condition,
                        then,
                        otherwise: next,
                    },
                    then,
                );
                otherwise = Some(next);
            }
            let Some(reading) = &case.reading else {
                let what = format!("a read of a volatile pointer in `{}`", case.source.name);
                let next = otherwise.unwrap_or_else(|| self.new_block());
                self.end(Transfer::Unsupported(what.into()), next);
                continue;
            };
            let value = reading.read(&mut self.out, types);
            self.out.push(match read.sink {
                Sink::Register(dest) => Action::Assign { dest, value },
                Sink::Memory(to) => Action::Store { to, value },
            });
            if let Some(next) = otherwise {
                let join = *join.get_or_insert_with(|| self.new_block());
                self.end(Transfer::Jump(join), next);
            }
        }
        if let Some(join) = join {
            self.end(Transfer::Jump(join), join);
        }
    }

    fn applies(&mut self, read: &Read, case: &Case, types: &Types) -> Operand {
        let (out, target, address) = (&mut self.out, types.target, read.from.address);
        let object = match case.source.home {
            Home::Global(global) => Operand::Global(global),
            Home::Behind(cell) => out.load(Sort::Pointer, Operand::Global(cell).into()),
        };
        let is_same = match read.root == object {
            true => truth(true),
            false => out.pointer(PointerOp::SameObject, &[address, object], target),
        };
        if case.stretches.is_empty() || address == object {
            return is_same;
        }
        let word = |bits: u64| constant(Sort::Int(target.pointer_width()), bits.into());
        let position = out.pointer(PointerOp::Position, &[address], target);
        let bits = out.compute(Op::Mul, &[position, word(8)]);
        let is_inside = case
            .stretches
            .iter()
            .fold(truth(false), |so_far, &(from, to)| {
                let distance = out.compute(
                    Op::Add,
                    &[bits, word(read.from.bit_offset.wrapping_sub(from))],
                );
                let this = out.compute(Op::ULt, &[distance, word(to - from)]);
                out.or(so_far, this)
            });
        out.and(is_same, is_inside)
    }
}
