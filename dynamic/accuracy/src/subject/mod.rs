//! The function under study, as a map from a point to some floats.

mod breakdown;
mod code;
mod deliberate;
mod misfit;
mod outputs;
mod proof;
mod reference;

pub use misfit::Misfit;
pub use reference::Reference;

use crate::Skip;
use fpverify_cfa::axis::{Axis, Key};
use fpverify_cfa::pass::{self, Content, Entry};
use fpverify_cfa::{
    Action, Body, BuildChoice, Check, Function, FunctionId, Indeterminate, Instruction, Operand,
    Program, Properties, RegisterId, RoundingMode, Sort, Span, Task, TypeId, Value,
};
use fpverify_interpreter::{Ending, Machine, Oracle, Origin, Setup, Step, user_span};
use rustc_hash::FxHashMap;

/// A number that the function is given.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its name in C.
    pub name: Box<str>,
    /// Its C type.
    pub ty: TypeId,
    /// The call of a repeated function that it is for, from 1; else 0.
    pub call: u64,
    /// Its values.
    pub axis: Axis,
    pub(crate) kind: Kind,
}

/// How an input comes to be one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It has a range, or is itself a parameter.
    Named,
    /// It lies in a global or behind a pointer, and may be mere room for a result.
    Implied,
    /// It says whether a global pointer leads to other inputs, or to what it was initialized with.
    Switch,
}

/// A float that the function leaves.
#[derive(Clone, Debug)]
pub struct Output {
    /// Its name in C.
    pub name: String,
    /// The position of the input that was there before the call, if it has no range.
    pub(crate) filler: Option<usize>,
}

/// How a function is run, and what is measured.
#[derive(Clone, Copy, Debug)]
pub struct Study<'a> {
    /// A run that violates these has no result.
    pub properties: Properties,
    /// Nor has one that takes more instructions.
    pub max_steps: u64,
    /// The mode that a run starts in.
    pub rounding: RoundingMode,
    /// What gives the right results, if not the function itself with exact operations.
    pub reference: Option<Reference>,
    /// The floats to measure, or what they are part of. With none, they are those that the
    /// function returns or, if it returns none, those that it is given in memory.
    pub outputs: &'a [String],
    /// Whether sums that look as if they are there to round do so in the exact run too.
    pub keeps_deliberate_rounding: bool,
}

/// One of the two runs at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    /// That of the function.
    Own,
    /// That of the reference, which is the function itself if there is no other.
    Reference,
}

/// A program whose entry reads all inputs, calls the function, and then fetches each output.
pub struct Subject {
    /// The program.
    pub program: Program,
    /// The coordinates of a point.
    pub inputs: Vec<Input>,
    /// What can be measured.
    pub outputs: Vec<Output>,
    /// Whether only the returned floats are measured, though the function may write others.
    pub(crate) has_unmeasured_outputs: bool,
    /// The sums that are there to round, and do so in the exact run too.
    pub deliberate: Vec<Span>,
    /// The place of the function.
    pub(crate) span: Span,
    pub(crate) max_steps: u64,
    entry: FunctionId,
    /// The like of `entry` for a reference.
    reference: Option<FunctionId>,
    properties: Properties,
    rounding: RoundingMode,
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
    /// Studies the function that `entry` calls.
    pub fn new(mut program: Program, entry: &Entry, study: Study) -> Result<Self, Misfit> {
        let writes_floats = study.outputs.is_empty() && outputs::writes_floats(&program, entry);
        let body = program.functions[entry.function].body.take();
        let mut body = body.expect("an entry has a body");
        let mut subject = Self {
            span: program.functions[entry.callee].span,
            program,
            inputs: Vec::new(),
            outputs: Vec::new(),
            has_unmeasured_outputs: false,
            deliberate: Vec::new(),
            max_steps: study.max_steps,
            entry: entry.function,
            reference: None,
            properties: study.properties,
            rounding: study.rounding,
            roles: FxHashMap::default(),
        };
        subject.read_inputs_first(&mut body, entry);
        subject.fetch_outputs(&mut body, entry.callee, study.outputs, writes_floats)?;
        if let Some(reference) = study.reference {
            let function = Function {
                body: Some(reference.entry(&subject.program, &body, entry.callee)?),
                ..subject.program.functions[entry.function].clone()
            };
            subject.reference = Some(subject.program.functions.push(function));
        }
        subject.program.functions[entry.function].body = Some(body);
        if study.keeps_deliberate_rounding {
            subject.keep_deliberate_rounding();
        }
        Ok(subject)
    }

