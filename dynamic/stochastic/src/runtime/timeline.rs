//! Switches perturbation on and off as a run goes from one context to the next.

use crate::journal::Journal;
use crate::{CallId, Note, runtime};
use fpverify_cfa::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whether switched code perturbs at present.
pub(crate) static ACTIVE: AtomicBool = AtomicBool::new(false);
/// Set by switched code at each operation that is switched on.
pub(crate) static TOUCHED: AtomicBool = AtomicBool::new(false);

/// A way to cut a run into contexts. Each has a name, and the first has the empty one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeline {
    /// By the calls in progress: their [`CallId`]s, outermost first, each followed by a space. A
    /// recursive call returns to the context that it had before.
    Stacks,
    /// By the name that the program last gave to `fpverify_phase`.
    Phases,
    /// By the last line of output: how many like it there have been, a space, and the line with
    /// `*` for each word that has a digit.
    Output,
}

/// The contexts in which to perturb.
#[derive(Clone, Debug, Default)]
pub enum Contexts {
    /// All.
    #[default]
    All,
    /// None, but note those in which operations are done.
    Discover(Timeline),
    /// Those with these names.
    Only(Timeline, FxHashSet<String>),
}

struct Context {
    name: String,
    is_chosen: bool,
    is_noted: bool,
}

pub(crate) struct Tracker {
    journal: &'static Journal,
    wanted: Contexts,
    /// What the program last asked for through `fpverify_perturb`.
    allowed: bool,
    contexts: Vec<Context>,
    by_name: FxHashMap<String, usize>,
    callees: FxHashMap<(usize, CallId), usize>,
    current: usize,
    line: Vec<u8>,
    occurrences: FxHashMap<String, u64>,
}

impl Tracker {
    pub fn new(journal: &'static Journal, wanted: Contexts) -> Self {
        let mut tracker = Self {
            journal,
            wanted,
            allowed: true,
            contexts: Vec::new(),
            by_name: FxHashMap::default(),
            callees: FxHashMap::default(),
            current: 0,
            line: Vec::new(),
            occurrences: FxHashMap::default(),
        };
        tracker.enter_named(String::new());
        if tracker.follows(Timeline::Output) {
            intercept_output();
        }
        extern "C" fn note_last_context() {
            runtime::with(|state| state.tracker.enter(0));
        }
        // SAFETY: the function lives as long as the process.
        unsafe { libc::atexit(note_last_context) };
        tracker
    }

    fn follows(&self, timeline: Timeline) -> bool {
        matches!(self.wanted, Contexts::Discover(own) | Contexts::Only(own, _) if own == timeline)
    }

    fn find(&mut self, name: String) -> usize {
        *self.by_name.entry(name).or_insert_with_key(|name| {
            self.contexts.push(Context {
                name: name.clone(),
                is_chosen: match &self.wanted {
                    Contexts::All => true,
                    Contexts::Discover(_) => false,
                    Contexts::Only(_, names) => names.contains(name),
                },
                is_noted: !matches!(self.wanted, Contexts::Discover(_)),
            });
            self.contexts.len() - 1
        })
    }

    fn enter_named(&mut self, name: String) {
        let context = self.find(name);
        self.enter(context);
    }

    pub fn enter(&mut self, context: usize) {
        let left = &mut self.contexts[std::mem::replace(&mut self.current, context)];
        if TOUCHED.swap(false, Relaxed) && !std::mem::replace(&mut left.is_noted, true) {
            self.journal.note(&Note::Context(left.name.clone()));
        }
        ACTIVE.store(self.allowed && self.contexts[context].is_chosen, Relaxed);
    }

    /// Enters the context of a call, and returns the one to [`enter`](Self::enter) after it.
    pub fn call(&mut self, call: CallId) -> usize {
        let caller = self.current;
        let callee = self.callees.get(&(caller, call)).copied();
        let callee = callee.unwrap_or_else(|| {
            let own = format!("{} ", call.index());
            let outer = self.contexts[caller].name.split_inclusive(' ');
            let name = outer.take_while(|&step| step != own).collect::<String>() + &own;
            let callee = self.find(name);
            self.callees.insert((caller, call), callee);
            callee
        });
        self.enter(callee);
        caller
    }

    fn print(&mut self, text: &[u8]) {
        for part in text.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(part.iter().filter(|&&byte| byte != 0));
            if part.ends_with(b"\n") {
                let pattern = pattern(&String::from_utf8_lossy(&std::mem::take(&mut self.line)));
                let occurrence = self.occurrences.entry(pattern.clone()).or_default();
                *occurrence += 1;
                let name = format!("{occurrence} {pattern}");
                self.enter_named(name);
            }
        }
    }
}

fn pattern(line: &str) -> String {
    let has_digit = |word: &str| word.bytes().any(|byte| byte.is_ascii_digit());
    let words = line
        .split_whitespace()
        .map(|word| match word.split_once('=') {
            Some((name, value)) if has_digit(value) => format!("{name}=*"),
            _ if has_digit(word) => "*".into(),
            _ => word.into(),
        });
    words.collect::<Vec<_>>().join(" ")
}

/// Replaces `stdout` by a stream that tells the tracker of each line as it is printed.
fn intercept_output() {
    type Write = unsafe extern "C" fn(*mut c_void, *const u8, usize) -> isize;
    #[repr(C)]
    struct Functions([Option<Write>; 4]);
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
        fn fopencookie(cookie: usize, mode: *const c_char, io: Functions) -> *mut libc::FILE;
    }
    unsafe extern "C" fn write(_: *mut c_void, text: *const u8, bytes: usize) -> isize {
        // SAFETY: the library passes that many bytes.
        let text = unsafe { std::slice::from_raw_parts(text, bytes) };
        runtime::with(|state| state.tracker.print(text));
        // SAFETY: as above.
        unsafe { libc::write(libc::STDOUT_FILENO, text.as_ptr().cast(), bytes) }
    }
    // SAFETY: glibc lets a program assign to `stdout`, and `write` is its second function.
    unsafe {
        stdout = fopencookie(0, c"w".as_ptr(), Functions([None, Some(write), None, None]));
        libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0);
    }
}

/// The program's `fpverify_perturb`.
pub(super) extern "C" fn allow(allowed: c_int) {
    runtime::with(|state| {
        state.tracker.allowed = allowed != 0;
        state.tracker.enter(state.tracker.current);
    });
}

/// The program's `fpverify_phase`.
pub(super) unsafe extern "C" fn enter_phase(name: *const c_char) {
    // SAFETY: the header asks for a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    runtime::with(|state| {
        if state.tracker.follows(Timeline::Phases) {
            state.tracker.enter_named(name.into());
        }
    });
}
