//! Follows every thread of a run, and deals with each of its stops.

use super::calls::{ASKING, IGNORED, MISSING, PathAt, READING, REDIRECTED};
use super::filter::Rule;
use super::guide::Guide;
use super::job::Job;
use super::overlay::Overlay;
use super::redirect::{Answer, Call};
use super::streams::Stopwatch;
use super::tracee::{Change, Changes, SYSCALL_BYTES, SYSTEM_CALL, Tracee, arguments};
use crate::error::Error;
use libc::{PTRACE_CONT, PTRACE_SYSCALL, c_long, user_regs_struct};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The bytes below the stack pointer that a function may use.
const RED_ZONE: u64 = 128;

/// What to do when a thread's system call returns.
enum AtExit {
    /// Give the argument registers these values back.
    Restore([u64; 6]),
    /// Make the call that these registers describe, in place of which another was made.
    Retry(Box<user_regs_struct>),
    /// Tell the guide what has become executable.
    Announce,
}

pub(super) struct Tracer<'a> {
    job: &'a Job<'a>,
    stopwatch: &'a Stopwatch,
    guide: &'a mut dyn Guide,
    overlay: Option<Overlay<'a>>,
    /// The real files that a run with no overlay has opened to write.
    written: BTreeSet<PathBuf>,
    threads: FxHashSet<i32>,
    /// New threads that stopped before their parents told of them.
    early: FxHashSet<i32>,
    at_exit: FxHashMap<i32, AtExit>,
}

/// The system calls at which a run's threads stop.
pub(super) fn rules(job: &Job) -> Vec<Rule> {
    let on_input = READING.iter().chain(&ASKING);
    let mut rules = Vec::from_iter(on_input.map(|&call| Rule::StopOn(call, libc::STDIN_FILENO)));
    // Any path that is opened may lead to the standard input.
    rules.extend([libc::SYS_open, libc::SYS_openat, libc::SYS_creat].map(Rule::Stop));
    rules.extend(
        [libc::SYS_mmap, libc::SYS_mprotect, libc::SYS_pkey_mprotect].map(Rule::StopIfExecutable),
    );
    rules.push(Rule::Stop(libc::SYS_exit_group));
    rules.extend(
        job.follows_output
            .then_some(Rule::StopOn(libc::SYS_write, libc::STDOUT_FILENO)),
    );
    if job.folder.is_some() {
        rules.extend(REDIRECTED.map(|(call, ..)| Rule::Stop(call)));
        rules.push(Rule::Stop(libc::SYS_getcwd));
        rules.extend(IGNORED.map(|call| Rule::Refuse(call, 0)));
        rules.extend(MISSING.map(|call| Rule::Refuse(call, libc::ENOSYS)));
    }
    rules
}

/// Has the calling thread trace a child and all that it starts. They die with this process.
pub(super) fn seize(child: i32) -> io::Result<()> {
    let options = libc::PTRACE_O_EXITKILL
        | libc::PTRACE_O_TRACESYSGOOD
        | libc::PTRACE_O_TRACESECCOMP
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK;
    let changes = &Changes::default();
    Tracee { id: child, changes }.request(libc::PTRACE_SEIZE, options)
}

/// Kills the process of a thread, if that is a child or a tracee of this process that has not been
/// waited for. No other number gets a signal: zero and below would mean whole groups, and one that
/// has been waited for may be another process's by now.
pub(super) fn kill(thread: i32) {
    let Ok(id @ 1..) = u32::try_from(thread) else {
        return;
    };
    let flags = libc::WEXITED | libc::WSTOPPED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
    // SAFETY: zeros are a valid `siginfo_t`, and sending a signal touches no memory.
    unsafe {
        if libc::waitid(libc::P_PID, id, &mut std::mem::zeroed(), flags) == 0 {
            libc::kill(thread, libc::SIGKILL);
        }
    }
}

/// Lets work on a thread fail if the thread has been killed meanwhile.
fn unless_gone(thread: Tracee, result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if thread.registers().is_err() {
            Ok(())
        } else {
            Err(error)
        }
    })
}

impl<'a> Tracer<'a> {
    pub fn new(job: &'a Job<'a>, stopwatch: &'a Stopwatch, guide: &'a mut dyn Guide) -> Self {
        Self {
            job,
            stopwatch,
            guide,
            overlay: job.folder.map(Overlay::new),
            written: BTreeSet::new(),
            threads: FxHashSet::default(),
            early: FxHashSet::default(),
            at_exit: FxHashMap::default(),
        }
    }

