//! Which parts of its inputs a function writes.
//!
//! This is an inclusion-based analysis of pointers (Andersen, "Program analysis and specialization
//! for the C programming language", 1994) that ignores the order of instructions. It tells the
//! members of a structure apart, but not the elements of an array that is indexed.

use crate::pass::parts::{around, elements};
use crate::{
    Action, Body, FunctionId, GlobalId, Operand, PointerOp, Program, RegisterId, SlotId, Sort,
    Transfer, TypeId, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The most places in one object that a pointer is known to point to. More stand for their arrays.
const MAX_PLACES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Global(GlobalId),
    Slot(FunctionId, SlotId),
    /// What is allocated into this register.
    Allocation(FunctionId, RegisterId),
    Function(FunctionId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Target {
    site: Site,
    bit_offset: u64,
    /// Whether an unknown distance has been added.
    is_moved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(FunctionId, RegisterId),
    Result(FunctionId),
    /// A place in an object, with every index taken as 0.
    Cell(Site, u64),
    /// Any place in an object.
    Anywhere(Site),
    /// All that lies in an object.
    Content(Site),
    /// An integer.
    Integers,
}

/// Whether a function writes a scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Written {
    Never,
    /// Only through a pointer that can lead elsewhere too.
    Perhaps,
    Yes,
}

/// Where each pointer of a program may point.
pub(super) struct Pointers<'p> {
    program: &'p Program,
    /// The type of an element of each allocation that holds inputs.
    elements: FxHashMap<Site, TypeId>,
    /// The calls that the entry is still to make: itself, the callee and the arguments.
    calls: Vec<(FunctionId, FunctionId, Vec<Operand>)>,
    targets: FxHashMap<Holder, FxHashSet<Target>>,
    has_grown: bool,
}

/// The bits that some functions write.
pub(super) struct Writes<'p> {
    pointers: &'p Pointers<'p>,
    /// Runs of bits, in order and apart: by object, by whether they stand for the same bits of
    /// every element of its arrays, and by certainty.
    stretches: FxHashMap<(Site, bool, Written), Vec<Range<u64>>>,
}

impl<'p> Pointers<'p> {
    pub fn new(program: &'p Program, elements: FxHashMap<Site, TypeId>) -> Self {
        let (calls, targets) = Default::default();
        let mut pointers = Self {
            program,
            elements,
            calls,
            targets,
            has_grown: true,
        };
        for (id, global) in program.globals.entries() {
            for initializer in global.initializers.iter().flatten() {
                let targets = pointers.of(FunctionId::default(), initializer.value);
                let targets = targets
                    .into_iter()
                    .map(|it| moved(it, Some(initializer.addend.into())));
                let cell = after(start_of(Site::Global(id)), initializer.bit_offset);
                pointers.put(cell, targets.collect());
            }
        }
        pointers
    }

    pub fn add_call(&mut self, caller: FunctionId, callee: FunctionId, arguments: Vec<Operand>) {
        self.calls.push((caller, callee, arguments));
    }

    /// Follows pointers through an entry and these functions, until nothing new is found.
    pub fn follow_all(&mut self, (id, entry): (FunctionId, &Body), functions: &[FunctionId]) {
        let (program, calls) = (self.program, std::mem::take(&mut self.calls));
        loop {
            self.follow(id, entry);
            for (caller, callee, arguments) in &calls {
                self.pass(*caller, *callee, arguments);
            }
            for (id, body) in program.bodies_of(functions) {
                self.follow(id, body);
            }
            if !std::mem::take(&mut self.has_grown) {
                return;
            }
        }
    }

    fn pass(&mut self, caller: FunctionId, callee: FunctionId, arguments: &[Operand]) {
        let parameters = self.program.functions[callee]
            .body
            .iter()
            .flat_map(|it| &it.parameters);
        for (&parameter, &argument) in parameters.zip(arguments) {
            self.add(
                Holder::Register(callee, parameter),
                self.of(caller, argument),
            );
        }
    }

