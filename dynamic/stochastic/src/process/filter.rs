//! The seccomp filter, which decides which system calls stop a thread for the tracer.

use crate::error::checked;
use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW,
    SECCOMP_RET_ERRNO, SECCOMP_RET_TRACE, c_long, seccomp_data, sock_filter,
};
use std::io;
use std::mem::offset_of;

const X86_64: u32 = 0xc000_003e;
/// Where the numbers of the x32 calls start.
const X32: u32 = 0x4000_0000;

/// What becomes of the system call with a number. Any other is simply made.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    Stop(c_long),
    /// It stops if its first argument is this descriptor.
    StopOn(c_long, i32),
    /// It stops if its third argument has `PROT_EXEC`.
    StopIfExecutable(c_long),
    /// It is not made, and gives this `errno`, or success if that is zero.
    Refuse(c_long, i32),
}

fn instruction(code: u32, k: u32, [jt, jf]: [u8; 2]) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}

fn program(rules: &[Rule]) -> Vec<sock_filter> {
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, [0, 0]);
    let answer = |action| instruction(BPF_RET, action, [0, 0]);
    let if_call = |number, skip| instruction(BPF_JMP | BPF_JEQ, number as u32, [0, skip]);
    let load_number = load(offset_of!(seccomp_data, nr));
    let stop_if = |number: c_long, argument: usize, test, value: i32| {
        vec![
            if_call(number, 4),
            load(offset_of!(seccomp_data, args) + 8 * argument),
            instruction(BPF_JMP | test, value as u32, [0, 1]),
            answer(SECCOMP_RET_TRACE),
            load_number,
        ]
    };
    let missing = answer(SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        instruction(BPF_JMP | BPF_JEQ, X86_64, [1, 0]),
        missing,
        load_number,
        instruction(BPF_JMP | BPF_JGE, X32, [0, 1]),
        missing,
    ];
    program.extend(rules.iter().flat_map(|&rule| match rule {
        Rule::Stop(number) => vec![if_call(number, 1), answer(SECCOMP_RET_TRACE)],
        Rule::StopOn(number, descriptor) => stop_if(number, 0, BPF_JEQ, descriptor),
        Rule::StopIfExecutable(number) => stop_if(number, 2, BPF_JSET, libc::PROT_EXEC),
        Rule::Refuse(number, code) => {
            vec![if_call(number, 1), answer(SECCOMP_RET_ERRNO | code as u32)]
        }
    }));
    program.push(answer(SECCOMP_RET_ALLOW));
    program
}

/// Puts this process, and all that it starts, under these rules.
pub(super) fn install(rules: &[Rule]) -> io::Result<()> {
    let mut filter = program(rules);
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    // SAFETY: the kernel copies the program.
    unsafe {
        checked(libc::prctl(
            libc::PR_SET_NO_NEW_PRIVS,
            1u64,
            0u64,
            0u64,
            0u64,
        ))?;
        let mode = u64::from(libc::SECCOMP_MODE_FILTER);
        checked(libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program)).map(drop)
    }
}
