//! Runs that are watched step by step, with a shadow value beside every scalar.

use crate::code::Origin;
use crate::ending::Halt;
use crate::inspect::{Inspector, Place, Pointer, Stored, bit};
use crate::memory::Cell;
use crate::memory::Role;
use crate::{Ending, Frame, Machine, Oracle, user_span};
use fpverify_cfa::work::{Work, charge};
use fpverify_cfa::{
    Action, Body, Id, Operand, Program, RoundingMode, Sort, Span, Transfer, Value, Variable,
};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The work of showing an instruction to an observer, which charges for its own.
const OBSERVED_INSTRUCTION: Work = Work::nanos(100);

/// Sees every step of a run. Its shadows follow values through registers, memory and calls.
pub trait Observer<'p> {
    /// What is kept beside a scalar. Constants and untouched memory have the default.
    type Shadow: Clone + Default;

    /// Sees a step, and gives the shadow of what it computes, loads, stores or returns.
    fn observe(&mut self, step: &mut Step<'_, 'p, Self::Shadow>) -> Self::Shadow;

    /// Changes the shadow of a stored scalar whose later bits are being overwritten.
    fn spoil(_: &mut Self::Shadow) {}
}

/// One step of an [`Observed`] run.
pub struct Step<'a, 'p, S> {
    /// The instruction or terminator.
    pub origin: Origin<'p>,
    /// The code that it is part of.
    pub body: &'p Body,
    /// The calls in progress, the outermost first.
    pub stack: &'a [Frame],
    /// The rounding mode.
    pub rounding: RoundingMode,
    /// Its operands in order, with their shadows. A pointer appears as its address. A call passes
    /// on the shadows that the observer leaves here.
    pub operands: &'a mut [(Value, S)],
    /// What was there before: for a load, the stored scalar that it starts in; for a choice that
    /// is not made, the register's content.
    pub earlier: Option<(Value, S)>,
    /// What it wrote to a register, unless it is a call. The observer may replace a number.
    pub result: Option<Value>,
    /// The memory that it loads or stores.
    pub place: Option<Place<'p>>,
    /// The memory as it was before the step.
    pub memory: Inspector<'a, 'p, S>,
    /// How many instructions the run has taken before it, as [`Machine::steps`] counts them.
    pub time: u64,
    cells: &'a [Cell],
    result_cell: Cell,
    program: &'p Program,
}

impl<S> Step<'_, '_, S> {
    /// The result, which is a pointer.
    pub fn result_pointer(&self) -> Pointer {
        Pointer(self.result_cell)
    }

    /// The operand at this position, which is a pointer.
    pub fn pointer(&self, position: usize) -> Pointer {
        Pointer(self.cells[position])
    }

    /// Where the user sees the step: see [`user_span`].
    pub fn user_span(&self) -> Span {
        user_span(self.program, self.stack, self.origin.span())
    }
}

/// A run with an [`Observer`].
pub struct Observed<'p, O, V: Observer<'p>> {
    /// The observer.
    pub observer: V,
    machine: Machine<'p, O>,
    /// The shadows of the registers of every call in progress.
    registers: Vec<V::Shadow>,
    /// For each such call, its first register and the caller's register for its result.
    frames: Vec<(usize, Option<usize>)>,
    /// The stored scalars, by their address in bits.
    memory: BTreeMap<u64, Stored<V::Shadow>>,
    /// The variable in each object that an instruction has named.
    variables: rustc_hash::FxHashMap<u64, &'p Variable>,
}

