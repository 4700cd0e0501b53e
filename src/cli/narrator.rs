//! Shows a long sampling as it goes on, and what it has if it is stopped.

use super::output::Output;
use fpverify::stochastic::Progress;
use fpverify_report::stochastic::{
    Sampling, render_sampling, render_sampling_output, render_sampling_summary,
};
use fpverify_report::{Diagnostic, to_json};
use fpverify_system::signals;
use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How often a request to stop is looked for.
const TICK: Duration = Duration::from_millis(20);
/// How often a log, which cannot have a line rewritten, is told what is going on.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub struct Narrator {
    json: bool,
    /// Whether the digits go to the standard output as soon as they are known.
    shows_digits: bool,
    state: Mutex<State>,
}

struct State {
    partial: Option<Sampling>,
    last_logged: Instant,
}

impl Narrator {
    /// From now on, Ctrl-C prints the result so far before it ends the process.
    pub fn start(json: bool, shows_digits: bool) -> Arc<Self> {
        let narrator = Arc::new(Self {
            json,
            shows_digits,
            state: Mutex::new(State {
                partial: None,
                last_logged: Instant::now(),
            }),
        });
        signals::catch_signals();
        let shared = narrator.clone();
        std::thread::spawn(move || {
            while signals::pending_signal().is_none() {
                std::thread::sleep(TICK);
            }
            let partial = shared.state().partial.clone();
            if let Some(mut partial) = partial {
                let message = "localizing was stopped; there may be more faults";
                partial.warnings.push(Diagnostic::new(message));
                print(&shared.rest_of(&partial));
            }
            signals::obey_signal();
        });
        narrator
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tell(&self, news: Progress, output: &Output) {
        // No run may start while its folder is being removed.
        while signals::pending_signal().is_some() {
            std::thread::park();
        }
        let (mut state, mut log) = (self.state(), std::io::stderr());
        match news {
            Progress::Status(status) => {
                output.show_status(status);
                if !log.is_terminal() && state.last_logged.elapsed() > LOG_INTERVAL {
                    state.last_logged = Instant::now();
                    let _ = writeln!(log, "{status}");
                }
            }
            Progress::Partial(result) => {
                output.show_status("");
                let earlier = state.partial.replace(result.clone());
                if earlier.is_none() && self.shows_digits {
                    print(&render_sampling_output(result));
                }
                let known = earlier.map(|earlier| earlier.faults).unwrap_or_default();
                for fault in &result.faults {
                    if known.iter().all(|own| own.members != fault.members) {
                        let _ = writeln!(log, "found: {}", fault.message().escape_debug());
                    }
                }
            }
        }
    }

    /// What is left to print of a result.
    pub fn rest_of(&self, result: &Sampling) -> String {
        match self.state().partial {
            _ if self.json => to_json(result) + "\n",
            Some(_) => render_sampling_summary(result),
            None => render_sampling(result),
        }
    }
}

fn print(text: &str) {
    let mut stdout = anstream::stdout().lock();
    let _ = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
}
