//! The function under study, as a map from a point to some floats.

use crate::Skip;
use fpverify_cfa::axis::{Axis, Key};
use fpverify_cfa::pass::Entry;
use fpverify_cfa::{
    Access, Action, Block, BlockId, Body, CType, FunctionId, Id, Indeterminate, Instruction,
    Operand, Program, Properties, RegisterId, RoundingMode, Sites, Sort, Span, Task, Transfer,
    TypeId, Types, Value,
};
use fpverify_dynamic::{Ending, Machine, Oracle, Origin, Setup, Step, user_span};
use rustc_hash::FxHashMap;

/// A number that the function is given.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its name in C.
    pub name: Box<str>,
    /// Its C type.
    pub ty: TypeId,
    /// Its values.
    pub axis: Axis,
}

/// A program whose entry reads all inputs, calls the function, and then fetches each output.
pub struct Subject {
    /// The program.
    pub program: Program,
    /// The coordinates of a point.
    pub inputs: Vec<Input>,
    /// The names of the floats that the function returns or, if it returns none, of those that it
    /// is given in memory.
    pub outputs: Vec<String>,
    pub(crate) max_steps: u64,
    entry: FunctionId,
    properties: Properties,
    roles: FxHashMap<RegisterId, Role>,
}

/// What an instruction of the entry does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// It reads the input at this position.
    Reads(usize),
    /// It hands that input over. An element beyond a variable length is not handed over.
    Passes(usize),
    /// It fetches the output at this position.
    Fetches(usize),
}

impl Subject {
    /// Studies the function that `entry` calls. A run that violates `properties`, or that takes
    /// more than `max_steps` instructions, has no result.
    pub fn new(
        mut program: Program,
        entry: &Entry,
        properties: Properties,
        max_steps: u64,
    ) -> Self {
        let body = program.functions[entry.function].body.take();
        let mut body = body.expect("an entry has a body");
        let mut subject = Self {
            program,
            inputs: Vec::new(),
            outputs: Vec::new(),
            max_steps,
            entry: entry.function,
            properties,
            roles: FxHashMap::default(),
        };
        subject.read_inputs_first(&mut body, entry);
        subject.fetch_result(&mut body, entry.callee);
        if subject.outputs.is_empty() {
            subject.fetch_memory(&mut body);
        }
        subject.program.functions[entry.function].body = Some(body);
        subject
    }

    /// Gives every input a fixed position, whatever the lengths of the arrays.
    fn read_inputs_first(&mut self, body: &mut Body, entry: &Entry) {
        let bounds = entry.bounds.iter().map(|(name, ends)| (&**name, *ends));
        let bounds: FxHashMap<_, _> = bounds.collect();
        let (mut blocks, mut reads) = (std::mem::take(&mut body.blocks), Vec::new());
        for instruction in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            let Action::Input { dest, name, ty } = instruction.action.clone() else {
                continue;
            };
            let sort = body.registers[dest].sort;
            let (read, span) = (body.temporary(sort), instruction.span);
            let signed = matches!(self.program.types[ty], CType::Int { signed: true, .. });
            let axis = axis(sort, signed, bounds.get(&*name).copied());
            let position = self.inputs.len();
            self.roles.insert(read, Role::Reads(position));
            self.roles.insert(dest, Role::Passes(position));
            let value = Operand::Register(read);
            instruction.action = Action::Assign { dest, value };
            let action = Action::Input {
                dest: read,
                name: name.clone(),
                ty,
            };
            reads.push(Instruction { action, span });
            self.inputs.push(Input { name, ty, axis });
        }
        blocks[body.entry()].instructions.splice(..0, reads);
        body.blocks = blocks;
    }

    fn output(&mut self, body: &mut Body, sort: Sort, name: String) -> RegisterId {
        let dest = body.temporary(sort);
        self.roles.insert(dest, Role::Fetches(self.outputs.len()));
        self.outputs.push(name);
        dest
    }

    fn fetch_result(&mut self, body: &mut Body, callee: FunctionId) {
        let (types, callee) = (&self.program.types, &self.program.functions[callee]);
        let CType::Function(signature) = &types[callee.signature] else {
            unreachable!("a function has a function's type");
        };
        let is_scalar = types.sort(signature.result).is_some();
        let floats = floats_in(types, signature.result, format!("{}()", callee.name));
        let last = BlockId::new(body.blocks.len() - 1);
        let mut instructions = std::mem::take(&mut body.blocks[last].instructions);
        let Some(Instruction {
            action: Action::Call(call),
            span,
        }) = instructions.last_mut()
        else {
            unreachable!("an entry ends in its call");
        };
        let mut fetches = Vec::new();
        for (name, sort, bit_offset) in floats {
            let dest = self.output(body, sort, name);
            let action = if is_scalar {
                let value = Operand::Register(*call.dest.insert(body.temporary(sort)));
                Action::Assign { dest, value }
            } else {
                let from = Access {
                    address: call.arguments[0],
                    bit_offset,
                };
                Action::Load { dest, from }
            };
            let span = *span;
            fetches.push(Instruction { action, span });
        }
        instructions.extend(fetches);
        body.blocks[last].instructions = instructions;
    }

    /// Goes the entry's way a second time after the call, and loads each float that it stored.
    fn fetch_memory(&mut self, body: &mut Body) {
        let blocks: Vec<Block> = body.blocks.iter().cloned().collect();
        let count = blocks.len();
        let again = |block: &mut BlockId| *block = BlockId::new(block.index() + count);
        let last = &mut body.blocks[BlockId::new(count - 1)];
        last.terminator.transfer = Transfer::Jump(BlockId::new(count));
        for mut block in blocks {
            for Instruction { action, span } in std::mem::take(&mut block.instructions) {
                // A slot holds a record that is passed by value.
                if let Action::Store { to: from, value } = action
                    && !matches!(from.address, Operand::Slot(_))
                    && let (Operand::Register(stored), sort @ Sort::Float(_)) =
                        (value, body.sort(&value))
                    && let Some(&Role::Passes(input)) = self.roles.get(&stored)
                {
                    let dest = self.output(body, sort, self.inputs[input].name.to_string());
                    let action = Action::Load { dest, from };
                    block.instructions.push(Instruction { action, span });
                }
            }
            match &mut block.terminator.transfer {
                Transfer::Jump(target) => again(target),
                Transfer::Branch {
                    then, otherwise, ..
                } => [then, otherwise].into_iter().for_each(again),
                _ => {}
            }
            body.blocks.push(block);
        }
    }

    pub(crate) fn role<S>(&self, step: &Step<S>) -> Option<Role> {
        match step.origin {
            Origin::Instruction(instruction) if step.stack.len() == 1 => {
                self.roles.get(&instruction.action.dest()?).copied()
            }
            _ => None,
        }
    }

    /// The inputs' values at a point.
    pub fn values(&self, point: &[Key]) -> Vec<Value> {
        let pairs = self.inputs.iter().zip(point);
        pairs.map(|(input, &key)| input.axis.value(key)).collect()
    }

    /// A run at a point that has not started.
    pub(crate) fn machine(&self, point: &[Key]) -> Machine<'_, Feed> {
        let task = Task {
            program: &self.program,
            entry: self.entry,
            properties: self.properties,
            sites: Sites::ALL,
            rounding: RoundingMode::NearestEven,
        };
        let setup = Setup {
            record: false,
            detect_repeats: true,
            ..Setup::default()
        };
        let feed = Feed {
            values: self.values(point).into_iter(),
            refusal: None,
        };
        Machine::new(task, setup, feed)
    }

    /// Runs the function as compiled. Gives the steps that took, and what cut the run short.
    pub(crate) fn rehearse(&self, point: &[Key]) -> (u64, Option<Skip>) {
        let mut machine = self.machine(point);
        let skip = match machine.run(self.max_steps) {
            Some(Ending::Finished) => None,
            Some(Ending::AssumptionFailed(span)) => Some(Skip::Assumption(span)),
            Some(Ending::Violation(violation)) => Some(Skip::Failure(violation.site)),
            Some(Ending::Endless) => Some(Skip::Endless(machine.position())),
            Some(Ending::Stuck(stuck)) => {
                let span = user_span(&self.program, &stuck.stack, stuck.span);
                Some(Skip::Stuck(stuck.obstacle, span))
            }
            None => {
                let refusal = machine.oracle_mut().refusal.take();
                refusal.or_else(|| Some(Skip::TooLong(machine.position())))
            }
        };
        (machine.steps(), skip)
    }
}

