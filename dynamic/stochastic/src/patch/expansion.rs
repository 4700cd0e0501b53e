//! Emits a perturbed operation: its template, and the careful routine for when that has doubts.

use super::assembler::{Label, absolute, x86};
use super::codes;
use super::emitter::{Emitter, Location, Mode};
use super::frame::{self, vector};
use super::runtime::{self, Routine};
use super::template::{Source, Step, Template, Word};
use crate::binary::Form;
use crate::observations::SiteId;
use iced_x86::{Code as Op, Instruction, OpKind, Register};

impl Emitter<'_> {
    /// Computes a form with perturbed rounding, and gives the register that has the result. If the
    /// template has doubts, this changes the flags.
    pub fn perturb(&mut self, site: SiteId, form: Form, operands: &[Location]) -> Register {
        let template = self.templates.get(form, false);
        let (inputs, result) = self.expand(&template, form, operands);
        if template.doubt.is_some() {
            let (careful, back, shape) = (
                self.careful_routine(form),
                self.asm.label(),
                self.shape(form),
            );
            let seldom = self.defer(move |out| {
                for (&input, slot) in inputs.iter().zip((frame::OPERANDS..).step_by(32)) {
                    out.store(slot, input, form.operand_bytes());
                }
                out.name_site(site);
                out.emit(x86!(Mov_rm32_imm32, out.slot(frame::SHAPE), shape));
                out.asm.call(careful);
                out.load(result, out.in_frame(frame::RESULT), form.result_bytes());
                out.asm.jump(back);
            });
            self.asm.branch(Op::Jne_rel32_64, seldom);
            self.asm.bind(back);
        }
        result
    }

    /// What goes in [`frame::SHAPE`].
    pub fn shape(&mut self, form: Form) -> u32 {
        u32::from_le_bytes([
            form.lanes as u8,
            form.from.width() as u8 / 8,
            form.to.width() as u8 / 8,
            self.templates.number_of(form),
        ])
    }

    /// A routine that computes a form from the frame's operands: carefully, or else by the tracer.
    fn careful_routine(&mut self, form: Form) -> Label {
        if let Some(&(_, label)) = self.careful.iter().find(|(own, _)| *own == form) {
            return label;
        }
        let label = self.defer(move |out| {
            let template = out.templates.get(form, true);
            let vectors = Vec::from_iter(0..template.registers + form.arity());
            let (bytes, outer) = (
                out.borrowed.vector_bytes.max(16),
                std::mem::replace(&mut out.borrowed.vectors, vectors.clone()),
            );
            let room = 64 * vectors.len() as u32;
            out.move_stack(-i64::from(room));
            vectors
                .iter()
                .for_each(|&number| out.store(64 * number as u32, vector(number, bytes), bytes));
            out.depth = room + 8;
            let operands: Vec<_> = (0..form.arity() as u32)
                .map(|own| out.in_frame(frame::OPERANDS + 32 * own))
                .collect();
            let (_, result) = out.expand(&template, form, &operands);
            out.store(frame::RESULT, result, form.result_bytes());
            out.depth = 0;
            vectors.iter().for_each(|&number| {
                out.load(
                    vector(number, bytes),
                    out.in_frame(64 * number as u32),
                    bytes,
                )
            });
            out.move_stack(room.into());
            out.borrowed.vectors = outer;
            let doubted = out.asm.label();
            out.asm.branch(Op::Jne_rel32_64, doubted);
            out.emit(x86!(Retnq));
            out.asm.bind(doubted);
            out.emit(x86!(Jmp_rm64, absolute(Routine::Software.pointer())));
        });
        self.careful.push((form, label));
        label
    }

    /// Emits a template, and gives the registers of its inputs and of its result. It clears the
    /// zero flag if it has a doubt.
    fn expand(
        &mut self,
        template: &Template,
        form: Form,
        operands: &[Location],
    ) -> (Vec<Register>, Register) {
        let mut free = template.registers;
        let mut input = |&location: &Location| {
            let register = self.in_register(location, free, form.operand_bytes());
            free += usize::from(self.borrowed.home(register).is_some());
            register
        };
        let inputs: Vec<_> = operands.iter().map(&mut input).collect();
        let first_coin = if template.uses_coins {
            self.take_coins(form.lanes)
        } else {
            0
        };
        if template.draws {
            self.emit(x86!(
                Crc32_r32_rm32,
                self.borrowed.random.full_register32(),
                absolute(runtime::ZERO)
            ));
        }
        let locate = |out: &Self, word: Word| {
            let bytes = form.lanes * word.format.width() / 8;
            match word.source {
                Source::Step(position) => Location::Register(out.scratch(position, bytes)),
                Source::Input(position) => {
                    Location::Register(vector(inputs[position].number(), bytes))
                }
                Source::Random => Location::Register(out.borrowed.random.full_register32()),
                Source::Memory(address) => Location::Memory(absolute(address)),
                Source::Coins(table) => Location::Memory(out.coins_at(table, first_coin)),
            }
        };
        let register = |out: &Self, word| match locate(out, word) {
            Location::Register(register) => register,
            Location::Memory(_) => unreachable!("a result is in a register"),
        };
        for step in &template.steps {
            let operands: Vec<_> = step
                .operands
                .iter()
                .map(|&word| locate(self, word))
                .collect();
            self.emit_step(step, register(self, step.result), &operands);
        }
        self.set_mode(Mode::Working);
        if let Some(doubt) = template.doubt {
            let lanes = self.constant(doubt.format, |lane| {
                u64::from(lane < form.lanes).wrapping_neg()
            });
            self.emit(x86!(
                (codes::choose(&codes::TEST, doubt.format, form.lanes)),
                register(self, doubt),
                lanes
            ));
        }
        let result = register(self, template.result);
        (inputs, result)
    }

    fn emit_step(&mut self, step: &Step, result: Register, operands: &[Location]) {
        self.set_mode(if step.is_nearest {
            Mode::Own
        } else {
            Mode::Working
        });
        if step.is_fused {
            self.load(result, operands[0], result.size() as u32);
        }
        let mut instruction = match operands[operands.len() - 1] {
            Location::Memory(memory) => {
                x86!(Lea_r64_m, Register::RAX, memory).expect("any address can be taken")
            }
            Location::Register(_) => Instruction::default(),
        };
        instruction.set_code(step.code);
        let all = [Location::Register(result)]
            .into_iter()
            .chain(operands[usize::from(step.is_fused)..].iter().copied());
        for (operand, position) in all.zip(0..) {
            match operand {
                Location::Register(register) => {
                    instruction.set_op_kind(position, OpKind::Register);
                    instruction.set_op_register(position, register);
                }
                Location::Memory(_) => instruction.set_op_kind(position, OpKind::Memory),
            }
        }
        if let Some(immediate) = step.immediate {
            instruction.set_op_kind(operands.len() as u32 + 1, OpKind::Immediate8);
            instruction.set_immediate8(immediate);
        }
        self.emit(Ok(instruction));
    }
}
