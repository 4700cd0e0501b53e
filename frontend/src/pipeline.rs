//! Prepares the next files on other threads while one is parsed.

use crate::error::Error;
use std::collections::VecDeque;

/// Gives each prepared item to `consume`, in order, until the first error. At most `jobs` items
/// are in the works at a time.
pub(crate) fn run<T: Send, U: Send>(
    mut items: impl ExactSizeIterator<Item = T>,
    jobs: usize,
    prepare: impl Fn(T) -> Result<U, Error> + Sync,
    mut consume: impl FnMut(U) -> Result<(), Error>,
) -> Result<(), Error> {
    if jobs.min(items.len()) <= 1 {
        return items.try_for_each(|item| consume(prepare(item)?));
    }
    std::thread::scope(|scope| {
        let (prepare, mut running) = (&prepare, VecDeque::new());
        loop {
            for item in items.by_ref().take(jobs - running.len()) {
                let thread = std::thread::Builder::new().spawn_scoped(scope, move || prepare(item));
                let refused = |error| Error::new(format!("cannot start a thread: {error}"));
                running.push_back(thread.map_err(refused)?);
            }
            let Some(oldest) = running.pop_front() else {
                return Ok(());
            };
            let prepared = oldest
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            consume(prepared?)?;
        }
    })
}