/// Gives a run its point, and stops it if it asks for more.
pub(crate) struct Feed {
    values: std::vec::IntoIter<Value>,
    pub refusal: Option<Skip>,
}

impl Oracle for Feed {
    fn input(&mut self, _: Sort, span: Span) -> Option<Value> {
        let value = self.values.next();
        self.refusal = value.is_none().then_some(Skip::ReadsInput(span));
        value
    }

    fn choice(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Option<Value> {
        let is_legitimate = reason == Indeterminate::Library;
        self.refusal = (!is_legitimate).then_some(Skip::Arbitrary(span));
        is_legitimate.then(|| Value::new(sort, 0))
    }
}

/// The values between two ends or, with none, all the finite ones.
fn axis(sort: Sort, signed: bool, ends: Option<[Value; 2]>) -> Axis {
    let key = |value: Value| match sort {
        Sort::Float(_) => value.ordinal(),
        _ if signed => value.signed(),
        _ => value.bits().try_into().unwrap_or(Key::MAX),
    };
    let [low, high] = match (ends, sort) {
        (Some(ends), _) => ends.map(key),
        (None, Sort::Float(format)) => {
            let largest = Value::infinity(format).ordinal() - 1;
            [!largest, largest]
        }
        _ if signed => [!(sort.mask() >> 1), sort.mask() >> 1].map(|bits| bits as Key),
        _ => [0, key(Value::new(sort, u128::MAX))],
    };
    // From +0 to -0 is a range, though not in the order of keys.
    Axis::between(sort, low.min(high), low.max(high))
}

/// The name, sort and bit offset of each float in a value of this type, unions aside.
fn floats_in(types: &Types, ty: TypeId, name: String) -> Vec<(String, Sort, u64)> {
    let (mut floats, mut pending) = (Vec::new(), vec![(name, ty, 0)]);
    while let Some((name, ty, offset)) = pending.pop() {
        let (element, length) = match types[ty] {
            CType::Array { element, length } => (element, length.unwrap_or(0)),
            CType::Complex(part) => (part, 2),
            CType::Float { format, .. } => {
                floats.push((name, Sort::Float(format), offset));
                continue;
            }
            CType::Record {
                is_union: false,
                ref fields,
                ..
            } => {
                pending.extend(fields.iter().rev().map(|field| {
                    let dot = if field.name.is_empty() { "" } else { "." };
                    let name = format!("{name}{dot}{}", field.name);
                    (name, field.ty, offset + field.bit_offset)
                }));
                continue;
            }
            _ => continue,
        };
        let bits = 8 * types.size(element);
        let part = |index| (format!("{name}[{index}]"), element, offset + index * bits);
        pending.extend((0..length).rev().map(part));
    }
    floats
}
