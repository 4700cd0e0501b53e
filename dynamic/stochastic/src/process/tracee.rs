//! One stopped thread of a run, as `ptrace` shows it.

use crate::error::checked;
use libc::{c_long, c_uint, user_fpregs_struct, user_regs_struct};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

/// The signal of a stop at the entry or the exit of a system call.
pub(super) const SYSTEM_CALL: i32 = libc::SIGTRAP | 0x80;
/// The length of the `syscall` instruction.
pub(crate) const SYSCALL_BYTES: u64 = 2;

/// A thread has stopped or ended.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub id: i32,
    /// As `wait` gives it.
    pub status: i32,
    /// The processor time so far of its process, and of the children that it has waited for.
    pub cpu: Duration,
}

/// The changes of the threads that this thread traces.
#[derive(Default)]
pub(super) struct Changes {
    /// Those that came while another was waited for.
    backlog: RefCell<VecDeque<Change>>,
}

impl Changes {
    fn wait() -> Option<Change> {
        let (mut status, flags) = (0, libc::__WALL | libc::__WNOTHREAD);
        // SAFETY: zeros are a valid `rusage`.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        // SAFETY: both pointers are to live values.
        let id = match checked(unsafe { libc::wait4(-1, &mut status, flags, &mut usage) }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Self::wait(),
            waited => waited.ok()?,
        };
        let time = |own: libc::timeval| Duration::new(own.tv_sec as u64, 1000 * own.tv_usec as u32);
        let cpu = time(usage.ru_utime) + time(usage.ru_stime);
        Some(Change { id, status, cpu })
    }

    /// The next change, or none once no thread is left.
    pub fn next(&self) -> Option<Change> {
        self.backlog.borrow_mut().pop_front().or_else(Self::wait)
    }

    /// The status of one thread's next stop. If it ends instead, that is left for [`Self::next`].
    pub fn stop_of(&self, id: i32) -> io::Result<i32> {
        let mut backlog = self.backlog.borrow_mut();
        let gone = || io::Error::from_raw_os_error(libc::ESRCH);
        loop {
            match backlog.iter().position(|change| change.id == id) {
                Some(at) if !libc::WIFSTOPPED(backlog[at].status) => return Err(gone()),
                Some(at) => return Ok(backlog.remove(at).ok_or_else(gone)?.status),
                None => backlog.push_back(Self::wait().ok_or_else(gone)?),
            }
        }
    }
}

/// A traced thread. It can be killed at any time, and then everything fails with `ESRCH`.
#[derive(Clone, Copy)]
pub(crate) struct Tracee<'c> {
    pub id: i32,
    pub(super) changes: &'c Changes,
}

/// The registers that hold the arguments of a system call.
pub(crate) fn arguments(registers: &mut user_regs_struct) -> [&mut u64; 6] {
    let user_regs_struct {
        rdi,
        rsi,
        rdx,
        r10,
        r8,
        r9,
        ..
    } = registers;
    [rdi, rsi, rdx, r10, r8, r9]
}

