//! What every process of a run is given: a few routines and tables at a fixed, low address, and a
//! slice of the journal for each thread, which the segment register `gs` points to.

use fpverify_cfa::{Format, Id};
use fpverify_interpreter::stochastic::{Calculator, Key, Numbers};
use std::ops::Range;
use std::sync::LazyLock;

/// Below where any linker puts a program, and low enough for addresses of 32 bits.
pub(crate) const ADDRESSES: Range<u64> = CODE as u64..(CALL_STUBS + 8 * CALL_SLOTS) as u64;
const CODE: u32 = 0x10_0000;
const ROUTINE_BYTES: u32 = 0x200;
/// For each function of libm, 16 bytes of code that pass its number to [`Routine::Dispatch`].
pub(crate) const THUNKS: u32 = CODE + 0x1000;
pub(crate) const MAX_THUNKS: usize = 1024;
pub(crate) const DATA: u32 = THUNKS + 16 * MAX_THUNKS as u32;
/// The address of each routine.
const POINTERS: u32 = DATA;
pub(super) const ZERO: u32 = DATA + 0x40;
/// The address of the journal.
const JOURNAL: u32 = DATA + 0x60;
/// The seconds and nanoseconds to add to the real time.
const TIME_SHIFT: u32 = DATA + 0x70;
/// Whether every operation is still logged.
pub(super) const LOGS_ALL: u32 = DATA + 0x80;
/// For `float` and `double`: the bits, one of which is set in a normal number once its exponent is
/// raised by one. They are zero while every operation is logged, and then come from the next two.
pub(super) const ORDINARY: u32 = DATA + 0xc0;
const KEYS: u32 = DATA + 0x140;
const COINS: u32 = DATA + 0x400;
const COIN_TABLE_BYTES: u32 = 0x880;
/// The constants of templates, 32 bytes each.
pub(crate) const CONSTANTS: u32 = DATA + 0x3000;
/// A hash table, from a function of libm and a return address to the code for that call.
pub(crate) const CALL_KEYS: u32 = CONSTANTS + 0x8000;
pub(crate) const CALL_STUBS: u32 = CALL_KEYS + 8 * CALL_SLOTS;
pub(crate) const CALL_SLOTS: u32 = 1 << 15;

/// The parts of a thread's slice of the journal.
pub(crate) mod slice {
    /// The state of its random generator.
    pub const RANDOM: u32 = 0;
    /// Whether switched code perturbs at present.
    pub const ACTIVE: u32 = 4;
    /// Set when switched code runs without perturbing.
    pub const TOUCHED: u32 = 5;
    /// A hash table of the chains of calls that it has been in. An entry has a site, whether the
    /// chain is perturbed, a stack pointer, and then pairs of a stack address and its content.
    pub const STACKS: u32 = 0x1000;
    pub const STACK_BYTES: u32 = 0x400;
    pub const STACK_SLOTS: u32 = 0x800;
    /// Four words for each site. An operation has its count and the events that it has had, and a
    /// decision has the sum, the number and the order of its history.
    pub const CELLS: u32 = STACKS + STACK_BYTES * STACK_SLOTS;
    pub const BYTES: u32 = 16 << 20;
    pub const MAX_SITES: usize = ((BYTES - CELLS) / 32) as usize;
}

/// The start of the journal has the number of records, how many of them are to be of all
/// operations, and how many there is room for. A record has a site and a lane, three operands and a result.
pub(crate) const RECORDS: u64 = 64;
pub(crate) const RECORD_WORDS: u64 = 5;

/// Where routines find their arguments, above the stack pointer of their caller.
pub(crate) mod arguments {
    pub const SITE: u32 = 0;
    /// Four bytes: the lanes, the bytes of a lane of an operand and of the result, and a form's number.
    pub const SHAPE: u32 = 4;
    /// The program's `rbp`, for [`super::Routine::Stack`].
    pub const FRAME_POINTER: u32 = 56;
    /// Three operands, of 32 bytes each.
    pub const OPERANDS: u32 = 64;
    pub const RESULT: u32 = OPERANDS + 96;
    /// From there to the program's own stack pointer. It includes the 128 bytes that a function may use below that.
    pub const FRAME_BYTES: u32 = 1672;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Routine {
    /// Makes a system call for the tracer.
    SystemCall,
    /// Has the tracer compute an operation.
    Software,
    /// Logs each lane of an operation that is wanted, or that has a new kind of unusual result.
    Observe,
    /// Goes on to the code for the call of libm's function `r11`. If there is none, it stops for the
    /// tracer with the key in `r10` and a free slot in `rax`.
    Dispatch,
    /// Makes the thread active or not by its chain of calls. If that is new, it stops for the tracer
    /// with a free entry in `rsi` and its caller's stack pointer in `rdx`.
    Stack,
    /// Stands for C's `time`.
    Time,
}

impl Routine {
    const ALL: [Self; 6] = [
        Self::SystemCall,
        Self::Software,
        Self::Observe,
        Self::Dispatch,
        Self::Stack,
        Self::Time,
    ];

    pub fn address(self) -> u64 {
        (CODE + ROUTINE_BYTES * self as u32).into()
    }

    pub fn at(address: u64) -> Option<Self> {
        Self::ALL
            .get((address.checked_sub(CODE.into())? / u64::from(ROUTINE_BYTES)) as usize)
            .copied()
    }

