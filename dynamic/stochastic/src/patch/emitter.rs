//! Emits code that runs inside a frame: entering and leaving it, and the program's own
//! instructions.

use super::assembler::{Assembler, Code, Label, absolute, based, in_slice, x86};
use super::codes::moves;
use super::forms::Templates;
use super::frame::{self, Borrowed, FRAME_BYTES, low_byte, vector};
use super::runtime::{self, Coins, Routine, slice};
use crate::binary::Form;
use crate::observations::SiteId;
use fpverify_cfa::{Format, Id};
use fpverify_interpreter::stochastic::{Odds, Rounding};
use iced_x86::{
    Code as Op, IcedError, Instruction, InstructionInfoFactory, MemoryOperand, OpAccess, OpKind,
    Register,
};

/// The bits of MXCSR: those that flush subnormal numbers, that mask all exceptions, and that round upward.
const FLUSHING: u64 = 0x8040;
const MASKED: u64 = 0x1f80;
const UPWARD: u64 = 0x4000;

/// What decides, each time that code is entered, whether it perturbs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Switch {
    AlwaysOn,
    /// Whether the tracer has made the thread active.
    Thread,
    /// The chain of calls.
    Stack,
}

/// Where a value of the program is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Location {
    Register(Register),
    Memory(MemoryOperand),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Own,
    Working,
}

type Deferred<'t> = Box<dyn FnOnce(&mut Emitter<'t>)>;

pub(super) struct Emitter<'t> {
    pub asm: Assembler,
    pub templates: &'t mut Templates,
    pub borrowed: Borrowed,
    /// How far the stack pointer is below the frame.
    pub depth: u32,
    /// The mode that the processor is in. None if this code never changes it.
    pub mode: Option<Mode>,
    /// How many of the coins that the index register chooses are unused.
    pub coins: u32,
    factory: InstructionInfoFactory,
    /// Code that is seldom run, and goes after the rest.
    deferred: Vec<Deferred<'t>>,
    /// The careful routines that have been emitted.
    pub careful: Vec<(Form, Label)>,
}

impl<'t> Emitter<'t> {
    pub fn new(templates: &'t mut Templates, borrowed: Borrowed, changes_mode: bool) -> Self {
        Self {
            asm: Assembler::new(),
            templates,
            borrowed,
            depth: 0,
            mode: changes_mode.then_some(Mode::Working),
            coins: 0,
            factory: InstructionInfoFactory::new(),
            deferred: Vec::new(),
            careful: Vec::new(),
        }
    }