    /// An offset with each index taken as 0, and whether it has any index.
    fn in_first_element(&self, site: Site, bit_offset: u64) -> (u64, bool) {
        let types = &self.program.types;
        let (ty, mut first, mut is_indexed) = match (site, self.elements.get(&site)) {
            (Site::Global(id), _) => (self.program.globals[id].variable.ty, bit_offset, false),
            (_, Some(&element)) => (element, bit_offset % (8 * types.size(element)).max(1), true),
            (Site::Slot(function, slot), _) => {
                let body = self.program.functions[function].body.as_ref();
                match body.and_then(|body| body.slots[slot].variable.as_ref()) {
                    Some(variable) => (variable.ty, bit_offset, false),
                    None => return (0, true),
                }
            }
            _ => return (0, true),
        };
        for (ty, offset) in around(types, ty, first) {
            if let Some((element, _)) = elements(types, ty) {
                first -= offset - offset % (8 * types.size(element)).max(1);
                is_indexed = true;
            }
        }
        (first, is_indexed)
    }

    fn held(&self, holder: Holder) -> Vec<Target> {
        self.targets
            .get(&holder)
            .into_iter()
            .flatten()
            .copied()
            .collect()
    }

    fn of(&self, function: FunctionId, operand: Operand) -> Vec<Target> {
        let site = match operand {
            Operand::Register(register) => return self.held(Holder::Register(function, register)),
            Operand::Global(global) => Site::Global(global),
            Operand::Slot(slot) => Site::Slot(function, slot),
            Operand::Function(function) => Site::Function(function),
            Operand::Constant(_) | Operand::Null => return Vec::new(),
        };
        vec![start_of(site)]
    }

    fn add(&mut self, holder: Holder, targets: Vec<Target>) {
        for mut target in targets {
            let known = self.targets.get(&holder).into_iter().flatten();
            if target.is_moved
                || known
                    .filter(|it| it.site == target.site && **it != target)
                    .count()
                    >= MAX_PLACES
            {
                let (first, is_indexed) = self.in_first_element(target.site, target.bit_offset);
                (target.bit_offset, target.is_moved) = (if is_indexed { first } else { 0 }, true);
            }
            self.has_grown |= self.targets.entry(holder).or_default().insert(target);
        }
    }

    /// The holder of the pointers that are stored at a place.
    fn cell(&self, place: Target) -> Holder {
        match self.in_first_element(place.site, place.bit_offset) {
            (_, false) if place.is_moved => Holder::Anywhere(place.site),
            (first, _) => Holder::Cell(place.site, first),
        }
    }

    fn put(&mut self, place: Target, pointers: Vec<Target>) {
        self.add(Holder::Content(place.site), pointers.clone());
        self.add(self.cell(place), pointers);
    }

    fn follow(&mut self, id: FunctionId, body: &Body) {
        let is_pointer = |operand: &Operand| body.sort(operand) == Sort::Pointer;
        for action in body.actions() {
            let given = match *action {
                Action::Assign { value, .. } if is_pointer(&value) => self.of(id, value),
                Action::Allocate { dest, .. } => vec![start_of(Site::Allocation(id, dest))],
                _ if let Some(operands) = action.operands_of(PointerOp::Offset) => {
                    let bytes = operands[1].constant().map(Value::signed);
                    self.of(id, operands[0])
                        .into_iter()
                        .map(|it| moved(it, bytes))
                        .collect()
                }
                _ if action.operands_of(PointerOp::FromInt).is_some() => {
                    self.held(Holder::Integers)
                }
                _ if let Some(operands) = action.operands_of(PointerOp::ToInt) => {
                    let pointers = self
                        .of(id, operands[0])
                        .into_iter()
                        .map(|it| moved(it, None));
                    self.add(Holder::Integers, pointers.collect());
                    continue;
                }
                Action::Load { dest, from } if body.registers[dest].sort == Sort::Pointer => {
                    let read = |place| match self.cell(after(place, from.bit_offset)) {
                        Holder::Anywhere(site) => self.held(Holder::Content(site)),
                        cell => [cell, Holder::Anywhere(place.site)]
                            .map(|it| self.held(it))
                            .concat(),
                    };
                    self.of(id, from.address)
                        .into_iter()
                        .flat_map(read)
                        .collect()
                }
                Action::Store { to, value } if is_pointer(&value) => {
                    for place in self.of(id, to.address) {
                        self.put(after(place, to.bit_offset), self.of(id, value));
                    }
                    continue;
                }
                Action::Copy { to, from, .. } => {
                    let pointers: Vec<_> = self
                        .of(id, from)
                        .iter()
                        .flat_map(|it| self.held(Holder::Content(it.site)))
                        .collect();
                    for place in self.of(id, to) {
                        self.add(Holder::Content(place.site), pointers.clone());
                        self.add(Holder::Anywhere(place.site), pointers.clone());
                    }
                    continue;
                }
                Action::Call(ref call) => {
                    let mut results = Vec::new();
                    for target in self.of(id, call.callee) {
                        let Site::Function(callee) = target.site else {
                            continue;
                        };
                        self.pass(id, callee, &call.arguments);
                        results.extend(self.held(Holder::Result(callee)));
                    }
                    results
                }
                _ => continue,
            };
            if let Some(dest) = action.dest() {
                self.add(Holder::Register(id, dest), given);
            }
        }
        for block in body.blocks.iter() {
            if let Transfer::Return(Some(result)) = block.terminator.transfer {
                self.add(Holder::Result(id), self.of(id, result));
            }
        }
    }
}