    pub(super) fn pointer(self) -> u32 {
        POINTERS + 8 * self as u32
    }
}

std::arch::global_asm!(
    include_str!("runtime.s"),
    routine_bytes = const ROUTINE_BYTES,
    site = const arguments::SITE,
    shape = const arguments::SHAPE,
    operands = const arguments::OPERANDS,
    journal = const JOURNAL,
    records = const RECORDS,
    logs_all = const LOGS_ALL,
    ordinary = const ORDINARY,
    time_shift = const TIME_SHIFT,
    call_keys = const CALL_KEYS,
    call_stubs = const CALL_STUBS,
    call_slots = const CALL_SLOTS,
    cells = const slice::CELLS,
    active = const slice::ACTIVE,
    stacks = const slice::STACKS,
    stack_bytes = const slice::STACK_BYTES,
    stack_slots = const slice::STACK_SLOTS,
);

pub(crate) fn routines() -> &'static [u8] {
    unsafe extern "C" {
        safe static fpverify_routines: [u8; ROUTINE_BYTES as usize * Routine::ALL.len()];
    }
    &fpverify_routines
}

/// The first so many thunks: `mov r11d, number` and `jmp dispatch`.
pub(crate) fn thunks(count: usize) -> Vec<u8> {
    let thunk = |number: u32| {
        let distance = (Routine::Dispatch.address() as u32).wrapping_sub(THUNKS + 16 * number + 11);
        [
            &[0x41, 0xbb][..],
            &number.to_le_bytes(),
            &[0xe9],
            &distance.to_le_bytes(),
            &[0xcc; 5],
        ]
        .concat()
    };
    (0..count as u32).flat_map(thunk).collect()
}

/// The offset in a slice of a site's four words.
pub(crate) fn cell(site: impl Id) -> u32 {
    slice::CELLS + 32 * site.index() as u32
}

pub(super) fn key(format: Format, key: Key) -> u32 {
    KEYS + 32 * (2 * key.0 as u32 + format.width() / 64)
}

/// A table with an entry for each bit of a de Bruijn sequence. Any eight bits occur in it once, so
/// a random byte as an index gives eight fair and independent coins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Coins {
    /// Masks of this many bytes.
    Masks(u32),
    /// Just their sign bits.
    Signs(u32),
    /// Control words of the x87 unit, which round upward or downward.
    Controls,
}

impl Coins {
    const ALL: [Self; 5] = [
        Self::Masks(4),
        Self::Masks(8),
        Self::Signs(4),
        Self::Signs(8),
        Self::Controls,
    ];

    pub fn address(self) -> u32 {
        COINS + COIN_TABLE_BYTES * Self::ALL.iter().take_while(|&&own| own != self).count() as u32
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::Masks(bytes) | Self::Signs(bytes) => bytes,
            Self::Controls => 2,
        }
    }

    fn entry(self, coin: bool) -> u64 {
        match self {
            Self::Masks(_) => u64::from(coin).wrapping_neg(),
            Self::Signs(bytes) => u64::from(coin) << (8 * bytes - 1),
            Self::Controls => [0x0b7f, 0x077f][usize::from(coin)],
        }
    }
}

/// Martin's greedy construction: append a one, unless that repeats a byte.
fn de_bruijn_sequence() -> Vec<bool> {
    let (mut seen, mut window) = ([false; 256], 0u8);
    seen[0] = true;
    let mut bits = vec![false; 8];
    while bits.len() < 256 {
        window = window << 1 | u8::from(!seen[usize::from(window << 1 | 1)]);
        seen[usize::from(window)] = true;
        bits.push(window & 1 == 1);
    }
    bits
}

/// The bytes from [`DATA`] on that are the same in all runs.
static TABLES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut data = vec![0; (CONSTANTS - DATA) as usize];
    for routine in Routine::ALL {
        fill(&mut data, routine.pointer(), 8, [routine.address()]);
    }
    fill(&mut data, LOGS_ALL, 1, [1]);
    fill(&mut data, ORDINARY + 64, 4, [0x7f00_0000; 8]);
    fill(&mut data, ORDINARY + 96, 8, [0x7fe0 << 48; 4]);
    for coins in Coins::ALL {
        let bits = de_bruijn_sequence().into_iter().cycle().take(256 + 16);
        fill(
            &mut data,
            coins.address(),
            coins.bytes(),
            bits.map(|coin| coins.entry(coin)),
        );
    }
    data
});

fn fill(data: &mut [u8], address: u32, bytes: u32, values: impl IntoIterator<Item = u64>) {
    let places = data[(address - DATA) as usize..].chunks_mut(bytes as usize);
    for (place, value) in places.zip(values) {
        place.copy_from_slice(&value.to_le_bytes()[..bytes as usize]);
    }
}

/// The bytes from [`DATA`] on, for a process that has the journal at this address.
pub(crate) fn data(numbers: &mut Numbers, journal: u64, time_shift: [u64; 2]) -> Vec<u8> {
    let mut data = TABLES.clone();
    fill(&mut data, JOURNAL, 8, [journal]);
    fill(&mut data, TIME_SHIFT, 8, time_shift);
    for format in [Format::BINARY32, Format::BINARY64] {
        for own in (0..Key::COUNT).map(Key) {
            let lanes = std::iter::repeat_n(
                numbers.key(format, own).bits() as u64,
                256 / format.width() as usize,
            );
            fill(&mut data, key(format, own), format.width() / 8, lanes);
        }
    }
    data
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_once_among_the_coins() {
        let bits = de_bruijn_sequence().repeat(2);
        let windows: std::collections::BTreeSet<_> = bits.windows(8).take(256).collect();
        assert_eq!((bits.len(), windows.len()), (512, 256));
    }
}
