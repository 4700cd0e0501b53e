//! Independent pieces of work on several threads. The thread that asks is charged for all of it.

use super::budget::{Budget, charge, measure};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// How many threads this process can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The results of `count` pieces, in order, from at most `jobs` threads.
pub fn in_parallel<T: Send>(count: usize, jobs: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let pieces = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let pieces = pieces.take_while(|&piece| piece < count);
        pieces.map(|piece| (piece, work(piece))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        // If no thread can be had, this one does the work.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || measure(worker));
        let others: Vec<_> = (1..jobs.min(count)).flat_map(spawn).collect();
        let mut results = worker();
        for other in others {
            let (theirs, work) = other.join().expect("a piece of work panicked");
            results.extend(theirs);
            charge(work);
        }
        results
    });
    results.sort_by_key(|&(piece, _)| piece);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Works on all items at once, each with all that is left of the budget.
pub fn side_by_side<I: Send, T: Send>(
    items: &mut [I],
    budget: &Budget,
    work: impl Fn(&mut I, &Budget) -> T + Sync,
) -> Vec<T> {
    let (allowance, count) = (budget.allowance(), items.len());
    let items: Vec<_> = items.iter_mut().map(Mutex::new).collect();
    in_parallel(count, count, |position| {
        let mut item = (items[position].lock()).unwrap_or_else(PoisonError::into_inner);
        work(&mut item, &allowance.start())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::Work;

    #[test]
    fn threads_get_equal_budgets_and_their_work_adds_up() {
        let budget = Budget::new(Work::millis(5));
        let work = |&mut size: &mut u64, budget: &Budget| {
            charge(Work::millis(size));
            budget.remaining()
        };
        let (left, total) = measure(|| side_by_side(&mut [1, 2, 4], &budget, work));
        assert_eq!(left, [4, 3, 1].map(Work::millis));
        assert_eq!(total, Work::millis(7));
    }
}
