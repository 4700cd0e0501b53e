//! Carries a fact about a value wherever the value goes unchanged.
//!
//! A fact is a few scalars, its fields. A first field of zero says that nothing is known. The fact
//! of a register is in further registers, and that of a scalar in memory is in the object's
//! [shadows](PointerOp::Shadow). A call passes facts through a hidden global, so that no function
//! changes its type.

use super::code::Code;
use super::graph::{Graph, Node, Nodes};
use crate::pass::emit::{constant, hidden_global};
use crate::{Access, Action, FunctionId, Operand, PointerOp, Program, RegisterId, Sort};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The bits that the hidden global has for a field, and the most fields that a fact has.
const FIELD_BITS: u64 = 128;
const MOST_FIELDS: u64 = 3;

/// The fields of a fact.
pub(super) type Fact = SmallVec<[Operand; 3]>;

/// A kind of fact.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    /// The sorts of the fields for a value of some sort: none if there is never anything to say.
    /// None is wider than the value.
    pub fields: fn(Sort) -> SmallVec<[Sort; 3]>,
    /// The first field for a constant.
    pub of_literal: u8,
    /// The shadow that holds the first field. Those of the others follow it.
    pub first_shadow: usize,
}

/// The facts of one kind in a program.
pub(super) struct Shadows<'g> {
    graph: &'g Graph,
    kind: Kind,
    /// The nodes whose facts are kept.
    tracked: Nodes,
    /// The hidden global. Its first row is for a result, and each further one for an argument.
    channel: Operand,
    /// For each function that can be called, the rows that it reads or writes.
    rows: FxHashMap<FunctionId, Vec<usize>>,
    /// The function that is being rewritten, and the registers that hold its facts.
    function: FunctionId,
    registers: FxHashMap<RegisterId, Fact>,
}

impl<'g> Shadows<'g> {
    /// `crosses` tells whether facts pass into and out of a function.
    pub fn new(
        program: &mut Program,
        graph: &'g Graph,
        kind: Kind,
        tracked: Nodes,
        crosses: impl Fn(&crate::Function) -> bool,
    ) -> Self {
        let mut rows = FxHashMap::default();
        for &id in &graph.functions {
            let function = &program.functions[id];
            let Some(body) = function.body.as_ref().filter(|_| crosses(function)) else {
                continue;
            };
            let parameters = body.parameters.iter().map(|&it| graph.register(id, it));
            let nodes = std::iter::once(graph.result(id))
                .chain(parameters)
                .enumerate();
            let used = nodes.filter_map(|(row, node)| tracked[node].then_some(row));
            rows.insert(id, used.collect::<Vec<_>>());
        }
        let channel = rows
            .values()
            .flatten()
            .max()
            .map_or(Operand::Null, |&last| {
                let bytes = (last as u64 + 1) * MOST_FIELDS * FIELD_BITS / 8;
                Operand::Global(hidden_global(program, bytes, 0))
            });
        Self {
            graph,
            kind,
            tracked,
            channel,
            rows,
            function: FunctionId::default(),
            registers: FxHashMap::default(),
        }
    }

    /// Turns to a function, and writes what it starts with: the reading of its parameters' facts.
    pub fn enter(&mut self, out: &mut Code, function: FunctionId, parameters: &[RegisterId]) {
        self.function = function;
        self.registers.clear();
        for (row, &parameter) in (1..).zip(parameters) {
            if self.tracks(parameter) {
                let sort = out.registers[parameter].sort;
                let fact = self
                    .uses(function, row)
                    .then(|| self.receive(out, row, sort));
                self.set(out, parameter, fact);
            }
        }
    }

    pub fn tracks(&self, register: RegisterId) -> bool {
        self.tracked[self.graph.register(self.function, register)]
    }

    /// The fact of an operand, unless it is certain that nothing is known.
    pub fn get(&mut self, out: &mut Code, operand: Operand) -> Option<Fact> {
        let sort = out.sort(operand);
        let fact = match operand {
            Operand::Register(register) if !self.tracks(register) => return None,
            Operand::Register(register) => {
                let fields = (self.kind.fields)(sort);
                let new = |sort| Operand::Register(out.temporary(sort));
                let fact = self.registers.entry(register);
                fact.or_insert_with(|| fields.into_iter().map(new).collect())
                    .clone()
            }
            _ if self.kind.of_literal == 0 => return None,
            _ => self.filled(sort, self.kind.of_literal),
        };
        Some(fact).filter(|fact| !fact.is_empty())
    }

    /// Gives a register a fact, or takes its fact away.
    pub fn set(&mut self, out: &mut Code, register: RegisterId, fact: Option<Fact>) {
        let Some(fields) = self.get(out, Operand::Register(register)) else {
            return;
        };
        let fact = fact.unwrap_or_else(|| self.filled(out.registers[register].sort, 0));
        for (field, value) in fields.into_iter().zip(fact) {
            if let Operand::Register(dest) = field {
                out.assign(dest, value);
            }
        }
    }

    /// Writes what has to come before a call that may enter `callees`.
    pub fn before_call(&mut self, out: &mut Code, arguments: &[Operand], callees: &[FunctionId]) {
        for (row, &argument) in (1..).zip(arguments) {
            if callees.iter().any(|&callee| self.uses(callee, row)) {
                let fact = self.get(out, argument);
                self.send(out, row, out.sort(argument), fact);
            }
        }
    }