impl<'p, O: Oracle, V: Observer<'p>> Observed<'p, O, V> {
    /// Watches the rest of a run.
    pub fn new(machine: Machine<'p, O>, observer: V) -> Self {
        let mut observed = Self {
            observer,
            machine,
            registers: Vec::new(),
            frames: Vec::new(),
            memory: BTreeMap::new(),
            variables: rustc_hash::FxHashMap::default(),
        };
        observed.follow_calls(None);
        observed
    }

    /// Abandons this run for a new one with the same oracle and observer.
    pub fn restart(&mut self) {
        self.machine.restart();
        self.registers.clear();
        self.frames.clear();
        self.memory.clear();
        self.variables.clear();
        self.follow_calls(None);
    }

    /// Lets another observer watch the rest of the run. `convert` makes its shadows.
    pub fn hand_over<W: Observer<'p>>(
        self,
        mut observer: W,
        mut convert: impl FnMut(&mut W, V::Shadow) -> W::Shadow,
    ) -> Observed<'p, O, W> {
        let mut convert = |shadow| convert(&mut observer, shadow);
        let registers = self.registers.into_iter().map(&mut convert).collect();
        let stored = |(at, old): (u64, Stored<V::Shadow>)| {
            let new = Stored {
                object: old.object,
                bits: old.bits,
                value: old.value,
                shadow: convert(old.shadow),
            };
            (at, new)
        };
        let memory = self.memory.into_iter().map(stored).collect();
        Observed {
            observer,
            machine: self.machine,
            registers,
            frames: self.frames,
            memory,
            variables: self.variables,
        }
    }

    /// The observer, and the memory as it is now.
    pub fn inspect(&mut self) -> (&mut V, Inspector<'_, 'p, V::Shadow>) {
        let memory = Inspector {
            memory: &self.machine.state.memory,
            stored: &self.memory,
            variables: &self.variables,
        };
        (&mut self.observer, memory)
    }

    /// The machine that is observed.
    pub fn machine(&self) -> &Machine<'p, O> {
        &self.machine
    }

    /// The oracle, to steer it between runs.
    pub fn oracle_mut(&mut self) -> &mut O {
        self.machine.oracle_mut()
    }

    /// As [`Machine::run`], except that it never looks for a repeated state.
    pub fn run(&mut self, steps: u64) -> Option<Ending> {
        let end = self.machine.steps.saturating_add(steps);
        while self.machine.ending.is_none() && self.machine.steps < end {
            charge(OBSERVED_INSTRUCTION);
            let origin = self.machine.code.origins[self.machine.state.at];
            if let Err(halt) = self.take(origin) {
                self.machine.ending = self.machine.conclude(halt, origin.span());
                break;
            }
            self.machine.steps += 1;
        }
        self.machine.ending.clone()
    }

    /// Makes room for the calls that have started.
    fn follow_calls(&mut self, result: Option<usize>) {
        let functions = &self.machine.task.program.functions;
        for frame in &self.machine.state.stack[self.frames.len()..] {
            let count = functions[frame.function].body.as_ref();
            let (first, count) = (self.registers.len(), count.map_or(0, |b| b.registers.len()));
            self.frames.push((first, result));
            self.registers.resize(first + count, V::Shadow::default());
        }
    }

    fn take(&mut self, origin: Origin<'p>) -> Result<(), Halt> {
        let (program, (_, layout)) = (self.machine.task.program, self.machine.current());
        let (body, first) = (layout.body, self.frames.last().map_or(0, |frame| frame.0));
        let time = self.machine.steps;
        let mut cells = SmallVec::<[Cell; 3]>::new();
        let mut operands = SmallVec::<[(Value, V::Shadow); 3]>::new();
        let mut read = |operand: &Operand| {
            let cell = self.machine.read(&layout, operand);
            let variable = match *operand {
                Operand::Slot(slot) => body.slots[slot].variable.as_ref(),
                Operand::Global(global) => Some(&program.globals[global].variable),
                _ => None,
            };
            self.variables.extend(variable.map(|it| (cell.high, it)));
            let shadow = match operand {
                Operand::Register(id) => self.registers[first + id.index()].clone(),
                _ => V::Shadow::default(),
            };
            cells.push(cell);
            operands.push((shown(program, body.sort(operand), cell), shadow));
        };
        let action = match origin {
            Origin::Instruction(instruction) => {
                instruction.action.for_each_operand(read);
                Some(&instruction.action)
            }
            Origin::Terminator(terminator) => {
                terminator.transfer.operand().map(&mut read);
                None
            }
        };
        let access = match action {
            Some(Action::Load { from: access, .. } | Action::Store { to: access, .. }) => {
                Some((cells[0], access.bit_offset))
            }
            _ => None,
        };
        let dest = action.and_then(Action::dest);
        let written = dest.filter(|_| !matches!(action, Some(Action::Call(_))));
        let outcome = written.map(|_| self.machine.execute(origin));
        if let Some(Err(Halt::Paused)) = outcome {
            return Err(Halt::Paused);
        }
        let result = written.filter(|_| matches!(outcome, Some(Ok(()))));
        let content = |dest| self.machine.read(&layout, &Operand::Register(dest));
        let result_cell = result.map(content).unwrap_or_default();
        let result = result.map(|dest| shown(program, body.registers[dest].sort, result_cell));
        let memory = Inspector {
            memory: &self.machine.state.memory,
            stored: &self.memory,
            variables: &self.variables,
        };
        let earlier = match action {
            Some(Action::Load { from, .. }) => memory.stored_at(cells[0], from.bit_offset),
            Some(Action::Choose { dest, .. }) if cells[0].low == 0 => {
                result.map(|value| (value, self.registers[first + dest.index()].clone()))
            }
            _ => None,
        };
        let mut step = Step {
            origin,
            body,
            stack: &self.machine.state.stack,
            rounding: self.machine.state.rounding,
            operands: &mut operands,
            earlier,
            result,
            place: access.and_then(|(pointer, bits)| memory.place(Pointer(pointer), bits)),
            memory,
            time,
            cells: &cells,
            result_cell,
            program,
        };
        let shadow = self.observer.observe(&mut step);
        if let (Some(dest), Some(replaced)) = (written, step.result) {
            if Some(replaced) != result && body.registers[dest].sort == replaced.sort() {
                self.machine.state.registers[layout.first_register + dest.index()] =
                    replaced.bits().into();
            }
            self.registers[first + dest.index()] = shadow;
            return Ok(());
        }
        outcome.unwrap_or_else(|| self.machine.execute(origin))?;
        self.move_shadows(origin, first, &cells, &operands, shadow);
        Ok(())
    }

    /// Does to the shadows what a step without a result has done to the values.
    fn move_shadows(
        &mut self,
        origin: Origin,
        first: usize,
        cells: &[Cell],
        operands: &[(Value, V::Shadow)],
        shadow: V::Shadow,
    ) {
        let action = match origin {
            Origin::Instruction(instruction) => &instruction.action,
            Origin::Terminator(terminator) => {
                if let Transfer::Return(_) = terminator.transfer {
                    self.registers.truncate(first);
                    if let Some((_, Some(result))) = self.frames.pop() {
                        self.registers[result] = shadow;
                    }
                }
                return;
            }
        };
        let stored = |bits| Stored {
            object: cells[0].high,
            bits,
            value: operands[1].0,
            shadow,
        };
        let is_in_shadow = |pointer: Cell| {
            let object = self.machine.state.memory.object(pointer.high);
            object.is_some_and(|it| it.role == Role::Shadow)
        };
        match action {
            // A shadow object has the address of a real one, whose scalars must not be replaced.
            Action::Store { .. } | Action::Fill { .. } | Action::Copy { .. }
                if is_in_shadow(cells[0]) => {}
            Action::Store { to, .. } => {
                let (start, bits) = (bit(cells[0], to.bit_offset), operands[1].0.sort().width());
                self.erase(start.saturating_add(1), u64::from(bits) - 1);
                self.memory.insert(start, stored(bits.into()));
            }
            Action::Fill { .. } if cells[2].low > 0 => {
                self.erase(bit(cells[0], 0), bit(cells[2], 0));
                self.memory
                    .insert(bit(cells[0], 0), stored(bit(cells[2], 0)));
            }
            Action::Copy { .. } if cells[2].low > 0 => {
                let [to, from, bits] = [0, 1, 2].map(|position| bit(cells[position], 0));
                let source = self.memory.range(from..from.saturating_add(bits));
                let copies: Vec<_> = source
                    .filter(|(_, stored)| stored.object == cells[1].high)
                    .map(|(at, stored)| (at - from + to, stored.clone()))
                    .collect();
                self.erase(to, bits);
                let object = cells[0].high;
                let moved = |(at, stored)| (at, Stored { object, ..stored });
                self.memory.extend(copies.into_iter().map(moved));
            }
            Action::Call(call) => {
                let callee = self.registers.len();
                self.follow_calls(call.dest.map(|dest| first + dest.index()));
                let parameters = &self.machine.current().1.body.parameters;
                for (parameter, (_, shadow)) in parameters.iter().zip(&operands[1..]) {
                    self.registers[callee + parameter.index()] = shadow.clone();
                }
            }
            _ => {}
        }
    }

    fn erase(&mut self, start: u64, bits: u64) {
        if let Some((at, stored)) = self.memory.range_mut(..start).next_back()
            && start - at < stored.bits
        {
            V::spoil(&mut stored.shadow);
        }
        let range = start..start.saturating_add(bits);
        self.memory.extract_if(range, |_, _| true).for_each(drop);
    }
}

fn shown(program: &Program, sort: Sort, cell: Cell) -> Value {
    match sort {
        Sort::Pointer => Value::int(program.types.target.pointer_width(), cell.low.into()),
        _ => Value::new(sort, cell.bits()),
    }
}
