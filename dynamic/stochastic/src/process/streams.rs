//! Collects what a run prints, and holds it to its limits of wall time and output.

use super::job::{Ending, Limits};
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The wall time of a run, less what the user took to give its input.
pub(super) struct Stopwatch(Mutex<(Duration, Option<Instant>)>);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Mutex::new((Duration::ZERO, Some(Instant::now()))))
    }

    fn elapsed(&self) -> Duration {
        let (before, since) = *self.0.lock().expect("no panic holds the lock");
        before + since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let elapsed = self.elapsed();
        let set = |since| *self.0.lock().expect("no panic holds the lock") = (elapsed, since);
        set(None);
        let result = work();
        set(Some(Instant::now()));
        result
    }
}

/// Reads the standard output and error until `end` is closed and they have no more to give, or
/// until the run is beyond a limit. Then it tells which.
pub(super) fn collect(
    streams: [OwnedFd; 2],
    end: &PipeReader,
    limits: Limits,
    stopwatch: &Stopwatch,
) -> ([Vec<u8>; 2], Option<Ending>) {
    let mut streams = streams.map(|stream| Some(File::from(stream)));
    let (mut texts, mut buffer) = ([Vec::new(), Vec::new()], [0; 1 << 14]);
    loop {
        let left = limits.wall.saturating_sub(stopwatch.elapsed());
        let descriptor = |index: usize| streams[index].as_ref().map_or(-1, File::as_raw_fd);
        let mut polled = [descriptor(0), descriptor(1), end.as_raw_fd()].map(|fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        });
        let milliseconds = (left.as_millis() + 1).min(i32::MAX as u128) as i32;
        // SAFETY: the array has that many entries. An interruption only means another turn.
        unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as _, milliseconds) };
        let [out, error, has_ended] = polled.map(|entry| entry.revents != 0);
        for (index, is_ready) in [out, error].into_iter().enumerate() {
            let Some(stream) = streams[index].as_mut().filter(|_| is_ready) else {
                continue;
            };
            match stream.read(&mut buffer) {
                Ok(length @ 1..) => texts[index].extend(&buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => streams[index] = None,
            }
        }
        if texts.iter().any(|text| text.len() > limits.output) {
            return (texts, Some(Ending::TooMuchOutput));
        } else if has_ended && !out && !error {
            return (texts, None);
        } else if left.is_zero() && !has_ended {
            return (texts, Some(Ending::OutOfTime));
        }
    }
}
