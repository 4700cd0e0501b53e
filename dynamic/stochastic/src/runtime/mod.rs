//! The state of a running sample, and what its code calls on. Only child processes use it.

mod clock;
mod elementary;
mod stack;
mod timeline;
mod watch;

pub use clock::is_stopwatch;
pub(crate) use elementary::quickest;
pub(crate) use stack::{allocate, free, release};
pub(crate) use timeline::{ACTIVE, TOUCHED};
pub use timeline::{Contexts, Timeline};
pub(crate) use watch::{ORDINARY_EXPONENTS, Watched};

use crate::journal::Journal;
use crate::{Image, Note, OperationId, gates};
use fpverify_cfa::{Format, Id, RoundingMode};
use fpverify_interpreter::stochastic::{Calculator, Key, Numbers, Random};
use std::ffi::{c_char, c_int};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// What switched code perturbs: these operations, while it is in one of these contexts.
#[derive(Clone, Debug, Default)]
pub struct Switches {
    /// The operations.
    pub operations: Vec<OperationId>,
    /// The contexts.
    pub contexts: Contexts,
}

/// The keys of `float`, then those of `double`, each at the start of 16 bytes.
pub(crate) static KEYS: [[[AtomicU64; 2]; Key::COUNT]; 2] =
    [const { [const { [const { AtomicU64::new(0) }; 2] }; Key::COUNT] }; 2];

pub(crate) struct State {
    journal: &'static Journal,
    pub numbers: Numbers,
    pub watch: watch::Watch,
    pub tracker: timeline::Tracker,
}

static STATE: Mutex<Option<State>> = Mutex::new(None);

/// Sets the state up, in a child process that has not yet run compiled code.
pub(crate) fn start(image: &'static Image, seed: u64, switches: &Switches, watched: u64) {
    clock::start(image.made);
    let mut numbers = Numbers::new(seed);
    for (keys, format) in KEYS.iter().zip([Format::BINARY32, Format::BINARY64]) {
        for (index, key) in keys.iter().enumerate() {
            key[0].store(numbers.key(format, Key(index)).bits() as u64, Relaxed);
        }
    }
    gates::ENTRY_SEED.store(Random(!seed).bits(), Relaxed);
    for operation in &switches.operations {
        // SAFETY: there is a byte for each operation, and nothing else runs yet.
        unsafe { image.switches.at::<u8>(operation.index() as u64).write(1) };
    }
    *STATE.lock().unwrap_or_else(PoisonError::into_inner) = Some(State {
        journal: &image.journal,
        numbers,
        watch: watch::Watch::new(&image.journal, watched),
        tracker: timeline::Tracker::new(&image.journal, switches.contexts.clone()),
    });
}

/// Uses the state. The program's `errno` is not disturbed.
pub(crate) fn with<T>(work: impl FnOnce(&mut State) -> T) -> T {
    // SAFETY: every thread has an `errno`.
    let errno = unsafe { *libc::__errno_location() };
    let mut state = STATE.lock().unwrap_or_else(PoisonError::into_inner);
    let result = work(state.as_mut().expect("the sample has started"));
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
    result
}

/// Ends the run, with a note that says why.
pub(crate) fn give_up(note: &Note) -> ! {
    with(|state| state.journal.note(note));
    // SAFETY: flushing every stream and exiting are always allowed.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(1)
    }
}

/// The rounding mode that the program has set.
pub(crate) fn rounding_mode() -> RoundingMode {
    unsafe extern "C" {
        safe fn fegetround() -> c_int;
    }
    match fegetround() >> 10 {
        1 => RoundingMode::Downward,
        2 => RoundingMode::Upward,
        3 => RoundingMode::TowardZero,
        _ => RoundingMode::NearestEven,
    }
}

/// The address of a function that no shared library has, or that must differ from the library's.
pub(crate) fn provided(name: &str) -> Option<u64> {
    unsafe extern "C" {
        fn at_quick_exit();
    }
    let function = match name {
        "atexit" => libc::atexit as *const (),
        "at_quick_exit" => at_quick_exit as *const (),
        "pthread_atfork" => libc::pthread_atfork as *const (),
        // The child of `vfork` would return through frames that its parent still needs.
        "vfork" => libc::fork as *const (),
        "chdir" => change_directory as *const (),
        "time" => clock::time as *const (),
        "fpverify_perturb" => timeline::allow as *const (),
        "fpverify_phase" => timeline::enter_phase as *const (),
        _ => return None,
    };
    Some(function as u64)
}

/// `chdir` by way of `open`, which unlike it can be redirected to a folder that the sample made.
unsafe extern "C" fn change_directory(path: *const c_char) -> c_int {
    // SAFETY: the caller passes a C string, and the descriptor is this function's own.
    unsafe {
        let folder = libc::open(path, libc::O_PATH | libc::O_DIRECTORY);
        if folder < 0 {
            return folder;
        }
        let result = libc::fchdir(folder);
        libc::close(folder);
        result
    }
}