    #[track_caller]
    pub fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        self.asm.emit(instruction);
    }

    /// Adds code after the rest, and gives its label.
    pub fn defer(&mut self, code: impl FnOnce(&mut Emitter) + 'static) -> Label {
        let (label, mode) = (self.asm.label(), self.mode);
        self.deferred.push(Box::new(move |out| {
            (out.mode, out.coins, out.depth) = (mode, 0, 0);
            out.asm.bind(label);
            code(out);
        }));
        label
    }

    pub fn finish(mut self) -> Code {
        while let Some(code) = self.deferred.pop() {
            code(&mut self);
        }
        self.asm.finish()
    }

    pub fn slot(&self, offset: u32) -> MemoryOperand {
        based(Register::RSP, (self.depth + offset).into())
    }

    pub fn in_frame(&self, offset: u32) -> Location {
        Location::Memory(self.slot(offset))
    }

    pub fn scratch(&self, position: usize, bytes: u32) -> Register {
        vector(self.borrowed.vectors[position], bytes)
    }

    pub fn constant(&mut self, format: Format, bits: impl Fn(u32) -> u64) -> MemoryOperand {
        absolute(self.templates.constants.address(format, bits))
    }

    pub fn move_stack(&mut self, bytes: i64) {
        self.emit(x86!(Lea_r64_m, Register::RSP, based(Register::RSP, bytes)));
    }

    pub fn call_routine(&mut self, routine: Routine) {
        self.emit(x86!(Call_rm64, absolute(routine.pointer())));
    }

    pub fn name_site(&mut self, site: SiteId) {
        self.emit(x86!(
            Mov_rm32_imm32,
            self.slot(frame::SITE),
            site.index() as u32
        ));
    }

    pub fn save_flags(&mut self) {
        self.emit(x86!(Pushfq));
        self.emit(x86!(Pop_rm64, self.slot(frame::FLAGS)));
    }

    pub fn restore_flags(&mut self) {
        self.emit(x86!(Push_rm64, self.slot(frame::FLAGS)));
        self.emit(x86!(Popfq));
    }

    /// Sets the zero flag if the thread is not to perturb now.
    pub fn test_switch(&mut self, switch: Switch, site: SiteId) {
        if switch == Switch::Stack {
            self.name_site(site);
            self.with_own_registers(
                x86!(
                    Mov_rm64_r64,
                    self.slot(runtime::arguments::FRAME_POINTER),
                    Register::RBP
                ),
                None,
            );
            self.call_routine(Routine::Stack);
        }
        self.emit(x86!(Cmp_rm8_imm8, in_slice(slice::ACTIVE), 0));
    }

    pub fn set_mode(&mut self, mode: Mode) {
        if self.mode.is_some_and(|current| current != mode) {
            self.mode = Some(mode);
            let slot = if mode == Mode::Own {
                frame::OWN_MODE
            } else {
                frame::WORKING_MODE
            };
            self.emit(x86!(VEX_Vldmxcsr_m32, self.slot(slot)));
        }
    }

    /// Takes the borrowed registers, and changes to the working mode. It leaves the flags alone.
    pub fn enter(&mut self) {
        self.keep_registers(true);
        self.emit(x86!(
            Mov_r32_rm32,
            self.borrowed.random.full_register32(),
            in_slice(slice::RANDOM)
        ));
        self.toss();
        if self.mode.is_some() {
            let direction = if self.templates.rounding.picks_neighbour() {
                UPWARD
            } else {
                0
            };
            self.emit(x86!(VEX_Vstmxcsr_m32, self.slot(frame::OWN_MODE)));
            let bits = self.masked_mode(frame::OWN_MODE, FLUSHING);
            let added = self.constant(Format::BINARY32, |_| MASKED | direction);
            self.load_mode(bits, added, frame::WORKING_MODE);
            self.mode = Some(Mode::Working);
        }
    }

    /// Undoes [`Self::enter`]. The program gets those exception flags that templates never raise in error.
    pub fn leave(&mut self) {
        const DIVISION_AND_OVERFLOW: u64 = 0x0c;
        const ALL_BUT_INVALID: u64 = 0x3e;
        self.emit(x86!(
            Mov_rm32_r32,
            in_slice(slice::RANDOM),
            self.borrowed.random.full_register32()
        ));
        if self.mode.is_some() {
            let is_plain = matches!(
                self.templates.rounding,
                Rounding::Chance(Odds::Even | Odds::Biased, _)
            );
            self.emit(x86!(VEX_Vstmxcsr_m32, self.slot(frame::SPARE)));
            let raised = self.masked_mode(
                frame::SPARE,
                if is_plain {
                    ALL_BUT_INVALID
                } else {
                    DIVISION_AND_OVERFLOW
                },
            );
            self.load_mode(raised, self.slot(frame::OWN_MODE), frame::SPARE);
        }
        self.keep_registers(false);
    }

    fn masked_mode(&mut self, slot: u32, mask: u64) -> Register {
        let (bits, mask) = (
            self.scratch(0, 4),
            self.constant(Format::BINARY32, |_| mask),
        );
        self.load(bits, self.in_frame(slot), 4);
        self.emit(x86!(VEX_Vpand_xmm_xmm_xmmm128, bits, bits, mask));
        bits
    }

    fn load_mode(&mut self, bits: Register, added: MemoryOperand, slot: u32) {
        let other = self.scratch(1, 4);
        self.load(other, Location::Memory(added), 4);
        self.emit(x86!(VEX_Vpor_xmm_xmm_xmmm128, bits, bits, other));
        self.store(slot, bits, 4);
        self.emit(x86!(VEX_Vldmxcsr_m32, self.slot(slot)));
    }

    fn keep_registers(&mut self, saves: bool) {
        if self.borrowed.vector_bytes > 0 {
            let vectors = self
                .borrowed
                .vectors
                .iter()
                .map(|&number| vector(number, 16));
            for register in
                Vec::from_iter(vectors.chain([self.borrowed.random, self.borrowed.index]))
            {
                self.move_home(register, saves);
            }
        }
    }

    /// Stores a borrowed register in its home, or loads it from there.
    pub fn move_home(&mut self, register: Register, stores: bool) {
        let home = self.slot(
            self.borrowed
                .home(register)
                .expect("the register is borrowed"),
        );
        let (register, (load, store)) = match register.is_gpr() {
            true => (register, (Op::Mov_r64_rm64, Op::Mov_rm64_r64)),
            false => (
                vector(register.number(), self.borrowed.vector_bytes),
                moves(self.borrowed.vector_bytes),
            ),
        };
        self.emit(if stores {
            x86!((store), home, register)
        } else {
            x86!((load), register, home)
        });
    }

    /// Emits an instruction whose registers are the program's, but for one `scratch`.
    pub fn with_own_registers(
        &mut self,
        instruction: Result<Instruction, IcedError>,
        scratch: Option<Register>,
    ) {
        let instruction = instruction.expect("the operands fit the instruction");
        let mut swapped: Vec<(Register, bool)> = Vec::new();
        for used in self.factory.info(&instruction).used_registers() {
            let (register, writes) = (
                used.register().full_register(),
                !matches!(used.access(), OpAccess::Read | OpAccess::CondRead),
            );
            if let Some(known) = swapped.iter_mut().find(|(own, _)| *own == register) {
                known.1 |= writes;
            } else if self.borrowed.home(register).is_some()
                && scratch.map(Register::full_register) != Some(register)
            {
                swapped.push((register, writes));
            }
        }
        let random = self.borrowed.random;
        for &(register, _) in &swapped {
            if register == random {
                self.emit(x86!(Mov_rm64_r64, self.slot(frame::PARKED), random));
            } else if register == self.borrowed.index {
                self.coins = 0;
            }
            self.move_home(register, false);
        }
        self.emit(Ok(instruction));
        for (register, writes) in swapped {
            if writes {
                self.move_home(register, true);
            }
            if register == random {
                self.emit(x86!(Mov_r64_rm64, random, self.slot(frame::PARKED)));
            }
        }
    }

    /// Emits one of the program's instructions.
    pub fn original(&mut self, mut instruction: Instruction) {
        if instruction.memory_base() == Register::RSP {
            instruction.set_memory_displacement64(
                instruction
                    .memory_displacement64()
                    .wrapping_add(FRAME_BYTES.into()),
            );
            instruction.set_memory_displ_size(1);
        }
        self.with_own_registers(Ok(instruction), None);
    }

    /// Where an operand of one of the program's instructions now is.
    pub fn locate(&self, instruction: &Instruction, position: u32) -> Location {
        if instruction.op_kind(position) == OpKind::Register {
            let register = instruction.op_register(position);
            return self
                .borrowed
                .home(register)
                .map_or(Location::Register(register), |home| self.in_frame(home));
        }
        let (base, displacement) = (
            instruction.memory_base(),
            instruction.memory_displacement64() as i64,
        );
        let (displacement, size) = match base {
            Register::RSP => (displacement + i64::from(FRAME_BYTES), 1),
            // A displacement of one byte is scaled differently in each instruction.
            _ => (displacement, instruction.memory_displ_size()),
        };
        let (index, scale) = (instruction.memory_index(), instruction.memory_index_scale());
        Location::Memory(MemoryOperand::new(
            base,
            index,
            scale,
            displacement,
            size,
            false,
            instruction.segment_prefix(),
        ))
    }

    /// Puts so many bytes in a scratch register.
    pub fn load(&mut self, scratch: Register, from: Location, bytes: u32) {
        match from {
            Location::Register(own) if own.is_gpr() => {
                self.emit(x86!((moves(own.size() as u32).0), scratch, own))
            }
            Location::Register(own) => self.emit(x86!(
                (moves(bytes.max(16)).0),
                scratch,
                vector(own.number(), bytes)
            )),
            Location::Memory(memory) => {
                self.with_own_registers(x86!((moves(bytes).0), scratch, memory), Some(scratch))
            }
        }
    }

    pub fn store(&mut self, slot: u32, register: Register, bytes: u32) {
        self.emit(x86!(
            (moves(bytes).1),
            self.slot(slot),
            vector(register.number(), bytes)
        ));
    }

    /// A vector register that has a value: its own, or else the scratch register at a position.
    pub fn in_register(&mut self, location: Location, position: usize, bytes: u32) -> Register {
        match location {
            Location::Register(own) if !own.is_gpr() => vector(own.number(), bytes),
            _ => {
                let scratch = self.scratch(position, bytes);
                self.load(scratch, location, bytes);
                scratch
            }
        }
    }

    /// Steps the generator, a linear feedback shift register, by 32 bits, and takes new coins.
    pub fn toss(&mut self) {
        let Borrowed { random, index, .. } = self.borrowed;
        self.emit(x86!(
            Crc32_r32_rm32,
            random.full_register32(),
            absolute(runtime::ZERO)
        ));
        self.emit(x86!(
            Movzx_r32_rm8,
            index.full_register32(),
            low_byte(random)
        ));
        self.coins = 8;
    }

    /// Takes so many coins, and gives the position of the first.
    pub fn take_coins(&mut self, count: u32) -> u32 {
        if self.coins < count {
            self.toss();
        }
        self.coins -= count;
        self.coins
    }

    pub fn coins_at(&self, table: Coins, position: u32) -> MemoryOperand {
        let address = table.address() + position * table.bytes();
        MemoryOperand::with_index_scale_displ_size(
            self.borrowed.index,
            table.bytes(),
            address.into(),
            8,
        )
    }
}
