//! Writes the one result of the command, and ends the process with its exit code.

use super::documents::Documents;
use super::files::Files;
use fpverify::Monitor;
use fpverify_report::{
    Diagnostic, Refusal, Verdict, Verification, json_or, render_error, render_verification,
    render_warning,
};
use fpverify_system::crash::{self, Cause};
use fpverify_system::signals;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

pub const BAD_INPUT: i32 = 2;
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Output {
    pub json: bool,
    stats: bool,
    pub monitor: Monitor,
    documents: OnceLock<Documents>,
    files: Mutex<Files>,
    /// Whether a progress line is on the terminal. Whoever ends the process keeps the lock.
    shows_progress: Mutex<bool>,
}

impl Output {
    pub fn new(json: bool, stats: bool, monitor: Monitor) -> Arc<Self> {
        Arc::new(Self {
            json,
            stats,
            monitor,
            documents: OnceLock::new(),
            files: Mutex::default(),
            shows_progress: Mutex::new(false),
        })
    }

    /// For a command that is no verification, and so has no verdict to give if memory runs out.
    pub fn untimed(json: bool) -> Arc<Self> {
        let output = Self::new(json, false, Monitor::new(Duration::MAX));
        let writer = output.clone();
        crash::set_last_word(move |cause| {
            if cause == Cause::Memory && !writer.is_concluding() {
                writer.refuse(Diagnostic::new("out of memory"))
            }
        });
        output
    }

    /// Has these files written along with the result, whichever thread concludes.
    pub fn expect_documents(&self, documents: Documents) {
        self.documents.get_or_init(|| documents);
    }

    /// The files of the command. However it concludes, those that are outdated are removed.
    pub fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Rewrites the progress line, if there is a terminal to show it on.
    pub fn show_progress(&self) {
        self.show_status(&self.monitor.status());
    }

    /// As [`Self::show_progress`], with this text.
    pub fn show_status(&self, status: &str) {
        if let Ok(mut shown) = self.shows_progress.try_lock()
            && std::io::stderr().is_terminal()
        {
            *shown = write!(std::io::stderr(), "{ERASE_LINE}{status}").is_ok();
        }
    }

    /// Whether the result is being written.
    pub fn is_concluding(&self) -> bool {
        self.shows_progress.try_lock().is_err()
    }

    fn claim(&self) -> MutexGuard<'_, bool> {
        let shown = self
            .shows_progress
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if *shown {
            let _ = write!(std::io::stderr(), "{ERASE_LINE}");
        }
        // A signal may have reached the children too, and what came of their deaths is no result.
        signals::obey_signal();
        shown
    }

    pub fn conclude(&self, mut result: Verification) -> ! {
        let _claim = self.claim();
        if let Some(documents) = self.documents.get() {
            documents.write(&self.monitor, &mut self.files(), &mut result);
        }
        if self.stats {
            result.stats = self.monitor.times();
        }
        let text = json_or(self.json, &result, render_verification);
        let code = match result.verdict.kind() {
            Verdict::Safe => 0,
            Verdict::Unsafe => 1,
            Verdict::Unknown => 3,
        };
        self.finish(text.as_bytes(), code)
    }

    /// Ends with styled text.
    pub fn conclude_with(&self, text: &str, code: i32) -> ! {
        let _claim = self.claim();
        self.finish(text.as_bytes(), code)
    }

    /// Ends with bytes that are written as they are.
    pub fn conclude_with_bytes(&self, bytes: &[u8], code: i32) -> ! {
        let _claim = self.claim();
        self.finish_on(std::io::stdout().lock(), bytes, code)
    }

    pub fn refuse(&self, error: Diagnostic) -> ! {
        let _claim = self.claim();
        let _ = write!(anstream::stderr(), "{}", render_error(&error));
        let text = json_or(self.json, &Refusal { error }, |_| String::new());
        self.finish(text.as_bytes(), BAD_INPUT)
    }

    pub fn write_file(&self, content: &[u8], warning: Option<Diagnostic>) -> ! {
        let _claim = self.claim();
        if let Some(warning) = warning {
            let _ = write!(anstream::stderr(), "{}", render_warning(&warning));
        }
        self.finish(content, 0)
    }

    fn finish(&self, text: &[u8], code: i32) -> ! {
        self.finish_on(anstream::stdout().lock(), text, code)
    }

    /// A reader that has stopped reading changes nothing; any other failure to write is an error.
    fn finish_on(&self, mut stdout: impl Write, text: &[u8], mut code: i32) -> ! {
        // A thread that has crashed while it wrote a page still holds the lock.
        if let Ok(files) = self.files.try_lock() {
            for warning in files.remove_outdated() {
                let _ = write!(anstream::stderr(), "{}", render_warning(&warning));
            }
            // A batch reads the verdict from the JSON.
            let is_task = self.monitor.cpu_limit() < Duration::MAX;
            if files.is_incomplete && (code == 0 || is_task) {
                code = BAD_INPUT;
            }
        }
        if let Err(error) = stdout.write_all(text).and_then(|()| stdout.flush())
            && error.kind() != ErrorKind::BrokenPipe
        {
            let _ = writeln!(std::io::stderr(), "error: cannot write the result: {error}");
            code = BAD_INPUT;
        }
        signals::leave_nothing();
        signals::exit(crash::exit_code(code))
    }
}
