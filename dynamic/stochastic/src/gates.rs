//! The ways in and out of compiled code.
//!
//! Compiled code may keep the processor rounding upward, and keeps its random state in `r15`.
//! Neither may leak into the C library or into Rust, so every crossing goes through here.

use crate::abi::{STACK, STACK_BYTES, VECTORS, X87_COUNT, X87_RESULTS};
use std::arch::naked_asm;
use std::sync::atomic::{AtomicU32, AtomicU64};

const NEAREST: u32 = 0x1f80;
/// The SSE control word that rounds upward.
pub(crate) const UPWARD: u32 = 0x5f80;

/// The control word of compiled code, or zero if it shares the library's.
pub(crate) static OWN_CONTROL: AtomicU32 = AtomicU32::new(0);
/// The control word that the library last had.
static LIBRARY_CONTROL: AtomicU32 = AtomicU32::new(NEAREST);
/// Where each entry into compiled code gets a new random state.
pub(crate) static ENTRY_SEED: AtomicU64 = AtomicU64::new(0);
/// The address of a table with, for each function, the code that calls it on a frame.
pub(crate) static ADAPTERS: AtomicU64 = AtomicU64::new(0);

/// Calls a C function on the arguments in a frame, and leaves its results there.
///
/// # Safety
/// The frame must be laid out for the type of `target`.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_out(frame: *mut u8, target: u64) {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rbx",
        "push rbx",
        "mov rbx, rdi",
        "mov r11, rsi",
        "mov rcx, [rbx + {stack_bytes}]",
        "jrcxz 3f",
        "2: push qword ptr [rbx + rcx + {stack} - 8]",
        "sub rcx, 8",
        "jnz 2b",
        "3: cmp dword ptr [rip + {own}], 0",
        "je 4f",
        "ldmxcsr [rip + {library}]",
        "4: mov rdi, [rbx]",
        "mov rsi, [rbx + 8]",
        "mov rdx, [rbx + 16]",
        "mov rcx, [rbx + 24]",
        "mov r8, [rbx + 32]",
        "mov r9, [rbx + 40]",
        ".irp n,0,1,2,3,4,5,6,7",
        "movups xmm\\n, [rbx + {vectors} + 16 * \\n]",
        ".endr",
        "mov eax, 8",
        "call r11",
        "mov [rbx], rax",
        "mov [rbx + 8], rdx",
        "movups [rbx + {vectors}], xmm0",
        "movups [rbx + {vectors} + 16], xmm1",
        "cmp qword ptr [rbx + {x87_count}], 1",
        "jb 5f",
        "fstp tbyte ptr [rbx + {x87}]",
        "je 5f",
        "fstp tbyte ptr [rbx + {x87} + 16]",
        "5: cmp dword ptr [rip + {own}], 0",
        "je 6f",
        "stmxcsr [rip + {library}]",
        "ldmxcsr [rip + {own}]",
        "6: mov rbx, [rbp - 8]",
        "leave",
        "ret",
        stack_bytes = const STACK_BYTES,
        stack = const STACK,
        vectors = const VECTORS,
        x87_count = const X87_COUNT,
        x87 = const X87_RESULTS,
        own = sym OWN_CONTROL,
        library = sym LIBRARY_CONTROL,
    )
}

/// As [`call_out`], but returns with the caller's control word.
///
/// # Safety
/// As for [`call_out`].
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_from_rust(frame: *mut u8, target: u64) {
    naked_asm!(
        "push rax",
        "stmxcsr [rsp]",
        "call {call_out}",
        "ldmxcsr [rsp]",
        "pop rax",
        "ret",
        call_out = sym call_out,
    )
}

