//! The seccomp filter, and how its listener gets from the child to the parent.

use super::calls::{IGNORED, MISSING, ON_INPUT, REDIRECTED};
use crate::error::checked;
use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW,
    SECCOMP_RET_ERRNO, SECCOMP_RET_USER_NOTIF, seccomp_data, sock_filter,
};
use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

const X86_64: u32 = 0xc000_003e;
/// Where the numbers of the x32 calls start.
const X32: u32 = 0x4000_0000;

fn instruction(code: u32, k: u32, [jt, jf]: [u8; 2]) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}

fn program() -> Vec<sock_filter> {
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, [0, 0]);
    let answer = |action| instruction(BPF_RET, action, [0, 0]);
    let if_equal = |value, skips| instruction(BPF_JMP | BPF_JEQ, value, skips);
    let on_call = |action| move |number| [if_equal(number as u32, [0, 1]), answer(action)];
    let missing = SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        if_equal(X86_64, [1, 0]),
        answer(missing),
        load(offset_of!(seccomp_data, nr)),
        instruction(BPF_JMP | BPF_JGE, X32, [0, 1]),
        answer(missing),
    ];
    let redirected = REDIRECTED.map(|(number, ..)| number);
    program.extend(redirected.map(on_call(SECCOMP_RET_USER_NOTIF)).concat());
    program.extend(IGNORED.map(on_call(SECCOMP_RET_ERRNO)).concat());
    program.extend(MISSING.map(on_call(missing)).concat());
    program.extend([
        load(offset_of!(seccomp_data, args)),
        if_equal(libc::STDIN_FILENO as u32, [1, 0]),
        answer(SECCOMP_RET_ALLOW),
        load(offset_of!(seccomp_data, nr)),
    ]);
    program.extend(ON_INPUT.map(on_call(SECCOMP_RET_USER_NOTIF)).concat());
    program.push(answer(SECCOMP_RET_ALLOW));
    program
}

/// A message's control data, with room for one descriptor.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptor: RawFd,
}

/// Sends or receives a descriptor along with an error number. Either may be absent.
fn exchange(
    descriptor: RawFd,
    mut error: i32,
    transfer: impl FnOnce(&mut libc::msghdr) -> isize,
) -> io::Result<RawFd> {
    let mut rights = Rights {
        header: libc::cmsghdr {
            cmsg_len: offset_of!(Rights, descriptor) + size_of::<RawFd>(),
            cmsg_level: libc::SOL_SOCKET,
            cmsg_type: libc::SCM_RIGHTS,
        },
        descriptor,
    };
    let mut data = libc::iovec {
        iov_base: (&raw mut error).cast(),
        iov_len: size_of::<i32>(),
    };
    // SAFETY: zeros are a valid header.
    let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
    (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
    if error == 0 {
        message.msg_control = (&raw mut rights).cast();
        message.msg_controllen = size_of::<Rights>();
    }
    checked(transfer(&mut message) as i64)?;
    match (error, rights.descriptor) {
        (0, -1) => Err(io::Error::other("the process ended before it was confined")),
        (0, descriptor) => Ok(descriptor),
        _ => Err(io::Error::from_raw_os_error(error)),
    }
}

/// In the child: puts its system calls under the parent at the other end of `socket`.
pub(crate) fn submit(socket: RawFd) -> io::Result<()> {
    let mut filter = program();
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    // A call that the parent has begun to perform must not be interrupted and made again.
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    let mode = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel copies the program.
    let listener = checked(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) });
    let (listener, error) = match listener {
        Ok(listener) => (listener as RawFd, 0),
        Err(error) => (-1, error.raw_os_error().unwrap_or(libc::EINVAL)),
    };
    // SAFETY: the header points to live data.
    exchange(listener, error, |message| unsafe {
        libc::sendmsg(socket, message, 0)
    })?;
    Ok(())
}

/// In the parent: the listener that [`submit`] sends.
pub(super) fn receive(socket: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the header points to live data.
    let receive =
        |message: &mut _| unsafe { libc::recvmsg(socket, message, libc::MSG_CMSG_CLOEXEC) };
    // SAFETY: a descriptor that was received is new.
    exchange(-1, 0, receive).map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) })
}