    pub fn changed(self) -> Vec<PathBuf> {
        Vec::from_iter(self.overlay.map_or(self.written, |overlay| overlay.own))
    }

    /// Follows a run until its first process ends, calls `at_end`, and kills what is left.
    pub fn follow(&mut self, first: i32, at_end: impl FnOnce()) -> Result<Change, Error> {
        let changes = &Changes::default();
        self.threads.insert(first);
        let last = loop {
            let change = changes.next().expect("the first process has not ended");
            let id = change.id;
            if libc::WIFSTOPPED(change.status) {
                let thread = Tracee { id, changes };
                match unless_gone(thread, self.resume(thread, change.status)) {
                    Ok(()) => continue,
                    Err(error) => {
                        break Err(error
                            .downcast()
                            .unwrap_or_else(Error::during("run the program")));
                    }
                }
            }
            self.forget(id);
            if id == first {
                break Ok(change);
            }
        };
        at_end();
        self.threads
            .iter()
            .chain(&self.early)
            .copied()
            .for_each(kill);
        while let Some(change) = changes.next() {
            if libc::WIFSTOPPED(change.status) {
                kill(change.id);
            }
        }
        last
    }

    fn forget(&mut self, thread: i32) {
        self.threads.remove(&thread);
        self.early.remove(&thread);
        self.at_exit.remove(&thread);
        self.guide.has_ended(thread);
    }

    fn resume(&mut self, thread: Tracee, status: i32) -> io::Result<()> {
        let (signal, event) = (libc::WSTOPSIG(status), status >> 16);
        match event {
            libc::PTRACE_EVENT_STOP if !self.threads.contains(&thread.id) => {
                self.early.insert(thread.id);
                return Ok(());
            }
            // The process has been told to stop, as by Ctrl-Z.
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => {
                return thread.request(libc::PTRACE_LISTEN, 0);
            }
            libc::PTRACE_EVENT_SECCOMP => self.enter_call(thread)?,
            libc::PTRACE_EVENT_CLONE | libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK => {
                self.adopt_child_of(thread, event != libc::PTRACE_EVENT_FORK)?;
            }
            libc::PTRACE_EVENT_EXEC => {
                self.forget(thread.event_subject()?);
                self.forget(thread.id);
                self.threads.insert(thread.id);
                thread.run_to_call()?;
                self.guide.has_executed(thread)?;
            }
            0 if signal == SYSTEM_CALL => self.leave_call(thread)?,
            0 if signal == libc::SIGTRAP && self.guide.has_trapped(thread)? => {}
            0 => return thread.request(PTRACE_CONT, signal),
            _ => {}
        }
        let waits = self.at_exit.contains_key(&thread.id);
        thread.request(if waits { PTRACE_SYSCALL } else { PTRACE_CONT }, 0)
    }

    fn adopt_child_of(&mut self, parent: Tracee, shares_memory: bool) -> io::Result<()> {
        let child = Tracee {
            id: parent.event_subject()?,
            ..parent
        };
        if !self.early.remove(&child.id) && parent.changes.stop_of(child.id).is_err() {
            return Ok(());
        }
        self.threads.insert(child.id);
        let adopted = self.guide.has_spawned(parent.id, child, shares_memory);
        unless_gone(child, adopted.and_then(|()| child.request(PTRACE_CONT, 0)))
    }

    fn enter_call(&mut self, thread: Tracee) -> io::Result<()> {
        let mut registers = thread.registers()?;
        let number = registers.orig_rax as c_long;
        let arguments = arguments(&mut registers).map(|register| *register);
        match number {
            libc::SYS_mmap | libc::SYS_mprotect | libc::SYS_pkey_mprotect => {
                _ = self.at_exit.insert(thread.id, AtExit::Announce)
            }
            libc::SYS_exit_group => self.guide.is_leaving(thread),
            libc::SYS_write => self.guide.is_printing(
                &thread
                    .read(
                        arguments[1],
                        (arguments[2] as usize).min(self.job.limits.output),
                    )
                    .unwrap_or_default(),
            ),
            _ => return self.enter_file_call(thread, registers, arguments),
        }
        Ok(())
    }

