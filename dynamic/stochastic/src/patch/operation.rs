//! The code that stands for one operation or decision of the program.

use super::assembler::{absolute, codes_of, in_slice, x86};
use super::codes::{self, choose, masked_load, moves};
use super::emitter::{Emitter, Location, Mode};
use super::forms::sign_bit;
use super::frame::{self, low_byte, vector};
use super::runtime::{self, Coins, Routine, cell};
use crate::binary::{Arithmetic, Decision, Form, X87, X87Operand};
use crate::observations::SiteId;
use fpverify_cfa::{FloatOp, Format};
use fpverify_interpreter::stochastic::Rounding;
use iced_x86::{Code as Op, ConditionCode, EncodingKind, Instruction, Register};

impl Emitter<'_> {
    pub fn sources(&self, instruction: &Instruction, arithmetic: Arithmetic) -> Vec<Location> {
        let positions = &arithmetic.sources[..arithmetic.form.arity()];
        positions
            .iter()
            .map(|&position| self.locate(instruction, position))
            .collect()
    }

    /// Does what an instruction does, with perturbed rounding.
    pub fn perturb_instruction(
        &mut self,
        site: SiteId,
        instruction: &Instruction,
        arithmetic: Arithmetic,
    ) {
        if instruction.encoding() == EncodingKind::EVEX {
            return self.perturb_in_parts(site, instruction, arithmetic);
        }
        let (form, bytes) = (arithmetic.form, arithmetic.form.result_bytes());
        let result = self.perturb(site, form, &self.sources(instruction, arithmetic));
        let own = instruction.op0_register();
        let home = self.borrowed.home(own);
        let whole = if home.is_some() {
            result
        } else {
            vector(own.number(), bytes)
        };
        if form.lanes == 1 {
            let others = if bytes == 4 { 0b1110 } else { 0b1100 };
            let blend = Op::VEX_Vblendps_xmm_xmm_xmmm128_imm8;
            self.emit(match self.locate(instruction, arithmetic.rest) {
                Location::Register(rest) => Instruction::with4(blend, whole, result, rest, others),
                Location::Memory(rest) => Instruction::with4(blend, whole, result, rest, others),
            });
        } else {
            self.emit(x86!(
                (if bytes == 8 {
                    Op::VEX_Vmovq_xmm_xmmm64
                } else {
                    moves(bytes).0
                }),
                whole,
                result
            ));
        }
        if let Some(home) = home {
            self.store(home, whole, self.borrowed.vector_bytes);
        }
    }

    /// An AVX-512 instruction has its operands put in the frame, is computed there 256 bits at a
    /// time, and has its result loaded under its own mask.
    fn perturb_in_parts(
        &mut self,
        site: SiteId,
        instruction: &Instruction,
        Arithmetic {
            form,
            parts,
            rest,
            sources,
        }: Arithmetic,
    ) {
        let masked = |built: Result<Instruction, _>, zeroes: bool| {
            built.map(|mut own: Instruction| {
                own.set_op_mask(instruction.op_mask());
                own.set_zeroing_masking(zeroes && instruction.op_mask() != Register::None);
                own
            })
        };
        let stage = |position: usize| frame::STAGE + 64 * position as u32;
        let bytes = form.operand_bytes() * parts;
        for (position, &source) in sources[..form.arity()].iter().enumerate() {
            let scratch = self.scratch(0, bytes);
            match self.locate(instruction, source) {
                Location::Register(own) if !own.is_gpr() => {
                    self.store(stage(position), own, 64);
                    continue;
                }
                // A lane that the mask leaves out may be beyond the mapped memory.
                Location::Memory(memory) => {
                    let repeats = instruction.is_broadcast()
                        && instruction.op_kind(source) == iced_x86::OpKind::Memory;
                    let load = masked(
                        x86!((masked_load(form.from, bytes, repeats)), scratch, memory),
                        true,
                    );
                    self.with_own_registers(load, Some(scratch));
                }
                general => self.load(scratch, general, bytes),
            }
            self.store(stage(position), scratch, bytes);
        }
        for part in 0..parts {
            let operands: Vec<_> = (0..form.arity())
                .map(|position| self.in_frame(stage(position) + 32 * part))
                .collect();
            let result = self.perturb(site, form, &operands);
            self.store(
                stage(3) + part * form.result_bytes(),
                result,
                form.result_bytes(),
            );
        }
        let (own, bytes) = (instruction.op0_register(), form.result_bytes() * parts);
        let is_free = |scratch: &Register| {
            ![own, instruction.op_register(rest)]
                .iter()
                .any(|used| used.number() == scratch.number())
        };
        let scratch = (0..3)
            .map(|position| self.scratch(position, 16))
            .find(is_free)
            .expect("only two are taken");
        if bytes < 16 {
            self.load(scratch, self.in_frame(stage(3)), bytes);
            self.store(stage(3), scratch, 16);
        }
        let code = if form.to == Format::BINARY32 {
            Op::EVEX_Vmovss_xmm_k1z_xmm_xmm
        } else {
            Op::EVEX_Vmovsd_xmm_k1z_xmm_xmm
        };
        let last = match form.lanes {
            1 => x86!((code), own, instruction.op_register(rest), scratch),
            _ => x86!(
                (masked_load(form.to, bytes.max(16), false)),
                own,
                self.slot(stage(3))
            ),
        };
        self.with_own_registers(masked(last, instruction.zeroing_masking()), Some(scratch));
    }

    /// `random` rounds upward or downward by a coin. The tracer does every other way of rounding.
    pub fn perturb_x87(&mut self, site: SiteId, instruction: &Instruction, x87: X87) {
        if self.templates.rounding == Rounding::RANDOM {
            let coin = self.take_coins(1);
            self.emit(x86!(Fnstcw_m2byte, self.slot(frame::SPARE)));
            self.emit(x86!(Fldcw_m2byte, self.coins_at(Coins::Controls, coin)));
            self.original(*instruction);
            self.emit(x86!(Fldcw_m2byte, self.slot(frame::SPARE)));
            if let (FloatOp::Add | FloatOp::Sub, X87Operand::Stack(position)) = (x87.op, x87.result)
            {
                // Terms that cancel give -0 downward. Adding +0 mends that, and spoils only -0 + -0.
                let result = Register::ST0 + position.saturating_sub(x87.pops.into()) as u32;
                self.emit(x86!(Fxch_st0_sti, Register::ST0, result));
                self.emit(x86!(Fadd_m32fp, absolute(runtime::ZERO)));
                self.emit(x86!(Fxch_st0_sti, Register::ST0, result));
            }
            return;
        }
        let scratch = self.scratch(0, 16);
        for operand in x87.sources {
            if let X87Operand::Memory(format) = operand {
                self.load(scratch, self.locate(instruction, 0), format.width() / 8);
                self.store(frame::OPERANDS, scratch, 16);
            }
        }
        self.name_site(site);
        self.call_routine(Routine::Software);
        if let (X87Operand::Memory(format), Location::Memory(memory)) =
            (x87.result, self.locate(instruction, 0))
        {
            self.load(scratch, self.in_frame(frame::RESULT), format.width() / 8);
            self.with_own_registers(
                x86!((moves(format.width() / 8).1), memory, scratch),
                Some(scratch),
            );
        }
    }

    /// Changes the flags.
    pub fn count(&mut self, site: SiteId) {
        self.emit(x86!(Inc_rm64, in_slice(cell(site))));
    }

    /// Logs an operation that has just been done, while all are wanted, and later if its result
    /// is neither normal nor zero. Changes the flags, but keeps the coins, so that a sample that is
    /// run again to be watched rounds as it did.
    pub fn watch(&mut self, site: SiteId, form: Form, operands: Vec<Location>, result: Location) {
        let (coins, chooser) = (self.coins, self.borrowed.index.full_register32());
        if coins > 0 {
            self.emit(x86!(Mov_rm32_r32, self.slot(frame::SPARE), chooser));
        }
        let (format, bytes, lanes) = (form.to, form.result_bytes(), form.lanes);
        let ordinary = absolute(runtime::ORDINARY + 32 * (format.width() / 64));
        let step = self.constant(format, |_| 1 << (format.precision() - 1));
        let magnitudes = self.constant(format, |lane| {
            u64::from(lane < lanes) * (sign_bit(format) - 1)
        });
        let (unusual, test) = (self.scratch(1, bytes), choose(&codes::TEST, format, lanes));
        let value = self.in_register(result, 0, bytes);
        let (back, go, shape) = (self.asm.label(), self.asm.label(), self.shape(form));
        let seldom = self.defer(move |out| {
            out.emit(x86!(Cmp_rm8_imm8, absolute(runtime::LOGS_ALL), 0));
            out.asm.branch(Op::Jne_rel32_64, go);
            if lanes > 1 {
                out.emit(x86!(
                    (choose(&codes::AND, format, lanes)),
                    unusual,
                    unusual,
                    value
                ));
            }
            out.emit(x86!(
                (test),
                if lanes > 1 { unusual } else { value },
                magnitudes
            ));
            out.asm.branch(Op::Je_rel32_64, back);
            out.asm.bind(go);
            out.store(frame::RESULT, value, bytes);
            for position in 0..3 {
                let operand = out.in_register(
                    operands[position.min(operands.len() - 1)],
                    0,
                    form.operand_bytes(),
                );
                out.store(
                    frame::OPERANDS + 32 * position as u32,
                    operand,
                    form.operand_bytes(),
                );
            }
            out.name_site(site);
            out.emit(x86!(Mov_rm32_imm32, out.slot(frame::SHAPE), shape));
            out.call_routine(Routine::Observe);
            out.asm.jump(back);
        });
        if lanes == 1 {
            // The integer units are idle in code like this.
            let (index, add, test) = match bytes {
                4 => (chooser, Op::Add_r32_rm32, Op::Test_rm32_r32),
                _ => (self.borrowed.index, Op::Add_r64_rm64, Op::Test_rm64_r64),
            };
            self.emit(x86!((moves(bytes).1), index, value));
            self.emit(x86!((add), index, step));
            self.emit(x86!((test), ordinary, index));
            self.asm.branch(Op::Je_rel32_64, seldom);
        } else {
            self.emit(x86!(
                (choose(&codes::INTEGER_ADD, format, lanes)),
                unusual,
                value,
                step
            ));
            self.emit(x86!(
                (choose(&codes::AND, format, lanes)),
                unusual,
                unusual,
                ordinary
            ));
            self.emit(x86!(
                (choose(&codes::INTEGER_EQUAL, format, lanes)),
                unusual,
                unusual,
                absolute(runtime::ZERO)
            ));
            self.emit(x86!((test), unusual, magnitudes));
            self.asm.branch(Op::Jne_rel32_64, seldom);
        }
        self.asm.bind(back);
        if coins > 0 {
            self.emit(x86!(Mov_r32_rm32, chooser, self.slot(frame::SPARE)));
        }
        self.coins = coins;
    }

    /// Makes a decision, and adds its result to its history. The flags stay as it sets them.
    pub fn decide(
        &mut self,
        site: SiteId,
        instruction: &Instruction,
        decision: Decision,
        condition: ConditionCode,
    ) {
        if crate::binary::depends_on_mode(instruction) {
            self.set_mode(Mode::Own);
        }
        self.original(*instruction);
        let (index, value) = (self.borrowed.index.full_register32(), self.scratch(0, 16));
        let mut from = Location::Register(index);
        match decision {
            Decision::Flags => {
                self.emit(x86!(Mov_r32_imm32, index, 0));
                self.emit(x86!((codes_of(condition).1), low_byte(index)));
            }
            Decision::Mask(bytes) => {
                let mask = self.in_register(self.locate(instruction, 0), 0, bytes);
                self.emit(x86!(
                    (if bytes > 16 {
                        Op::VEX_Vmovmskps_r32_ymm
                    } else {
                        Op::VEX_Vmovmskps_r32_xmm
                    }),
                    index,
                    mask
                ));
            }
            Decision::Integer => from = self.locate(instruction, 0),
        }
        self.load(value, from, 8);
        if let Decision::Mask(..=8) = decision {
            let first_lane = self.constant(Format::BINARY64, |_| 1);
            self.emit(x86!(VEX_Vpand_xmm_xmm_xmmm128, value, value, first_lane));
        }
        let once = self.constant(Format::BINARY64, |lane| u64::from(lane == 1));
        self.emit(x86!(VEX_Vpor_xmm_xmm_xmmm128, value, value, once));
        for words in [cell(site), cell(site) + 16].map(in_slice) {
            self.emit(x86!(VEX_Vpaddq_xmm_xmm_xmmm128, value, value, words));
            self.emit(x86!((moves(16).1), words, value));
        }
        self.coins = 0;
    }
}
