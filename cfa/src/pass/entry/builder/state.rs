//! The body that is being written, and what is known of its inputs so far.

use crate::pass::emit::{Emitter, truth};
use crate::pass::entry::reading::Reading;
use crate::pass::entry::spec::{InputSpec, Lookup};
use crate::pass::entry::supply::Entry;
use crate::pass::parts::Part;
use crate::{
    Access, Action, Block, BlockId, Body, ClauseKind, Function, FunctionId, GlobalId, Id, IdVec,
    Instruction, Operand, Program, Register, RegisterId, Slot, Sort, Span, Transfer, TypeId, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A place in one of the entry's objects.
#[derive(Clone, Copy)]
pub(in crate::pass::entry) struct Place {
    pub object: usize,
    pub access: Access,
}

impl Place {
    pub fn after(mut self, bits: u64) -> Self {
        self.access.bit_offset += bits;
        self
    }
}

/// A number that was put in an object, and may have to be again.
#[derive(Clone)]
pub(in crate::pass::entry) struct Fill {
    pub place: Place,
    pub reading: Reading,
    pub span: Span,
    /// The condition on which it was, if there is one.
    pub guard: Option<Operand>,
}

/// An integer input whose range has no negative number.
pub(super) struct Count {
    pub path: Vec<Part>,
    pub name: String,
    pub value: Operand,
    pub most: u64,
}

pub(in crate::pass::entry) struct Builder<'a> {
    pub program: &'a mut Program,
    pub out: Emitter<'a>,
    pub entry: Entry,
    pub lookup: Lookup<'a>,
    pub body: Body,
    /// Whether the values come from code that is not given, so that floats need not be finite and
    /// pointers lead nowhere.
    pub is_outside: bool,
    /// Whether to leave alone what has no range or length.
    pub only_ranged: bool,
    /// Whether the pointers in the global that is being filled keep their initial values.
    pub keeps_pointers: bool,
    /// If they are wanted: how each number in an object was read, with its offset in bits.
    pub readings: Option<FxHashMap<usize, Vec<(u64, Reading)>>>,
    /// With those, the objects behind pointers: the position of each, the global that keeps its
    /// address, and the pointer's name.
    pub allocations: Vec<(usize, GlobalId, String)>,
    /// Whether the program can tell how an object is aligned.
    pub shows_addresses: bool,
    /// The greatest alignment that an access after a cast needs.
    pub needed_alignment: u64,
    /// The numbers in objects, if there is an init or more than one call.
    pub fills: Option<Vec<Fill>>,
    /// The parameters that are read for each call, by position.
    pub fresh_parameters: Vec<(usize, Reading, Span)>,
    /// The address of each of the entry's objects.
    pub addresses: Vec<Operand>,
    /// The arrays behind pointers, with the types of their elements.
    pub element_types: Vec<(Operand, TypeId)>,
    /// The conditions of the tests that are open.
    pub(super) guards: Vec<Operand>,
    /// What is being filled, as parts and as C.
    pub(super) path: Vec<Part>,
    pub(super) name: String,
    /// The names that numbers in unions have, by object, offset in bits and type.
    pub(super) aliases: FxHashMap<(usize, u64, TypeId), Vec<Vec<Part>>>,
    /// The types that the pointers on the way here point to.
    pub(super) pointees: Vec<TypeId>,
    /// The inputs so far that can be lengths.
    pub(super) counts: Vec<Count>,
    /// The variables so far, in order and as a set.
    pub(super) roots: Vec<String>,
    pub(super) taken: FxHashSet<String>,
    pub(super) work: usize,
    pub(super) depth: usize,
    pub(super) opaque_pointers: u64,
    pub(super) has_unranged_float: bool,
    pub(super) has_pointer: bool,
}