impl<'p> Writes<'p> {
    pub fn new(pointers: &'p Pointers<'p>, functions: &[FunctionId]) -> Self {
        let mut writes = Self {
            pointers,
            stretches: FxHashMap::default(),
        };
        for (id, body) in pointers.program.bodies_of(functions) {
            body.actions()
                .for_each(|action| writes.note(id, body, action));
        }
        for stretches in writes.stretches.values_mut() {
            stretches.sort_by_key(|it| it.start);
            stretches.dedup_by(|next, last| {
                let touches = next.start <= last.end;
                last.end = last.end.max(if touches { next.end } else { 0 });
                touches
            });
        }
        writes
    }

    /// Whether the scalar at an offset of an object is written.
    pub fn at(&self, site: Site, bit_offset: u64) -> Written {
        let first = self.pointers.in_first_element(site, bit_offset).0;
        let covers = |key, bit: u64| {
            let stretches = self.stretches.get(&key).map_or(&[][..], Vec::as_slice);
            let next = stretches.get(stretches.partition_point(|it| it.end <= bit));
            next.is_some_and(|it| it.contains(&bit))
        };
        let is = |&how: &Written| {
            covers((site, false, how), bit_offset) || covers((site, true, how), first)
        };
        [Written::Yes, Written::Perhaps]
            .into_iter()
            .find(is)
            .unwrap_or(Written::Never)
    }

    fn note(&mut self, id: FunctionId, body: &Body, action: &Action) {
        let pointers = self.pointers;
        let (pointer, start, bits) = match *action {
            Action::Store { to, value } => {
                let bits = pointers.program.target().width(body.sort(&value));
                (to.address, to.bit_offset, Some(bits.into()))
            }
            Action::Copy { to, size, .. } | Action::Fill { to, size, .. } => {
                let bytes = size.constant().map(|size| size.bits() as u64);
                (to, 0, bytes.and_then(|bytes| bytes.checked_mul(8)))
            }
            _ => return,
        };
        let places: Vec<_> = pointers
            .of(id, pointer)
            .into_iter()
            .map(|it| after(it, start))
            .collect();
        let member = |it: &Target| (it.site, pointers.in_first_element(it.site, it.bit_offset).0);
        let is_certain = places.iter().all(|it| member(it) == member(&places[0]));
        for Target {
            site,
            bit_offset,
            is_moved,
        } in places
        {
            let (first, is_indexed) = pointers.in_first_element(site, bit_offset);
            let start = if is_moved { first } else { bit_offset };
            let (bits, certainty) = match bits {
                _ if is_moved && !is_indexed => (0..u64::MAX, Written::Perhaps),
                None => (start..u64::MAX, Written::Perhaps),
                Some(bits) => (
                    start..start.saturating_add(bits),
                    if is_certain {
                        Written::Yes
                    } else {
                        Written::Perhaps
                    },
                ),
            };
            self.stretches
                .entry((site, is_moved, certainty))
                .or_default()
                .push(bits);
        }
    }
}

fn after(target: Target, bits: u64) -> Target {
    Target {
        bit_offset: target.bit_offset.saturating_add(bits),
        ..target
    }
}

fn start_of(site: Site) -> Target {
    Target {
        site,
        bit_offset: 0,
        is_moved: false,
    }
}

/// A target some bytes further, or an unknown number of them.
fn moved(target: Target, bytes: Option<i128>) -> Target {
    match bytes.and_then(|bytes| u64::try_from(i128::from(target.bit_offset) + 8 * bytes).ok()) {
        Some(bit_offset) => Target {
            bit_offset,
            ..target
        },
        None => Target {
            is_moved: true,
            ..target
        },
    }
}
