//! The meaning of each instruction.

use crate::code::{Layout, Origin};
use crate::ending::Halt;
use crate::memory::{ABSOLUTE, ALIGNMENT, Cell, Memory, NULL, Role, UNINITIALIZED};
use crate::state::Activation;
use crate::{Arithmetic, ChoiceMade, Context, Frame, Machine, Obstacle, Oracle, user_span};
use fpverify_cfa::{
    Access, Action, Check, Consequence, FunctionId, Id, Indeterminate, Instruction, Operand,
    Placement, PointerOp, RoundingMode, Sort, Span, Transfer, Value,
};
use smallvec::SmallVec;

/// How many bytes of a copy count as one step.
const BYTES_PER_STEP: u64 = 32;

impl<'p, O: Oracle, A: Arithmetic> Machine<'p, O, A> {
    /// Runs the step that `origin` stands for, and moves on.
    pub(crate) fn execute(&mut self, origin: Origin<'p>) -> Result<(), Halt> {
        match origin {
            Origin::Instruction(instruction) => self.act(instruction),
            Origin::Terminator(terminator) => self.transfer(&terminator.transfer),
        }
    }

    #[inline]
    pub(crate) fn read(&self, layout: &Layout, operand: &Operand) -> Cell {
        match operand {
            Operand::Register(id) => self.state.registers[layout.first_register + id.index()],
            Operand::Slot(id) => self.state.registers[layout.first_slot() + id.index()],
            _ => self.code.fixed(operand),
        }
    }

    fn act(&mut self, Instruction { action, span }: &'p Instruction) -> Result<(), Halt> {
        let (span, (function, layout)) = (*span, self.current());
        let body = layout.body;
        let mut operands = SmallVec::<[Cell; 8]>::new();
        action.for_each_operand(|operand| operands.push(self.read(&layout, operand)));
        let memory = &mut self.state.memory;
        let mut result = None;
        match action {
            Action::Assign { .. } => result = Some(operands[0]),
            Action::Compute {
                op,
                operands: sources,
                ..
            } => {
                let mut values = [Value::from(false); 3];
                for ((value, source), cell) in values.iter_mut().zip(sources).zip(&operands) {
                    *value = Value::new(body.sort(source), cell.bits());
                }
                let (values, context) = (
                    &values[..sources.len()],
                    Context {
                        span,
                        stack: &self.state.stack,
                    },
                );
                let value = self
                    .arithmetic
                    .compute(*op, self.state.rounding, values, context);
                result = Some(value.bits().into());
            }
            Action::Pointer { op, .. } => result = Some(on_pointers(memory, *op, &operands)?),
            Action::Load { dest, from } => {
                result = Some(self.load(operands[0], from, body.registers[*dest].sort, span)?);
            }
            Action::Store { to, value } => match body.sort(value) {
                Sort::Pointer => memory.store_pointer(operands[0], to.bit_offset, operands[1])?,
                sort => {
                    memory.store(operands[0], to.bit_offset, sort.width(), operands[1].bits())?
                }
            },
            Action::Copy { .. } => {
                memory.copy(operands[0], operands[1], operands[2].low)?;
                self.steps += operands[2].low / BYTES_PER_STEP;
            }
            Action::Fill { .. } => {
                memory.fill(operands[0], operands[1].low as u8, operands[2].low)?;
                self.steps += operands[2].low / BYTES_PER_STEP;
            }
            Action::Protect { read_only, .. } => memory.protect(operands[0], *read_only),
            Action::Declare(slot) | Action::Expire(slot) => {
                memory.forget(self.state.registers[layout.first_slot() + slot.index()]);
                self.steps += body.slots[*slot].size / BYTES_PER_STEP;
            }
            Action::Allocate {
                storage, placement, ..
            } => {
                let (size, role) = (operands[0].low, Role::Allocation(*storage));
                result = Some(match placement {
                    Some(placement) => memory.allocate_skewed(
                        size,
                        Placement::period(placement.align),
                        operands[1].low,
                        role,
                    )?,
                    None => memory.allocate(size, ALIGNMENT, role, false)?,
                });
                self.steps += size / BYTES_PER_STEP;
            }
            Action::Free { storage, .. } => memory.free(operands[0], *storage)?,
            Action::Call(call) => {
                let callee = operands[0].as_function().ok_or_else(|| {
                    match memory.object(operands[0].high) {
                        Some(_) => Halt::Failed(Check::Bounds),
                        None => Memory::misuse(operands[0]),
                    }
                })?;
                let sorts = call.arguments.iter().map(|argument| body.sort(argument));
                let arguments: SmallVec<[_; 8]> =
                    sorts.zip(operands[1..].iter().copied()).collect();
                return self.enter(callee, &arguments, span);
            }
            Action::Input { dest, .. } => {
                let sort = number_sort(body.registers[*dest].sort)?;
                let answer = self.oracle.input(sort, span).ok_or(Halt::Paused)?;
                let value = Value::new(sort, answer.bits());
                self.answers += 1;
                if self.setup.record {
                    memory.charge(size_of::<(u32, FunctionId, u64, Value)>() as u64)?;
                    self.inputs
                        .push((self.state.at as u32, function, self.call, value));
                }
                result = Some(value.bits().into());
            }
            Action::Choose { dest, reason, .. } if operands[0].low != 0 => {
                let sort = number_sort(body.registers[*dest].sort)?;
                result = Some(self.choose(Value::new(sort, 0), u128::MAX, *reason, span)?);
            }
            Action::Assume(_) if operands[0].low == 0 => return Err(Halt::AssumptionFailed),
            Action::Choose { .. } | Action::Assume(_) => {}
            Action::Check {
                check: Check::NextCall,
                ..
            } => self.call += 1,
            Action::Check { check, .. } => {
                let site = self.site(*check, span);
                self.reached.insert(site);
                if operands[0].low == 0 && self.task.consequence(site) != Consequence::Nothing {
                    return Err(Halt::Failed(*check));
                }
            }
            Action::IsKnown { .. } => result = Some(1u128.into()),
            Action::GetRounding { .. } => result = Some((self.state.rounding as u128).into()),
            Action::SetRounding(_) => {
                let mode = RoundingMode::ALL.get(operands[0].low as usize);
                self.state.rounding =
                    *mode.ok_or_else(|| Halt::unsupported("an unknown rounding mode"))?;
            }
        }
        if let (Some(dest), Some(result)) = (action.dest(), result) {
            self.state.registers[layout.first_register + dest.index()] = result;
        }
        self.state.at += 1;
        Ok(())
    }