impl<'a> Builder<'a> {
    pub fn new(
        program: &'a mut Program,
        callee: FunctionId,
        spec: &'a InputSpec,
        registers: &'a mut IdVec<RegisterId, Register>,
    ) -> Self {
        Self {
            out: Emitter::new(registers, program.functions[callee].span),
            program,
            entry: Entry {
                callee,
                ..Entry::default()
            },
            lookup: Lookup::new(spec),
            body: Body::default(),
            is_outside: false,
            only_ranged: false,
            keeps_pointers: false,
            readings: None,
            allocations: Vec::new(),
            shows_addresses: false,
            needed_alignment: 1,
            fills: (spec.repeat.is_some() || spec.has(ClauseKind::Init)).then(Vec::new),
            fresh_parameters: Vec::new(),
            addresses: Vec::new(),
            element_types: Vec::new(),
            guards: Vec::new(),
            path: Vec::new(),
            name: String::new(),
            aliases: FxHashMap::default(),
            pointees: Vec::new(),
            counts: Vec::new(),
            roots: Vec::new(),
            taken: FxHashSet::default(),
            work: 0,
            depth: 0,
            opaque_pointers: 0,
            has_unranged_float: false,
            has_pointer: false,
        }
    }

    pub fn slot(&mut self, size: u64) -> Operand {
        Operand::Slot(self.body.slots.push(Slot {
            size,
            align: 16,
            variable: None,
            read_only: false,
        }))
    }

    pub fn word(&self, number: u64) -> Operand {
        Operand::Constant(Value::int(
            self.program.types.target.pointer_width(),
            number.into(),
        ))
    }

    /// The block that is being written.
    pub fn here(&self) -> BlockId {
        BlockId::new(self.body.blocks.len())
    }

    pub fn end_block(&mut self, transfer: Transfer) -> BlockId {
        let instructions = std::mem::take(&mut self.out.instructions);
        let block = Block::new(instructions, transfer, self.out.span);
        self.body.blocks.push(block)
    }

    /// Starts a new block, which the current one falls into.
    pub fn start_block(&mut self) -> BlockId {
        self.end_block(Transfer::Jump(BlockId::new(self.here().index() + 1)));
        self.here()
    }

    /// Makes what is written next depend on a condition, up to [`Self::skip_to_here`].
    pub fn test(&mut self, condition: Operand) -> (BlockId, Operand) {
        self.guards.push(condition);
        (self.end_block(Transfer::Exit), condition)
    }

    /// Makes each test go on to what is written next if it fails.
    pub fn skip_to_here(&mut self, tests: Vec<(BlockId, Operand)>) {
        self.guards.truncate(self.guards.len() - tests.len());
        if !tests.is_empty() {
            let otherwise = self.start_block();
            for (block, condition) in tests {
                let then = BlockId::new(block.index() + 1);
                self.body.blocks[block].terminator.transfer = Transfer::Branch {
                    condition,
                    then,
                    otherwise,
                };
            }
        }
    }

    pub fn call(&mut self, callee: FunctionId, arguments: Vec<Operand>, dest: Option<RegisterId>) {
        let Function {
            signature, span, ..
        } = self.program.functions[callee];
        self.out.span = span;
        self.out
            .push(Action::call(dest, callee, arguments, signature));
    }

    /// Makes truth values false, and pointers null, before anything else is done.
    pub fn clear_at_start(&mut self, registers: BTreeSet<RegisterId>) {
        let clear = |dest| {
            let is_pointer = self.out.registers[dest].sort == Sort::Pointer;
            let value = if is_pointer {
                Operand::Null
            } else {
                truth(false)
            };
            Instruction {
                action: Action::Assign { dest, value },
                span: self.out.span,
            }
        };
        let cleared: Vec<_> = registers.into_iter().map(clear).collect();
        if let Some(first) = self.body.blocks.iter_mut().next() {
            first.instructions.splice(..0, cleared);
        }
    }

    pub fn body_so_far(&self) -> Body {
        let mut body = Body {
            registers: self.out.registers.clone(),
            ..self.body.clone()
        };
        let last = Block::new(self.out.instructions.clone(), Transfer::Exit, self.out.span);
        body.blocks.push(last);
        body
    }

    pub fn finish(mut self, transfer: Transfer) -> (&'a mut Program, Body, Entry) {
        self.end_block(transfer);
        self.body.registers = std::mem::take(self.out.registers);
        (self.program, self.body, self.entry)
    }
}
