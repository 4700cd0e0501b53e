//! Lays instructions out, as code that can be put at any address near its object.

use iced_x86::{
    Code as Op, ConditionCode, Encoder, IcedError, Instruction, MemoryOperand, Register,
};

/// Machine code.
#[derive(Default)]
pub(crate) struct Code {
    bytes: Vec<u8>,
    /// Where it has distances to its object, made as if both were at address zero.
    relocations: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Label(usize);

/// Where a jump or a call goes.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    Label(Label),
    /// To an address of the object.
    Original(u64),
}

pub(super) struct Assembler {
    encoder: Encoder,
    length: usize,
    labels: Vec<usize>,
    jumps: Vec<(usize, Label)>,
    relocations: Vec<usize>,
}

fn add_at(bytes: &mut [u8], offset: usize, amount: u32) {
    let word: &mut [u8; 4] = bytes[offset..]
        .first_chunk_mut()
        .expect("a distance has four bytes");
    *word = u32::from_le_bytes(*word).wrapping_add(amount).to_le_bytes();
}

impl Code {
    pub fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// The bytes to put at `address`, where the object has this bias.
    pub fn placed(&self, address: u64, bias: u64) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &offset in &self.relocations {
            add_at(&mut bytes, offset, bias.wrapping_sub(address) as u32);
        }
        bytes
    }
}

impl From<Label> for Goal {
    fn from(label: Label) -> Self {
        Self::Label(label)
    }
}

/// An address below 2 GiB.
pub(super) fn absolute(address: u32) -> MemoryOperand {
    MemoryOperand::with_displ(address.into(), 8)
}

/// An offset in the thread's slice of the journal.
pub(super) fn in_slice(offset: u32) -> MemoryOperand {
    MemoryOperand {
        segment_prefix: Register::GS,
        ..absolute(offset)
    }
}

pub(super) fn based(base: Register, offset: i64) -> MemoryOperand {
    MemoryOperand::with_base_displ_size(base, offset, 1)
}

/// The codes of `jcc` and of `setcc`.
pub(super) fn codes_of(condition: ConditionCode) -> (Op, Op) {
    use Op::*;
    match condition {
        ConditionCode::o => (Jo_rel32_64, Seto_rm8),
        ConditionCode::no => (Jno_rel32_64, Setno_rm8),
        ConditionCode::b => (Jb_rel32_64, Setb_rm8),
        ConditionCode::ae => (Jae_rel32_64, Setae_rm8),
        ConditionCode::e => (Je_rel32_64, Sete_rm8),
        ConditionCode::ne => (Jne_rel32_64, Setne_rm8),
        ConditionCode::be => (Jbe_rel32_64, Setbe_rm8),
        ConditionCode::a => (Ja_rel32_64, Seta_rm8),
        ConditionCode::s => (Js_rel32_64, Sets_rm8),
        ConditionCode::ns => (Jns_rel32_64, Setns_rm8),
        ConditionCode::p => (Jp_rel32_64, Setp_rm8),
        ConditionCode::np => (Jnp_rel32_64, Setnp_rm8),
        ConditionCode::l => (Jl_rel32_64, Setl_rm8),
        ConditionCode::ge => (Jge_rel32_64, Setge_rm8),
        ConditionCode::le => (Jle_rel32_64, Setle_rm8),
        ConditionCode::g => (Jg_rel32_64, Setg_rm8),
        _ => (Jmp_rel32_64, Seta_rm8),
    }
}

/// Builds an instruction from the name of its code and its operands.
macro_rules! x86 {
    ($code:ident $(, $operand:expr)*) => { x86!((iced_x86::Code::$code) $(, $operand)*) };
    (($code:expr)) => { Ok(iced_x86::Instruction::with($code)) };
    (($code:expr), $a:expr) => { iced_x86::Instruction::with1($code, $a) };
    (($code:expr), $a:expr, $b:expr) => { iced_x86::Instruction::with2($code, $a, $b) };
    (($code:expr), $a:expr, $b:expr, $c:expr) => { iced_x86::Instruction::with3($code, $a, $b, $c) };
}
pub(super) use x86;

impl Assembler {
    pub fn new() -> Self {
        Self {
            encoder: Encoder::new(64),
            length: 0,
            labels: Vec::new(),
            jumps: Vec::new(),
            relocations: Vec::new(),
        }
    }

    pub fn position(&self) -> usize {
        self.length
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(usize::MAX);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.length;
    }

    /// Adds an instruction. An operand that is relative to `rip` is an address of the object.
    #[track_caller]
    pub fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        let instruction = instruction.expect("the operands fit the instruction");
        let length = self.encoder.encode(&instruction, self.length as u64);
        if instruction.is_ip_rel_memory_operand() {
            self.relocations
                .push(self.length + self.encoder.get_constant_offsets().displacement_offset());
        }
        self.length += length.expect("the instruction can be encoded");
    }

    /// Adds a jump or a call whose code has a distance of 32 bits.
    pub fn branch(&mut self, code: Op, goal: impl Into<Goal>) {
        let goal = goal.into();
        let address = if let Goal::Original(address) = goal {
            address
        } else {
            0
        };
        self.emit(Instruction::with_branch(code, address));
        match goal {
            Goal::Label(label) => self.jumps.push((self.length - 4, label)),
            Goal::Original(_) => self.relocations.push(self.length - 4),
        }
    }

    pub fn jump(&mut self, goal: impl Into<Goal>) {
        self.branch(Op::Jmp_rel32_64, goal);
    }

    pub fn call(&mut self, goal: impl Into<Goal>) {
        self.branch(Op::Call_rel32_64, goal);
    }

    pub fn finish(mut self) -> Code {
        let mut bytes = self.encoder.take_buffer();
        for (offset, label) in self.jumps {
            debug_assert!(self.labels[label.0] != usize::MAX, "every label is bound");
            add_at(&mut bytes, offset, self.labels[label.0] as u32);
        }
        Code {
            bytes,
            relocations: self.relocations,
        }
    }
}