    fn load(&mut self, pointer: Cell, from: &Access, sort: Sort, span: Span) -> Result<Cell, Halt> {
        let forbids_unset = |machine: &Self| {
            machine
                .task
                .consequence(machine.site(Check::Uninitialized, span))
                == Consequence::Violation
        };
        let memory = &mut self.state.memory;
        if sort == Sort::Pointer {
            return match memory.load_pointer(pointer, from.bit_offset)? {
                loaded if loaded.high == UNINITIALIZED && forbids_unset(self) => {
                    Err(Halt::Failed(Check::Uninitialized))
                }
                loaded => Ok(loaded),
            };
        }
        memory.shown_address |= memory.holds_pointer(pointer, from.bit_offset, sort.width());
        match memory.load(pointer, from.bit_offset, sort.width())? {
            (bits, 0) => Ok(bits.into()),
            _ if forbids_unset(self) => Err(Halt::Failed(Check::Uninitialized)),
            (bits, unset) => self.choose(
                Value::new(sort, bits),
                unset,
                Indeterminate::Uninitialized,
                span,
            ),
        }
    }

    /// `known`, with the oracle's bits where `free` has ones.
    fn choose(
        &mut self,
        known: Value,
        free: u128,
        reason: Indeterminate,
        span: Span,
    ) -> Result<Cell, Halt> {
        let chosen = self
            .oracle
            .choice(known.sort(), reason, span)
            .ok_or(Halt::Paused)?
            .bits();
        let value = Value::new(known.sort(), known.bits() & !free | chosen & free);
        self.answers += 1;
        if self.setup.record {
            self.state.memory.charge(size_of::<ChoiceMade>() as u64)?;
            let user_span = user_span(self.task.program, &self.state.stack, span);
            self.choices.push(ChoiceMade {
                reason,
                span,
                user_span,
                value,
            });
        }
        Ok(value.bits().into())
    }

    fn transfer(&mut self, transfer: &Transfer) -> Result<(), Halt> {
        let (_, layout) = self.current();
        let step = self.code.steps[self.state.at];
        self.state.at = match transfer {
            Transfer::Branch { condition, .. } if self.read(&layout, condition).low == 0 => step.c,
            Transfer::Jump(_) | Transfer::Branch { .. } => step.b,
            Transfer::Return(result) => {
                let typed = |result| (layout.body.sort(result), self.read(&layout, result));
                return self.leave(result.as_ref().map(typed));
            }
            Transfer::Exit => return Err(Halt::Finished),
            Transfer::Unsupported(what) => return Err(Halt::unsupported(what.clone())),
        } as usize;
        Ok(())
    }

    pub(crate) fn enter(
        &mut self,
        id: FunctionId,
        arguments: &[(Sort, Cell)],
        call: Span,
    ) -> Result<(), Halt> {
        let (function, state) = (&self.task.program.functions[id], &mut self.state);
        let name = &function.name;
        let Some(body) = &function.body else {
            return Err(Halt::unsupported(format!(
                "a call of `{name}`, which has no body"
            )));
        };
        let sorts = body
            .parameters
            .iter()
            .map(|&parameter| body.registers[parameter].sort);
        if !sorts.eq(arguments.iter().map(|&(sort, _)| sort)) {
            let what = format!("a call of `{name}` with arguments that do not fit its definition");
            return Err(Halt::unsupported(what));
        }
        if state.stack.len() >= self.setup.max_depth {
            return Err(Halt::Stuck(Obstacle::CallDepth));
        }
        let layout = self.code.layouts[id].unwrap_or_else(|| {
            self.code
                .lay_out(body, &mut state.registers, A::IS_IEEE, function.is_opaque())
        });
        self.code.layouts[id] = Some(layout);
        if self.depths[id] > 0 {
            let window = &state.registers[layout.window()];
            state.memory.charge(size_of_val(window) as u64)?;
            state.displaced.extend_from_slice(window);
        }
        self.depths[id] += 1;
        state.stack.push(Frame { function: id, call });
        let (locals, stack_top) = (state.memory.locals.len(), state.memory.stack_top);
        state.activations.push(Activation {
            call: state.at,
            locals,
            stack_top,
        });
        for (parameter, &(_, argument)) in body.parameters.iter().zip(arguments) {
            state.registers[layout.first_register + parameter.index()] = argument;
        }
        for (register, slot) in (layout.first_slot()..).zip(body.slots.iter()) {
            state.registers[register] =
                state
                    .memory
                    .allocate(slot.size, slot.align, Role::Slot, false)?;
            self.steps += slot.size / BYTES_PER_STEP;
        }
        state.at = layout.first_step;
        Ok(())
    }

