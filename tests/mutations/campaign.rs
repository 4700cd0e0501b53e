//! Feeds a reader one mutation after another, and watches it.

use crate::mutate::Material;
use fpverify_cfa::work::cores;
use fpverify_system::Usage;
use std::cmp::max;
use std::collections::BTreeMap;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, mpsc};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// A case takes milliseconds. It hangs if the tests use this much CPU time for each core while it
/// is being read. Unlike the time on the clock, that does not grow when the machine is busy.
const PATIENCE: Duration = Duration::from_secs(120);
/// How often a slow case is looked at.
const WATCHING_PERIOD: Duration = Duration::from_secs(10);
/// The stack of a program's main thread, on which the readers run.
const STACK_BYTES: usize = 8 << 20;
const SHOWN_BYTES: usize = 4000;

/// The seed and the file of each case that is being read.
static RUNNING: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());

/// A reader of one kind of file.
pub struct Target {
    /// The name under which each case is stored.
    pub name: &'static str,
    /// Other files that it needs in the same folder.
    pub beside: &'static [(&'static str, &'static str)],
    pub material: Material,
    /// Reads the file, and tells whether it was accepted.
    pub read: fn(&Path) -> bool,
}

/// Writes past the test harness, which would swallow what precedes an abort.
fn say(text: &str) {
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

fn describe(file: &Path, seed: u64) -> String {
    let input = std::fs::read(file).unwrap_or_default();
    let start = String::from_utf8_lossy(&input[..input.len().min(SHOWN_BYTES)]);
    format!("seed {seed}, in {}:\n{start}", file.display())
}

/// An overflowing stack and a failed allocation abort the process.
fn tell_cases_on_abort() {
    extern "C" fn tell(_: i32) {
        for (file, &seed) in RUNNING.try_lock().iter().flat_map(|cases| cases.iter()) {
            say(&format!("aborted during {}", describe(file, seed)));
        }
    }
    static ONCE: Once = Once::new();
    // SAFETY: the handler is called by `abort`, and so not in the midst of other work.
    ONCE.call_once(|| unsafe {
        libc::signal(libc::SIGABRT, tell as *const () as libc::sighandler_t);
    });
}

impl Target {
    pub fn run(self, cases: u64) {
        tell_cases_on_abort();
        let mut folder = TempDir::new().unwrap();
        // The inputs that fail are left in it.
        folder.disable_cleanup(true);
        for (name, text) in self.beside {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let file = folder.path().join(self.name);
        let read = watched(self.read, file.clone());
        for text in &self.material.valid {
            std::fs::write(&file, text).unwrap();
            assert_eq!(read(0), Ok(true), "{}", describe(&file, 0));
        }

        let (mut accepted, mut refused, mut slowest) = (0, 0, (Duration::ZERO, 0));
        let mut panics = BTreeMap::new();
        for seed in crate::seeds(cases) {
            std::fs::write(&file, self.material.case(seed)).unwrap();
            let start = Instant::now();
            match read(seed) {
                Ok(true) => accepted += 1,
                Ok(false) => refused += 1,
                Err(message) => {
                    let kind = message.replace(char::is_numeric, "");
                    panics.entry(kind).or_insert_with(|| {
                        let kept = file.with_file_name(format!("{seed}-{}", self.name));
                        std::fs::rename(&file, &kept).unwrap();
                        say(&format!("`{message}` on {}", describe(&kept, seed)));
                    });
                }
            }
            slowest = max(slowest, (start.elapsed(), seed));
        }
        let (name, (time, seed)) = (self.name, slowest);
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("slowest-{name}"));
        std::fs::write(&kept, self.material.case(seed)).unwrap();
        let kept = kept.display();
        println!("{accepted} accepted, {refused} refused; seed {seed} took {time:.1?}: {kept}");
        assert!(panics.is_empty(), "{panics:#?}");
        assert!(accepted > 0 && refused > 0, "the mutations are one-sided");
        folder.disable_cleanup(false);
    }
}

/// Reads the file on another thread, and gives whether it was accepted, or the panic's message.
fn watched(read: fn(&Path) -> bool, file: PathBuf) -> impl Fn(u64) -> Result<bool, String> {
    let (ask, questions) = mpsc::channel::<PathBuf>();
    let (answer, answers) = mpsc::channel();
    let work = move || {
        for file in questions {
            let outcome = catch_unwind(AssertUnwindSafe(|| read(&file))).map_err(|panic| {
                let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
                text.or(panic.downcast_ref().cloned()).unwrap_or_default()
            });
            let _ = answer.send(outcome);
        }
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(work).unwrap();
    move |seed| {
        RUNNING.lock().unwrap().insert(file.clone(), seed);
        ask.send(file.clone()).unwrap();
        let mut cpu_at_first_look = None;
        let outcome = loop {
            if let Ok(outcome) = answers.recv_timeout(WATCHING_PERIOD) {
                break Some(outcome);
            }
            // A reader that is blocked uses no CPU time, and only this line tells of it.
            say(&format!("still reading seed {seed}, in {}", file.display()));
            let cpu = Usage::of(std::process::id(), Duration::ZERO).cpu;
            if cpu > *cpu_at_first_look.get_or_insert(cpu) + PATIENCE * cores() as u32 {
                break None;
            }
        };
        RUNNING.lock().unwrap().remove(&file);
        outcome.unwrap_or_else(|| panic!("a hang on {}", describe(&file, seed)))
    }
}

/// Whether a run of the command took its input. It panics if the command has.
pub fn is_accepted(output: &std::process::Output) -> bool {
    let said = String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into_owned();
    assert!(
        matches!(output.status.code(), Some(0..=3)) && !said.contains("panicked"),
        "{}: {said}",
        output.status
    );
    output.status.code() != Some(2)
}