/// Where C arrives when it calls a compiled function, whose index is in `r10`.
///
/// # Safety
/// Only the stubs of an image may jump here.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_in() {
    naked_asm!(
        "sub rsp, {stack} - 8",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n,0,1,2,3,4,5,6,7",
        "movups [rsp + {vectors} + 16 * \\n], xmm\\n",
        ".endr",
        "mov [rsp + {saved}], r15",
        "mov rax, 0x9e3779b97f4a7c15",
        "mov r15, [rip + {seed}]",
        "add r15, rax",
        "mov [rip + {seed}], r15",
        ".rept 2",
        "mov rcx, r15",
        "shr rcx, 31",
        "xor r15, rcx",
        "imul r15, rax",
        ".endr",
        "or r15, 1",
        "cmp dword ptr [rip + {own}], 0",
        "je 2f",
        "stmxcsr [rsp + {saved} + 8]",
        "ldmxcsr [rip + {own}]",
        "2: mov rdi, rsp",
        "mov rax, [rip + {adapters}]",
        "call [rax + 8 * r10]",
        "cmp dword ptr [rip + {own}], 0",
        "je 3f",
        "ldmxcsr [rsp + {saved} + 8]",
        "3: cmp qword ptr [rsp + {x87_count}], 1",
        "jb 5f",
        "je 4f",
        "fld tbyte ptr [rsp + {x87} + 16]",
        "4: fld tbyte ptr [rsp + {x87}]",
        "5: mov rax, [rsp]",
        "mov rdx, [rsp + 8]",
        "movups xmm0, [rsp + {vectors}]",
        "movups xmm1, [rsp + {vectors} + 16]",
        "mov r15, [rsp + {saved}]",
        "add rsp, {stack} - 8",
        "ret",
        stack = const STACK,
        vectors = const VECTORS,
        saved = const VECTORS + 8 * 16,
        x87_count = const X87_COUNT,
        x87 = const X87_RESULTS,
        own = sym OWN_CONTROL,
        seed = sym ENTRY_SEED,
        adapters = sym ADAPTERS,
    )
}

/// Rust code that compiled code calls. Its arguments are replaced by its result.
pub(crate) type Service = Box<dyn Fn(&mut [u128; 4]) + Send + Sync>;

/// Calls a service. Every register is preserved, so a rare call costs the code around it nothing.
///
/// # Safety
/// Both pointers must be valid.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_service(service: *const Service, words: *mut [u128; 4]) {
    extern "C" fn serve(service: &Service, words: &mut [u128; 4]) {
        service(words);
    }
    naked_asm!(
        ".irp register,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11",
        "push \\register",
        ".endr",
        "sub rsp, 272",
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "movups [rsp + 16 * \\n], xmm\\n",
        ".endr",
        "stmxcsr [rsp + 256]",
        "mov dword ptr [rsp + 260], {nearest}",
        "ldmxcsr [rsp + 260]",
        "call {serve}",
        "ldmxcsr [rsp + 256]",
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "movups xmm\\n, [rsp + 16 * \\n]",
        ".endr",
        "add rsp, 272",
        ".irp register,r11,r10,r9,r8,rdi,rsi,rdx,rcx,rax",
        "pop \\register",
        ".endr",
        "ret",
        nearest = const NEAREST,
        serve = sym serve,
    )
}

/// A number as the nearest `double`, and what that lacks.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Pair(pub f64, pub f64);

/// The type of [`call_extended`].
pub(crate) type Extended = unsafe extern "C" fn(f64, f64, u64) -> Pair;

/// Calls a `long double` function on doubles.
///
/// # Safety
/// `function` must be the address of such a function, of one argument or two.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_extended(x: f64, y: f64, function: u64) -> Pair {
    naked_asm!(
        "sub rsp, 56",
        "movsd [rsp + 32], xmm0",
        "movsd [rsp + 40], xmm1",
        "fld qword ptr [rsp + 32]",
        "fstp tbyte ptr [rsp]",
        "fld qword ptr [rsp + 40]",
        "fstp tbyte ptr [rsp + 16]",
        "call rdi",
        "fst qword ptr [rsp]",
        "fsub qword ptr [rsp]",
        "fstp qword ptr [rsp + 8]",
        "movsd xmm0, [rsp]",
        "movsd xmm1, [rsp + 8]",
        "add rsp, 56",
        "ret",
    )
}

/// The bytes of a stub.
pub(crate) const STUB_BYTES: u64 = 16;

/// Machine code that gives each of `count` functions a C entry point, one every [`STUB_BYTES`].
pub(crate) fn stubs(count: usize) -> Vec<u8> {
    const MOV_R10D: [u8; 2] = [0x41, 0xba];
    const JMP_INDIRECT: [u8; 2] = [0xff, 0x25];
    const TRAP: u8 = 0xcc;
    let end = count * STUB_BYTES as usize;
    let mut code = Vec::new();
    for index in 0..count as u32 {
        code.extend(MOV_R10D.into_iter().chain(index.to_le_bytes()));
        let distance = (end - code.len() - 6) as u32;
        code.extend(JMP_INDIRECT.into_iter().chain(distance.to_le_bytes()));
        code.extend([TRAP; 4]);
    }
    code.extend((call_in as *const () as u64).to_le_bytes());
    code
}
