//! Independent pieces of work on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The results of `count` pieces, in order, from at most `jobs` threads.
pub fn in_parallel<T: Send>(count: usize, jobs: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let pieces = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let pieces = pieces.take_while(|&piece| piece < count);
        pieces.map(|piece| (piece, work(piece))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..jobs.min(count)).map(|_| scope.spawn(worker)).collect();
        let mut results = worker();
        for other in others {
            results.extend(other.join().expect("a piece of work panicked"));
        }
        results
    });
    results.sort_by_key(|&(piece, _)| piece);
    results.into_iter().map(|(_, result)| result).collect()
}
