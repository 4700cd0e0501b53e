//! What a child process does, from the fork to its exit.

use crate::abi::{self, INTEGERS, Layout, STACK, STACK_BYTES, X87_COUNT};
use crate::error::checked;
use crate::journal::Journal;
use crate::{Code, Image, Job, Note, gates, runtime, sandbox};
use fpverify_cfa::{Operand, Value};
use std::ffi::{CString, c_char, c_int};
use std::io;
use std::os::fd::RawFd;
use std::sync::atomic::Ordering::Relaxed;

const PAGE_BYTES: u64 = 4096;

/// An argument of the function that a run starts in.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A number of the parameter's own sort.
    Number(Value),
    /// A pointer to these bytes.
    Pointer(Vec<u8>),
}

/// Makes the text to print from the bytes of a function's result, and its arguments after the call.
pub type Printer<'a> = Box<dyn Fn(&[u8], &[Argument]) -> String + Send + Sync + 'a>;

/// How the entry of an image is called.
pub enum Start<'a> {
    /// As `main`, with these words, of which the first names the program.
    Main(Vec<CString>),
    /// With an argument for each parameter.
    Function(Vec<Argument>, Printer<'a>),
}

/// The descriptors that a child is given.
pub(crate) struct Descriptors {
    /// Its standard input, output and error.
    pub standard: [RawFd; 3],
    /// The socket through which it hands its system calls to the parent, if it is confined.
    pub supervisor: Option<RawFd>,
}

/// Runs the program, in a process that has just been forked.
pub(crate) fn become_sample(code: &Code, job: &Job, journal: &Journal, given: &Descriptors) -> ! {
    // SAFETY: this function never returns, so nothing that the parent lent is dropped.
    let image: &'static Image = unsafe { &*(&raw const *code.image).cast() };
    let prepared = prepare(job, given).and_then(|()| journal.pages.cover(&image.journal.pages));
    let loaded = prepared.map_err(|error| format!("cannot set up a process: {error}"));
    if let Err(why) = loaded.and_then(|()| image.load(&code.imports)) {
        journal.note(&Note::NotLoaded(why));
        // SAFETY: exiting is always allowed.
        unsafe { libc::_exit(1) }
    }
    runtime::start(image, job.seed, job.switches, job.watched);
    gates::ADAPTERS.store(code.adapters.as_ptr() as u64, Relaxed);
    gates::OWN_CONTROL.store(if code.rounds_upward { gates::UPWARD } else { 0 }, Relaxed);
    let entry = image.locate(Operand::Function(image.entry)).unwrap_or(0);
    // SAFETY: running the program is what was asked for, and this process is its own.
    unsafe {
        *libc::__errno_location() = 0;
        libc::exit(match job.start {
            Start::Main(words) => call_main(image, entry, words),
            Start::Function(arguments, print) => call_function(image, entry, arguments, print),
        })
    }
}

/// The bytes of data that came with the fork, such as the parent's stacks. They are not the run's.
fn inherited_data() -> u64 {
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = sizes.split(' ').nth(5).and_then(|pages| pages.parse().ok());
    pages.unwrap_or(0u64) * PAGE_BYTES
}

/// Makes this process look newly started, and sets its limits.
fn prepare(job: &Job, given: &Descriptors) -> io::Result<()> {
    let limit = |resource, amount| {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the pointer is to a live `rlimit`.
        unsafe {
            libc::getrlimit(resource, &mut limit);
            limit.rlim_cur = limit.rlim_cur.min(amount);
            checked(libc::setrlimit(resource, &limit))
        }
    };
    limit(libc::RLIMIT_CORE, 0)?;
    limit(libc::RLIMIT_CPU, job.limits.cpu.as_secs_f64().ceil() as u64)?;
    limit(
        libc::RLIMIT_DATA,
        job.limits.memory.saturating_add(inherited_data()),
    )?;
    // SAFETY: these calls change only settings and descriptors of this process, which no Rust
    // value will use again.
    unsafe {
        libc::setsid();
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        for signal in 1..32 {
            libc::signal(signal, libc::SIG_DFL);
        }
        for (descriptor, number) in given.standard.into_iter().zip(0..) {
            checked(libc::dup2(descriptor, number))?;
        }
        if let Some(socket) = given.supervisor {
            sandbox::submit(socket)?;
        }
        checked(libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0))?;
    }
    Ok(())
}

/// # Safety
/// `entry` must be the stub of `main`.
unsafe fn call_main(image: &Image, entry: u64, words: &[CString]) -> c_int {
    type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
    unsafe extern "C" {
        static environ: *mut *mut c_char;
        static mut program_invocation_name: *mut c_char;
        static mut program_invocation_short_name: *mut c_char;
    }
    let copies = words.iter().map(|word| word.clone().into_raw());
    let pointers = copies
        .chain([std::ptr::null_mut()])
        .collect::<Vec<_>>()
        .leak();
    let types = &image.program.types;
    let signature = abi::signature(types, image.program.functions[image.entry].signature);
    // SAFETY: a stub takes any of these arguments that it declares, and ignores the others.
    let status = unsafe {
        (program_invocation_name, program_invocation_short_name) = (pointers[0], pointers[0]);
        let main = std::mem::transmute::<u64, Main>(entry);
        main(words.len() as c_int, pointers.as_mut_ptr(), environ)
    };
    types.sort(signature.result).map_or(0, |_| status)
}

/// # Safety
/// `entry` must be the stub of the image's entry, and the arguments must fit its parameters.
unsafe fn call_function(image: &Image, entry: u64, given: &[Argument], print: &Printer) -> c_int {
    let types = &image.program.types;
    let signature = abi::signature(types, image.program.functions[image.entry].signature);
    let layout = Layout::new(types, signature, std::iter::empty());
    let mut frame = vec![0u8; (STACK + layout.stack_bytes) as usize];
    let mut result = vec![0u8; types.size(signature.result) as usize];
    let mut arguments = given.to_vec();
    let mut put = |at: u64, bytes: u64, bits: u128| {
        frame[at as usize..][..bytes as usize]
            .copy_from_slice(&bits.to_le_bytes()[..bytes as usize]);
    };
    put(INTEGERS, 8, result.as_mut_ptr() as u128);
    put(STACK_BYTES, 8, layout.stack_bytes.into());
    put(X87_COUNT, 8, layout.x87_results.into());
    for (argument, pieces) in arguments.iter_mut().zip(&layout.arguments) {
        let bits = match argument {
            Argument::Number(value) => value.bits(),
            Argument::Pointer(bytes) => bytes.as_mut_ptr() as u128,
        };
        put(pieces[0].at, pieces[0].bytes, bits);
    }
    // SAFETY: the frame was laid out for this function.
    unsafe { gates::call_from_rust(frame.as_mut_ptr(), entry) };
    for piece in &layout.result {
        let bytes = &frame[piece.at as usize..][..piece.bytes as usize];
        result[piece.within as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    let text = CString::new(print(&result, &arguments)).unwrap_or_default();
    // SAFETY: both are C strings.
    unsafe { libc::printf(c"%s".as_ptr(), text.as_ptr()) };
    0
}