    fn leave(&mut self, result: Option<(Sort, Cell)>) -> Result<(), Halt> {
        let (id, layout) = self.current();
        let state = &mut self.state;
        let (
            &[
                ..,
                Frame {
                    function: caller, ..
                },
                _,
            ],
            Some(&activation),
        ) = (&state.stack[..], state.activations.last())
        else {
            return Err(Halt::Finished);
        };
        let caller = self.code.layouts[caller].expect("the caller is running");
        let dest = match self.code.origins[activation.call] {
            Origin::Instruction(call) => call.action.dest(),
            Origin::Terminator(_) => None,
        };
        if let Some(dest) = dest
            && result.map(|(sort, _)| sort) != Some(caller.body.registers[dest].sort)
        {
            let name = &self.task.program.functions[id].name;
            let what = format!("a call of `{name}` that expects another type of result");
            return Err(Halt::unsupported(what));
        }
        state.stack.pop();
        state.activations.pop();
        state
            .memory
            .release_locals(activation.locals, activation.stack_top);
        self.depths[id] -= 1;
        if self.depths[id] > 0 {
            let window = &mut state.registers[layout.window()];
            let start = state.displaced.len() - window.len();
            window.copy_from_slice(&state.displaced[start..]);
            state.displaced.truncate(start);
            state.memory.used -= size_of_val(window) as u64;
        }
        if let (Some(dest), Some((_, result))) = (dest, result) {
            state.registers[caller.first_register + dest.index()] = result;
        }
        state.at = activation.call + 1;
        Ok(())
    }
}

fn number_sort(sort: Sort) -> Result<Sort, Halt> {
    if sort == Sort::Pointer {
        Err(Halt::unsupported("an arbitrary pointer"))
    } else {
        Ok(sort)
    }
}

fn on_pointers(memory: &mut Memory, op: PointerOp, operands: &[Cell]) -> Result<Cell, Halt> {
    let (a, b) = (operands[0], operands.get(1).copied().unwrap_or_default());
    let is_made_up = |pointer: Cell| !matches!(pointer.high, NULL | ABSOLUTE);
    let is_null = a == Cell::default() || b == Cell::default();
    memory.shown_address |= match op {
        PointerOp::Offset | PointerOp::ObjectSize | PointerOp::Position | PointerOp::SameObject => {
            false
        }
        PointerOp::Shadow => false,
        PointerOp::IsAligned => memory
            .object(a.high)
            .is_some_and(|object| object.align < b.low),
        PointerOp::FromInt => is_made_up(memory.pointer_at(a.low)),
        PointerOp::ToInt => is_made_up(a),
        PointerOp::Eq if is_null || memory.is_distinct(a) && memory.is_distinct(b) => false,
        PointerOp::Eq | PointerOp::Lt | PointerOp::Difference => {
            a.high != b.high && (is_made_up(a) || is_made_up(b))
        }
    };
    let low = match op {
        PointerOp::Offset => {
            return Ok(Cell {
                low: a.low.wrapping_add(b.low) & memory.address_mask,
                ..a
            });
        }
        PointerOp::Shadow => return memory.shadow(a, b.low as usize),
        PointerOp::FromInt => return Ok(memory.pointer_at(a.low)),
        PointerOp::SameObject => (a.high == b.high || !is_made_up(a) && !is_made_up(b)).into(),
        PointerOp::IsAligned => a.low.is_multiple_of(b.low).into(),
        PointerOp::ObjectSize => memory
            .object(a.high)
            .map_or(0, |object| object.bytes.len() as u64),
        PointerOp::Position => {
            let base = memory.object(a.high).map_or(0, |object| object.base);
            a.low.wrapping_sub(base) & memory.address_mask
        }
        _ if a.high == UNINITIALIZED || b.high == UNINITIALIZED => {
            return Err(Halt::Failed(Check::DanglingPointer));
        }
        PointerOp::Difference => a.low.wrapping_sub(b.low) & memory.address_mask,
        PointerOp::Eq => (a.low == b.low).into(),
        PointerOp::Lt => (a.low < b.low).into(),
        PointerOp::ToInt => a.low,
    };
    Ok(Cell { low, high: 0 })
}