impl Tracee<'_> {
    /// Makes a request whose data is a number.
    pub(super) fn request(self, request: c_uint, data: i32) -> io::Result<()> {
        // SAFETY: no such request touches this process's memory.
        checked(unsafe { libc::ptrace(request, self.id, 0u64, c_long::from(data)) }).map(drop)
    }

    /// # Safety
    /// The request must read or write one `T`, for which any bits must be valid.
    unsafe fn exchange<T>(self, request: c_uint, data: &mut T) -> io::Result<()> {
        // SAFETY: the caller's promise. The requests that need the size take it as their address.
        let result = unsafe { libc::ptrace(request, self.id, size_of::<T>(), &raw mut *data) };
        checked(result).map(drop)
    }

    pub fn registers(self) -> io::Result<user_regs_struct> {
        // SAFETY: the registers are plain numbers.
        unsafe {
            let mut registers = std::mem::zeroed();
            self.exchange(libc::PTRACE_GETREGS, &mut registers)?;
            Ok(registers)
        }
    }

    pub fn set_registers(self, mut registers: user_regs_struct) -> io::Result<()> {
        // SAFETY: this is the request's type.
        unsafe { self.exchange(libc::PTRACE_SETREGS, &mut registers) }
    }

    pub fn float_registers(self) -> io::Result<user_fpregs_struct> {
        // SAFETY: the registers are plain numbers.
        unsafe {
            let mut registers = std::mem::zeroed();
            self.exchange(libc::PTRACE_GETFPREGS, &mut registers)?;
            Ok(registers)
        }
    }

    pub fn set_float_registers(self, mut registers: user_fpregs_struct) -> io::Result<()> {
        // SAFETY: this is the request's type.
        unsafe { self.exchange(libc::PTRACE_SETFPREGS, &mut registers) }
    }

    /// Blocks these signals and no others, and tells which were.
    fn swap_blocked(self, mut signals: u64) -> io::Result<u64> {
        let mut before = 0u64;
        // SAFETY: this is the type of both requests.
        unsafe {
            self.exchange(libc::PTRACE_GETSIGMASK, &mut before)?;
            self.exchange(libc::PTRACE_SETSIGMASK, &mut signals)?;
        }
        Ok(before)
    }

    /// Lets it run to the next entry or exit of a system call.
    pub(super) fn run_to_call(self) -> io::Result<()> {
        loop {
            self.request(libc::PTRACE_SYSCALL, 0)?;
            match libc::WSTOPSIG(self.changes.stop_of(self.id)?) {
                SYSTEM_CALL => return Ok(()),
                libc::SIGSEGV | libc::SIGILL | libc::SIGBUS => return Err(fault()),
                _ => {}
            }
        }
    }

    /// Has it make a system call, by the `syscall` instruction at `gate`, and leaves it as it was.
    /// It must have stopped at the exit of another.
    pub fn system_call(self, gate: u64, number: c_long, values: [u64; 6]) -> io::Result<u64> {
        let (saved, blocked) = (self.registers()?, self.swap_blocked(u64::MAX)?);
        let mut registers = user_regs_struct {
            rip: gate,
            rax: number as u64,
            orig_rax: u64::MAX,
            ..saved
        };
        for (register, value) in arguments(&mut registers).into_iter().zip(values) {
            *register = value;
        }
        self.set_registers(registers)?;
        self.run_to_call()?;
        self.run_to_call()?;
        let result = self.registers()?.rax;
        self.set_registers(saved)?;
        self.swap_blocked(blocked)?;
        match result as i64 {
            code @ -4095..0 => Err(io::Error::from_raw_os_error(-code as i32)),
            _ => Ok(result),
        }
    }

    /// Changes its memory, even where that is read-only. Other processes and files stay as they are.
    pub fn patch(self, changes: &[(u64, &[u8])]) -> io::Result<()> {
        let memory = std::fs::File::options()
            .write(true)
            .open(self.entry("mem"))?;
        changes
            .iter()
            .try_for_each(|&(address, bytes)| memory.write_all_at(bytes, address))
    }

    /// Whether an address shows a file.
    pub fn maps_file_at(self, address: u64) -> bool {
        let has = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            let [start, end] = [start, end].map(|hex| u64::from_str_radix(hex, 16).ok());
            Some((start?..end?).contains(&address) && line.contains('/'))
        };
        let maps = std::fs::read(self.entry("maps")).unwrap_or_default();
        String::from_utf8_lossy(&maps)
            .lines()
            .any(|line| has(line) == Some(true))
    }

    /// The thread that the event of this stop is about.
    pub(super) fn event_subject(self) -> io::Result<i32> {
        let mut id = 0u64;
        // SAFETY: this is the request's type.
        unsafe { self.exchange(libc::PTRACE_GETEVENTMSG, &mut id) }?;
        Ok(id as i32)
    }

    /// A path under the thread's folder in `/proc`.
    pub fn entry(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.id).into()
    }

    /// How many bytes were copied: fewer than asked for if the rest is not mapped.
    fn copy(self, call: c_long, local: *const u8, remote: u64, bytes: usize) -> io::Result<usize> {
        let [local, remote] = [local as u64, remote].map(|start| libc::iovec {
            iov_base: start as *mut _,
            iov_len: bytes,
        });
        let (id, one) = (c_long::from(self.id), 1u64);
        // SAFETY: both callers pass a buffer of that length, and the kernel checks the other range.
        let copied = unsafe { libc::syscall(call, id, &local, one, &remote, one, 0u64) };
        Ok(checked(copied)? as usize)
    }

    /// Up to this many bytes of its memory.
    pub fn read(self, address: u64, bytes: usize) -> io::Result<Vec<u8>> {
        let mut buffer = vec![0; bytes];
        let length = self.copy(
            libc::SYS_process_vm_readv,
            buffer.as_mut_ptr(),
            address,
            bytes,
        )?;
        buffer.truncate(length);
        Ok(buffer)
    }

    pub fn read_word(self, address: u64) -> io::Result<u64> {
        let bytes = self.read(address, 8)?.try_into();
        Ok(u64::from_le_bytes(bytes.map_err(|_| fault())?))
    }

    /// A C string of its memory, which is no longer than a path can be.
    pub fn read_text(self, address: u64) -> io::Result<PathBuf> {
        let bytes = self.read(address, libc::PATH_MAX as usize)?;
        let end = bytes.iter().position(|&byte| byte == 0);
        let end = end.ok_or(io::Error::from_raw_os_error(libc::ENAMETOOLONG))?;
        Ok(OsStr::from_bytes(&bytes[..end]).into())
    }

    /// Changes memory that the thread itself could change.
    pub fn write(self, address: u64, bytes: &[u8]) -> io::Result<()> {
        let call = libc::SYS_process_vm_writev;
        let length = self.copy(call, bytes.as_ptr(), address, bytes.len())?;
        (length == bytes.len()).then_some(()).ok_or_else(fault)
    }
}

fn fault() -> io::Error {
    io::Error::from_raw_os_error(libc::EFAULT)
}
