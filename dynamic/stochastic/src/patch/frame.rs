//! The part of the stack that a copy has for itself, and the registers that it borrows.

pub(super) use super::runtime::arguments::{FRAME_BYTES, OPERANDS, RESULT, SHAPE, SITE};
use iced_x86::Register;

/// The program's MXCSR, and the one that templates run under.
pub(super) const OWN_MODE: u32 = 8;
pub(super) const WORKING_MODE: u32 = 12;
pub(super) const FLAGS: u32 = 16;
/// The generator's state, while its register has the program's value.
pub(super) const PARKED: u32 = 24;
/// The program's values of the two general registers.
pub(super) const GENERAL_HOMES: u32 = 32;
pub(super) const SPARE: u32 = 48;
/// The operand that a watched instruction overwrites.
pub(super) const OVERWRITTEN: u32 = 192;
/// Four vectors of 64 bytes, through which operands pass that templates cannot reach.
pub(super) const STAGE: u32 = 256;
/// The program's values of the vector registers, of 64 bytes each.
pub(super) const VECTOR_HOMES: u32 = 512;

/// The registers that a copy takes from the program.
#[derive(Clone)]
pub(super) struct Borrowed {
    /// It has the state of the random generator.
    pub random: Register,
    /// It has a random byte, which chooses coins, or else something of short use.
    pub index: Register,
    /// The numbers of the scratch registers.
    pub vectors: Vec<usize>,
    /// How many bytes of each the program may be using. With none, it needs no register kept.
    pub vector_bytes: u32,
}

/// The vector register with a number that is just wide enough for so many bytes.
pub(super) fn vector(number: usize, bytes: u32) -> Register {
    let first = match bytes {
        ..=16 => Register::XMM0,
        17..=32 => Register::YMM0,
        _ => Register::ZMM0,
    };
    first + number as u32
}

/// The lowest byte of a general register.
pub(super) fn low_byte(register: Register) -> Register {
    match register.number() as u32 {
        number @ ..4 => Register::AL + number,
        number => Register::SPL + (number - 4),
    }
}

impl Borrowed {
    /// Where the program's value of a register is, if that is borrowed.
    pub fn home(&self, register: Register) -> Option<u32> {
        let whole = register.full_register();
        if whole.is_vector_register() {
            let position = self.vectors.iter().position(|&own| own == whole.number())?;
            return Some(VECTOR_HOMES + 64 * position as u32);
        }
        let position = [self.random, self.index]
            .iter()
            .position(|&own| own == whole)?;
        Some(GENERAL_HOMES + 8 * position as u32)
    }
}