    fn enter_file_call(
        &mut self,
        thread: Tracee,
        mut registers: user_regs_struct,
        arguments: [u64; 6],
    ) -> io::Result<()> {
        let (call, number) = (Call { thread, arguments }, registers.orig_rax as c_long);
        let on_path = REDIRECTED.iter().find(|&&(own, ..)| own == number);
        if self.needs_input(&call, number, on_path.map(|&(_, at, _)| at)) {
            let filled = self.stopwatch.paused(|| self.job.input.fill());
            filled.map_err(io::Error::other)?;
        }
        let answer = match (&mut self.overlay, on_path) {
            (Some(overlay), Some(&(_, at, effect))) => call.redirect(overlay, at, effect),
            (Some(overlay), None) if number == libc::SYS_getcwd => call.current_folder(overlay),
            (None, Some(&(_, at, effect))) => {
                self.written.extend(call.written_file(at, effect));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let code = |error: io::Error| -i64::from(error.raw_os_error().unwrap_or(libc::EIO));
        match answer.unwrap_or_else(|error| Answer::Done(code(error))) {
            Answer::Proceed(paths) if paths.is_empty() => Ok(()),
            Answer::Proceed(paths) => self.replace_paths(thread, registers, &paths),
            Answer::Done(result) => {
                (registers.orig_rax, registers.rax) = (u64::MAX, result as u64);
                thread.set_registers(registers)
            }
        }
    }

    /// Whether a call needs the content of the standard input.
    fn needs_input(&self, call: &Call, number: c_long, path: Option<PathAt>) -> bool {
        let through = match (number, path) {
            (libc::SYS_open | libc::SYS_openat, Some(at)) => {
                let path = call
                    .thread
                    .read_text(call.arguments[at.1])
                    .unwrap_or_default();
                if !path.starts_with("/dev") && !path.starts_with("/proc") {
                    return false;
                }
                call.as_seen_from_outside(&path)
            }
            _ => {
                let copies = [libc::F_DUPFD, libc::F_DUPFD_CLOEXEC].map(|own| own as u64);
                let reads = READING.contains(&number)
                    && (number != libc::SYS_fcntl || copies.contains(&call.arguments[1]));
                let is_on_input = call.arguments[0] as i32 == libc::STDIN_FILENO;
                if !is_on_input || !(reads || self.job.input.is_file) {
                    return false;
                }
                call.thread.entry("fd/0")
            }
        };
        self.job.input.is_at(&through)
    }

    /// Puts new paths on the thread's stack, and has its call use them.
    fn replace_paths(
        &mut self,
        thread: Tracee,
        mut original: user_regs_struct,
        paths: &[(usize, PathBuf)],
    ) -> io::Result<()> {
        let (mut changed, mut top) = (original, original.rsp - RED_ZONE);
        let mut at_exit = AtExit::Restore(arguments(&mut original).map(|register| *register));
        for (position, path) in paths {
            let text = [path.as_os_str().as_bytes(), b"\0"].concat();
            top -= text.len() as u64;
            *arguments(&mut changed)[*position] = top;
            if thread.write(top, &text).is_err() {
                // A stack grows only when its own thread writes there, as `time` has it do.
                (changed.orig_rax, changed.rdi) = (libc::SYS_time as u64, top - 8);
                at_exit = AtExit::Retry(Box::new(original));
                break;
            }
        }
        self.at_exit.insert(thread.id, at_exit);
        thread.set_registers(changed)
    }

    fn leave_call(&mut self, thread: Tracee) -> io::Result<()> {
        let mut registers = thread.registers()?;
        match self.at_exit.remove(&thread.id) {
            Some(AtExit::Restore(values)) => {
                for (register, value) in arguments(&mut registers).into_iter().zip(values) {
                    *register = value;
                }
            }
            Some(AtExit::Retry(original)) => {
                let result = std::mem::replace(&mut registers, *original).rax;
                (registers.rax, registers.rip) = match result as i64 {
                    0.. => (original.orig_rax, original.rip - SYSCALL_BYTES),
                    _ => (result, original.rip),
                };
            }
            Some(AtExit::Announce) if registers.rax as i64 >= 0 => {
                let [address, bytes, access, flags, descriptor, offset] =
                    arguments(&mut registers).map(|register| *register);
                let (is_new, has) = (registers.orig_rax == libc::SYS_mmap as u64, |bit: i32| {
                    flags & bit as u64 != 0
                });
                let start = if is_new { registers.rax } else { address };
                // Shared memory can be written through another mapping.
                let is_writable =
                    access & libc::PROT_WRITE as u64 != 0 || is_new && has(libc::MAP_SHARED);
                let file = (is_new && !has(libc::MAP_ANONYMOUS | libc::MAP_SHARED))
                    .then_some((descriptor as i32, offset));
                return self
                    .guide
                    .has_mapped(thread, start..start + bytes, is_writable, file);
            }
            Some(AtExit::Announce) | None => return Ok(()),
        }
        thread.set_registers(registers)
    }
}