    fn keep_deliberate_rounding(&mut self) {
        let entries = std::iter::once(self.entry).chain(self.reference);
        let reached = entries.flat_map(|entry| pass::reachable_functions(&self.program, entry));
        for id in reached.collect::<std::collections::BTreeSet<_>>() {
            let function = &mut self.program.functions[id];
            if let Some(body) = function.body.as_mut().filter(|_| !function.is_model) {
                let spans = deliberate::keep_rounding(body, &self.program.globals);
                self.deliberate.extend(spans);
            }
        }
    }

    /// Whether the right results come from another function.
    pub fn has_reference(&self) -> bool {
        self.reference.is_some()
    }

    /// Gives every input a fixed position, whatever the lengths of the arrays.
    fn read_inputs_first(&mut self, body: &mut Body, entry: &Entry) {
        let bounds = entry.bounds.iter().map(|(name, ends)| (&**name, *ends));
        let bounds: FxHashMap<_, _> = bounds.collect();
        let arguments = entry.arguments.iter().filter_map(|content| match content {
            Content::Input(name) => Some(&**name),
            _ => None,
        });
        let named = arguments.chain(bounds.keys().copied());
        let switches = entry
            .writes
            .iter()
            .filter_map(|write| write.unless.as_deref());
        let mut kinds: FxHashMap<_, _> = switches.map(|name| (name, Kind::Switch)).collect();
        kinds.extend(named.map(|name| (name, Kind::Named)));
        let (mut blocks, mut reads) = (std::mem::take(&mut body.blocks), Vec::new());
        let mut call = 0;
        for instruction in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            call += u64::from(starts_call(&instruction.action));
            let Action::Input { dest, name, ty } = instruction.action.clone() else {
                continue;
            };
            let sort = body.registers[dest].sort;
            let (read, span) = (body.temporary(sort), instruction.span);
            let signed = self.program.types.is_signed(ty);
            let axis = Axis::of_input(sort, signed, bounds.get(&*name).copied());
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
            let kind = kinds.get(&*name).copied().unwrap_or(Kind::Implied);
            self.inputs.push(Input {
                name,
                ty,
                call,
                axis,
                kind,
            });
        }
        blocks[body.entry()].instructions.splice(..0, reads);
        body.blocks = blocks;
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
    pub(crate) fn machine(&self, side: Side, point: &[Key]) -> Machine<'_, Feed> {
        let task = Task {
            entry: self
                .reference
                .filter(|_| side == Side::Reference)
                .unwrap_or(self.entry),
            ..self.task_on(&self.program)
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
    pub(crate) fn rehearse(&self, side: Side, point: &[Key]) -> (u64, Option<Skip>) {
        let mut machine = self.machine(side, point);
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
        if let Indeterminate::Build(_) = reason {
            return Some(BuildChoice::neutral(sort));
        }
        let is_legitimate = matches!(reason, Indeterminate::Library | Indeterminate::Order);
        self.refusal = (!is_legitimate).then_some(Skip::Arbitrary(span));
        is_legitimate.then(|| Value::new(sort, 0))
    }
}

fn starts_call(action: &Action) -> bool {
    matches!(
        action,
        Action::Check {
            check: Check::NextCall,
            ..
        }
    )
}