    /// Writes what has to come before a return.
    pub fn before_return(&mut self, out: &mut Code, result: Operand) {
        if self.uses(self.function, 0) {
            let fact = self.get(out, result);
            self.send(out, 0, out.sort(result), fact);
        }
    }

    /// Writes what has to follow any action but a computation, and gives the fact of its result.
    /// The action comes first, so that a bad access is the program's own.
    pub fn after(
        &mut self,
        out: &mut Code,
        action: &Action,
        callees: &[FunctionId],
    ) -> Option<Fact> {
        let is_wanted = |dest: &RegisterId| {
            self.tracks(*dest)
                && !(self.graph).is_volatile(self.graph.register(self.function, *dest))
        };
        let wanted = action
            .dest()
            .filter(is_wanted)
            .map(|dest| out.registers[dest].sort);
        match *action {
            Action::Assign { value, .. } => wanted.and_then(|_| self.get(out, value)),
            Action::Load { from, .. } if self.tracks_memory(from.address) => {
                let fields = (self.kind.fields)(wanted?).into_iter().enumerate();
                let load = |(field, sort)| {
                    let from = self.place(out, from, field);
                    out.load(sort, from)
                };
                Some(fields.map(load).collect())
            }
            Action::Store { to, value } if self.tracks_memory(to.address) => {
                let sort = out.sort(value);
                let first = (self.kind.fields)(sort).first().copied();
                let nothing = first.unwrap_or(Sort::Int(out.target.width(sort) as u8));
                let fact = self.get(out, value);
                let fact = fact.unwrap_or_else(|| [constant(nothing, 0)][..].into());
                for (field, value) in fact.into_iter().enumerate() {
                    let to = self.place(out, to, field);
                    out.store(to, value);
                }
                None
            }
            Action::Copy { to, from, size }
                if self.tracks_memory(to) && self.tracks_memory(from) =>
            {
                for field in 0..(self.kind.fields)(Sort::F64).len() {
                    let [to, from] = [to, from].map(|own| self.shadow(out, own, field));
                    out.push(Action::Copy { to, from, size });
                }
                None
            }
            Action::Copy { to, size, .. } | Action::Fill { to, size, .. }
                if self.tracks_memory(to) =>
            {
                let fact = match *action {
                    Action::Fill { byte, .. } => self.get(out, byte),
                    _ => None,
                };
                let byte = fact.map_or(constant(Sort::Int(8), 0), |fact| fact[0]);
                let to = self.shadow(out, to, 0);
                out.push(Action::Fill { to, byte, size });
                None
            }
            Action::Call(ref call) => {
                // The rows are zero between calls, for the callers and callees that write none.
                let is_used = |row| callees.iter().any(|&callee| self.uses(callee, row));
                let fact = wanted
                    .filter(|_| is_used(0))
                    .map(|sort| self.receive(out, 0, sort));
                let result = call.dest.map(Operand::Register);
                let values =
                    std::iter::once(result).chain(call.arguments.iter().copied().map(Some));
                for (row, value) in values.enumerate().filter(|&(row, _)| is_used(row)) {
                    if let Some(value) = value {
                        self.send(out, row, out.sort(value), None);
                    }
                }
                fact
            }
            _ => None,
        }
    }

    fn uses(&self, function: FunctionId, row: usize) -> bool {
        self.rows
            .get(&function)
            .is_some_and(|rows| rows.contains(&row))
    }

    fn tracks_memory(&self, pointer: Operand) -> bool {
        let node: Option<Node> = self.graph.memory(self.function, pointer);
        node.is_some_and(|node| self.tracked[node])
    }

    fn filled(&self, sort: Sort, content: u8) -> Fact {
        let fields = (self.kind.fields)(sort).into_iter();
        fields
            .map(|field| constant(field, content.into()))
            .collect()
    }

    fn shadow(&self, out: &mut Code, pointer: Operand, field: usize) -> Operand {
        let (target, which) = (out.target, self.kind.first_shadow + field);
        let which = constant(Sort::Int(target.pointer_width()), which as u128);
        out.pointer(PointerOp::Shadow, &[pointer, which], target)
    }

    fn place(&self, out: &mut Code, access: Access, field: usize) -> Access {
        Access::at(self.shadow(out, access.address, field), access.bit_offset)
    }

    fn cell(&self, row: usize, field: usize) -> Access {
        let bit_offset = (row as u64 * MOST_FIELDS + field as u64) * FIELD_BITS;
        Access::at(self.channel, bit_offset)
    }

    fn send(&self, out: &mut Code, row: usize, sort: Sort, fact: Option<Fact>) {
        let fact = fact.unwrap_or_else(|| self.filled(sort, 0));
        for (field, value) in fact.into_iter().enumerate() {
            out.store(self.cell(row, field), value);
        }
    }

    fn receive(&self, out: &mut Code, row: usize, sort: Sort) -> Fact {
        let load = |(field, sort)| out.load(sort, self.cell(row, field));
        let fields = (self.kind.fields)(sort).into_iter();
        fields.enumerate().map(load).collect()
    }
}
